//! Policies built by other toolchains. Each test needs its tool on `PATH`, and `--ignored` to run.

use std::process::Command;

use serde_json::json;

use crate::support::{Output, Project, repository, rules};

#[test]
#[ignore = "needs cargo-component"]
fn a_policy_built_by_cargo_component_decides_as_the_bundled_one() {
    let folder = repository("guest/target");
    let mut build = Command::new("cargo");
    build.args(["component", "build", "--release", "--package", "drift"]);
    Output::of(build.env("CARGO_TARGET_DIR", &folder).current_dir(repository("guest")), "").ok();

    let project = Project::new();
    let session = repository("examples/sessions/stuck-build.jsonl");
    let replay = || project.run(&["run", "--json", session.to_str().unwrap()]).ok().json_lines();
    let bundled = replay();
    assert!(bundled.iter().any(|verdict| verdict["findings"][0]["policy"] == "drift"));

    let component = folder.join("wasm32-wasip1/release/drift.wasm");
    project.configure(json!({"policies": {"drift": {"component": component}}}));
    assert_eq!(replay(), bundled);
}

#[test]
#[ignore = "needs componentize-py"]
fn a_policy_written_in_python_decides() {
    let project = Project::new();
    let mut build = Command::new("componentize-py");
    build.arg("--wit-path").arg(repository("wit")).args(["--world", "policy", "componentize"]);
    project.write("app.py", std::fs::read(repository("examples/python-policy/app.py")).unwrap());
    Output::of(build.args(["app", "--output", "no-force.wasm"]).current_dir(&project.root), "")
        .ok();

    let component = project.root.join("no-force.wasm");
    project.configure(json!({"policies": {"no-force": {"component": component}}}));
    let call = |line| json!({"type": "tool_call", "tool": "bash", "input": {"command": line}});
    let verdicts = project.replay(&[call("git push"), call("make && git push --force origin")]);
    assert_eq!((&verdicts[0]["decision"], rules(&verdicts[0])), (&json!("pass"), vec![]));
    assert_eq!(
        (&verdicts[1]["decision"], rules(&verdicts[1])),
        (&json!("block"), vec!["forced-push"])
    );
}
