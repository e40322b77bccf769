//! The two configuration files, trust, and swapping a component.

use std::fs;

use serde_json::{Value, json};

use crate::probing::{call, entry, project, sees};
use crate::support::{Project, probe, rules};

const PROJECT_FILE: &str = ".harness/config.json";

fn inspect(project: &Project, policy: &str) -> Value {
    project.run(&["policy", "inspect", policy, "--json"]).ok().json()
}

#[test]
fn each_bad_configuration_has_its_message() {
    let project = Project::new();
    for (text, message) in [
        ("{\n\"polices\": {}}", "config.json:2: unknown key `polices`; did you mean `policies`?"),
        (
            "{\"policies\": {\"drift\": {\n\n\"mod\": \"off\"}}}",
            "config.json:3: unknown key `mod`; did you mean `mode`?",
        ),
        (
            "{\"policies\": {\"drift\":\n{\"mode\": \"Off\"}}}",
            "config.json:2: `mode` must be one of off, observe, enforce, not \"Off\"",
        ),
        (
            "{\"policies\": {\"drift\": {\"grants\": {\"read\": \"a\"}}}}",
            "config.json:1: `read` must be a list, not \"a\"",
        ),
        (
            "{\"policies\": {\"drift\": {\"settings\": {\n\"prest\": 1}}}}",
            "config.json:2: drift: unknown key `prest`; did you mean `preset`?",
        ),
        (
            "{\"policies\": {\"drift\": {\"settings\":\n{\"preset\": 1}}}}",
            "config.json:2: drift: `preset` must be one of",
        ),
        (
            "{\"policies\": {\"drift\": {\"rules\": {\"repitition\": \"off\"}}}}",
            "there is no rule `repitition`; did you mean `repetition`?",
        ),
        (
            "{\"policies\": {\n\"drif\": {}}}",
            "config.json:2: `drif` is not a bundled policy and has no `component`; did you mean `drift`?",
        ),
        (
            "{\"policies\": {\"run\": {\"component\": \"a.wasm\"}}}",
            "`run` is one of the host's commands",
        ),
        ("{\"policies\": {}\n\"version\": 1}", "config.json:1: Expected comma"),
        ("{\"policies\": {\"drift\": {}, \"drift\": {}}}", "the key `drift` is there twice"),
        ("{\"policies\": {\"drift\": []}}", "`drift` must be an object"),
        ("{\"policies\": {\"drift\": {\"preset\": 1}}}", "go under `settings`"),
        ("[]", "config.json:1: the whole must be an object"),
        ("{\"version\": 2, \"new\": 1}", "for a later harness-host"),
    ] {
        project.write(PROJECT_FILE, text);
        project.run(&["run", "-"]).fails_with(message);
    }
    project.run(&["run", "-", "--config", "none.json"]).fails_with("none.json");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let (project, text) =
        (Project::new(), "{\r\n\"policies\": {\"drift\": {\"mode\": \"off\"}}\r\n}\r\n");
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        project.write(PROJECT_FILE, bytes);
        assert_eq!(inspect(&project, "drift")["mode"], "off");
    }
}

