//! The hooks of VS Code's Local agent, from its documentation.

use serde_json::{Value, json};

use super::hook::is_running;
use crate::Host;
use crate::events::json::into_text;
use crate::events::{Event, EventKind, Verdict};
use crate::harnesses::hook::{Moment, Payload, Powers, Protocol, render, take_result, text};

pub struct LocalAgent;

pub fn sent(fields: &Value) -> bool {
    let is_its_call = fields["tool_use_id"].is_string()
        && fields["permission_mode"].is_null()
        && fields["tool_result"].is_null()
        && !fields["tool_response"].is_object();
    fields["timestamp"].is_string()
        && (text(fields, "transcript_path").contains("copilot-chat")
            || (is_its_call && !is_running()))
}

impl Protocol for LocalAgent {
    fn powers(&self) -> Powers {
        Powers { title: "VS Code", asks: true, halts: true }
    }

    fn read(&self, fields: Value) -> Option<Payload> {
        let mut payload = Payload::read(fields)?;
        payload.origin.interactive = true;
        if let Some(edits) = payload.fields["tool_input"]["replacements"].as_array() {
            payload.fields["tool_input"] = json!({"patch": as_patch(edits)});
        }
        Some(payload)
    }

    /// A result says nothing of its outcome.
    fn take_event(&self, payload: &mut Payload) -> Option<Event> {
        let kind = match payload.moment {
            Moment::PostToolUse => EventKind::ToolResult(take_result(
                &mut payload.fields,
                "/tool_response",
                |result, shown| result.output = into_text(shown),
            )),
            _ => payload.take_plain()?,
        };
        Some(payload.event(kind))
    }

    fn reply(&self, _: &Host, payload: &Payload, verdict: Verdict) -> Option<Value> {
        let mut reply = render(self.powers(), payload.moment, &verdict)?;
        if payload.moment == Moment::Stop && reply["decision"] == "block" {
            reply["hookSpecificOutput"] =
                json!({"hookEventName": "Stop", "decision": "block", "reason": reply["reason"]});
        }
        Some(reply)
    }
}

/// Edits to several files, in the one form that the host reads for that.
fn as_patch(edits: &[Value]) -> String {
    let mut patch = "*** Begin Patch\n".to_owned();
    for edit in edits {
        patch += &format!("*** Update File: {}\n@@\n", text(edit, "filePath"));
        for (sign, key) in [('-', "oldString"), ('+', "newString")] {
            patch.extend(text(edit, key).lines().map(|line| format!("{sign}{line}\n")));
        }
    }
    patch + "*** End Patch\n"
}
