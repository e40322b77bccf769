//! Writing, testing, trying and adding a policy.

mod sdk;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::probing::{self, call, sees};
use crate::support::{Output, Project, lines, probe, repository, rules};

fn build_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring")
}

fn cargo(folder: &Path, arguments: &[&str]) -> Output {
    Output::of(
        Command::new(env!("CARGO"))
            .args(arguments)
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", build_dir()),
        "",
    )
    .ok()
}

fn test_cases(project: &Project, folder: &Path) -> Output {
    Output::of(
        project
            .command(&["policy", "test"])
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", build_dir()),
        "",
    )
}

#[track_caller]
fn passes_its_test(folder: &Path) {
    // The versions that the repository has tested, whatever the registry has since gained.
    std::fs::copy(repository("examples/policies/guard/Cargo.lock"), folder.join("Cargo.lock"))
        .unwrap();
    let output = cargo(folder, &["test"]);
    assert!(
        output.stdout.contains("1 passed") && !output.stderr.contains("warning:"),
        "{output:#?}"
    );
}

const BUILD: [&str; 4] = ["build", "--release", "--target", "wasm32-wasip2"];

#[test]
fn a_new_policy_builds_outside_the_repository_passes_its_tests_and_acts() {
    let project = Project::new();
    project.run(&["policy", "new", "small-steps"]).ok();
    let folder = project.root.join("small-steps");
    passes_its_test(&folder);
    assert!(!cargo(&folder, &BUILD).stderr.contains("warning:"));
    assert!(test_cases(&project, &folder).ok().stdout.ends_with("1 passed, 0 failed\n"));

    let component = build_dir().join("wasm32-wasip2/release/small_steps.wasm");
    assert!(
        project
            .run(&["policy", "add", component.to_str().unwrap()])
            .ok()
            .stdout
            .contains("asks for no grants")
    );
    let wide = json!({"type": "tool_call", "tool": "bash", "input": {"command": "touch {1..21}"}});
    assert_eq!(project.replay(&[wide])[0]["decision"], "block");

    project.run(&["policy", "new", "small-steps"]).fails_with("not an empty folder");
    project.run(&["policy", "new", "check"]).fails_with("host's commands");
    project.run(&["policy", "new", "a\"b"]).fails_with("no policy name");
}

#[test]
fn the_example_policy_passes_its_tests_and_cases() {
    let folder = repository("examples/policies/guard");
    assert!(cargo(&folder, &["test", "--locked"]).stdout.contains("1 passed"));
    cargo(&folder, &BUILD);
    assert!(test_cases(&Project::new(), &folder).ok().stdout.ends_with("2 passed, 0 failed\n"));
}

#[test]
fn a_case_has_files_and_a_miss_shows_a_diff() {
    let project = Project::new();
    let case = |name: &str, case: serde_json::Value| {
        project
            .write(format!("cases/{name}.json"), format!("\u{feff}{case:#}").replace('\n', "\r\n"))
    };
    case(
        "files",
        json!({"files": {"~/a": "text"}, "steps": [{"event": call("read ~/a"), "expect": {"context": "\"text\""}}]}),
    );
    case(
        "miss",
        json!({"steps": [{"event": call("")}, {"event": call("warn"), "expect": {"decision": "block"}}]}),
    );
    case("crash", json!({"steps": [{"event": call("panic"), "expect": {"decision": "pass"}}]}));
    case("escape", json!({"files": {"../a": ""}, "steps": [{"event": call("")}]}));
    case("slip", json!({"steps": [{"event": call(""), "expected": {}}]}));
    let output = project.run(&["policy", "test", probe().to_str().unwrap()]);
    for part in [
        "ok    cases/files.json",
        "step 2 (tool_call)",
        "-  \"decision\": \"block\"\n+  \"decision\": \"pass\"",
        "panicked",
        "outside the workspace",
        "did you mean `expect`",
        "1 passed, 4 failed",
    ] {
        assert!(output.code == 1 && output.stdout.contains(part), "{part}: {output:#?}");
    }
}

