//! Claude Code's hooks.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

use super::Adapter;
use super::background::Commands;
use super::dialect::DIALECT;
use super::results::{failed, succeeded, takes_output, with_output};
use crate::Host;
use crate::events::json::take;
use crate::events::{Decision, Event, EventKind, Reply, Verdict};
use crate::harnesses::Harness;
use crate::harnesses::hook::{Held, Moment, Payload, Powers, Protocol, render, take_result, text};
use crate::store::ledger::OpenCall;

/// What gives away the other programs that run the hooks in Claude Code's settings.
const FOREIGN_KEYS: [&str; 4] = ["timestamp", "conversation_id", "sessionId", "hookEventName"];
const FOREIGN_VARIABLE: &str = "DEVIN_PROJECT_DIR";

impl Protocol for Adapter {
    fn powers(&self) -> Powers {
        Powers { title: self.title(), asks: true, halts: true }
    }

    /// Its own transcript settles it, so that a key that it may gain turns no policy off.
    fn is_sender(&self, fields: &Value) -> bool {
        text(fields, "transcript_path").rsplit('/').nth(2) == Some("projects")
            || (FOREIGN_KEYS.iter().all(|key| fields.get(key).is_none())
                && env::var_os(FOREIGN_VARIABLE).is_none())
    }

    fn read(&self, fields: Value) -> Option<Payload> {
        // The end of a background task is reported as if the user had typed it.
        if text(&fields, "prompt").starts_with("<task-notification>") {
            return None;
        }
        let mut payload = Payload::read(fields)?;
        payload.project = DIALECT.project_variable.and_then(env::var_os).map(PathBuf::from);
        payload.origin.interactive =
            env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_none_or(|it| it != "0");
        // Without a transcript, this may be another program that sends no batches.
        let is_recorded = std::path::Path::new(text(&payload.fields, "transcript_path")).exists();
        payload.origin.reply =
            if is_recorded { Reply::UntilEnded } else { Reply::UntilEndedOrRetried };
        Some(payload)
    }

    fn is_pause(&self, host: &Host, stop: &Payload) -> bool {
        Commands::of(&host.folders, stop).note_stop(stop)
    }

    fn take_event(&self, payload: &mut Payload) -> Option<Event> {
        let fields = &mut payload.fields;
        let mut kind = match payload.moment {
            Moment::PostToolUse => {
                // A new output must come in the response's shape. A failure's cannot be replaced.
                let response = fields["tool_response"].clone();
                let result = take_result(fields, "/tool_response", succeeded);
                payload.origin.can_rewrite = takes_output(&response);
                fields["tool_response"] = response;
                EventKind::ToolResult(result)
            }
            Moment::PostToolUseFailure => {
                let mut result = take_result(fields, "/error", failed);
                if fields["is_interrupt"] == true {
                    (result.is_error, result.exit_code) = (None, None);
                }
                EventKind::ToolResult(result)
            }
            _ => payload.take_plain()?,
        };
        if let EventKind::BeforeAgentStart { prompt } = &mut kind {
            *prompt = super::plain_prompt(std::mem::take(prompt));
        }
        Some(payload.event(kind))
    }

    fn unreported_results(&self, host: &Host, payload: &mut Payload) -> Vec<Event> {
        match payload.moment {
            Moment::PostToolBatch => {
                failures_in_batch(&host.unfinished_calls(&payload.origin), payload)
            }
            _ => Vec::new(),
        }
    }

