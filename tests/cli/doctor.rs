//! What `doctor` finds by trying, and the versions that it and `install` accept.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::{Output, Project};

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
