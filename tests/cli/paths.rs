//! The paths policy on a real file system.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use serde_json::{Value, json};

use crate::support::{BINARY, Output, Project, lines, rules};

fn resolving<'a>(client: &'a str, skill: &'a str, mc: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["paths", "resolve", "--client", client, "--skill", skill, "--mc", mc], more].concat()
}

fn review<'a>(more: &[&'a str]) -> Vec<&'a str> {
    resolving("acme", "review", "42", more)
}

#[track_caller]
fn printed(output: Output) -> PathBuf {
    output.ok().stdout.strip_suffix('\n').unwrap().into()
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    entries.collect::<BTreeSet<_>>().into_iter().collect()
}

fn record(run: &Path) -> Value {
    serde_json::from_slice(&fs::read(run.join(".provenance.json")).unwrap()).unwrap()
}

/// Sets a folder's or a link's own time.
fn backdate(path: &Path, days: i64) {
    let time = Timespec { tv_sec: jiff::Timestamp::now().as_second() - days * 86_400, tv_nsec: 0 };
    let times = Timestamps { last_access: time, last_modification: time };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW).unwrap();
}

#[test]
fn every_layout_comes_out_and_passes_check() {
    let project = Project::new();
    let root = project.home.join("projects");
    let dated = root.join("alai/task-postflight/2026-05-05-99292-a1b2c3");
    let old_record = json!({
        "mc_id": "99292", "agent": "codecraft", "model": "unknown", "timestamp": "2026-05-05T21:26:00Z",
        "skill": "task-postflight", "client": "alai", "run_id": "2026-05-05-99292-a1b2c3",
    });
    project.write(dated.join(".provenance.json"), old_record.to_string());

    let build = root.join("bilko/mc-10611/evidence");
    for (client, skill, mc, expected) in [
        ("alai", "task-postflight", "99292", &dated),
        ("bilko", "mc-10611", "10611", &build),
        ("alai", "forge", "99102", &root.join("alai/mc-99102/forge")),
    ] {
        let output = project.pipe(&resolving(client, skill, mc, &["--brief", "-"]), "Do it\r\n");
        assert_eq!(output.stderr, "");
        assert_eq!(&printed(output), expected);
        assert_eq!(names(expected), [".provenance.json", "brief.md", "evidence"]);
        assert_eq!(project.read(expected.join("brief.md")), "Do it\r\n");
        project.write(expected.join("outcome.md"), "Done");
        project.write(expected.join("evidence/01-output.txt"), "ok");
    }
    assert_eq!(record(&dated), old_record);

    let result = |passes| json!({"mc_id": "10611", "pass_count": passes, "fail_count": 0, "acs": [{"status": "pass"}]});
    project.write(build.join("result.json"), result(1).to_string());
    project.write(root.join("shop/out/result.json"), "another tool's");
    let check = || project.run(&["check", "--format", "json", root.to_str().unwrap()]);
    assert_eq!(check().ok().json(), json!({"files": 4, "findings": []}));

    project.write(build.join("result.json"), format!("{:#}", result(2)));
    fs::rename(&dated, dated.with_file_name("2026-05-05-99292-ffffff")).unwrap();
    let report = check();
    assert_eq!(
        (report.code, rules(&report.json())),
        (1, vec!["invalid-provenance", "invalid-result"])
    );
    assert_eq!(report.json()["findings"][1]["line"], 3);
}

#[test]
fn a_refusal_or_a_dry_run_makes_nothing() {
    let project = Project::new();
    let missing = project.run(&["paths", "resolve", "--client", "acme", "--skill", "review"]);
    assert_eq!(missing.fails_with("--mc").stdout, "");
    project.run(&resolving("../acme", "review", "42", &[])).fails_with("leave the root");
    project.run(&review(&["--dry-run"])).ok();
    assert!(!project.home.join("projects").exists());

    fs::create_dir(project.home.join("projects")).unwrap();
    symlink(&project.root, project.home.join("projects/acme")).unwrap();
    project.run(&review(&[])).fails_with("projects/acme");
    assert_eq!(names(&project.root), [".git"]);
}

#[test]
fn sixty_four_calls_at_once_from_different_workspaces_share_one_run() {
    let project = Project::new();
    project.run(&["paths", "runs"]).ok();
    let start = |number| {
        let marker = project.write(project.home.join(format!("workspace-{number}/.git")), "");
        let mut command = project.command(&review(&["--agent", &format!("agent-{number}")]));
        command.current_dir(marker.parent().unwrap()).stdout(Stdio::piped()).spawn().unwrap()
    };
    let calls: Vec<_> = (0..64).map(start).collect();
    let outputs: Vec<_> = calls.into_iter().map(|call| call.wait_with_output().unwrap()).collect();
    assert!(
        outputs.iter().all(|output| output.status.success() && output.stdout == outputs[0].stdout)
    );

    let run = Path::new(str::from_utf8(&outputs[0].stdout).unwrap().trim_end());
    assert_eq!(names(run.parent().unwrap()).len(), 1);
    assert_eq!(names(run), [".provenance.json", "evidence"]);
    assert!(record(run)["agent"].as_str().unwrap().starts_with("agent-"));
}

