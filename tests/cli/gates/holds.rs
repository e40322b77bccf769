//! What gates notices afterwards, and the ordinary work that it lets be, with the real git.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::scratch::{FOLDER, NAME, PHASE, Ran, Scratch};
use crate::support::rules;

const COMMIT: &str = "git add -A && git commit -qm work";

#[track_caller]
fn alarm(scratch: &Scratch, line: &str) -> String {
    let Ran::Through(verdict) = scratch.agent(line) else { panic!("{line} was refused") };
    assert_eq!(
        (&verdict["decision"], rules(&verdict)),
        (&json!("block"), vec!["undecided-change"])
    );
    verdict["notice"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_waits(scratch: &Scratch) {
    let refusal = scratch.refusal().unwrap_or_default();
    assert!(refusal.contains("is paused at the human gate"), "{refusal}");
    assert_eq!(scratch.host(&["gates", "todos", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn a_change_is_held_everywhere_until_it_is_put_back_or_accepted() {
    let scratch = Scratch::new();
    let notice = alarm(&scratch, "tar xf next.tar");
    assert!(
        notice.contains("is now at Plan_Started, though nobody approved Spec_Eval"),
        "{notice}"
    );
    scratch.host(&["gates", "route", NAME]).fails_with("gates restore Forge/Release_Notes");
    let checked = scratch.host(&["check", "--format", "json"]);
    assert_eq!((checked.code, rules(&checked.json())), (1, vec!["undecided-change"]));
    assert!(matches!(scratch.agent(&format!("harness-host gates accept {NAME}")), Ran::Refused(_)));
    scratch.quietly(&format!("harness-host gates restore {NAME}"));
    assert_waits(&scratch);

    alarm(&scratch, "tar xf next.tar");
    scratch.host(&["gates", "accept", NAME]).ok();
    assert_eq!(scratch.refusal(), None);
    assert_eq!(rules(&scratch.host(&["check", "--format", "json"]).ok().json()), [""; 0]);
}

#[test]
fn check_names_the_loss_of_the_last_project() {
    let scratch = Scratch::new();
    alarm(&scratch, "ls -A | grep -e Forge -e Support -e harness | xargs rm -r");
    scratch.project.write("AGENTS.md", "Be brief.\n");
    assert_eq!(rules(&scratch.host(&["check", "--format", "json"]).json()), ["undecided-change"]);
}

#[test]
fn a_project_is_watched_from_the_first_prompt() {
    let scratch = Scratch::unrouted();
    scratch.send(json!({"type": "before_agent_start", "prompt": "Fix the build"}));
    assert_eq!(scratch.person("git status --short"), "");
    alarm(&scratch, "git merge -q next");
    assert!(scratch.refusal().is_some());
}

#[test]
fn switching_branches_raises_no_alarm() {
    let scratch = Scratch::unrouted();
    scratch.person(&format!(
        "git switch -qc earlier && sed -i s/Spec_Eval_Completed/Spec_Started/ {PHASE} && {COMMIT}
         git switch -qc without && git rm -qr Forge && {COMMIT}
         git switch -q main && harness-host gates route {NAME} && {COMMIT}"
    ));
    for branch in ["without", "main", "earlier", "main", "-c new", "without", "earlier", "main"] {
        scratch.quietly(&format!("git switch -q {branch}"));
        scratch.host(&["check"]).ok();
    }
    assert_waits(&scratch);
    scratch.person("git switch -q without");
    scratch.quietly("ls");
    assert!(scratch.refusal().unwrap().contains("and is not here"));
}

#[test]
fn new_work_may_be_committed_to_a_branch_that_is_then_left() {
    let scratch = Scratch::unrouted();
    scratch.person(&format!(
        "git rm -qr --cached Forge && git commit -qm without && harness-host gates route {NAME}"
    ));
    scratch.quietly(&format!("git switch -qc work && {COMMIT} && git switch -q main"));
    assert!(scratch.refusal().is_some());
    scratch.quietly("git switch -q work");
    assert_waits(&scratch);
}

#[test]
fn what_a_teammate_did_in_good_order_is_pulled_without_alarm() {
    let gates = |line: &str| format!("harness-host gates {}", line.replace("NAME", NAME));
    for (steps, next) in [
        (&["approve NAME"][..], "dispatch Plan"),
        (&["approve NAME", "mark NAME Plan_Started"], "wait Plan"),
        (&["reject NAME --why vague", "mark NAME Spec_Started"], "wait Spec"),
        (&["mark NAME Spec_Started"], "wait Spec"),
    ] {
        let scratch = Scratch::new();
        let steps: Vec<_> = steps.iter().map(|step| gates(step)).collect();
        scratch.person(&format!(
            "{COMMIT} && git clone -q . ../theirs && cd ../theirs && {} && {COMMIT}",
            steps.join(" && ")
        ));
        scratch.quietly("git pull -q ../theirs main");
        assert!(scratch.person(&gates("route NAME")).starts_with(next), "{steps:?}");
        assert_eq!(scratch.refusal().is_some(), next == "wait Spec", "{steps:?}");
    }
}

#[test]
fn a_pulled_decision_is_not_the_agents_whatever_else_the_line_says() {
    for rest in ["harness-host gates status | grep -i approve", "echo gates approve"] {
        let scratch = Scratch::new();
        scratch.person(&format!(
            "{COMMIT} && git clone -q . ../theirs && cd ../theirs &&
             harness-host gates approve {NAME} && {COMMIT}"
        ));
        scratch.quietly(&format!("git pull -q ../theirs main && ({rest} || true)"));
        assert_eq!(scratch.refusal(), None);
    }
}

#[test]
fn an_approval_covers_the_work_until_the_project_moves_on() {
    let rework = format!("echo more >> {FOLDER}/Forge_Release_Notes_Spec.md");
    let scratch = Scratch::new();
    scratch.host(&["gates", "approve", NAME]).ok();
    scratch.person(&rework);
    let notice = alarm(&scratch, "tar xmf next.tar");
    assert!(notice.contains("the work changed after Spec_Eval was approved"), "{notice}");
    scratch.quietly(&format!("harness-host gates restore {NAME}"));
    assert_waits(&scratch);

    let scratch = Scratch::new();
    scratch.host(&["gates", "approve", NAME]).ok();
    scratch.person(&format!("tar xmf next.tar && sleep 0.05 && {rework}"));
    scratch.quietly("ls");
    assert_eq!(scratch.refusal(), None);
}

#[test]
fn the_approver_is_changed_by_a_person_or_a_pull_and_by_no_script() {
    let scratch = Scratch::unrouted();
    scratch.person(&format!(
        "sed -i '/^task:/a approver: first' {PHASE} && echo 'sed -i /^approver/d {PHASE}' > x.sh &&
         harness-host gates route {NAME} && {COMMIT}"
    ));
    assert!(alarm(&scratch, "sh x.sh").contains("its `approver` is no longer first"));
    scratch.host(&["gates", "approve", NAME]).fails_with("only first decides");
    scratch.quietly(&format!("harness-host gates restore {NAME}"));
    scratch.person(&format!(
        "git clone -q . ../theirs && cd ../theirs && sed -i s/first/second/ {PHASE} && {COMMIT}"
    ));
    scratch.quietly("git pull -q ../theirs main");
    scratch.quietly("ls");
    scratch.person("sh x.sh");
    scratch.send(json!({"type": "before_agent_start", "prompt": "Fix the build"}));
    scratch.quietly("ls");
    assert_waits(&scratch);
}

#[test]
fn a_new_worktree_raises_no_alarm_and_keeps_the_gate() {
    let mut scratch = Scratch::new();
    scratch.quietly("git worktree add -q ../tree");
    scratch.cwd = scratch.beside("tree");
    scratch.quietly("ls");
    scratch.host(&["check"]).ok();
    alarm(&scratch, "tar xf next.tar");
    assert!(scratch.refusal().is_some());
    scratch.quietly("git checkout -q .");
    assert_waits(&scratch);
    scratch.cwd = scratch.project.root.clone();
    scratch.quietly("ls");
    assert_waits(&scratch);
}

#[test]
fn an_unrelated_call_starts_no_git_while_a_project_waits() {
    let scratch = Scratch::new();
    let (real, log) = (scratch.person("command -v git"), scratch.beside("started"));
    let script =
        format!("#!/bin/sh\necho \"$@\" >> '{}'\nexec {} \"$@\"\n", log.display(), real.trim());
    let git = scratch.project.write(scratch.beside("bin/git"), script);
    fs::set_permissions(git, Permissions::from_mode(0o755)).unwrap();
    scratch.send(json!({"type": "before_agent_start", "prompt": "Fix the build"}));
    for line in ["ls", "rm -f src/a.ts", "echo a > b && mv b c", &format!("cat {PHASE}")] {
        scratch.quietly(line);
    }
    assert!(!log.exists(), "{:?}", fs::read_to_string(&log));
    alarm(&scratch, "ls -d F* | xargs rm -r");
    assert!(log.exists());
}

#[test]
fn a_department_that_links_out_is_named_until_it_is_granted() {
    let scratch = Scratch::unrouted();
    scratch.person("mv Forge ../tmp/ && ln -s ../tmp/Forge Forge");
    let input = json!({"path": PHASE, "oldText": "Spec_Eval_Completed", "newText": "Plan_Started"});
    let edit = json!({"type": "tool_call", "tool": "edit", "input": input});
    scratch.host(&["gates", "status"]).fails_with("Forge links out of the workspace");
    let started = scratch.send(json!({"type": "session_start"}));
    assert!(started["notice"].as_str().unwrap().contains("policies.gates.grants"));
    assert_eq!(rules(&scratch.send(edit.clone())), ["unreadable-department"]);
    assert!(scratch.refusal().unwrap().contains("Forge links out"));

    let projects = format!("{}/**", scratch.beside("tmp/Forge/Projects").display());
    scratch.project.configure(json!({"policies": {"gates": {"grants": {"write": [projects]}}}}));
    assert_eq!(rules(&scratch.send(edit)), ["human-gate"]);
    assert_waits(&scratch);
}

#[test]
fn a_block_stands_where_the_todo_cannot_be_filed() {
    let scratch = Scratch::unrouted();
    scratch.project.write(".harness/todos", "a file where a folder should be");
    let input = json!({"path": PHASE, "content": scratch.project.read(format!("alt/{PHASE}"))});
    let verdict = scratch.send(json!({"type": "tool_call", "tool": "write", "input": input}));
    assert_eq!((&verdict["decision"], rules(&verdict)[0]), (&json!("block"), "human-gate"));
    assert!(scratch.refusal().unwrap().contains("cannot keep the records"));
}

#[test]
fn large_files_do_not_run_it_out_of_time() {
    let scratch = Scratch::unrouted();
    let log = |bytes: usize| "- test 17: the verdict is ok, mv done\n".repeat(bytes / 38);
    let report = log(8 << 20) + "\nVerdict: pass\n";
    scratch.project.write(format!("{FOLDER}/Forge_Release_Notes_Spec_Eval_2.md"), report);
    let write = |text: String| {
        let input = json!({"path": PHASE, "content": text});
        scratch.send(json!({"type": "tool_call", "tool": "write", "input": input}))
    };
    let onward = scratch.project.read(format!("alt/{PHASE}"));
    assert_eq!(rules(&write(onward.clone())), ["human-gate"]);
    assert_eq!(write(onward.clone() + &log(60_000_000))["decision"], "block");
    let command = format!("cat > {PHASE} <<'E'\n{onward}{}E", log(60_000_000));
    let heredoc = json!({"type": "tool_call", "tool": "bash", "input": {"command": command}});
    assert_eq!(scratch.send(heredoc)["decision"], "block");
    assert_waits(&scratch);

    scratch.host(&["gates", "approve", NAME]).ok();
    scratch.send(json!({"type": "before_agent_start", "prompt": NAME, "interactive": true}));
    scratch.quietly(&format!("cat {PHASE}"));
    assert_eq!((write(onward)["decision"].as_str(), scratch.refusal()), (Some("pass"), None));
}
