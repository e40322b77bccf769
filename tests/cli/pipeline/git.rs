//! Runs in real git repositories, whose shell lines are really run.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use super::{Run, SPEC, TASKS};
use crate::support::{Output, Project, rules};

fn sh(project: &Project, line: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(&project.root).env_clear();
    command.envs(project.command(&[]).get_envs().filter_map(|(key, value)| Some((key, value?))));
    Output::of(&mut command, "")
}

fn repository() -> Project {
    let project = Project::new();
    project.write(project.home.join(".gitconfig"), "[user]\nname = t\nemail = t@example.com\n");
    project.write("src/old.ts", "old\n");
    project.write(".gitignore", "*.xml\n");
    project.write("lint.sh", super::LINT);
    project.write("types.sh", super::TYPES);
    sh(&project, "git init -q && git add -A && git commit -qm Start").ok();
    project
}

impl Run {
    /// Has the agent run a line, and gives the verdict on its result.
    #[track_caller]
    fn shell(&self, line: &str) -> Value {
        let call = self.would_run(line);
        assert_eq!(call["decision"], "pass", "{call}");
        let Output { code, stderr, .. } = sh(&self.project, line);
        assert_eq!(code, 0, "{line}: {stderr}");
        let input = json!({"command": line});
        self.send(json!({"type": "tool_result", "tool": "bash", "input": input, "exit_code": code}))
    }

    fn plan(&self) {
        let hash = self.hash();
        self.write(&format!(".harness/specs/{hash}.yaml"), SPEC);
        self.write(&format!(".harness/plans/{hash}.yaml"), &format!("specHash: {hash}\n{TASKS}"));
    }

    fn at_gate_of(project: Project) -> Self {
        let run = Self::executing(project, ".harness");
        run.write("src/old.ts", "old\nnew\n");
        run.pass_critic();
        run
    }

    fn is_refused(&self) -> bool {
        rules(&self.would_run("node mc.js ready 7 Done")).contains(&"gate-not-passed")
    }
}

#[test]
fn an_edit_before_the_plan_is_found_however_it_was_made() {
    for (script, undo) in [
        ("echo x >> src/old.ts", "git restore --staged --worktree src/old.ts"),
        ("rm src/old.ts", "git restore --staged --worktree src/old.ts"),
        ("echo x > src/new.ts", "rm src/new.ts"),
        (
            "echo x >> src/old.ts; git commit -qam Early",
            "git reset -q HEAD~ && git restore src/old.ts",
        ),
        ("echo x >> lib/a.ts", "git -C lib restore a.ts"),
        ("echo x >> module/a.ts", "git -C module restore a.ts"),
    ] {
        let project = repository();
        project.write("edit.sh", script);
        project.write("lib/a.ts", "a\n");
        sh(&project, "cd lib && git init -q && git add -A && git commit -qm Start").ok();
        sh(&project, "git -c protocol.file.allow=always submodule add -q ./lib module").ok();
        sh(&project, "git commit -qm Module").ok();
        let run = Run::start(project, ".harness");
        assert_eq!(rules(&run.shell("sh types.sh; git switch -qc work")), [""; 0]);
        let verdict = run.shell("sh edit.sh");
        assert_eq!(rules(&verdict), ["edit-out-of-turn"], "{script}");
        run.plan();
        assert_eq!(run.status()["phase"], "l2-plan", "{script}");
        run.shell(undo);
        assert_eq!(run.status()["phase"], "l3-execute", "{script}");
    }
}

#[test]
fn a_project_that_an_outer_repository_ignores_is_watched_all_the_same() {
    let project = Project::new();
    project.write("../.gitignore", "*\n");
    project.write(".harness/config.json", "{}");
    project.write("edit.sh", "echo x > new.ts");
    sh(&project, "rmdir .git && git init -q ..").ok();
    let run = Run::start(project, ".harness");
    assert_eq!(rules(&run.shell("sh edit.sh")), ["edit-out-of-turn"]);
}

#[test]
fn cleaning_and_stashing_end_no_run() {
    for (away, back) in [
        ("git clean -qfdX", "true"),
        ("git clean -qfdx", "true"),
        ("git stash -q --all", "git stash pop -q"),
    ] {
        let run = Run::at_gate_of(repository());
        run.shell(away);
        assert_eq!(run.status()["phase"], "p20-gate", "{away}");
        assert!(run.is_refused());
        run.exec("types.sh").ok();
        run.shell(back);
        run.finish();
        let record: Value = serde_json::from_str(&run.project.read(run.record())).unwrap();
        assert_eq!(record["files"][0]["added"].as_array().unwrap().len(), 1, "{away}");
    }
    // No hook sees a person's own terminal.
    let run = Run::at_gate_of(repository());
    sh(&run.project, "git clean -qfdx").ok();
    assert_eq!(run.status()["phase"], "p20-gate");
}

