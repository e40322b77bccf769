//! The skill-lint component in the real host. Its rules have finer tests in `guest/skill-lint`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Project, repository, rules};

const EXAMPLE: &str = "examples/skills/release-readiness";

fn skill(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\n{fields}\n---\n\nSort the list.\n")
}

/// A project with these cases in `skills/`.
fn with_cases(paths: &[&str]) -> Project {
    let project = Project::new();
    for path in paths {
        let contents = fs::read(repository("tests/cli/fixtures/skill-cases").join(path)).unwrap();
        project.write(format!("skills/{path}"), contents);
    }
    project
}

#[test]
fn an_error_names_each_harness_that_was_seen_to_drop_the_skill() {
    let expected =
        fs::read_to_string(repository("tests/cli/fixtures/skill-cases/expected.jsonl")).unwrap();
    let cases: Vec<Value> =
        expected.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let paths: Vec<_> = cases.iter().map(|case| case["path"].as_str().unwrap()).collect();
    let report = with_cases(&paths).run(&["check", "--format", "json"]).json();
    assert_eq!(report["files"], cases.len());
    for (case, path) in cases.iter().zip(paths) {
        let findings = report["findings"].as_array().unwrap().iter();
        let own: Vec<_> =
            findings.filter(|finding| finding["path"] == format!("skills/{path}")).collect();
        let warns = ["flow-sequence", "hash-truncation", "dashes-in-value"]
            .iter()
            .any(|name| path.starts_with(name));
        let severities: Vec<_> =
            own.iter().map(|finding| finding["severity"].as_str().unwrap()).collect();
        let wanted = if case["error"] == true { Some("error") } else { warns.then_some("warning") };
        assert_eq!(severities, Vec::from_iter(wanted), "{path}: {own:?}");

        let message =
            own.first().and_then(|finding| finding["message"].as_str()).unwrap_or_default();
        let dropped_by = message
            .split_once(" will not load")
            .map_or("", |(start, _)| start.rsplit("; ").next().unwrap());
        for (harness, title) in [("pi", "pi"), ("codex", "Codex"), ("claude", "Claude Code")] {
            assert_eq!(
                dropped_by.contains(title),
                case["loads"][harness] == false,
                "{path}: {message}"
            );
        }
    }
}

#[test]
fn a_column_counts_characters() {
    let project = Project::new();
    project.write(
        "sort/SKILL.md",
        skill("sort", "description: Café 菜单: sorts").replace('\n', "\r\n"),
    );
    let finding = &project.run(&["check", "--format", "json"]).json()["findings"][0];
    assert_eq!((&finding["line"], &finding["column"]), (&json!(3), &json!(21)));
}

#[test]
fn a_fix_changes_no_other_byte_and_a_second_run_nothing() {
    let project = Project::new();
    let path = project.write(
        "sort/SKILL.md",
        b"\xef\xbb\xbf\r\n---\r\nname: sort\r\ndescription: Caf\xe9: a #b\r\n---\r\nText \r\n",
    );
    for _ in 0..2 {
        assert_eq!(
            rules(&project.run(&["check", "--fix", "--format", "json"]).json()),
            ["not-utf8"]
        );
        assert_eq!(
            fs::read(&path).unwrap(),
            b"---\r\nname: sort\r\ndescription: \"Caf\xe9: a #b\"\r\n---\r\nText \r\n"
        );
    }
}

#[test]
fn links_and_names_are_checked_across_files_without_printing_a_secret() {
    let (project, token) =
        (Project::new(), ["ghp", "_", "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi"].concat());
    project.write(
        "a/sort/SKILL.md",
        skill("sort", "description: a") + "[yes](../notes.md) [no](gone.md) " + &token,
    );
    project.write("a/notes.md", "");
    project.write("b/sort/SKILL.md", skill("sort", "description: b"));
    let report = project.run(&["check", "--format", "json"]).ok().json();
    assert_eq!(rules(&report), ["broken-link", "secret", "duplicate-name"]);
    assert!(!project.run(&["check"]).stdout.contains(&token));
}

