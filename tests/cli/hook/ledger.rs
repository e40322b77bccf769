//! Calls that share an id or have none, replies with several calls, and hooks that fire twice.

use serde_json::{Value, json};

use super::{BOTH, context, doing, hook, payload, shell, with_probe};
use crate::support::Project;

/// What the policies say after a call and its result, each of which is reported `times` times.
fn call(project: &Project, harness: &str, fields: &Value, times: usize) -> String {
    let events = ["PreToolUse", "PostToolUse"].into_iter().flat_map(|event| vec![event; times]);
    events
        .map(|event| context(&hook(project, harness, &payload(event, fields.clone()))).to_owned())
        .collect()
}

fn is_denied(reply: &Value) -> bool {
    reply["hookSpecificOutput"]["permissionDecision"] == "deny"
}

#[test]
fn equal_calls_each_count_once_under_one_id_or_none_also_with_two_hooks() {
    for harness in BOTH {
        for (id, times) in
            [(json!("same"), 1), (json!("same"), 2), (json!(null), 1), (json!(null), 2)]
        {
            let project = doing("count", "tool_result");
            let fields =
                json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": id});
            let counts: Vec<String> =
                (0..3).map(|_| call(&project, harness, &fields, times)).collect();
            assert_eq!(counts, ["1", "2", "3"], "{harness}, the id {id}, {times} hooks");
        }
    }
}

#[test]
fn calls_without_ids_pair_by_their_input() {
    let project = doing("turn", "tool_result");
    let event =
        |event, line| payload(event, json!({"tool_name": "Bash", "tool_input": {"command": line}}));
    let turn = |name, line| context(&hook(&project, "codex", &event(name, line))).to_owned();
    let heard = [
        turn("PreToolUse", "slow"),
        turn("PreToolUse", "quick"),
        turn("PostToolUse", "quick"),
        turn("PreToolUse", "later"),
        turn("PostToolUse", "later"),
        turn("PostToolUse", "slow"),
    ];
    assert_eq!(heard, ["", "", "1", "", "2", "1"]);
}

#[test]
fn a_refused_call_is_refused_again_however_many_came_between() {
    for between in [0, 8, 200] {
        let project = doing("block", "tool_call");
        let mut host = project.serve();
        let mut decide = |id: &str| {
            host.send(json!({"type": "tool_call", "session": "s", "id": id, "tool": "bash", "input": {"command": id}}))["decision"].clone()
        };
        assert_eq!(decide("first"), "block");
        (0..between).for_each(|number| assert_eq!(decide(&number.to_string()), "block"));
        assert_eq!(decide("first"), "block", "after {between} others");
    }
}

#[test]
fn a_call_that_passed_is_refused_under_its_id_once_a_rule_is_on() {
    let project = doing("say fine", "tool_call");
    assert!(!is_denied(&hook(&project, "claude", &shell("PreToolUse", "a"))));
    let blocking = doing("block", "tool_call");
    let config = ".config/harness-host/config.json";
    project.write(project.home.join(config), blocking.read(blocking.home.join(config)));
    assert!(is_denied(&hook(&project, "claude", &shell("PreToolUse", "a"))));
}

#[test]
fn the_calls_of_one_reply_share_a_turn_until_the_batch_ends() {
    let project = with_probe(json!({"always": "turn", "events": ["tool_result"]}));
    let turn = |id: &str| call(&project, "claude", &shell("PreToolUse", id), 1);
    assert_eq!([turn("a"), turn("b"), turn("c")], ["1", "1", "1"]);
    hook(&project, "claude", &payload("PostToolBatch", json!({"tool_calls": []})));
    assert_eq!([turn("d"), turn("d")], ["2", "2"]);
}

#[test]
fn a_send_back_that_returns_as_a_prompt_does_not_reset_its_limit() {
    let project = doing("block", "agent_stop");
    let stop = || {
        hook(&project, "codex", &payload("Stop", json!({})))["reason"].as_str().map(str::to_owned)
    };
    let prompt = |text: String| {
        hook(&project, "codex", &payload("UserPromptSubmit", json!({"prompt": text})))
    };
    let sent_back = (0..20).map_while(|_| Some(prompt(format!("\"{}\"", stop()?)))).count();
    assert_eq!(sent_back, 8);

    prompt("Now something else".to_owned());
    assert!(stop().is_some());
}