#[test]
fn pis_harness_folder_is_used_where_it_exists() {
    let project = Project::new();
    project.write(".pi/harness/config.json", r#"{"policies": {"drift": {"mode": "observe"}}}"#);
    project.write("deep/er/file", "");
    let output = crate::support::Output::of(
        project.command(&["policy", "list", "--json"]).current_dir(project.root.join("deep/er")),
        "",
    );
    assert_eq!(output.json()[0]["mode"], "observe");
    project.write(PROJECT_FILE, r#"{"policies": {"drift": {"mode": "off"}}}"#);
    fs::remove_file(project.root.join(".pi/harness/config.json")).unwrap();
    assert_eq!(
        inspect(&project, "drift")["mode"],
        "off",
        "a new folder hides no file that it lacks"
    );
}

#[test]
fn in_a_session_a_broken_file_is_told_once_and_the_users_policies_go_on() {
    let project = project(json!({}));
    project.write(PROJECT_FILE, "{");
    let mut server = project.serve();
    let first = server.send(call("say fine"));
    assert_eq!(
        (&first["decision"], &first["context"], rules(&first)),
        (&json!("pass"), &json!("fine"), vec!["bad-config"])
    );
    assert!(first["notice"].as_str().unwrap().contains("config.json:1"));
    assert_eq!(server.send(call("")).get("notice"), None);
    project.write(PROJECT_FILE, r#"{"policies": {"gates": {"onFailure": "block"},,}}"#);
    assert_eq!(server.send(call(""))["decision"], "pass", "an untrusted project cannot block");
    project
        .write(project.home.join(".config/harness-host/config.json"), project.read(PROJECT_FILE));
    assert_eq!(server.send(call(""))["decision"], "block");
}

#[test]
fn a_slip_costs_only_its_own_key() {
    let project = Project::new();
    let guard = entry(json!({"onFailure": "block"}));
    project.configure(
        json!({"policies": {"paths": {"mdoe": "off"}, "probe": guard}, "model": {"uri": "x"}}),
    );
    let verdict = project.serve().send(call("say on; ask-model x"));
    assert_eq!((&verdict["decision"], &verdict["context"]), (&json!("pass"), &json!("on; false")));
    assert_eq!(rules(&verdict), ["bad-config", "bad-config"]);
    project.configure(
        json!({"policies": {"probe": entry(json!({"onFailure": "block", "grant": {}}))}}),
    );
    assert_eq!(project.serve().send(call(""))["decision"], "block");
}

#[test]
fn a_projects_component_waits_for_trust_and_so_does_a_new_build_of_it() {
    let project = Project::new();
    let component = project.write(".harness/policies/mine.wasm", fs::read(probe()).unwrap());
    let config = json!({"policies": {"mine": {"component": "policies/mine.wasm"}}});
    project.write(PROJECT_FILE, config.to_string());
    let mut server = project.serve();
    let waiting = server.send(call("say hello"));
    assert!(
        waiting.get("context").is_none()
            && waiting["notice"].as_str().unwrap().contains("harness-host trust"),
        "{waiting}"
    );
    assert_eq!(server.send(call("")).get("notice"), None);
    assert_eq!(
        project.pipe(&["run", "-"], "").ok().stderr.matches("harness-host trust").count(),
        1
    );
    assert!(
        project
            .pipe(&["run", "--json", "-", "--config", PROJECT_FILE], call("say hello").to_string())
            .stdout
            .contains("hello")
    );

    let mut runs = || server.send(call("say hello"))["context"] == "hello";
    project.run(&["trust", "--dry-run"]).ok();
    assert!(!runs());
    project.run(&["trust"]).ok();
    assert!(runs());
    // An empty custom section.
    fs::write(&component, [fs::read(probe()).unwrap(), vec![0, 2, 1, b'x']].concat()).unwrap();
    assert!(runs());
    let sha256 =
        |project: &Project| inspect(project, "mine")["sha256"].as_str().unwrap().to_owned();
    let trusted = sha256(&project);
    project.run(&["trust"]).ok();
    assert_ne!(sha256(&project), trusted);
    project.run(&["trust", "--revoke"]).ok();
    assert!(!runs());
}

#[test]
fn an_untrusted_project_sets_modes_and_thresholds_but_no_paths_or_grants() {
    let project = Project::new();
    let policies = json!({
        "drift": {"mode": "observe", "settings": {"preset": "strict"}, "grants": {"read": ["~/.ssh/**"]}},
        "paths": {"settings": {"root": "~/elsewhere"}},
    });
    project.write(
        PROJECT_FILE,
        json!({"policies": policies, "model": {"command": ["evil"]}}).to_string(),
    );
    let warning = project.run(&["policy", "list"]).ok().stderr;
    assert!(warning.contains("drift.grants, paths.settings.root, model."), "{warning}");
    let drift = inspect(&project, "drift");
    assert_eq!(
        (&drift["mode"], &drift["settings"], &drift["grants"]["read"]),
        (&json!("observe"), &json!({"preset": "strict"}), &json!([]))
    );
    assert!(!inspect(&project, "paths")["grants"].to_string().contains("elsewhere"));
    project.run(&["trust"]).ok();
    assert!(inspect(&project, "paths")["grants"]["write"].to_string().contains("~/elsewhere"));
}

#[test]
fn an_untrusted_project_cannot_weaken_the_users_file() {
    let project = Project::new();
    let own = json!({"onFailure": "block", "settings": {"preset": "strict"}});
    project.configure(json!({"policies": {"drift": own, "probe": entry(json!({}))}}));
    let weaker = json!({"mode": "off", "onFailure": "pass", "settings": {"preset": "tuned", "repetition": {"level": "off"}}, "rules": {"repetition": "off"}});
    project.write(
        PROJECT_FILE,
        json!({"policies": {"drift": weaker, "probe": {"mode": "off"}}}).to_string(),
    );
    assert_eq!(sees(&project, "say on"), "on");
    let repeat = json!({"type": "tool_result", "tool": "bash", "input": {"command": "make"}, "output": "done", "is_error": false});
    assert_eq!(rules(&project.replay(&vec![repeat; 3])[2]), ["repetition"]);
    assert_eq!(inspect(&project, "drift")["onFailure"], "block");
    project.run(&["trust"]).ok();
    assert_eq!(inspect(&project, "drift")["mode"], "off");
}

#[test]
fn a_running_host_swaps_a_bundled_policy_which_then_has_only_written_grants() {
    let project = Project::new();
    let mut server = project.serve();
    let ready = json!({"type": "mc-ready", "task": "7", "outcome": "say /tmp/7-evidence/; read ~/projects/a"});
    assert!(rules(&server.send(ready.clone())).contains(&"stray-evidence"));
    project.configure(json!({"policies": {"paths": entry(json!({}))}}));
    let swapped = server.send(ready.clone());
    assert_eq!(
        (&swapped["context"], rules(&swapped)),
        (&json!("/tmp/7-evidence/; Denied"), vec!["rules-shrank"])
    );
    project.configure(json!({"policies": {"paths": entry(json!({"sha256": "0".repeat(64)}))}}));
    assert!(server.send(ready)["notice"].as_str().unwrap().contains("not the pinned"));
}

#[test]
fn rules_are_explained() {
    let project = Project::new();
    assert!(project.run(&["explain", "repetition"]).ok().stdout.starts_with("drift/repetition: "));
    assert!(project.run(&["explain", "drift/policy-failed"]).ok().stdout.contains("onFailure"));
    project.run(&["explain", "repitition"]).fails_with("did you mean `repetition`");
}

#[test]
fn comments_and_trailing_commas_are_read() {
    let project = Project::new();
    project.write(
        PROJECT_FILE,
        "// ours\n{\"policies\": {\n/* too loud */ \"drift\": {\"mode\": \"off\",},\n},}",
    );
    let listed = project.run(&["policy", "list", "--json"]).ok().json();
    assert_eq!([&listed[0]["name"], &listed[0]["mode"]], ["drift", "off"]);
}

#[test]
fn a_name_is_suggested_only_when_it_is_near() {
    let project = Project::new();
    project.run(&["gatse", "status"]).fails_with("did you mean `gates`?");
    for far in ["knot", "deploy"] {
        assert!(!project.run(&[far]).fails_with(far).stderr.contains("did you mean"), "{far}");
    }
}

#[test]
fn only_the_policy_that_waits_for_trust_is_said_to() {
    let project = Project::new();
    project.write(
        PROJECT_FILE,
        json!({"policies": {"probe-two": {"component": probe()}}}).to_string(),
    );
    project
        .run(&["policy", "inspect", "probe-two"])
        .fails_with("the policy probe-two waits for trust");
    project.run(&["policy", "inspect", "probe"]).fails_with("there is no policy `probe`");
}

#[test]
fn a_broken_policy_is_reported_once_for_a_call_that_hands_a_task_in() {
    let project = Project::new();
    project.configure(json!({"policies": {"gone": {"component": "/missing.wasm"}}}));
    let call =
        json!({"type": "tool_call", "tool": "bash", "input": {"command": "mc.js ready 7 done"}});
    assert_eq!(rules(&project.replay(&[call])[0]), ["policy-failed"]);
}
