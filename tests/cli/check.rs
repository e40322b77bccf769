//! `check`, whichever policy finds the fault.

mod action;

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::probing::project;
use crate::support::{Project, rules};

fn report(project: &Project, paths: &[&str]) -> Value {
    project.run(&[&["check", "--format", "json"], paths].concat()).json()
}

fn places(report: &Value) -> Vec<String> {
    let place = |found: &Value| {
        format!("{}:{}:{}", found["path"].as_str().unwrap(), found["line"], found["column"])
    };
    report["findings"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn hidden_and_linked_files_are_found_once_and_ignored_ones_are_not() {
    let project = project(json!({}));
    project.write(".gitignore", "build/\n");
    for file in [".hidden/a.probe", "build/b.probe", "node_modules/c.probe", "../home/far/D.PROBE"]
    {
        project.write(file, "\u{feff}é bad\r\n");
    }
    for (target, link) in
        [("../home/far", "far"), (".hidden", ".again"), (".", "loop"), ("nowhere", "dangling")]
    {
        symlink(target, project.root.join(link)).unwrap();
    }
    let found = report(&project, &[]);
    assert_eq!(places(&found), [".hidden/a.probe:1:3", "far/D.PROBE:1:3"]);
    assert_eq!(found["files"], 2);
    assert_eq!(report(&project, &["build/b.probe"])["files"], 1);
}

#[test]
fn a_gitignore_above_the_repository_hides_nothing() {
    let project = project(json!({}));
    project.write("../.gitignore", "*\n");
    project.write(".git/HEAD", "");
    project.write(".gitignore", "b.probe\n");
    project.write("a.probe", "bad");
    project.write("b.probe", "bad");
    assert_eq!(places(&report(&project, &[])), ["a.probe:1:1"]);
}

#[test]
fn a_missing_path_and_one_with_nothing_to_check_are_errors() {
    let project = project(json!({}));
    project.write("a.probe", "fine");
    project.write("docs/a.txt", "");
    assert_eq!(project.run(&["check", "a.probe"]).ok().stdout, "checked 1 file: no problems\n");
    project.run(&["check", "a.probe", "none"]).fails_with("cannot check none");
    project.run(&["check", "a.probe", "docs"]).fails_with("nothing to check in docs");
    project.run(&["check", "--allow-empty", "docs"]).ok();
}

#[test]
fn allow_empty_passes_an_empty_project_but_no_fault_and_no_missing_path() {
    let project = project(json!({}));
    project.run(&["check"]).fails_with("nothing to check");
    assert_eq!(
        project.run(&["check", "--allow-empty"]).ok().stdout,
        "checked 0 files: no problems\n"
    );
    project.run(&["check", "--allow-empty", "none"]).fails_with("cannot check none");
    project.write("a.probe", "bad");
    assert_eq!(project.run(&["check", "--allow-empty"]).code, 1);
}

#[test]
fn deny_warnings_fails_on_a_warning_but_not_on_a_note_or_what_is_only_observed() {
    for (entry, codes) in [
        (json!({}), [1, 1]),
        (json!({"rules": {"said": "warning"}}), [0, 1]),
        (json!({"rules": {"said": "note"}}), [0, 0]),
        (json!({"rules": {"said": "warning"}, "mode": "observe"}), [0, 0]),
    ] {
        let project = project(entry.clone());
        project.write("a.probe", "bad");
        for format in ["text", "json", "sarif", "github"] {
            let check = ["check", "--notes", "--format", format];
            let runs =
                [&[][..], &["--deny-warnings"]].map(|more| project.run(&[&check, more].concat()));
            assert!(
                runs[0].stdout.contains("said") && runs[0].stdout == runs[1].stdout,
                "{runs:?}"
            );
            assert_eq!(runs.map(|run| run.code), codes, "{entry} as {format}");
        }
    }
}

#[test]
fn a_policy_that_fails_on_one_file_still_checks_the_others() {
    let project = project(json!({}));
    (0..200).for_each(|n| {
        drop(project.write(
            format!("{n}.probe"),
            if n == 7 {
                &b"\xff"[..]
            } else if n == 8 {
                &b"bad"[..]
            } else {
                b""
            },
        ))
    });
    let found = report(&project, &[]);
    assert_eq!(
        (rules(&found), &found["findings"][0]["path"], &found["files"]),
        (vec!["policy-failed", "said"], &json!("7.probe"), &json!(200))
    );
}

#[test]
fn rules_are_tuned_in_the_configuration_and_inline() {
    let project = project(
        json!({"rules": {"said": "warning"}, "ignore": {"vendor": ["*"], "**/old.*": ["said"]}}),
    );
    project.write("vendor/a.probe", "bad");
    project.write("x/old.probe", "bad");
    project.write("whole.probe", "bad\n<!-- harness-host-ignore-file: other, said -->");
    project.write("full.probe", "bad # harness-host-ignore: probe/said");
    project.write(
        "lines.probe",
        "# harness-host-ignore: said\r\nbad\r\nbad\r\nbad # harness-host-ignore: other\r\n",
    );
    assert_eq!(places(&report(&project, &[])), ["lines.probe:3:1", "lines.probe:4:1"]);
    project.run(&["check"]).ok();
}

#[test]
fn a_fix_changes_no_other_byte_and_a_second_run_nothing() {
    let project = project(json!({}));
    let file = project.write("../home/real.probe", "\u{feff}bad\r\n  so bad");
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o750)).unwrap();
    symlink(&file, project.root.join("a.probe")).unwrap();
    project.write(".claude/settings.probe", "bad");
    let diff = project.run(&["check", "--diff", "a.probe"]);
    assert!(
        diff.code == 1 && diff.stdout.contains("+  so good") && project.read(&file).contains("bad"),
        "{diff:?}"
    );
    assert!(project.run(&["check", "--fix"]).stdout.contains("1 error, 1 file mended"));
    assert_eq!(
        (project.read(&file).as_str(), file.metadata().unwrap().permissions().mode() & 0o777),
        ("\u{feff}good\r\n  so good", 0o750)
    );
    assert_eq!(project.read(".claude/settings.probe"), "bad");
    assert_eq!(project.run(&["check", "--diff", "a.probe"]).ok().stdout, "");
}

