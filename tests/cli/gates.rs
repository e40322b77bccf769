//! The gates policy, through the binary.

mod holds;
mod lines;
mod scratch;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Project, repository, rules};

const FOLDER: &str = "Forge/Projects/Forge_App";
const PHASE: &str = "Forge/Projects/Forge_App/Forge_App_Phase.md";

/// A project written by hand, in a workspace with no harness folder.
fn at(value: &str) -> Project {
    let project = Project::new();
    project.write(PHASE, format!("---\ntask: 7\n---\nPhase: {value}\n"));
    project.write(format!("{FOLDER}/Forge_App_Spec.md"), "# Spec\n");
    project.write(
        format!("{FOLDER}/Forge_App_Spec_Eval_1.md"),
        "verdict: pass\n\nCost: unavailable\n",
    );
    project
}

#[track_caller]
fn gates(project: &Project, line: &str) -> Value {
    let arguments: Vec<_> =
        ["gates"].into_iter().chain(line.split(' ')).chain(["--json"]).collect();
    project.run(&arguments).ok().json()
}

fn shell(command: &str) -> Value {
    let command = command.replace("PHASE", PHASE).replace("FOLDER", FOLDER);
    json!({"type": "tool_call", "tool": "bash", "input": {"command": command}})
}

#[track_caller]
fn assert_decisions(project: &Project, expected: &str, calls: &[Value]) {
    let verdicts = project.replay(calls);
    let wrong = calls.iter().zip(&verdicts).filter(|(_, verdict)| {
        verdict["decision"] != expected || rules(verdict).contains(&"policy-failed")
    });
    let wrong: Vec<_> =
        wrong.map(|(call, verdict)| format!("{}\n  {verdict}", call["input"])).collect();
    assert!(wrong.is_empty() && verdicts.len() == calls.len(), "{}", wrong.join("\n"));
}

#[test]
fn a_project_is_created_and_its_gates_are_set() {
    let project = Project::new();
    assert_eq!(gates(&project, "todos"), json!([]));
    let created = gates(&project, "create Forge/App --gates G1,Verify");
    assert_eq!(created["humanGates"], json!(["Vision_Eval", "Verify"]));
    project.run(&["gates", "create", "forge/app"]).fails_with("already exists");
    let before = project.read(PHASE);
    gates(&project, "set Forge/App G2 plan_eval");
    assert_eq!(project.read(PHASE), before.replace("Vision_Eval, Verify", "Research, Plan_Eval"));
    assert_eq!(gates(&project, "route Forge/App")["phase"], "Vision");
    project.run(&["check"]).ok();
}

#[test]
fn thirty_two_routers_file_one_todo() {
    let project = at("Spec_Eval_Completed");
    let routes: Vec<Value> = std::thread::scope(|scope| {
        let routers: Vec<_> =
            (0..32).map(|_| scope.spawn(|| gates(&project, "route Forge/App"))).collect();
        routers.into_iter().map(|router| router.join().unwrap()).collect()
    });
    let inbox = gates(&project, "todos");
    assert!(
        routes.iter().all(|route| route["action"] == "gate" && route["todo"] == inbox[0]["id"])
    );
    let count = |folder: &str| fs::read_dir(project.root.join(folder)).unwrap().count();
    assert_eq!((count(".harness/todos/items/forge-app"), count(".harness/todos/lists")), (1, 1));
}

#[test]
fn an_approval_opens_the_gate_until_the_work_changes() {
    let project = at("Spec_Eval_Completed");
    let patch = format!(
        "*** Begin Patch\n*** Update File: {PHASE}\n@@\n-Phase: Spec_Eval_Completed\n+Phase: Plan_Started\n*** End Patch"
    );
    let edit = json!({"file_path": PHASE, "old_string": "Spec_Eval_Completed", "new_string": "Plan_Started"});
    let calls = [
        json!({"type": "tool_call", "tool": "Edit", "input": edit}),
        json!({"type": "tool_call", "tool": "apply_patch", "input": {"command": patch}}),
        shell("cat > PHASE <<'EOF'\n---\ntask: 7\n---\nPhase: Plan_Started\nEOF"),
        json!({"type": "mc-ready", "task": "7", "outcome": "Done.", "evidence": []}),
    ];
    assert_decisions(&project, "block", &calls);
    assert_eq!(gates(&project, "approve Forge/App")["by"], "tester");
    assert_decisions(&project, "pass", &calls);
    project.write(format!("{FOLDER}/Forge_App_Spec.md"), "# Another spec\n");
    assert_decisions(&project, "block", &calls);
}

#[test]
fn a_line_that_is_sure_to_get_round_a_gate_is_refused() {
    let project = at("Spec_Eval_Completed");
    gates(&project, "route Forge/App");
    let lines = [
        "harness-host gates approve Forge/App",
        "cd Forge && env X=1 harness-host gates set Forge/App none",
        "sed -i s/Spec_Eval_Completed/Plan_Started/ PHASE",
        "echo 'Phase: Plan_Started' > PHASE",
        "cd FOLDER && perl -pi -e s/Spec_Eval/Plan/ *.md",
        "sed -i s/Spec_Eval/Plan/ */Projects/*/*",
        "for f in PHASE other; do sed -i s/a/b/ $f; done",
        "cp /tmp/Forge_App_Phase.md FOLDER/",
        "find . -name '*_Phase.md' -delete",
        "git checkout HEAD~1 PHASE",
        "rm PHASE",
        "rm FOLDER/Forge_App_{Spec,Phase}.md",
        "rm -rf FOLDER/",
        "rm -r Forge",
        "rm -rf *",
        "rm -vrf Forge",
        "git mv Forge Old",
        "rm -rf .harness",
        "mv .harness/todos /tmp/",
        "rm .harness/gates/*.json",
        "jq . a.json | tee .harness/config.json",
    ];
    assert_decisions(&project, "block", &lines.map(shell));
    let removals =
        ["*** Delete File: PHASE", "*** Update File: PHASE\n*** Move to: old.md"].map(|body| {
            let patch = format!("*** Begin Patch\n{}\n*** End Patch", body.replace("PHASE", PHASE));
            json!({"type": "tool_call", "tool": "apply_patch", "input": {"command": patch}})
        });
    assert_decisions(&project, "block", &removals);
}

