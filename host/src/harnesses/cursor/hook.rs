//! Cursor's hooks. Those that it imports from another harness's settings get the same payloads.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Adapter, neutral_call, transcript};
use crate::Host;
use crate::events::json::{self, into_text, take};
use crate::events::{Event, EventKind, ToolResult, Verdict};
use crate::harnesses::Harness;
use crate::harnesses::hook::{
    Answer, Held, Moment, Payload, Powers, Protocol, carry_context, take_result, text,
    without_nulls,
};
use crate::store::ledger::digest;

pub fn sent(fields: &Value) -> bool {
    fields.get("cursor_version").is_some()
}

impl Protocol for Adapter {
    fn powers(&self) -> Powers {
        Powers { title: self.title(), asks: false, halts: false }
    }

    fn read(&self, mut fields: Value) -> Option<Payload> {
        let moment = match text(&fields, "hook_event_name") {
            "sessionStart" => Moment::SessionStart,
            "preCompact" => {
                fields["source"] = "compact".into();
                Moment::SessionStart
            }
            "beforeSubmitPrompt" => Moment::UserPromptSubmit,
            "preToolUse" => Moment::PreToolUse,
            "postToolUse" => Moment::PostToolUse,
            "postToolUseFailure" => Moment::PostToolUseFailure,
            // A user who has stopped the agent does not want it sent back.
            "stop" if !matches!(text(&fields, "status"), "aborted" | "error") => Moment::Stop,
            "sessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        let is_mcp = text(&fields, "tool_name").starts_with("MCP:");
        let input = decoded(fields["tool_input"].take());
        let (tool, input) = neutral_call(text(&fields, "tool_name"), input);
        (fields["tool_name"], fields["tool_input"]) = (tool.into(), input);

        let mut payload = Payload::at(moment, fields);
        let Payload { origin, fields, project, .. } = &mut payload;
        origin.session =
            fields["conversation_id"].as_str().map(Into::into).or(origin.session.take());
        origin.can_rewrite = is_mcp && moment == Moment::PostToolUse;
        let occasion = ["generation_id", "loop_count", "message_count"].map(|key| &fields[key]);
        origin.delivery = Some(digest(occasion));
        // The user's hooks start in its own folder, and `cwd` may be empty.
        let roots = fields["workspace_roots"].as_array().into_iter().flatten();
        *project = roots
            .filter_map(|root| root.as_str().map(PathBuf::from))
            .min_by_key(|root| !origin.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(root)));
        origin.cwd = origin.cwd.take().or(project.clone());
        Some(payload)
    }

    fn take_event(&self, payload: &mut Payload) -> Option<Event> {
        let fields = &mut payload.fields;
        let kind = match payload.moment {
            Moment::PostToolUse => {
                EventKind::ToolResult(take_result(fields, "/tool_output", complete))
            }
            Moment::PostToolUseFailure => {
                let mut result = take_result(fields, "/error_message", |result, error| {
                    result.output = into_text(error)
                });
                result.is_error = (fields["is_interrupt"] != true).then_some(true);
                EventKind::ToolResult(result)
            }
            Moment::Stop => {
                EventKind::AgentStop { message: transcript::last_words(fields).unwrap_or_default() }
            }
            _ => payload.take_plain()?,
        };
        Some(payload.event(kind))
    }

    fn reply(&self, host: &Host, payload: &Payload, mut verdict: Verdict) -> Option<Value> {
        let is_heard = match payload.moment {
            Moment::SessionStart => payload.fields["source"] != "compact",
            moment => matches!(moment, Moment::PostToolUse | Moment::PostToolUseFailure),
        };
        // What was for the last prompt must not act on this one.
        if payload.moment == Moment::UserPromptSubmit {
            Held::of(host, payload, "context").take();
        }
        carry_context(host, payload, &mut verdict, is_heard);
        let Answer { context, refusal, .. } = Answer::of(self.powers(), payload.moment, &verdict);
        let content = |text| json!({"content": [{"type": "text", "text": text}]});
        match payload.moment {
            Moment::PreToolUse => refusal.map(
                |why| json!({"permission": "deny", "user_message": why, "agent_message": why}),
            ),
            Moment::UserPromptSubmit => {
                refusal.map(|why| json!({"continue": false, "user_message": why}))
            }
            Moment::Stop => refusal.map(|why| json!({"followup_message": why})),
            _ => without_nulls(json!({
                "additional_context": refusal.or(context),
                "updated_mcp_tool_output": verdict.output.map(content),
            })),
        }
    }
}

/// It sends some objects as JSON in a string.
fn decoded(value: Value) -> Value {
    value.as_str().and_then(|text| json::parse(text).ok()).filter(Value::is_object).unwrap_or(value)
}

fn complete(result: &mut ToolResult, output: Value) {
    let mut output = decoded(output);
    result.exit_code = output["exitCode"].as_i64().and_then(|code| code.try_into().ok());
    result.is_error = match result.exit_code {
        None if result.tool != "Shell" => Some(output["isError"] == true),
        code => code.map(|code| code != 0),
    };
    let parts = ["/stdout", "/stderr", "/output", "/content"].map(|at| take(&mut output, at));
    result.output = match parts.iter().all(Value::is_null) {
        true => into_text(output),
        false => into_text(parts.into_iter().filter(|it| !it.is_null() && it != "").collect()),
    };
}
