use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::{Moment, Protocol, render, text};
use crate::events::call::Call;
use crate::events::mutation::{json_lines, mutated, mutations, seeded};
use crate::events::path::Base;
use crate::events::{Decision, EventKind, ToolResult, Verdict};
use crate::harnesses::named;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cli/fixtures/hooks");

/// A harness's name, and a payload that it really sent.
pub fn captured() -> impl Strategy<Value = (&'static str, Value)> {
    let mut samples = Vec::new();
    for (harness, names) in
        [("claude", ["base", "compact", "subagent"]), ("codex", ["base", "code-mode", "paths"])]
    {
        for name in names {
            let file = format!("{FIXTURES}/{harness}-{name}.jsonl");
            for mut fields in json_lines(&std::fs::read_to_string(file).unwrap()) {
                fields["transcript_path"] = format!("{FIXTURES}/codex-transcript.jsonl").into();
                samples.push((harness, fields));
            }
        }
    }
    select(samples)
}

pub fn result_of(protocol: &dyn Protocol, tool: &str, response: Value) -> ToolResult {
    let fields =
        json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_response": response});
    match protocol.take_event(&mut protocol.read(fields).unwrap()).unwrap().kind {
        EventKind::ToolResult(result) => result,
        other => panic!("{other:?}"),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_payload_keeps_its_session_and_call((harness, sample) in captured(), mutations in mutations()) {
        let fields = mutated(sample, &mutations);
        let protocol = named(harness).unwrap().protocol().unwrap();
        let Some(mut payload) = protocol.read(fields.clone()) else { return Ok(()) };
        let Some(event) = protocol.take_event(&mut payload) else {
            prop_assert!(matches!(payload.moment, Moment::PostToolBatch | Moment::PostToolUseFailure));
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
    fn a_reply_is_one_that_the_harness_obeys(
        (harness, sample) in captured(),
        decision in select(vec![Decision::Pass, Decision::Ask, Decision::Block, Decision::Halt]),
        [reason, context, notice] in prop::array::uniform3(prop::option::of("[ a\n\"]{0,3}")),
    ) {
        let protocol = named(harness).unwrap().protocol().unwrap();
        let Some(payload) = protocol.read(sample.clone()) else { return Ok(()) };
        let verdict = Verdict { decision, reason, context, notice, ..Verdict::default() };
        let reply = render(protocol.powers(), payload.moment, &verdict).unwrap_or_default();
        let specific = &reply["hookSpecificOutput"];
        prop_assert!(specific.is_null() || specific["hookEventName"] == sample["hook_event_name"]);
        prop_assert!(harness == "claude" || reply["continue"].is_null());
        let expected = match (payload.moment, decision, harness) {
            (_, Decision::Pass, _) => "",
            (Moment::PreToolUse, Decision::Ask, "claude") => "ask",
            (Moment::PreToolUse, ..) => "deny",
            _ => "",
        };
        prop_assert_eq!(text(specific, "permissionDecision"), expected);
        prop_assert_eq!(text(specific, "permissionDecisionReason").trim().is_empty(), expected.is_empty());
    }
}