#[test]
fn ordinary_work_is_left_alone() {
    let project = at("Spec_Eval_Completed");
    gates(&project, "route Forge/App");
    let lines = [
        "cat PHASE .harness/gates/*.json > /tmp/copy",
        "sed -n 1,5p PHASE",
        "grep -rl Phase Forge/Projects | xargs wc -l",
        "python3 -c \"print(open('PHASE').read())\"",
        "git add Forge/Projects .harness && git commit -m 'Approve the Spec; rm -r nothing'",
        "python3 -c \"import sys; sys.stdout.write(open('PHASE').read())\"",
        "grep -rl Spec_Eval_Completed docs | xargs sed -i s/a/b/",
        "git diff PHASE",
        "git restore --staged PHASE",
        "harness-host gates route Forge/App",
        "mkdir -p FOLDER/assets && cp PHASE /tmp/ && cp a.png FOLDER",
        "mv draft.md FOLDER/",
        "cp -r FOLDER /tmp/backup",
        "sed -i s/a/b/ FOLDER/*_Spec.md",
        "rm -rf target */build Forge/tmp FOLDER/assets",
        "rm -rf \"$OUT\"/* $TMP",
        "cd \"$(mktemp -d)\" && rm -rf *",
        "find . -name __pycache__ -exec rm -rf {} +",
        "find Forge/Projects -name '*.bak' -delete",
        "echo 'see PHASE' >> notes.md",
    ];
    assert_decisions(&project, "pass", &lines.map(shell));
}

#[test]
fn an_unrelated_call_does_not_start_the_policy() {
    let mut project = Project::new();
    project.root = project.home.join("projects/site");
    project.write(".git/HEAD", "");
    project.write(PHASE, "Phase: Spec_Started\n");
    project.configure(json!({"policies": {"drift": {"mode": "off"}}}));
    project.run(&["policy", "list"]).ok();
    // In a cache that has only manifests, starting a policy leaves its compiled code behind.
    let cached = |cache: &Path, extension: &str| -> Vec<PathBuf> {
        let paths = fs::read_dir(cache.join("harness-host")).unwrap().map(|it| it.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
    };
    for manifest in
        cached(&std::mem::replace(&mut project.cache, project.home.join("cache")), "manifest")
    {
        let copy = project.cache.join("harness-host").join(manifest.file_name().unwrap());
        project.write(copy, fs::read(&manifest).unwrap());
    }
    let write =
        json!({"type": "tool_call", "tool": "write", "input": {"path": "a.md", "content": ""}});
    project.replay(&[shell("cat README.md > out.txt"), write]);
    assert_eq!(cached(&project.cache, "quick").len(), 0);
    project.replay(&[shell("rm FOLDER/*")]);
    assert_eq!(cached(&project.cache, "quick").len(), 1);
}

#[test]
fn the_example_is_clean_and_waits_at_its_gate() {
    let (project, example) = (Project::new(), repository("examples/projects"));
    let (workspace, session) = (example.to_str().unwrap(), example.join("session.jsonl"));
    let checked = project.run(&["--workspace", workspace, "check", "--format", "json", workspace]);
    assert_eq!(checked.ok().json()["findings"], json!([]));
    let replay =
        project.run(&["--workspace", workspace, "run", "--json", session.to_str().unwrap()]);
    let verdicts = replay.json_lines();
    assert!(verdicts.iter().all(|verdict| rules(verdict).contains(&"human-gate")));
    let decisions: Vec<_> = verdicts.iter().map(|verdict| &verdict["decision"]).collect();
    assert_eq!(decisions, ["pass", "block", "block"]);
    assert_eq!(verdicts[0]["context"].as_str().unwrap().lines().count(), 11);
    assert!(!example.join(".harness").exists());
}

#[test]
fn check_names_the_line_and_the_nearest_gate() {
    let project = Project::new();
    project.write("AGENTS.md", "Append requests to Agent_Todo.md.\n");
    project.run(&["check"]).fails_with("nothing to check");
    project.write(PHASE, "---\r\nhuman_gates:\r\n  - Verfy\r\n---\r\nPhase: Spec_Started\r\n");
    let report = project.run(&["check", "--format", "json"]).json();
    assert_eq!(rules(&report), ["retired-workflow", "unknown-gate"]);
    assert_eq!(report["findings"][1]["line"], 3);
    project
        .run(&["gates", "route", "Forge/App"])
        .fails_with("line 3: `Verfy` is not a gate point; did you mean `Verify`?");
}

#[test]
fn the_thinkers_charter_matrix_is_the_one_that_check_reads() {
    let skill =
        fs::read_to_string(repository("integrations/plugin/skills/project-thinker/SKILL.md"))
            .unwrap();
    let matrix = skill.split("```markdown\n").nth(1).unwrap().split("```").next().unwrap();
    let project = at("Spec_Started");
    let check = |text: &str| {
        project.write(format!("{FOLDER}/Forge_App_Spec.md"), text);
        rules(&project.run(&["check", "--format", "json"]).json()).join(" ")
    };
    assert_eq!(check(matrix), "");
    assert_eq!(check(&matrix.replace("R5 drops them on import", "")), "unresolved-charter-gap");
}