#[test]
fn the_user_hears_once_of_a_linked_skill_that_will_not_load() {
    let project = Project::new();
    project.write("vendor/sort/SKILL.md", skill("sort", "license: MIT"));
    project.write(".agents/skills/fine/SKILL.md", skill("fine", "description: a"));
    symlink("../../vendor/sort", project.root.join(".agents/skills/sort")).unwrap();
    let prompt = json!({"type": "before_agent_start", "prompt": "hello"});
    let verdicts = project.replay(&[prompt.clone(), prompt]);
    assert_eq!(rules(&verdicts[0]), ["missing-description"]);
    assert!(
        verdicts[0]["notice"]
            .as_str()
            .unwrap()
            .contains(".agents/skills/sort: the skill has no description")
    );
    assert_eq!(verdicts[0]["context"].as_str().unwrap_or_default(), "");
    assert_eq!((rules(&verdicts[1]).len(), &verdicts[1]["notice"]), (0, &Value::Null));
}

fn under_ee() -> Project {
    let project = Project::new();
    project.configure(json!({"policies": {"skill-lint": {"settings": {"profile": "ee"}}}}));
    project
}

#[test]
fn the_example_meets_the_ee_profile_and_its_fixtures_take_their_paths() {
    let project = under_ee();
    let path = |below: &str| repository(EXAMPLE).join(below).to_str().unwrap().to_owned();
    let (folder, ready, answer) =
        (path(""), path("fixtures/ready.json"), path("fixtures/answer.md"));
    let report = project.run(&["check", &folder, "--notes", "--format", "json"]).ok().json();
    assert_eq!((report["files"] != 0, &report["findings"]), (true, &json!([])));
    for (fixture, code) in [("ready", 0), ("refusal", 3), ("degraded", 3), ("absent", 3)] {
        let output =
            project.run(&["skill-lint", "evidence", &path(&format!("fixtures/{fixture}.json"))]);
        assert_eq!(
            (output.code, output.stdout.lines().next()),
            (code, Some(if code == 0 { "go" } else { "stop" })),
            "{fixture}"
        );
    }
    project.pipe(&["skill-lint", "evidence", "--from", "-"], fs::read(&ready).unwrap()).ok();
    project.run(&["skill-lint", "output", &answer]).ok();
    let record = project
        .run(&["skill-lint", "log", &folder, "--bundle", &ready, "--output", &answer])
        .ok()
        .json();
    assert_eq!(
        (&record["firstMissingRequirement"], &record["trustClasses"]),
        (&Value::Null, &json!(["tool"]))
    );
}

