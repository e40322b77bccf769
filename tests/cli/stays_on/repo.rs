//! The `repo` import and the rest of contract 1.1.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{bash, commit_all, sh};
use crate::probing::{call, project, result, sees, with};
use crate::support::{Output, Project};

fn repository() -> Project {
    let project = project(json!({"grants": {"repo": true, "read": ["a"]}}));
    for name in ["a", "b", "c", "d"] {
        project.write(name, "first");
    }
    project.write(".gitignore", "build/\n");
    commit_all(&project);
    project
}

/// The replies of a host whose `git` is this script.
fn with_git(project: &Project, script: &str, input: String) -> Output {
    let git = project.write(project.home.join("bin/git"), format!("#!/bin/sh\n{script}"));
    std::fs::set_permissions(&git, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", git.parent().unwrap().display());
    Output::of(project.command(&["serve"]).env("PATH", path), input).ok()
}

#[test]
fn a_policy_learns_what_has_changed() {
    let project = repository();
    sh(
        &project,
        "git tag start; echo 2 > d; git commit -qam second; echo 2 > a; echo 2 > b; git add b; rm c",
    );
    sh(&project, "mkdir build new; touch build/x 'new/é *'");
    let all =
        r#"["a Unstaged", "b Staged", "build/ Ignored", "c Unstaged gone", "new/é * Untracked"]"#;
    assert_eq!(sees(&project, "changes"), all);
    assert_eq!(sees(&project, "changes b * /elsewhere; changes /elsewhere"), r#"["b Staged"]; []"#);
    assert!(sees(&project, "since start").contains("d Committed"));
    assert!(sees(&project, "since --output=x").starts_with("there is no commit"));
    assert_eq!(
        sees(&project, "committed a; committed b"),
        r#"Some(Ok("first")); the policy may not read b"#
    );
}

#[test]
fn a_policy_learns_where_a_bare_push_goes() {
    let project = repository();
    for (line, head) in [
        ("git checkout -qb topic", r#"(Some("topic"), true, ["topic"])"#),
        (
            "git branch -qu main; git config push.default upstream",
            r#"(Some("topic"), true, ["main"])"#,
        ),
        ("git config push.default matching", r#"(Some("topic"), true, ["main", "topic"])"#),
        (
            "git config branch.topic.pushRemote up; git config remote.up.push +HEAD:refs/heads/live",
            r#"(Some("topic"), true, ["live"])"#,
        ),
        ("git config push.default simple; git checkout -q --detach", "(None, true, [])"),
        ("git checkout -q --orphan empty", r#"(Some("empty"), false, ["empty"])"#),
    ] {
        sh(&project, line);
        assert_eq!(sees(&project, "head"), head, "{line}");
    }
}

#[test]
fn nothing_that_the_repository_configures_is_run_and_its_index_is_left_alone() {
    let project = repository();
    sh(
        &project,
        "git config core.fsmonitor 'touch ../ran'; git config filter.x.clean 'touch ../ran; cat'",
    );
    sh(
        &project,
        "git config filter.x.required true; echo '* filter=x' > .git/info/attributes; printf other > a; touch -d 2001-01-01 b",
    );
    let index = std::fs::read(project.root.join(".git/index")).unwrap();
    assert_eq!(sees(&project, "changes"), r#"["a Unstaged"]"#);
    assert!(!project.root.join("../ran").exists());
    assert_eq!(std::fs::read(project.root.join(".git/index")).unwrap(), index);
    sh(&project, "git status; test -e ../ran");
}

#[test]
fn the_answer_is_unknown_with_its_cause() {
    assert_eq!(sees(&project(json!({})), "head"), "the policy lacks the grant `repo`");
    assert_eq!(
        sees(&project(json!({"grants": {"repo": true}})), "head"),
        "it is in no git repository"
    );
    let project = repository();
    assert_eq!(
        project.replay(&[call("head")])[0]["context"],
        "a replay cannot know how the files were"
    );
    let hanging = with_git(&project, "sleep 600", format!("{}\n", call("head; changes")));
    assert_eq!(hanging.stdout.matches("git gave no answer: timeout").count(), 2);
}

#[test]
fn an_unrelated_call_starts_no_git() {
    let project = repository();
    project.configure(json!({"policies": {"safety": {}}}));
    project.write(
        ".harness/house-rules.toml",
        "[rule.pnpm]\ncommand = 'npm'\n[rule.main]\npush = 'main'",
    );
    let done = with(bash("ls src"), json!({"type": "tool_result", "output": "a", "exit_code": 0}));
    let replies = with_git(&project, "touch ../started", format!("{}\n{done}\n", bash("ls src")));
    assert!(replies.json_lines().iter().all(|reply| reply["findings"] == json!([])), "{replies:?}");
    assert!(!project.root.join("../started").exists());
}

#[test]
fn a_policy_learns_its_rules_levels() {
    assert_eq!(sees(&project(json!({"rules": {"said": "off"}})), "level"), "Some(Off)");
}

#[test]
fn an_output_is_replaced_only_with_the_grant_and_where_the_harness_can() {
    for (granted, can_rewrite, output) in
        [(true, true, json!("new")), (false, true, json!(null)), (true, false, json!(null))]
    {
        let project = project(json!({"grants": {"rewrite": granted}}));
        let event = with(result("output new"), json!({"can_rewrite": can_rewrite}));
        assert_eq!(project.serve().send(event)["output"], output);
    }
}
