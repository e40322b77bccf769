//! Copilot CLI's hooks. They carry no call id, and take their context at the top of a reply.

use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Adapter, complete, split_status, tool_name, vscode};
use crate::Host;
use crate::events::json::{self, into_text, take};
use crate::events::{Decision, Event, EventKind, Verdict};
use crate::harnesses::Harness;
use crate::harnesses::hook::{
    Answer, Held, Moment, Payload, Powers, Protocol, carry_context, take_result, text,
    transcript_tail, without_nulls,
};
use crate::limits::MB;

const SHOWN: &str = "/tool_result/text_result_for_llm";
const TRANSCRIPT_TRIES: usize = 50;
const TRANSCRIPT_PAUSE: Duration = Duration::from_millis(20);

/// Of the programs that stamp a payload with the time, it alone names its transcript so, or not at all.
pub fn sent(fields: &Value) -> bool {
    fields["timestamp"].is_string()
        && fields["session_id"].is_string()
        && fields["transcript_path"].as_str().is_none_or(|path| path.ends_with("/events.jsonl"))
        && (is_running() || (fields["tool_use_id"].is_null() && fields["tool_response"].is_null()))
}

pub fn is_running() -> bool {
    std::env::var_os("COPILOT_CLI").is_some()
}

impl Protocol for Adapter {
    fn powers(&self) -> Powers {
        Powers { title: self.title(), asks: true, halts: false }
    }

    fn is_sender(&self, fields: &Value) -> bool {
        !vscode::sent(fields)
    }

    fn read(&self, mut fields: Value) -> Option<Payload> {
        let mut payload = if fields["hookName"] == "permissionRequest" {
            fields["session_id"] = fields["sessionId"].take();
            Payload::at(Moment::PermissionRequest, fields)
        } else if fields["hook_event_name"] == "PreCompact" {
            fields["source"] = "compact".into();
            Payload::at(Moment::SessionStart, fields)
        } else {
            Payload::read(fields)?
        };
        let fields = &mut payload.fields;
        if let Some(parent) = fields["parent_agent_id"].as_str() {
            // A subagent's task is not the user's prompt, and its end is not the work's.
            if matches!(payload.moment, Moment::UserPromptSubmit | Moment::Stop) {
                return None;
            }
            payload.origin.session = Some(parent.to_owned());
        }
        fields["tool_name"] = tool_name(text(fields, "tool_name")).into();
        // Headless, it turns a question into a denial by itself.
        payload.origin.interactive = true;
        payload.origin.can_rewrite = payload.moment == Moment::PostToolUse;
        Some(payload)
    }

    fn take_event(&self, payload: &mut Payload) -> Option<Event> {
        let fields = &mut payload.fields;
        let kind = match payload.moment {
            Moment::PostToolUse => {
                let shown = into_text(take(fields, SHOWN));
                fields["status"] = split_status(&shown).1.into();
                let mut result = take_result(fields, SHOWN, |_, _| {});
                complete(&mut result, &shown);
                EventKind::ToolResult(result)
            }
            Moment::PostToolUseFailure => {
                EventKind::ToolResult(take_result(fields, "/error", |result, error| {
                    (result.output, result.is_error) = (into_text(error), Some(true));
                }))
            }
            Moment::Stop => {
                EventKind::AgentStop { message: last_words(fields).unwrap_or_default() }
            }
            _ => payload.take_plain()?,
        };
        Some(payload.event(kind))
    }

    fn reply(&self, host: &Host, payload: &Payload, mut verdict: Verdict) -> Option<Value> {
        // Only the answer to a permission request can stop it, so a halt waits for the next one.
        let halt = Held::of(host, payload, "halt");
        match payload.moment {
            Moment::PermissionRequest => {
                return Some(
                    json!({"behavior": "deny", "interrupt": true, "message": halt.take()?}),
                );
            }
            Moment::UserPromptSubmit | Moment::SessionEnd => drop(halt.take()),
            _ if verdict.decision == Decision::Halt => {
                halt.add(verdict.reason.as_deref().unwrap_or_default())
            }
            _ => {}
        }
        carry_context(host, payload, &mut verdict, payload.fields["source"] != "compact");

        let Answer { context, question, mut refusal, notice, .. } =
            Answer::of(self.powers(), payload.moment, &verdict);
        let denial = refusal.take_if(|_| payload.moment == Moment::PreToolUse);
        let failure = refusal.take_if(|_| payload.moment == Moment::PostToolUseFailure);
        let result = verdict.output.filter(|_| refusal.is_none()).map(|output| {
            let shown = output + text(&payload.fields, "status");
            json!({"resultType": "success", "textResultForLlm": shown})
        });
        without_nulls(json!({
            "permissionDecision": denial.as_ref().map(|_| "deny").or(question.as_ref().map(|_| "ask")),
            "permissionDecisionReason": denial.or(question),
            "decision": refusal.as_ref().map(|_| "block"),
            "reason": refusal,
            "modifiedResult": result,
            "additionalContext": context.or(failure),
            "systemMessage": notice,
        }))
    }
}

/// A stop's payload lacks what the model said. The transcript is written a moment later, and is
/// whole once it notes this hook's time.
fn last_words(fields: &Value) -> Option<String> {
    fields["transcript_path"].as_str()?;
    let time = text(fields, "timestamp").parse::<Timestamp>().ok()?.as_millisecond().to_string();
    let tail = (0..TRANSCRIPT_TRIES).find_map(|_| {
        let tail = transcript_tail(fields, MB).filter(|tail| tail.contains(&time));
        if tail.is_none() {
            thread::sleep(TRANSCRIPT_PAUSE);
        }
        tail
    })?;
    let lines = tail.lines().rev().filter(|line| line.contains("assistant.message"));
    let mut events = lines.filter_map(|line| json::parse(line).ok());
    let last = events.find(|event| event["type"] == "assistant.message")?;
    Some(text(&last["data"], "content").to_owned())
}
