//! What release 1 built and stored. These fixtures never change: a later release must open them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Project, repository, rules};

fn fixture(path: &str) -> PathBuf {
    repository("tests/cli/fixtures/released/1").join(path)
}

/// Copies a file or a folder, moving the paths in its text from `/released` to this test's folders.
fn unpack(project: &Project, from: &Path, to: &Path) {
    if from.is_dir() {
        for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
            unpack(project, &from.join(&name), &to.join(&name));
        }
        return;
    }
    let moved = |text: String| {
        text.replace("/released", project.root.parent().unwrap().to_str().unwrap()).into_bytes()
    };
    project.write(
        to,
        String::from_utf8(fs::read(from).unwrap()).map_or_else(|binary| binary.into_bytes(), moved),
    );
}

fn released() -> Project {
    let project = Project::new();
    unpack(&project, &fixture("project"), &project.root);
    // Trust is stored under a name that depends on the workspace's path.
    project.run(&["trust"]).ok();
    let state = project.home.join(".local/state/harness-host");
    let trust = state.join("trust").read_dir().unwrap().next().unwrap().unwrap().path();
    unpack(&project, &fixture("state/trust.json"), &trust);
    unpack(&project, &fixture("state/journal.jsonl"), &state.join("journal.jsonl"));
    project
}

#[test]
fn the_configuration_its_trust_and_a_component_on_the_first_contract() {
    let project = released();
    assert_eq!(project.run(&["policy", "list"]).ok().stderr, "");
    assert_eq!(project.run(&["policy", "inspect", "drift", "--json"]).json()["mode"], "observe");
    let verdict = &project.replay(&[
        json!({"type": "tool_call", "tool": "bash", "input": {"command": "git reset --hard"}}),
    ])[0];
    assert_eq!(
        (&verdict["decision"], rules(verdict)),
        (&json!("block"), vec!["forbidden-command"])
    );
}

#[test]
fn the_journal() {
    let entries = released().run(&["log", "--json", "--policy", "guard"]).ok().json_lines();
    assert_eq!((entries.len(), rules(&entries[0])), (1, vec!["protected-path"]));
}

#[test]
fn todos_and_approvals() {
    let project = released();
    assert_eq!(project.run(&["gates", "todos", "--json"]).ok().json()[0]["title"], "Which store?");
    let route = project.run(&["gates", "route", "Forge/Sample", "--json"]).ok().json();
    assert_eq!((&route["action"], &route["phase"]), (&json!("dispatch"), &json!("Spec")));
}

#[test]
fn a_pipeline_run() {
    assert_eq!(released().run(&["pipeline", "status", "--json"]).ok().json()["phase"], "l2-plan");
}

#[test]
fn a_jobs_record_and_log() {
    let project = released();
    let job = &project.run(&["jobs", "--json"]).ok().json()["jobs"][0];
    assert_eq!((&job["status"], &job["result"]), (&json!("done"), &json!("Tidied.")));
    let log = format!(".harness/runs/{}.jsonl", job["id"].as_str().unwrap());
    assert!(project.run(&["run", "--json", &log]).ok().stdout.contains("before_agent_start"));
}

#[test]
fn a_run_folders_provenance() {
    let project = Project::new();
    let record: serde_json::Value =
        serde_json::from_slice(&fs::read(fixture("state/provenance.json")).unwrap()).unwrap();
    let folder = project.home.join("projects/acme/report").join(record["run_id"].as_str().unwrap());
    unpack(&project, &fixture("state/provenance.json"), &folder.join(".provenance.json"));
    let resolved = project
        .run(&["paths", "resolve", "--client", "acme", "--skill", "report", "--mc", "7"])
        .ok();
    assert_eq!(Path::new(resolved.stdout.trim()), folder);
}

#[test]
fn an_installs_receipt() {
    let project = Project::new();
    let installed = project.home.join(".claude/commands/harness.md");
    unpack(&project, &fixture("state/installed-command.md"), &installed);
    unpack(
        &project,
        &fixture("state/install.json"),
        &project.home.join(".local/share/harness-host/installs/user.json"),
    );
    project.run(&["uninstall", "claude", "--user"]).ok();
    assert!(!installed.exists());
}

#[test]
fn a_component_on_the_contracts_version_1_1() {
    let project = Project::new();
    let component = repository("tests/cli/fixtures/released/2/component/contract_1_1.wasm");
    project.run(&["policy", "add", "--user", component.to_str().unwrap()]).ok();
    project.write("notes", "first");
    crate::stays_on::commit_all(&project);
    project.write("notes", "second");

    let mut host = project.serve();
    let mut send = |event: &str, line: &str| {
        host.send(
            json!({"type": event, "tool": "bash", "input": {"command": line}, "can_rewrite": true}),
        )
    };
    let refused = send("tool_call", "rm notes");
    assert_eq!((&refused["decision"], rules(&refused)), (&json!("block"), vec!["unsaved"]));
    assert_eq!(refused["findings"][0]["message"], "notes is `first` on main");
    assert_eq!(send("tool_result", "make | tail")["output"], "notes > saved");
}