#[test]
fn text_stays_text_in_every_format() {
    let project = project(json!({}));
    project.write("a, b#.probe", "one\ntwo \x1b[31m bad\n");
    let text = project.run(&["check"]);
    assert!(
        text.code == 1
            && text.stdout.contains("2 | two \u{fffd}[31m bad")
            && text.stdout.contains("^^^")
            && !text.stdout.contains('\x1b'),
        "{text:?}"
    );
    assert!(text.stdout.contains("a, b#.probe:2:11"), "{text:?}");
    let github = project.run(&["check", "--format", "github"]).stdout;
    assert_eq!(
        github,
        "::error file=a%2C b#.probe,line=2,col=11,title=probe/said::50%25, a {bad}%0A::word\\u{1b}[2J\n"
    );
    let sarif = project.run(&["check", "--format", "sarif"]).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2C%20b%23.probe"
    );
    assert!(result["message"]["text"].as_str().unwrap().contains("{{bad}}"));
    assert_eq!(sarif["runs"][0]["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
}

#[test]
fn github_gets_paths_from_the_repositorys_root_and_the_fields_that_it_requires() {
    let project = crate::probing::project(json!({}));
    project.write("app/.harness/config.json", "{}");
    project.write("app/src/a.probe", "é bad, bad");
    let report = |format| {
        let mut check = project.command(&["check", "--format", format]);
        crate::support::Output::of(check.current_dir(project.root.join("app/src")), "")
    };
    assert!(report("github").stdout.starts_with("::error file=app/src/a.probe,line=1,col=3,"));
    let run = report("sarif").json()["runs"][0].take();
    let place = json!({
        "artifactLocation": {"uri": "app/src/a.probe"},
        "region": {"startLine": 1, "startColumn": 3, "endLine": 1, "endColumn": 6},
    });
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], place);
    assert_ne!(run["results"][0]["partialFingerprints"], run["results"][1]["partialFingerprints"]);
    for key in ["shortDescription", "fullDescription", "help"] {
        assert_ne!(run["tool"]["driver"]["rules"][0][key]["text"].as_str().unwrap(), "", "{key}");
    }
}

#[test]
fn many_findings_on_one_long_line_keep_their_columns_and_a_path_stays_on_its_line() {
    let project = crate::probing::project(json!({}));
    project.write("new\nline.probe", "é bad ".repeat(500));
    let text = project.run(&["check"]).stdout;
    assert!(
        text.contains("new\\nline.probe:1:3\n") && text.contains("new\\nline.probe:1:2997\n"),
        "{text}"
    );
}

#[test]
fn the_pre_commit_entry_takes_a_file_that_is_named_like_a_flag() {
    let project = crate::probing::project(json!({}));
    project.write("-a.probe", "bad");
    let hooks =
        std::fs::read_to_string(crate::support::repository(".pre-commit-hooks.yaml")).unwrap();
    let entry =
        hooks.lines().find_map(|line| line.trim().strip_prefix("entry: harness-host ")).unwrap();
    let arguments: Vec<&str> = entry.split(' ').chain(["-a.probe"]).collect();
    assert!(project.run(&arguments).stdout.contains("probe/said"));
}