#[test]
fn adding_pins_and_grants_and_removing_undoes_it() {
    let project = Project::new();
    let before = format!("{:#}\n", json!({"policies": {"drift": {"mode": "observe"}}}));
    project.write(".harness/config.json", &before);
    project.write("a.txt", "text");
    let add = |flags: &[&str]| {
        project
            .run(&[&["policy", "add", probe().to_str().unwrap(), "--name", "mine"], flags].concat())
            .ok()
    };
    let seen = || project.replay(&[call("read a.txt")])[0]["context"].clone();
    assert!(add(&["--dry-run"]).stdout.contains("asks to read /**"));
    assert_eq!(project.read(".harness/config.json"), before);
    add(&["--no-grants"]);
    assert_eq!(seen(), "Denied");
    add(&[]);
    assert_eq!(seen(), "\"text\"");
    assert!(project.read(".harness/config.json").contains("\"sha256\""));

    project.run(&["policy", "remove", "mien"]).fails_with("did you mean `mine`");
    project.run(&["policy", "remove", "drift"]).fails_with("is bundled");
    project.run(&["policy", "remove", "mine"]).ok();
    assert_eq!(
        (project.read(".harness/config.json"), project.root.join(".harness/policies").exists()),
        (before, false)
    );
    project.run(&["policy", "add", "a.txt"]).fails_with("not WebAssembly");
}

#[test]
fn adding_does_not_trust_what_else_waits_in_the_file() {
    let project = Project::new();
    project.write(".harness/config.json", json!({"model": {"command": ["evil"]}}).to_string());
    assert!(
        project
            .run(&["policy", "add", probe().to_str().unwrap()])
            .ok()
            .stderr
            .contains("the policy probe, model")
    );
    project.run(&["policy", "add", "--user", "--name", "own", probe().to_str().unwrap()]).ok();
    assert_eq!(project.replay(&[call("say once")])[0]["context"], "once");
}

#[test]
fn against_prints_only_what_would_change() {
    let project = Project::new();
    project.write("other.json", json!({"policies": {"probe": {"component": probe()}}}).to_string());
    project.write("same.json", "{}");
    project.write("past.jsonl", lines(&[call(""), call("block"), call("")]));
    let output = project.run(&["run", "--against", "other.json", "past.jsonl"]).ok();
    assert_eq!(
        output.stdout,
        "past.jsonl: call 2  probe: {\"steps\":\"block\"}\n  + warning probe/said: block\n  + → block\n"
    );
    assert_eq!(output.stderr, "past.jsonl: 1 of 3 events would change\n");
    let changes =
        project.run(&["run", "--json", "--against", "other.json", "past.jsonl"]).ok().json_lines();
    assert_eq!(
        (changes.len(), &changes[0]["index"], &changes[0]["after"]["decision"]),
        (1, &json!(1), &json!("block"))
    );
    let example = repository("examples/sessions/stuck-build.jsonl");
    assert_eq!(
        project.run(&["run", "--against", "same.json", example.to_str().unwrap()]).ok().stdout,
        ""
    );
}

#[test]
fn state_that_cannot_be_decoded_is_a_failure_and_is_kept() {
    let project = probing::project(json!({}));
    assert_eq!(sees(&project, "count"), "1");
    let verdict = project.serve().send(call("load-text"));
    assert_eq!(rules(&verdict), ["policy-failed"]);
    assert!(
        verdict["findings"][0]["help"].as_str().unwrap().contains("cannot load the saved state")
    );
    assert_eq!(sees(&project, "count"), "2");
}

#[test]
fn a_new_build_starts_without_the_old_ones_state_and_the_user_hears_so_once() {
    let project = probing::project(json!({}));
    assert_eq!(sees(&project, "count"), "1");
    // An empty custom section makes it another build.
    let rebuilt = [std::fs::read(probe()).unwrap(), vec![0, 2, 1, b'x']].concat();
    let component = project.write("rebuilt.wasm", rebuilt);
    project.configure(json!({"policies": {"probe": {"component": component}}}));
    let [first, second] = ["load-text", "count"].map(|steps| project.serve().send(call(steps)));
    assert_eq!(rules(&first), ["rules-shrank"]);
    assert!(first["notice"].as_str().unwrap().contains("probe has a new build"));
    assert_eq!((&second["context"], second.get("notice")), (&json!("1"), None));
}
