use std::os::unix::fs::symlink;

use serde_json::json;

use super::{bash, commit_all, sh, text, verdict, verdict_in};
use crate::probing::{call, project, with};
use crate::support::Project;

const INNER: &str = ".claude/worktrees/w";

fn with_worktrees(settings: serde_json::Value) -> Project {
    let project = project(json!({"settings": settings}));
    project.write("src/a", "");
    commit_all(&project);
    sh(
        &project,
        &format!(
            "git worktree add -q {INNER}; git worktree add -q ../outer; git init -q vendor/lib"
        ),
    );
    project
}

#[test]
fn a_call_is_judged_in_the_worktree_that_it_touches() {
    let project = with_worktrees(json!({"always": "workspace"}));
    let (root, inner, outer) =
        (&project.root, &project.root.join(INNER), &project.root.with_file_name("outer"));
    symlink(outer.join("src"), project.home.join("link")).unwrap();
    std::fs::create_dir(root.with_file_name(".git")).unwrap();
    let workdir = json!({"tool": "exec_command", "input": {"cmd": "ls", "workdir": outer}});
    for (event, workspace) in [
        (bash("ls"), root),
        (with(bash("ls"), json!({"cwd": inner.join("src")})), inner),
        (with(bash(""), workdir), outer),
        (bash(&format!("echo x > {INNER}/src/a")), inner),
        (bash("cd ~/link && rm -rf a"), outer),
        (with(bash("rm ../project/src/a"), json!({"cwd": outer})), root),
        (bash(&format!("rm -rf {INNER}")), root),
        (bash("rm vendor/lib/a"), root),
        (json!({"type": "before_agent_start", "cwd": inner}), inner),
    ] {
        assert_eq!(verdict(&project, &event)["context"], json!(workspace), "{event}");
    }
}

#[test]
fn each_worktree_that_a_call_touches_may_refuse_it() {
    let project = with_worktrees(json!({"always": "block", "activeWhen": ["guarded"]}));
    project.write("../outer/guarded", "");
    assert_eq!(verdict(&project, &bash("rm src/a"))["decision"], "pass");
    assert_eq!(verdict(&project, &bash("rm src/a ../outer/src/a"))["decision"], "block");
    let asks_first =
        with(bash("echo > .harness/config.json; rm ../outer/src/a"), json!({"interactive": true}));
    assert_eq!(verdict(&project, &asks_first)["decision"], "block");
}

#[test]
fn a_session_and_a_policys_own_folder_are_the_same_in_every_worktree() {
    let project = with_worktrees(json!({}));
    assert_eq!(verdict(&project, &call("count; write $own/note kept"))["context"], "1; ()");
    assert_eq!(
        verdict_in(&project, "../outer", &call("count; read $own/note"))["context"],
        "2; \"kept\""
    );
    assert_eq!(project.replay(&[call("read $own/note")])[0]["context"], "NotFound");
    assert_eq!(verdict(&project, &call("write $own/../gates/note x"))["context"], "Denied");
}

#[test]
fn a_policys_tool_runs_in_the_worktree_that_the_agent_is_in() {
    let project = with_worktrees(json!({}));
    let (inner, input) = (project.root.join(INNER), json!({"steps": "workspace"}));
    verdict(
        &project,
        &with(
            bash(""),
            json!({"tool": "mcp__harness-host__probe_do", "input": input, "cwd": inner}),
        ),
    );
    let reply =
        verdict(&project, &json!({"type": "call_tool", "tool": "probe_do", "input": input}));
    assert_eq!(text(&reply, "text"), inner.to_str().unwrap());
}

#[test]
fn a_link_within_the_project_hides_no_path_from_a_rule() {
    let project = with_worktrees(json!({"always": "block", "mentions": ["/src/a"]}));
    symlink("src", project.root.join("folder")).unwrap();
    symlink("src/a", project.root.join("file")).unwrap();
    for (line, decision) in
        [("cd folder && rm a", "block"), ("echo x > file", "block"), ("rm file", "pass")]
    {
        assert_eq!(verdict(&project, &bash(line))["decision"], decision, "{line}");
    }
}

#[test]
fn a_line_may_name_the_project_through_git_or_the_harnesss_variable() {
    let project = with_worktrees(json!({"always": "block", "mentions": ["/src/a"]}));
    for (tool, line) in [
        ("Bash", r#"cd vendor && cd "$(git rev-parse --show-toplevel)"/src && rm a"#),
        ("Monitor", r#"cd / && cd "$CLAUDE_PROJECT_DIR/src" && rm a"#),
        ("PowerShell", "Set-Location src; Remove-Item -Force a"),
    ] {
        assert_eq!(
            verdict(&project, &with(bash(line), json!({"tool": tool})))["decision"],
            "block",
            "{line}"
        );
    }
}
