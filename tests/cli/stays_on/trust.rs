use std::fs;

use serde_json::json;

use super::{CONFIG, bash, commit_all, sh, text, verdict, verdict_in};
use crate::probing::{call, with};
use crate::support::{Project, probe, rules};

/// A project that has added the probe as its own policy, and not committed that.
fn guarded() -> Project {
    let project = Project::new();
    commit_all(&project);
    project.run(&["policy", "add", probe().to_str().unwrap(), "--yes"]).ok();
    project
}

fn is_on(project: &Project) -> bool {
    verdict(project, &call("block"))["decision"] == "block"
}

#[test]
fn a_reformatted_file_is_still_trusted() {
    let project = guarded();
    let mut value: serde_json::Value = project.read(CONFIG).parse().unwrap();
    value.sort_all_objects();
    for saved in
        [project.read(CONFIG) + "\n", format!("\u{feff}// ours\r\n{value}"), format!("{value:#}")]
    {
        project.write(CONFIG, &saved);
        let verdict = verdict(&project, &call("block"));
        assert_eq!(
            (text(&verdict, "decision"), text(&verdict, "notice")),
            ("block", ""),
            "{saved}"
        );
    }
}

#[test]
fn the_trusted_version_stays_in_force_while_any_other_waits() {
    let off = r#"{"policies": {"probe": {"component": "policies/probe.wasm", "mode": "off"}}}"#;
    for change in [
        format!("echo '{off}' > {CONFIG}"),
        format!("echo '{{}}' > {CONFIG}"),
        format!("echo '<<<<<<< HEAD' >> {CONFIG}"),
        "echo x >> .harness/policies/probe.wasm".to_owned(),
        "echo 'always = \"say off\"' > .harness/probe.toml".to_owned(),
        "git clean -qfd".to_owned(),
        "git checkout -qb new; git add -A; git commit -qm guard; git checkout -q main".to_owned(),
    ] {
        let project = guarded();
        assert!(is_on(&project));
        sh(&project, &change);
        let verdict = verdict(&project, &call("block"));
        assert_eq!(verdict["decision"], "block", "{change}");
        assert!(text(&verdict, "notice").contains("stays in force"), "{change}: {verdict}");
    }
}

#[test]
fn a_person_can_accept_a_removal_or_take_trust_back() {
    let project = guarded();
    sh(&project, "rm -r .harness");
    project.run(&["trust"]).ok();
    assert!(!is_on(&project));

    let project = guarded();
    project.run(&["trust", "--revoke"]).ok();
    assert!(!is_on(&project));
}

#[test]
fn trust_holds_in_a_new_worktree_and_on_each_branch_that_was_accepted() {
    let project = guarded();
    sh(
        &project,
        "git worktree add -q ../uncommitted; git add -A; git commit -qm guard; git worktree add -q ../committed",
    );
    for worktree in ["../uncommitted", "../committed"] {
        let verdict = verdict_in(&project, worktree, &call("block"));
        assert_eq!(
            (text(&verdict, "decision"), text(&verdict, "notice")),
            ("block", ""),
            "{worktree}"
        );
    }

    sh(
        &project,
        "git checkout -qb other; echo 'always = \"say other\"' > .harness/probe.toml; git add -A; git commit -qm other",
    );
    project.run(&["trust"]).ok();
    for (branch, said) in [("main", "main"), ("other", "other"), ("main", "main")] {
        sh(&project, &format!("git checkout -q {branch}"));
        assert_eq!(project.run(&["policy", "list"]).ok().stderr, "");
        assert_eq!(verdict(&project, &call("say main"))["context"], said);
    }
    project.write(CONFIG, "{}");
    assert_eq!(
        verdict(&project, &call("say main"))["context"],
        "main",
        "the one last in force stays"
    );
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_gets_no_trust() {
    let project = guarded();
    sh(&project, "git worktree add -q ../real; mkdir ../fake; cp -r ../real/.git .harness ../fake");
    assert_eq!(verdict_in(&project, "../fake", &call("block"))["decision"], "pass");
}

#[test]
fn a_trust_file_of_a_later_version_is_left_alone() {
    let project = guarded();
    let folder = project.home.join(".local/state/harness-host/trust");
    let file = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    project.write(&file, r#"{"version": 2}"#);
    assert!(text(&verdict(&project, &call("")), "notice").contains("later harness-host"));
    project.run(&["trust"]).fails_with("later harness-host");
    project.run(&["trust", "--revoke"]).fails_with("later harness-host");
    assert_eq!(project.read(&file), r#"{"version": 2}"#);
}

#[test]
fn an_agents_change_to_the_rules_is_put_to_the_user() {
    let project = guarded();
    let decision = |line: &str| {
        verdict(&project, &with(bash(line), json!({"interactive": true})))["decision"].take()
    };
    for line in [
        "echo >> .harness/config.json",
        "cd .harness && sed -i s/a/b/ House-Rules.toml",
        "rm -r .harness",
        "rm -rf .harness/*",
        "find .harness -name '*.json' -delete",
        "git restore --source=HEAD~1 .harness",
        "cp -r /tmp/x/. .harness",
        "cp x .harness/policies/probe.wasm",
        "echo {} > ~/.config/harness-host/config.json",
        "rm -r ~/.local/state/harness-host/trust",
    ] {
        assert_eq!(decision(line), "ask", "{line}");
    }
    for line in [
        "cat .harness/config.json",
        "mkdir -p .harness",
        "rm -rf *",
        "rm -f .harness/*.log",
        "harness-host trust --dry-run",
        "echo x > .harness/notes.md",
        "echo x > Cargo.toml",
        "cp .harness/config.json /tmp/x",
    ] {
        assert_eq!(decision(line), "pass", "{line}");
    }
    assert_eq!(rules(&verdict(&project, &bash("rm .harness/config.json"))), ["changes-rules"]);
}

#[test]
fn the_user_is_told_once_when_rules_shrink_in_a_session_and_not_when_they_grow() {
    let project = Project::new();
    let notice = |config: serde_json::Value| {
        project.write(CONFIG, json!({"policies": config}).to_string());
        text(&verdict(&project, &bash("ls")), "notice").to_owned()
    };
    assert_eq!(notice(json!({"paths": {"mode": "off"}})), "");
    assert_eq!(notice(json!({})), "");
    let less = json!({"gates": {"mode": "observe"}, "drift": {"rules": {"repetition": "off"}}});
    assert!(notice(less.clone()).ends_with(": drift/repetition, gates"));
    assert_eq!(notice(less), "");
}

#[test]
fn having_once_trusted_nothing_is_no_leave_to_remove_a_policy() {
    let project = Project::new();
    project.write(CONFIG, "{}");
    project.run(&["trust"]).ok();
    project.run(&["policy", "add", probe().to_str().unwrap(), "--yes"]).ok();
    sh(&project, &format!("rm {CONFIG}"));
    assert!(is_on(&project));
}
