//! `hook HARNESS`: what each harness is told, and what must never fail it.

mod callers;
mod copilot;
mod counting;
mod cursor;
mod gemini;
mod ledger;
mod length;
mod opencode;
mod waiting;

use serde_json::{Value, json};

use crate::support::{Output, Project, probe};

const BOTH: [&str; 2] = ["claude", "codex"];

fn with_probe(settings: Value) -> Project {
    let project = Project::new();
    project.configure(json!({"policies": {"probe": {"component": probe(), "settings": settings}}}));
    project
}

/// A project whose probe takes these steps at one kind of event.
fn doing(steps: &str, event: &str) -> Project {
    with_probe(json!({"always": steps, "events": [event]}))
}

fn payload(event: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = event.into();
    fields["session_id"] = "s".into();
    fields
}

fn shell(event: &str, id: &str) -> Value {
    let input = json!({"command": format!("echo {id}")});
    payload(event, json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": id}))
}

/// The reply, or null where nothing is printed.
#[track_caller]
fn hook(project: &Project, harness: &str, payload: &Value) -> Value {
    let output = project.pipe(&["hook", harness], payload.to_string()).ok();
    assert_eq!(output.stderr, "");
    if output.stdout.is_empty() { Value::Null } else { output.json() }
}

fn context(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

fn denial(reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }})
}

#[test]
fn context_names_the_event_that_it_answers() {
    let project = with_probe(json!({"always": "say hello"}));
    for event in
        ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"]
    {
        let expected =
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": "hello"}});
        assert_eq!(hook(&project, "claude", &shell(event, event)), expected);
    }
}

#[test]
fn a_block_is_exactly_a_denial_and_so_is_its_repeat() {
    for harness in BOTH {
        let project = doing("block", "tool_call");
        for _ in 0..2 {
            assert_eq!(
                hook(&project, harness, &shell("PreToolUse", "a")),
                denial("[probe/said] block")
            );
        }
    }
}

#[test]
fn only_claude_code_asks_and_only_with_somebody_there() {
    let project = doing("ask", "tool_call");
    let decision = |reply: Value| reply["hookSpecificOutput"]["permissionDecision"].clone();
    assert_eq!(decision(hook(&project, "claude", &shell("PreToolUse", "a"))), "ask");
    assert_eq!(decision(hook(&project, "codex", &shell("PreToolUse", "b"))), "deny");

    let mut headless = project.command(&["hook", "claude"]);
    headless.env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    assert_eq!(
        decision(Output::of(&mut headless, shell("PreToolUse", "c").to_string()).json()),
        "deny"
    );
}

#[test]
fn a_halt_before_a_call_denies_it_too_and_codex_gets_no_key_that_would_void_that() {
    let project = doing("halt", "tool_call");
    let mut stop = denial("[probe/said] halt");
    stop["continue"] = false.into();
    stop["stopReason"] = "[probe/said] halt".into();
    assert_eq!(hook(&project, "claude", &shell("PreToolUse", "a")), stop);
    assert_eq!(
        hook(&project, "codex", &shell("PreToolUse", "b")),
        denial("[probe/said] halt\n\nStop now, and tell the user why.")
    );
}

#[test]
fn a_halt_after_a_failure_is_repeated_at_the_batch_once() {
    let project = doing("halt", "tool_result");
    hook(&project, "claude", &shell("PostToolUseFailure", "a"));
    let batch = payload("PostToolBatch", json!({"tool_calls": []}));
    assert_eq!(hook(&project, "claude", &batch)["continue"], false);
    assert_eq!(hook(&project, "claude", &batch), Value::Null);
}

#[test]
fn an_objection_to_a_result_leaves_the_result_in_place() {
    for harness in BOTH {
        let reply = hook(&doing("block", "tool_result"), harness, &shell("PostToolUse", "a"));
        assert_eq!((context(&reply), reply.get("decision")), ("[probe/said] block", None));
    }
}

#[test]
fn forced_continuations_end() {
    let project = doing("block", "agent_stop");
    let replies: Vec<Value> =
        (0..9).map(|_| hook(&project, "codex", &payload("Stop", json!({})))).collect();
    assert_eq!(replies[7], json!({"decision": "block", "reason": "[probe/said] block"}));
    assert_eq!(replies[8].get("decision"), None);
}

#[test]
fn a_compaction_and_a_resumed_session_are_told_apart_from_a_start() {
    let project = with_probe(json!({}));
    for (source, moment) in
        [("startup", "start"), ("resume", "resume"), ("compact", "compact"), ("new-kind", "start")]
    {
        let reply = hook(&project, "claude", &payload("SessionStart", json!({"source": source})));
        assert_eq!(context(&reply), moment);
    }
}

#[test]
fn every_spelling_of_the_slash_command_starts_the_pipeline() {
    for prompt in
        ["/harness \"add a flag\"", " /harness add a flag", "/harness-host:harness add a flag"]
    {
        let reply = hook(
            &Project::new(),
            "claude",
            &payload("UserPromptSubmit", json!({"prompt": prompt})),
        );
        assert!(context(&reply).contains("l1-spec"), "{prompt}: {reply}");
    }
}

