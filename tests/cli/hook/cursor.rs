//! Cursor. Its payloads and its transcript are written by hand, in the documented shape.

use serde_json::{Value, json};

use super::callers::{are_beyond_any_grant, comes_and_goes, diagnosis, replayed};
use super::{doing, hook, with_probe};
use crate::support::{Output, Project, repository};

fn payload(project: &Project, event: &str, mut fields: Value) -> Value {
    (fields["hook_event_name"], fields["conversation_id"]) = (event.into(), "c".into());
    (fields["cursor_version"], fields["cwd"]) = ("3.0.0".into(), "".into());
    fields["workspace_roots"] = json!([project.root]);
    fields
}

fn send(project: &Project, named: &str, event: &str, fields: Value) -> Value {
    hook(project, named, &payload(project, event, fields))
}

fn command(id: usize) -> Value {
    let output = json!({"exitCode": 1, "stdout": "no such file"}).to_string();
    json!({"tool_name": "Shell", "tool_input": {"command": "cat missing"}, "tool_use_id": id.to_string(), "tool_output": output})
}

#[test]
fn a_loop_is_told_once_though_both_sets_of_hooks_run() {
    let project = Project::new();
    let round = |id| {
        for named in ["claude", "cursor"] {
            assert_eq!(send(&project, named, "preToolUse", command(id)), Value::Null);
        }
        let reply = send(&project, "claude", "postToolUse", command(id));
        assert_eq!(send(&project, "cursor", "postToolUse", command(id)), Value::Null);
        reply["additional_context"].to_string()
    };
    let said: Vec<String> = (0..4).map(round).collect();
    assert!(said[0] == "null" && said.concat().contains("Drift"), "{said:?}");
}

#[test]
fn what_it_cannot_ask_or_halt_is_denied() {
    for steps in ["ask", "block", "halt"] {
        let reply = send(&doing(steps, "tool_call"), "cursor", "preToolUse", command(0));
        assert!(
            reply["permission"] == "deny" && reply["agent_message"].to_string().contains(steps)
        );
    }
    let reply =
        send(&doing("block", "before_agent_start"), "cursor", "beforeSubmitPrompt", json!({}));
    assert_eq!(reply["continue"], false);
}

#[test]
fn a_prompts_context_waits_for_a_result() {
    let project = doing("say later", "before_agent_start");
    assert_eq!(
        send(&project, "cursor", "beforeSubmitPrompt", json!({"prompt": "go"})),
        Value::Null
    );
    assert_eq!(
        send(&project, "cursor", "postToolUse", command(0)),
        json!({"additional_context": "later"})
    );
}

#[test]
fn a_new_prompt_drops_the_context_of_the_last() {
    let project = doing("say later", "before_agent_start");
    for prompt in ["go", "go on"] {
        send(&project, "cursor", "beforeSubmitPrompt", json!({"prompt": prompt}));
    }
    assert_eq!(
        send(&project, "cursor", "postToolUse", command(0)),
        json!({"additional_context": "later"})
    );
}

#[test]
fn follow_ups_end_and_spare_a_stop_by_the_user() {
    let project = with_probe(json!({"events": ["agent_stop"]}));
    let transcript = repository("tests/cli/fixtures/transcripts/cursor.jsonl");
    let stop = |status: &str, count: usize| {
        let fields = json!({"status": status, "loop_count": count, "transcript_path": transcript});
        send(&project, "claude", "stop", fields)["followup_message"].is_string()
    };
    assert!(!stop("aborted", 0));
    assert_eq!((0..20).take_while(|count| stop("completed", *count)).count(), 8);
}

#[test]
fn a_users_hook_finds_the_project_and_a_delete_is_a_removal() {
    let project = Project::new();
    project.write(".harness/config.json", "{}");
    let delete =
        json!({"tool_name": "Delete", "tool_input": {"file_path": ".harness/config.json"}});
    let mut program = project.command(&["hook", "cursor"]);
    let input = payload(&project, "preToolUse", delete).to_string();
    assert_eq!(Output::of(program.current_dir(&project.home), input).json()["permission"], "deny");
}

#[test]
fn it_is_installed_examined_guarded_and_replayed() {
    let file = ".cursor/hooks.json";
    let theirs = r#"{"version": 1, "hooks": {"stop": [{"command": "notify"}]}}"#;
    for saved in [None, Some(r#"{"version": 1}"#), Some(theirs)] {
        comes_and_goes("cursor", file, saved);
    }
    are_beyond_any_grant(&[file]);
    assert_eq!(replayed("cursor.jsonl"), "scc");

    let project = Project::new();
    project.run(&["install", "cursor"]).ok();
    assert_eq!(diagnosis(&project, "cursor", "has never been run against it"), 0);
}
