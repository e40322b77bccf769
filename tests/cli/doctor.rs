//! What `doctor` finds by trying, and the versions that it and `install` accept.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::probing::{call, entry, probe_alone, project};
use crate::support::{Output, Project, probe};

const SETTINGS: &str = ".claude/settings.json";

/// Runs the host where the only program on PATH is a harness that runs this script.
fn beside(project: &Project, harness: &str, script: &str, arguments: &[&str]) -> Output {
    let folder = project.home.join("bin");
    let program = project.write(folder.join(harness), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();
    Output::of(project.command(arguments).env("PATH", folder), "")
}

#[track_caller]
fn reports(report: Output, code: i32, words: &str) {
    assert!(
        report.code == code && report.stdout.contains(words),
        "expected {words:?}: {report:#?}"
    );
}

#[test]
fn an_old_claude_code_is_never_left_with_settings_that_it_ignores() {
    let (project, mine) = (Project::new(), r#"{"permissions": {"deny": ["Bash(rm:*)"]}}"#);
    project.write(SETTINGS, mine);
    let with = |version: &str, command| {
        beside(&project, "claude", &format!("echo '{version} (Claude Code)'"), &[command, "claude"])
    };
    for old in ["2.1.100", "2.1.99", "1.0.128"] {
        with(old, "install").fails_with(&format!("{old} is too old: before 2.1.101"));
        assert_eq!(project.read(SETTINGS), mine);
    }
    for new in ["2.1.101", "2.10.0", "3.0.0-beta.1"] {
        assert!(!with(new, "install").ok().stderr.contains("2.1.101"));
        with(new, "doctor").ok();
    }
    reports(with("2.1.100", "doctor"), 1, "your own deny rules");
    reports(with("2.1.100", "install"), 1, "changed .claude/settings.json");
    assert_eq!(project.read(SETTINGS), mine);
}

#[test]
fn an_old_pi_is_installed_with_a_warning_and_fails_doctor() {
    let project = Project::new();
    let with = |script, arguments: &[&str]| beside(&project, "pi", script, arguments);
    let installed = with("echo 0.86.1 >&2", &["install", "pi", "--user"]).ok();
    assert!(installed.stderr.contains("before 0.87.0"), "{installed:?}");
    reports(with("echo 0.86.1", &["doctor", "pi"]), 1, "pi 0.86.1 is too old");
    reports(with("echo 0.87.0", &["doctor", "pi"]), 0, "calls harness-host");
    let crash = "echo Node.js v18.1.0 >&2; exit 1";
    reports(with(crash, &["doctor", "pi"]), 0, "cannot tell the version of pi");
}

fn doctor(project: &Project) -> Output {
    project.run(&["install", "claude"]).ok();
    project.run(&["doctor", "claude"])
}

#[test]
fn a_policy_that_loads_and_then_fails_at_an_event_is_a_problem() {
    let kinds = ["read", "write", "edit", "search", "shell", "mcp", "other"];
    let events =
        ["session_start", "session_compact", "before_agent_start", "mc-ready", "agent_stop"];
    let events =
        events.map(str::to_owned).into_iter().chain(kinds.map(|it| format!("tool_result:{it}")));
    for event in events {
        let mentions = if event.starts_with("session") { json!([]) } else { json!(["Deploy"]) };
        let settings = json!({"always": "panic", "events": [event], "mentions": mentions});
        let name = event.split(':').next().unwrap();
        let words = format!("at `{name}`, the policy probe failed: it panicked");
        reports(doctor(&project(json!({"settings": settings}))), 1, &words);
    }
}

#[test]
fn the_trial_leaves_no_trace_and_tells_what_would_not_act() {
    let steps = json!({"always": "write out/a x; ask-model hello; block"});
    let project = Project::new();
    let idle = json!({"settings": {"always": "panic", "activeWhen": ["absent"]}});
    project.configure(json!({"model": {"command": ["touch", "asked"]}, "policies": {
        "probe": entry(json!({"settings": steps, "grants": {"write": ["out/**"], "model": true}})),
        "idle": entry(idle),
        "watcher": entry(json!({"mode": "observe"})),
    }}));
    let report = doctor(&project).ok().stdout;
    for words in ["probe, ", "idle (idle here)", "watcher (only observes)", "does not have: read"] {
        assert!(report.contains(words), "{words}: {report}");
    }
    assert!(["out", "asked"].iter().all(|name| !project.root.join(name).exists()));
    assert!(!project.run(&["log"]).ok().stdout.contains("probe"));
}

#[test]
fn what_waits_for_trust_is_a_problem() {
    let project = Project::new();
    project
        .write(".harness/config.json", json!({"policies": {"mine": entry(json!({}))}}).to_string());
    reports(doctor(&project), 1, "these wait: the policy mine");
    project.run(&["trust"]).ok();
    reports(doctor(&project), 0, "mine");
}

#[test]
fn a_misspelt_subscription_is_reported_and_the_others_work() {
    for (slip, advice) in [
        ("tool_call:bash", "did you mean `tool_call:shell`?"),
        ("tool_result:sheel", "the kinds are read, write"),
        ("tool-call", "did you mean `tool_call`?"),
        ("agent_stop:edit", "did you mean `agent_stop`?"),
    ] {
        let project = project(json!({"settings": {"events": [slip, "tool_call"]}}));
        let words = format!("probe subscribes to `{slip}`, which never happens; {advice}");
        reports(doctor(&project), 1, &words);
        let verdicts = project.replay(&[json!({"type": "session_start"}), call("block")]);
        assert!(verdicts[0]["notice"].as_str().unwrap().contains(&words));
        assert_eq!(verdicts[1]["decision"], "block");
        let added =
            project.run(&["policy", "add", probe().to_str().unwrap(), "--user", "--dry-run"]);
        assert!(added.ok().stderr.contains(&words));
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_told_once_and_stops_no_rule() {
    let project = probe_alone(json!({}));
    project.write(&project.cache, "a file, where a folder should be");
    reports(doctor(&project), 0, "so each hook compiles them");
    let mut server = project.serve();
    let [first, second] = [server.send(call("block")), server.send(call("say again"))];
    assert!(first["notice"].as_str().unwrap().contains("each hook compiles"));
    assert_eq!((&first["decision"], &second["notice"]), (&json!("block"), &Value::Null));
}

#[test]
#[ignore = "needs Linux's user namespaces"]
fn a_noexec_cache_is_a_warning() {
    let project = probe_alone(json!({}));
    doctor(&project).ok();
    let mount = r#"d=$XDG_CACHE_HOME; mount --bind "$d" "$d" && mount -o remount,bind,noexec "$d" && exec "$@""#;
    let mut command = project.command_within(&["unshare", "-rm", "sh", "-c", mount, "-"]);
    reports(Output::of(command.args(["doctor", "claude"]), ""), 0, "`noexec` mount");
}