    fn reply(&self, host: &Host, payload: &Payload, mut verdict: Verdict) -> Option<Value> {
        match payload.moment {
            Moment::PostToolUseFailure if verdict.decision == Decision::Halt => {
                held_halt(host, payload).add(verdict.reason.as_deref().unwrap_or_default())
            }
            Moment::UserPromptSubmit => Commands::of(&host.folders, payload).note_prompt(),
            Moment::PostToolBatch => {
                host.end_reply(&payload.origin);
                if let reason @ Some(_) = held_halt(host, payload).take() {
                    verdict.merge(Verdict {
                        decision: Decision::Halt,
                        reason,
                        ..Verdict::default()
                    });
                }
            }
            _ => {}
        }
        let reply = render(self.powers(), payload.moment, &verdict);
        let Some(output) = verdict.output else { return reply };
        let mut reply = reply.unwrap_or_default();
        let specific = &mut reply["hookSpecificOutput"];
        specific["hookEventName"] = payload.moment.to_string().into();
        specific["updatedToolOutput"] =
            with_output(payload.fields["tool_response"].clone(), output);
        Some(reply)
    }
}

/// The calls of a `PostToolBatch` that had no result hook: invalid ones, which had no hook at all, and denied ones.
fn failures_in_batch(unfinished: &[OpenCall], payload: &mut Payload) -> Vec<Event> {
    let Value::Array(calls) = take(&mut payload.fields, "/tool_calls") else { return Vec::new() };
    let unreported = calls.into_iter().filter(|call| {
        let response = &call["tool_response"];
        response.as_str().unwrap_or(text(&response[0], "text")).starts_with("<tool_use_error>")
            || unfinished.iter().any(|open| call["tool_use_id"] == open.id)
    });
    unreported
        .map(|mut call| {
            let result = take_result(&mut call, "/tool_response", failed);
            payload.event(EventKind::ToolResult(result)).with_id(text(&call, "tool_use_id"))
        })
        .collect()
}

/// A halt in reply to `PostToolUseFailure` is ignored, so it waits here for the `PostToolBatch` that follows.
/// With the prompt's id in its name, one that was never collected cannot stop later work.
fn held_halt(host: &Host, payload: &Payload) -> Held {
    Held::of(host, payload, &format!("halt {}", text(&payload.fields, "prompt_id")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::events::mutation::{mutated, mutations, seeded};
    use crate::harnesses::hook::tests::{captured, result_of};

    #[test]
    fn a_search_that_finds_nothing_succeeds_with_no_exit_code() {
        let result = result_of(&Adapter, "Bash", json!({"stdout": "", "exitMeaning": "no_match"}));
        assert_eq!((result.is_error, result.exit_code), (Some(false), None));
    }

    #[test]
    fn a_new_output_keeps_the_responses_shape() {
        let image = json!({"type": "image", "data": "AAAA"});
        let block = |text| json!({"type": "text", "text": text});
        for (response, expected) in [
            (json!({"stdout": "a", "stderr": "old"}), json!({"stdout": "a\nnew", "stderr": ""})),
            (
                json!({"file": {"content": "old", "numLines": 1}}),
                json!({"file": {"content": "new", "numLines": 1}}),
            ),
            (json!({"code": 200, "result": "old"}), json!({"code": 200, "result": "new"})),
            (json!([block("old"), image]), json!([block("new\n"), image])),
            (json!("old"), json!("new")),
        ] {
            let output = result_of(&Adapter, "Tool", response.clone()).output.replace("old", "new");
            assert_eq!(with_output(response, output), expected);
        }
    }

    #[test]
    fn an_invalid_call_counts_as_text_or_as_blocks() {
        let error = "<tool_use_error>no</tool_use_error>";
        let calls = [json!(error), json!([{"type": "text", "text": error}]), json!("fine")]
            .map(|response| json!({"tool_name": "Edit", "tool_response": response}));
        let batch = json!({"hook_event_name": "PostToolBatch", "tool_calls": calls});
        assert_eq!(failures_in_batch(&[], &mut Adapter.read(batch).unwrap()).len(), 2);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_failures_lack_a_hook((_, sample) in captured(), mutations in mutations()) {
            let Some(mut payload) = Adapter.read(mutated(sample, &mutations)) else { return Ok(()) };
            for event in failures_in_batch(&[], &mut payload) {
                prop_assert!(matches!(event.kind, EventKind::ToolResult(it) if it.failed() == Some(true)));
            }
        }
    }
}
