//! Gemini CLI.

use serde_json::{Value, json};

use super::callers::{are_beyond_any_grant, captured, comes_and_goes, diagnosis, replayed};
use super::{context, doing, hook, with_probe};
use crate::support::{Project, repository};

fn send(project: &Project, event: &str, at: usize, mut fields: Value) -> Value {
    (fields["hook_event_name"], fields["session_id"]) = (event.into(), "s".into());
    fields["timestamp"] = format!("2026-05-05T12:00:{at:02}Z").into();
    hook(project, "gemini", &fields)
}

fn command(group: usize) -> Value {
    let shown = format!(
        "<untrusted_context>\nOutput: no such file\nExit Code: 1\nProcess Group PGID: {group}\n</untrusted_context>"
    );
    json!({"tool_name": "run_shell_command", "tool_input": {"command": "cat missing"}, "tool_response": {"llmContent": shown}})
}

#[test]
fn healthy_work_draws_nothing_and_a_loop_is_seen_through_its_process_groups() {
    let project = Project::new();
    for payload in captured(&project, "gemini-base") {
        assert!(!hook(&project, "gemini", &payload).to_string().contains("Drift"), "{payload}");
    }
    let round = |at| {
        send(&project, "BeforeTool", at, command(at));
        context(&send(&project, "AfterTool", at, command(at))).to_owned()
    };
    let said: String = (0..4).map(round).collect();
    assert!(said.contains("Drift") && !said.contains("PGID"), "{said}");
}

#[test]
fn a_question_is_a_denial_and_a_halt_stops() {
    let asked = send(&doing("ask", "tool_call"), "BeforeTool", 0, command(0));
    assert_eq!(asked, json!({"decision": "deny", "reason": "[probe/said] ask"}));
    assert_eq!(send(&doing("halt", "tool_result"), "AfterTool", 0, command(0))["continue"], false);
}

#[test]
fn context_that_would_be_lost_rides_on_the_result_or_its_error() {
    let project = doing("say early", "tool_call");
    assert_eq!(send(&project, "BeforeTool", 0, command(0)), Value::Null);
    assert_eq!(context(&send(&project, "AfterTool", 0, command(0))), "early");

    let error = json!({"llmContent": "Could not read", "error": {"message": "File not found"}});
    let failed =
        json!({"tool_name": "read_file", "tool_input": {"file_path": "a"}, "tool_response": error});
    let reply = send(&doing("say late", "tool_result"), "AfterTool", 0, failed);
    let reason = reply["reason"].as_str().unwrap();
    assert!(
        reply["decision"] == "deny"
            && reason.contains("File not found")
            && reason.contains(">late<")
    );
}

#[test]
fn send_backs_end_though_each_comes_back_as_a_prompt() {
    let project = doing("block", "agent_stop");
    let is_sent_back = |at: &usize| {
        let reply = send(&project, "AfterAgent", *at, json!({"prompt_response": "Done."}));
        send(&project, "BeforeAgent", *at, json!({"prompt": reply["reason"]}));
        reply["decision"] == "deny"
    };
    assert_eq!((0..20).take_while(is_sent_back).count(), 8);
}

#[test]
fn a_stop_is_judged_by_the_last_reply_alone() {
    let project = with_probe(json!({}));
    let mut stop = json!({"prompt_response": "block;\nAll done."});
    assert_eq!(send(&project, "AfterAgent", 0, stop.clone())["decision"], "deny");
    stop["transcript_path"] = json!(repository("tests/cli/fixtures/transcripts/gemini.jsonl"));
    assert_eq!(send(&project, "AfterAgent", 1, stop), Value::Null);
}

#[test]
fn a_prompt_is_heard_without_the_sessions_context_and_precompress_is_no_compaction() {
    let prompt = json!({"prompt": "<hook_context>notes</hook_context>\n\nsay mine"});
    assert_eq!(context(&send(&with_probe(json!({})), "BeforeAgent", 0, prompt)), "mine");
    assert_eq!(
        send(&with_probe(json!({"always": "say x"})), "PreCompress", 0, json!({})),
        Value::Null
    );
}

#[test]
fn it_is_installed_examined_guarded_and_replayed() {
    let file = ".gemini/settings.json";
    for saved in
        [None, Some("{}"), Some("{\r\n  // mine\r\n  \"ui\": {\"theme\": \"dark\"}\r\n}\r\n")]
    {
        comes_and_goes("gemini", file, saved);
    }
    are_beyond_any_grant(&[file]);
    let events = replayed("gemini.jsonl");
    assert!(events.starts_with("sscrcr") && events.ends_with("ccrr."), "{events}");
    assert_eq!(
        [events.matches('c').count(), events.matches('.').count()],
        [events.matches('r').count(), 1]
    );

    let project = Project::new();
    project.run(&["install", "gemini"]).ok();
    assert_eq!(diagnosis(&project, "gemini", "does not trust this folder"), 1);
    let trusted = json!({project.root.to_str().unwrap(): "TRUST_FOLDER"});
    project.write(project.home.join(".gemini/trustedFolders.json"), trusted.to_string());
    assert_eq!(diagnosis(&project, "gemini", "calls harness-host"), 0);
    project.write(project.home.join(file), r#"{"hooksConfig": {"enabled": false}}"#);
    assert_eq!(diagnosis(&project, "gemini", "turns our hooks off"), 1);
}