#[test]
fn the_end_of_a_background_task_is_no_prompt() {
    let notification = payload("UserPromptSubmit", json!({"prompt": "<task-notification>\n…"}));
    assert_eq!(hook(&doing("block", "before_agent_start"), "claude", &notification), Value::Null);
}

#[test]
fn unknown_fields_values_and_events_never_fail_a_hook() {
    let project = Project::new();
    let odd = [
        json!(null),
        json!(7),
        json!("text"),
        json!([1, {"a": null}]),
        json!({"content": 3, "stdout": []}),
    ];
    let keys = [
        "cwd",
        "agent_id",
        "tool_name",
        "tool_input",
        "tool_response",
        "tool_calls",
        "tool_use_id",
        "error",
        "prompt",
        "source",
        "transcript_path",
        "new",
    ];
    let events = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "PostToolBatch",
        "Stop",
        "Teleport",
    ];
    for harness in BOTH {
        for (event, value) in
            events.iter().flat_map(|event| odd.iter().map(move |value| (event, value)))
        {
            let mut payload =
                payload(event, keys.iter().map(|key| (*key, value.clone())).collect());
            payload["session_id"] = format!("{harness} {event} {value}").into();
            assert_eq!(hook(&project, harness, &payload), Value::Null, "{payload}");
        }
    }
}

#[test]
fn half_an_emoji_does_not_turn_a_denial_off() {
    let cut = shell("PreToolUse", "a").to_string().replace("echo a", r"echo \ud83d");
    let reply = doing("block", "tool_call").pipe(&["hook", "claude"], cut).ok().json();
    assert_eq!(reply, denial("[probe/said] block"));
}

#[test]
fn misuse_exits_with_one_as_two_would_block() {
    let project = Project::new();
    project.pipe(&["hook", "claude"], "{\"hook_event").fails_with("not JSON");
    project.pipe(&["hook", "claude"], "").fails_with("not JSON");
    project.run(&["hook", "pi"]).fails_with("claude, codex");
    project.run(&["hook", "claude", "--new-flag"]).fails_with("--new-flag");
    project.run(&["hook"]).fails_with("HARNESS");
}

#[test]
fn a_broken_set_up_is_told_once_and_blocks_only_on_request() {
    let project = Project::new();
    project.write(".harness/config.json", "{\"polices\": {}}");
    let first = hook(&project, "claude", &shell("PreToolUse", "a"));
    assert!(first["systemMessage"].as_str().unwrap().contains("polices"), "{first}");
    assert_eq!(first.get("hookSpecificOutput"), None);
    assert_eq!(hook(&project, "claude", &shell("PreToolUse", "b")), Value::Null);

    let strict = Project::new();
    strict.configure(
        json!({"policies": {"gone": {"component": "/missing.wasm", "onFailure": "block"}}}),
    );
    let reply = hook(&strict, "codex", &shell("PreToolUse", "a"));
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn the_judges_own_harness_does_not_call_back() {
    let project = doing("block", "tool_call");
    let mut command = project.command(&["hook", "claude"]);
    command.env("HARNESS_HOST_DISABLE", "1");
    assert_eq!(Output::of(&mut command, shell("PreToolUse", "a").to_string()).ok().stdout, "");
}

#[test]
fn state_stays_with_the_project_when_the_agent_changes_folder() {
    let project = doing("count", "tool_result");
    let mut elsewhere = shell("PostToolUse", "b");
    elsewhere["cwd"] = json!(project.home);
    assert_eq!(context(&hook(&project, "codex", &shell("PostToolUse", "a"))), "1");
    assert_eq!(context(&hook(&project, "codex", &elsewhere)), "2");

    elsewhere["tool_use_id"] = "c".into();
    let mut claude = project.command(&["hook", "claude"]);
    claude.current_dir(&project.home).env("CLAUDE_PROJECT_DIR", &project.root);
    assert_eq!(context(&Output::of(&mut claude, elsewhere.to_string()).json()), "3");
}

#[test]
fn a_hook_started_elsewhere_finds_the_project_by_the_payload() {
    for harness in BOTH {
        let (project, other) = (doing("block", "tool_call"), Project::new());
        other.configure(json!({}));
        for (id, folder) in [("a", &project.home), ("b", &other.root)] {
            let mut call = shell("PreToolUse", id);
            call["cwd"] = json!(project.root);
            let mut command = project.command(&["hook", harness]);
            command.current_dir(folder).env("CLAUDE_PROJECT_DIR", "");
            let reply = Output::of(&mut command, call.to_string()).ok().json();
            assert_eq!(reply, denial("[probe/said] block"), "{harness} in {folder:?}");
        }
    }
}

#[test]
fn a_call_in_another_project_meets_the_policies_of_the_sessions_own() {
    for harness in BOTH {
        let (project, other) = (doing("block", "tool_call"), Project::new());
        other.configure(json!({}));
        hook(&project, harness, &payload("SessionStart", json!({"cwd": project.root})));
        let mut call = shell("PreToolUse", "a");
        call["cwd"] = json!(other.root);
        assert_eq!(hook(&project, harness, &call), denial("[probe/said] block"));
    }
}