#[test]
fn a_retry_after_kill_9_completes_the_same_run() {
    let project = Project::new();
    // A long brief keeps the call busy between its first change and its last.
    let brief = "Do it.\n".repeat(500_000);
    project.write("brief.md", &brief);
    let mut killed_midway = 0;
    // Twelve delays, and more kills with none until one has landed between those changes.
    for attempt in 0..200 {
        if attempt >= 12 && killed_midway > 0 {
            break;
        }
        let delay = if attempt < 12 { attempt * attempt * 100 } else { 0 };
        let skill = format!("skill-{attempt}");
        let arguments = resolving("acme", &skill, "42", &["--brief", "brief.md"]);
        let runs = project.home.join("projects/acme").join(&skill);
        let mut call = project.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
        while !runs.exists() && call.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(Duration::from_micros(delay));
        call.kill().unwrap();
        call.wait().unwrap();
        let begun = names(&runs);
        killed_midway +=
            begun.iter().filter(|run| !runs.join(run).join(".provenance.json").exists()).count();

        let run = printed(project.run(&arguments));
        assert_eq!(names(&runs), [record(&run)["run_id"].as_str().unwrap()]);
        assert!(begun.iter().all(|name| run.ends_with(name)));
        assert!(project.read(run.join("brief.md")) == brief && run.join("evidence").is_dir());
    }
    assert!(killed_midway > 0, "no kill landed between making the folder and writing its record");
}

#[test]
fn a_damaged_record_is_named_and_kept() {
    let project = Project::new();
    let path = project
        .write(printed(project.run(&review(&[]))).join(".provenance.json"), "{\"mc_id\": \"4");
    project.run(&review(&[])).fails_with(&format!("{} is damaged", path.display()));
    assert_eq!(project.read(&path), "{\"mc_id\": \"4");
    assert_eq!(names(&project.home.join("projects/acme/review")).len(), 1);
}