#[test]
fn a_run_follows_its_agent_into_a_worktree() {
    let mut run = Run::start(repository(), ".harness");
    run.write(&format!(".harness/specs/{}.yaml", run.hash()), SPEC);
    let id = run.status()["run"].take();
    run.shell("git worktree add -q ../tree");
    let tree = run.project.root.with_file_name("tree");
    let main = std::mem::replace(&mut run.project.root, tree);
    assert_eq!(rules(&run.would_run("echo a >> src/old.ts")), ["edit-out-of-turn"]);
    let plan = format!("specHash: {}\n{TASKS}", run.hash());
    run.write(&format!(".harness/plans/{}.yaml", run.hash()), &plan);
    run.write("src/greet.ts", "hello\n");
    run.pass_critic();
    run.shell("sh lint.sh && sh types.sh");
    assert!(!run.is_refused());

    let tree = std::mem::replace(&mut run.project.root, main);
    assert_eq!((&run.status()["run"], &run.status()["phase"]), (&id, &json!("l5-l8-trace")));
    assert!(run.is_refused());
    let main = std::mem::replace(&mut run.project.root, tree);
    run.finish();
    run.project.root = main;
    assert_eq!(run.status(), json!({"phase": "idle"}));
    assert!(run.project.read(run.record()).contains("src/greet.ts"));
}

#[test]
fn another_session_has_its_own_run_in_another_worktree() {
    let mut run = Run::at_gate_of(repository());
    sh(&run.project, "git worktree add -q ../tree").ok();
    let tree = run.project.root.with_file_name("tree");
    let main = std::mem::replace(&mut run.project.root, tree);
    assert_eq!(run.status(), json!({"phase": "idle"}));
    let prompt = json!({"type": "before_agent_start", "prompt": "/harness other", "session": "b"});
    assert_eq!(run.project.serve().send(prompt)["decision"], "pass");
    run.shell("ls");
    assert_eq!(run.status()["request"], "other");
    run.project.root = main;
    run.finish();
}

#[test]
fn a_check_counts_plainly_only_where_the_lines_status_is_its_own() {
    let run = Run::at_gate_of(repository());
    for line in ["sh lint.sh | tail", "sh lint.sh; true", "true || sh lint.sh", "sh lint.sh &"] {
        assert_eq!(rules(&run.shell(line)), ["uncounted-check"], "{line}");
    }
    run.shell("cd . && timeout 60 sh lint.sh 2>&1");
    assert_eq!(run.status()["due"], json!(["sh types.sh"]));
    run.shell("sh types.sh");
    run.shell("git commit -qam Greet");
    assert!(!run.is_refused());
}

#[test]
fn an_edit_deep_in_a_tree_too_large_to_walk_voids_the_gate() {
    let project = repository();
    sh(&project, "mkdir -p a z/z && cd a && seq 21000 | xargs touch && touch ../z/z/last").ok();
    sh(&project, "git add -A && git -c gc.auto=0 commit -qm More").ok();
    let run = Run::at_gate_of(project);
    run.shell("sh lint.sh && sh types.sh");
    assert!(!run.is_refused());
    run.project.write("z/z/last", "edited");
    assert!(run.is_refused());
}

#[test]
fn an_unrelated_call_starts_no_git() {
    let run = Run::executing(repository(), ".harness");
    let git = run.project.write("../bin/git", "#!/bin/sh\n: > \"${0%/*}/started\"\nexit 1\n");
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    let starts_git = |session: &str, tool: &str, input: Value| {
        let events = ["tool_call", "tool_result"]
            .map(|it| json!({"type": it, "session": session, "tool": tool, "input": input}));
        let mut host = run.project.command(&["serve"]);
        Output::of(host.env("PATH", git.parent().unwrap()), crate::support::lines(&events)).ok();
        git.with_file_name("started").exists()
    };
    assert!(!starts_git("owner", "bash", json!({"command": "ls"})));
    run.pass_critic();
    run.exec("lint.sh").ok();
    assert!(!starts_git("owner", "read", json!({"path": "src/old.ts"})));
    assert!(!starts_git("other", "bash", json!({"command": "ls"})));
    assert!(starts_git("owner", "bash", json!({"command": "sh edit.sh"})));
}
