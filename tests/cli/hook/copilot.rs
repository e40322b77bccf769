//! Copilot CLI, through its own hooks and through Claude Code's.

use serde_json::{Value, json};

use super::callers::{are_beyond_any_grant, captured, comes_and_goes, diagnosis, replayed};
use super::{doing, hook, with_probe};
use crate::support::Project;

fn payload(event: &str, second: usize) -> Value {
    let shown = format!("no such file\n<shellId: {second} completed with exit code 1>");
    json!({
        "hook_event_name": event, "session_id": "s", "timestamp": format!("2026-05-05T12:00:{second:02}Z"),
        "tool_name": "Bash", "tool_input": {"command": "cat missing"},
        "tool_result": {"result_type": "success", "text_result_for_llm": shown},
    })
}

#[test]
fn healthy_work_draws_nothing_and_a_loop_draws_context_at_the_top() {
    for named in ["copilot", "claude"] {
        let project = Project::new();
        for payload in captured(&project, "copilot-base") {
            assert!(!hook(&project, named, &payload).to_string().contains("Drift"), "{payload}");
        }
        let round = |at| {
            hook(&project, named, &payload("PreToolUse", at));
            hook(&project, named, &payload("PostToolUse", at))["additionalContext"].to_string()
        };
        let said: String = (0..4).map(round).collect();
        assert!(said.contains("Drift") && !said.contains("shellId"), "{said}");
    }
}

#[test]
fn with_both_sets_of_hooks_each_event_is_counted_and_answered_once() {
    let project = with_probe(json!({"always": "count"}));
    let events = captured(&project, "copilot-base");
    for (at, payload) in events[..events.len() - 2].iter().enumerate() {
        let said = hook(&project, "claude", payload)["additionalContext"].take();
        assert!(said.as_str().unwrap().ends_with(&(at + 1).to_string()), "{said} for {payload}");
        assert_eq!(hook(&project, "copilot", payload), Value::Null);
    }
}

#[test]
fn a_subagent_belongs_to_its_parents_session_and_has_no_prompt_or_stop() {
    let project = with_probe(json!({"always": "who"}));
    let events = captured(&project, "copilot-subagent");
    let parent = events[0]["session_id"].as_str().unwrap();
    assert_eq!(hook(&project, "copilot", &events[4]), Value::Null);
    let said = hook(&project, "copilot", &events[5])["additionalContext"].to_string();
    assert!(said.contains(&format!("{parent} Some(")), "{said}");

    let project = doing("block", "agent_stop");
    assert_eq!(hook(&project, "copilot", &events[7]), Value::Null);
    assert_eq!(hook(&project, "copilot", &events[10])["decision"], "block");
}

#[test]
fn a_halt_denies_the_call_and_interrupts_at_the_next_permission_request() {
    let project = doing("halt", "tool_call");
    let request = json!({"hookName": "permissionRequest", "sessionId": "s", "timestamp": 1});
    assert_eq!(hook(&project, "copilot", &request), Value::Null);
    assert_eq!(hook(&project, "copilot", &payload("PreToolUse", 0))["permissionDecision"], "deny");
    assert_eq!(hook(&project, "copilot", &request)["interrupt"], true);

    hook(&project, "copilot", &payload("PreToolUse", 1));
    hook(&project, "copilot", &payload("UserPromptSubmit", 2));
    assert_eq!(hook(&project, "copilot", &request), Value::Null);
}

#[test]
fn what_is_said_of_a_compaction_comes_with_the_next_hook() {
    let project = doing("say again", "session_compact");
    assert_eq!(hook(&project, "copilot", &payload("PreCompact", 0)), Value::Null);
    assert_eq!(hook(&project, "copilot", &payload("PreToolUse", 1))["additionalContext"], "again");
}

#[test]
fn it_is_installed_examined_guarded_and_replayed() {
    comes_and_goes("copilot", ".github/hooks/harness-host.json", None);
    are_beyond_any_grant(&[".github/hooks/a.json", ".GitHub/MCP.json", "~/.copilot/hooks/a.json"]);
    assert_eq!(replayed("copilot.jsonl"), format!("ss{}ccrr.", "cr".repeat(10)));

    let project = Project::new();
    project.run(&["install", "copilot"]).ok();
    assert_eq!(diagnosis(&project, "copilot", "does not trust this folder"), 1);
    let trusted = json!({"trustedFolders": [project.root]});
    project.write(project.home.join(".copilot/config.json"), format!("// Managed\n{trusted}"));
    assert_eq!(diagnosis(&project, "copilot", "calls harness-host"), 0);
}