#[test]
fn a_read_only_root_is_named_and_left_as_it_is() {
    let project = Project::new();
    let root = project.home.join("projects");
    project.write(root.join("mine.txt"), "mine");
    fs::set_permissions(&root, Permissions::from_mode(0o555)).unwrap();
    let mut command = project.command(&review(&[]));
    if root.metadata().unwrap().uid() == 0 {
        // Permissions do not hold root back, so an ordinary user runs a copy that it can reach.
        const NOBODY: u32 = 65_534;
        let binary = project.home.join("harness-host");
        assert!(Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
        for folder in [project.home.as_path(), project.home.parent().unwrap()] {
            chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command = Command::new(binary);
        command.args(review(&[])).current_dir(&project.home).env_clear().env("HOME", &project.home);
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = Output::of(&mut command, "").fails_with("projects/acme: Permission denied");
    assert_eq!((output.stdout.as_str(), names(&root)), ("", vec!["mine.txt".to_owned()]));
    fs::set_permissions(&root, Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_root_may_be_a_link_or_have_any_name() {
    let project = Project::new();
    let disk = project.home.join("runs [2026] {old}*");
    fs::create_dir(&disk).unwrap();
    symlink(&disk, project.home.join("projects")).unwrap();
    let run = printed(project.run(&review(&[])));
    assert!(run.starts_with(project.home.join("projects")));

    project.configure(json!({"policies": {"paths": {"settings": {"root": disk}}}}));
    assert_eq!(printed(project.run(&review(&[]))), run.canonicalize().unwrap());
}

#[test]
fn mc_ready_warns_on_stderr_and_never_blocks() {
    let project = Project::new();
    let run = printed(project.run(&review(&[])));
    let text =
        format!("See /tmp/42-proof.log, {}/evidence/01.txt and /etc/no-such-file.", run.display());
    let output = project.run(&["mc-ready", "42", &text]).ok();
    for expected in [
        "/tmp/42-proof.log",
        &format!("keep it in {}/evidence/", run.display()),
        "01.txt does not exist",
        "no outcome.md",
    ] {
        assert!(output.stderr.contains(expected), "{expected}: {output:#?}");
    }
    let event = json!({"type": "mc-ready", "task": "42", "outcome": text, "evidence": ["gone.log", "/etc/no-such-file"]});
    let verdict = &project.replay(&[event])[0];
    assert_eq!(
        rules(verdict),
        [
            "stray-evidence",
            "missing-evidence",
            "missing-evidence",
            "missing-evidence",
            "incomplete-run"
        ]
    );
    assert!(verdict["context"].as_str().unwrap().contains(&format!("{}/evidence/", run.display())));
}

#[test]
fn handing_in_by_key_tells_the_user_what_the_outcome_cites() {
    let project = Project::new();
    let run = printed(project.run(&resolving("acme", "review", "ENG-123", &[])));
    project.write(run.join("brief.md"), "Do it");
    project.write(run.join("outcome.md"), "Proof is in /tmp/eng-proof.log.");
    let call =
        json!({"type": "tool_call", "tool": "bash", "input": {"command": "mc.js ready ENG-123"}});
    let verdict = &project.replay(&[call])[0];
    assert_eq!(rules(verdict), ["stray-evidence"]);
    for audience in ["context", "notice"] {
        assert!(verdict[audience].as_str().unwrap().contains("/tmp/eng-proof.log"), "{verdict}");
    }
}

#[test]
fn a_legacy_link_in_tmp_is_not_stray() {
    struct Removed(String);
    impl Drop for Removed {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.0);
        }
    }
    let project = Project::new();
    let task = format!("{}{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
    let link = Removed(format!("/tmp/{task}-evidence"));
    let run = printed(
        project
            .pipe(&resolving("acme", "review", &task, &["--legacy-link", "--brief", "-"]), "Do it"),
    );
    assert_eq!(fs::read_link(&link.0).unwrap(), run.join("evidence"));
    project.write(run.join("outcome.md"), "Done");
    let proof = project.write(format!("{}/01.txt", link.0), "ok");
    assert_eq!(project.run(&["mc-ready", &task, proof.to_str().unwrap()]).ok().stderr, "");
}

#[test]
fn an_active_task_is_announced_and_may_close_downloads() {
    let project = Project::new();
    let run = printed(project.run(&review(&[])));
    let shell =
        |command| json!({"type": "tool_call", "tool": "bash", "input": {"command": command}});
    let events = lines(&[
        json!({"type": "before_agent_start", "prompt": "go"}),
        json!({"type": "tool_call", "tool": "Write", "input": {"file_path": "~/Public/a.md", "content": ""}}),
        shell("cd \"$HOME/Downloads\" && echo proof > a.txt"),
        shell("cat ~/Downloads/a.txt > b.txt"),
        shell("mv ~/Downloads/a.txt \"$HOME/Public/b.txt\" ."),
        shell("mv a.txt ~/Downloads/"),
    ]);
    let replay = |task| {
        let mut command = project.command(&["run", "--json", "-"]);
        Output::of(command.env("MC_ACTIVE_TASK", task), &events).ok().json_lines()
    };
    let blocked = |task| {
        replay(task).iter().map(|verdict| verdict["decision"] == "block").collect::<Vec<_>>()
    };
    assert!(replay("42")[0]["context"].as_str().unwrap().contains(run.to_str().unwrap()));
    assert_eq!(blocked("42"), [false; 6]);

    project.configure(json!({"policies": {"paths": {"settings": {"blockWrites": true}}}}));
    assert_eq!(blocked("42"), [false, true, true, false, false, true]);
    assert_eq!(blocked(""), [false; 6]);
}

#[test]
fn audit_touches_nothing_and_prune_links_only_our_old_links() {
    let project = Project::new();
    let legacy = project.home.join("legacy");
    project.configure(json!({"policies": {"paths": {"settings": {"legacyDir": legacy}}}}));
    let proof = project.write(legacy.join("1-evidence/deep/proof.txt"), [b'x'; 1500]);
    project.write(legacy.join("2-evidence/recent.txt"), "recent");
    symlink(&project.root, legacy.join("3-evidence")).unwrap();
    let link = |mc| printed(project.run(&resolving("acme", "review", mc, &["--legacy-link"])));
    let [_, _, old, _, deleted] = ["1", "3", "4", "5", "6"].map(link);
    let kept = project.write(old.join("evidence/kept.txt"), "kept");
    fs::remove_dir_all(deleted).unwrap();
    for (task, days) in [(1, 30), (2, 6), (3, 30), (4, 15), (5, 13), (6, 15)] {
        backdate(&legacy.join(format!("{task}-evidence")), days);
    }

    let report = project.run(&["paths", "audit", "--json"]).ok().json();
    assert_eq!((&report["count"], &report["bytes"]), (&json!(1), &json!(1500)));
    assert_eq!(names(&legacy).len(), 6);
    project.run(&["paths", "prune-links"]).ok();
    assert_eq!(names(&legacy), ["1-evidence", "2-evidence", "3-evidence", "5-evidence"]);
    assert!(proof.exists() && kept.exists());
    assert_eq!(fs::read_link(legacy.join("3-evidence")).unwrap(), project.root);
}