#[test]
fn a_store_is_blocked_only_under_the_ee_profile() {
    let shell =
        |command: &str| json!({"type": "tool_call", "tool": "bash", "input": {"command": command}});
    let calls = [
        json!({"type": "tool_call", "tool": "Read", "input": {"file_path": ".ee/ee.db"}}),
        shell("cd .ee && sqlite3 ee.db .tables"),
        shell("echo {} >> .beads/issues.jsonl"),
        shell("ee status --workspace . --json && echo .ee/ >> .gitignore"),
        shell("grep -rn '.ee/' docs"),
    ];
    let decisions = |project: Project| {
        project.replay(&calls).iter().map(|verdict| verdict["decision"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(decisions(under_ee()), ["block", "block", "block", "pass", "pass"]);
    assert_eq!(decisions(Project::new()), ["pass"; 5]);
}

/// Each case of `skill-projects.jsonl`, with its project.
fn small_projects() -> Vec<(Value, Project)> {
    let cases = fs::read_to_string(repository("tests/cli/fixtures/skill-projects.jsonl")).unwrap();
    let build = |line: &str| {
        let (case, project): (Value, _) = (line.parse().unwrap(), Project::new());
        for (path, text) in case["files"].as_object().unwrap() {
            project.write(path, text.as_str().unwrap());
        }
        for (path, target) in case["links"].as_object().unwrap() {
            fs::create_dir_all(project.root.join(path).parent().unwrap()).unwrap();
            symlink(target.as_str().unwrap(), project.root.join(path)).unwrap();
        }
        (case, project)
    };
    cases.lines().map(build).collect()
}

#[test]
fn each_small_project_gets_the_severity_that_its_loaders_earn_it() {
    for (case, project) in small_projects() {
        let report = project.run(&["check", "--format", "json"]).json();
        let severities = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["severity"].as_str().unwrap());
        assert_eq!(
            severities.min().unwrap_or("nothing"),
            case["expect"],
            "{}: {report}",
            case["name"]
        );
    }
}

#[test]
fn an_ignored_skill_is_told_to_pis_user_and_does_not_fail_the_check_of_another() {
    let project = Project::new();
    for name in ["a", "b", "draft-c", "draft-kept"] {
        project.write(format!(".agents/skills/{name}/SKILL.md"), skill(name, "description: a"));
    }
    project.write(".agents/skills/.ignore", "# drafts\r\nDraft-*/\r\n!draft-kept\r\n");
    assert_eq!(rules(&project.run(&["check", "--format", "json"]).json()), ["ignored-skill"]);
    project.run(&["check", ".agents/skills/a"]).ok();
    for (harness, is_told) in [("pi", true), ("codex", false)] {
        let verdict = project
            .pipe(&["serve", "--harness", harness], r#"{"type":"before_agent_start"}"#)
            .json();
        assert_eq!(
            verdict["notice"].as_str().is_some_and(|it| it.contains("skills/draft-c: ")),
            is_told,
            "{verdict}"
        );
    }
}

#[test]
fn with_an_ee_folder_the_profile_is_on_for_skills_that_call_ee_and_a_degraded_reply_is_a_stop() {
    let project = Project::new();
    project.write("skills/plain/SKILL.md", skill("plain", "description: Feeds the geese"));
    project.write(
        "skills/asks/SKILL.md",
        skill("asks", "description: a") + "Run `ee status --workspace . --json`.\n",
    );
    let faulted = || {
        let report = project.run(&["check", "--format", "json"]).json();
        let mut paths: Vec<Value> =
            report["findings"].as_array().unwrap().iter().map(|it| it["path"].clone()).collect();
        paths.dedup();
        paths
    };
    let decision = |command: &str, fixture: &str| {
        let output =
            fs::read_to_string(repository(EXAMPLE).join(format!("fixtures/{fixture}.json")))
                .unwrap();
        let result = json!({"type": "tool_result", "tool": "bash", "input": {"command": command}, "output": output});
        project.replay(&[result]).remove(0)["decision"].take()
    };
    assert!(faulted().is_empty() && decision("ee status --json", "degraded") == "pass");

    project.write(".ee/ee.db", "");
    assert_eq!(faulted(), ["skills/asks/SKILL.md"]);
    assert_eq!(decision("ee status --json", "degraded"), "block");
    assert_eq!(decision("ee status --json", "ready"), "pass");
    assert_eq!(decision("tee copy < degraded.json", "degraded"), "pass");

    project.configure(json!({"policies": {"skill-lint": {"settings": {"profile": "default"}}}}));
    assert!(faulted().is_empty() && decision("ee status --json", "degraded") == "pass");
}

#[test]
fn a_later_harness_adds_an_error_only_where_the_project_uses_it() {
    let project = Project::new();
    project.write(".agents/skills/lists/sort/SKILL.md", skill("sort", "description: a"));
    project.run(&["check"]).ok();
    project.write(".gemini/settings.json", "{}");
    assert!(
        project
            .run(&["check"])
            .stdout
            .contains("2 levels below `.agents/skills`; Gemini CLI will not load")
    );
}
