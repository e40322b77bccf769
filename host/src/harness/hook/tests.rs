use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::payload::{Moment, Payload, text};
use super::{Hooked, claude, codex, reply};
use crate::events::call::Call;
use crate::events::mutation::{json_lines, mutated, mutations, seeded};
use crate::events::path::Base;
use crate::events::{Decision, EventKind, ToolResult, Verdict};
use crate::store::session::OpenCall;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cli/fixtures/hooks");

fn captured() -> impl Strategy<Value = (Hooked, Value)> {
    let mut samples = Vec::new();
    for (harness, names) in [
        (Hooked::Claude, ["base", "compact", "subagent"]),
        (Hooked::Codex, ["base", "code-mode", "paths"]),
    ] {
        for name in names {
            let file = format!("{FIXTURES}/{}-{name}.jsonl", harness.name());
            for mut fields in json_lines(&std::fs::read_to_string(file).unwrap()) {
                fields["transcript_path"] = format!("{FIXTURES}/codex-transcript.jsonl").into();
                samples.push((harness, fields));
            }
        }
    }
    select(samples)
}

fn result_of(harness: Hooked, tool: &str, response: Value) -> ToolResult {
    let fields =
        json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_response": response});
    match Payload::read(harness, fields).unwrap().take_event().unwrap().kind {
        EventKind::ToolResult(result) => result,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_patch_with_a_result_hook_failed_only_if_it_says_so() {
    for (response, failed) in [
        (json!("Done!"), false),
        (json!(null), false),
        (json!("Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."), false),
        (json!("Exit code: 1\nWall time: 0 seconds\nOutput:\nFailed to write file"), true),
        (json!("apply_patch verification failed: no such lines"), true),
    ] {
        assert_eq!(result_of(Hooked::Codex, "apply_patch", response).failed(), Some(failed));
    }
}

#[test]
fn a_search_that_finds_nothing_succeeds_with_no_exit_code() {
    let result =
        result_of(Hooked::Claude, "Bash", json!({"stdout": "", "exitMeaning": "no_match"}));
    assert_eq!((result.is_error, result.exit_code), (Some(false), None));
}

#[test]
fn an_invalid_call_counts_as_text_or_as_blocks() {
    let error = "<tool_use_error>no</tool_use_error>";
    let calls = [json!(error), json!([{"type": "text", "text": error}]), json!("fine")]
        .map(|response| json!({"tool_name": "Edit", "tool_response": response}));
    let batch = json!({"hook_event_name": "PostToolBatch", "tool_calls": calls});
    let mut payload = Payload::read(Hooked::Claude, batch).unwrap();
    assert_eq!(claude::unreported_results(&mut payload, &[]).len(), 2);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_payload_keeps_its_session_and_call((harness, sample) in captured(), mutations in mutations()) {
        let fields = mutated(sample, &mutations);
        let Some(mut payload) = Payload::read(harness, fields.clone()) else { return Ok(()) };
        let Some(event) = payload.take_event() else {
            prop_assert_eq!(payload.moment, Moment::PostToolBatch);
            for result in claude::unreported_results(&mut payload, &[]) {
                prop_assert!(matches!(result.kind, EventKind::ToolResult(result) if result.failed() == Some(true)), "only failures lack a hook");
            }
            return Ok(());
        };
        prop_assert_eq!(event.origin.session.as_deref().unwrap_or_default(), text(&fields, "session_id"));
        prop_assert_eq!(event.origin.agent.as_deref().unwrap_or_default(), text(&fields, "agent_id"));
        prop_assert_eq!(event.kind.tool().is_some(), text(&fields, "hook_event_name").contains("ToolUse"));
        if let Some((tool, input)) = event.kind.tool() {
            prop_assert_eq!((tool, input), (text(&fields, "tool_name"), &fields["tool_input"]));
            let effects = Call::describe(tool, input, Base { cwd: Path::new("/p"), home: Path::new("/h") }).effects;
            prop_assert!(effects.reads.iter().chain(&effects.writes).all(|path| path.is_absolute()));
        }
    }

    #[test]
    fn codex_settles_each_other_open_call_at_most_once_and_all_at_a_stop(
        earlier in prop::collection::vec((captured(), mutations()), 1..4),
        (_, sample) in captured(),
        mutations in mutations(),
    ) {
        let Some(payload) = Payload::read(Hooked::Codex, mutated(sample, &mutations)) else { return Ok(()) };
        let mut open: Vec<OpenCall> = Vec::new();
        for ((_, call), mutations) in earlier {
            let id = text(&call, "tool_use_id").to_owned();
            if !id.is_empty() && open.iter().all(|call| call.id != id) {
                let input = mutated(call["tool_input"].clone(), &mutations).to_string();
                open.push(OpenCall { id, tool: text(&call, "tool_name").to_owned(), input, cwd: None });
            }
        }
        let mut others: Vec<String> = open.iter().map(|call| call.id.clone()).filter(|id| id != payload.call_id()).collect();
        for result in codex::unreported_results(&payload, open) {
            let at = others.iter().position(|id| Some(id) == result.id_text().as_ref());
            prop_assert!(at.is_some(), "{:?}", result);
            others.remove(at.unwrap());
        }
        prop_assert!(payload.moment != Moment::Stop || others.is_empty());
    }

    #[test]
    fn a_reply_is_one_that_the_harness_obeys(
        (harness, sample) in captured(),
        decision in select(vec![Decision::Pass, Decision::Ask, Decision::Block, Decision::Halt]),
        [reason, context, notice] in prop::array::uniform3(prop::option::of("[ a\n\"]{0,3}")),
    ) {
        let Some(payload) = Payload::read(harness, sample.clone()) else { return Ok(()) };
        let verdict = Verdict { decision, reason, context, notice, ..Verdict::default() };
        let reply = reply::render(harness, payload.moment, &verdict).unwrap_or_default();
        let specific = &reply["hookSpecificOutput"];
        prop_assert!(specific.is_null() || specific["hookEventName"] == sample["hook_event_name"]);
        prop_assert!(harness == Hooked::Claude || reply["continue"].is_null());
        let expected = match (payload.moment, decision, harness) {
            (_, Decision::Pass, _) => "",
            (Moment::PreToolUse, Decision::Ask, Hooked::Claude) => "ask",
            (Moment::PreToolUse, ..) => "deny",
            _ => "",
        };
        prop_assert_eq!(text(specific, "permissionDecision"), expected);
        prop_assert_eq!(text(specific, "permissionDecisionReason").trim().is_empty(), expected.is_empty());
    }
}
