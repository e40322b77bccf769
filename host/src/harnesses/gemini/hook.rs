//! Gemini CLI's hooks. They carry no call id, and do not tell whether a person is there.

use serde_json::{Value, json};

use super::{Adapter, shown, tool_name};
use crate::Host;
use crate::events::json::{self, into_text};
use crate::events::{Event, EventKind, Verdict};
use crate::harnesses::Harness;
use crate::harnesses::hook::{
    Answer, Moment, Payload, Powers, Protocol, carry_context, take_result, text, transcript_tail,
    without_nulls,
};
use crate::limits::MB;

impl Protocol for Adapter {
    /// Headless, its question would wait for ever.
    fn powers(&self) -> Powers {
        Powers { title: self.title(), asks: false, halts: true }
    }

    fn read(&self, mut fields: Value) -> Option<Payload> {
        let moment = match text(&fields, "hook_event_name") {
            "SessionStart" => Moment::SessionStart,
            "BeforeAgent" => Moment::UserPromptSubmit,
            "BeforeTool" => Moment::PreToolUse,
            "AfterTool" => Moment::PostToolUse,
            "AfterAgent" => Moment::Stop,
            "SessionEnd" => Moment::SessionEnd,
            _ => return None,
        };
        let name = match ["server_name", "tool_name"].map(|key| fields["mcp_context"][key].as_str())
        {
            [Some(server), Some(tool)] => format!("mcp__{server}__{tool}"),
            _ => tool_name(text(&fields, "tool_name")),
        };
        fields["tool_name"] = name.into();
        fields["prompt"] = shown::without_context(text(&fields, "prompt")).into();
        if moment == Moment::Stop {
            fields["last_assistant_message"] = last_words(&fields).into();
        }
        let mut payload = Payload::at(moment, fields);
        payload.origin.can_rewrite = moment == Moment::PostToolUse;
        Some(payload)
    }

    fn take_event(&self, payload: &mut Payload) -> Option<Event> {
        let kind = payload.take_plain().unwrap_or_else(|| {
            let (shown, is_error) = (shown_text(&payload.fields), has_error(&payload.fields));
            let mut result = take_result(&mut payload.fields, "/tool_input", |_, _| {});
            shown::complete(&mut result, &shown, is_error);
            EventKind::ToolResult(result)
        });
        Some(payload.event(kind))
    }

    fn reply(&self, host: &Host, payload: &Payload, mut verdict: Verdict) -> Option<Value> {
        carry_context(host, payload, &mut verdict, payload.moment != Moment::PreToolUse);
        let Answer { mut context, mut refusal, halt, notice, .. } =
            Answer::of(self.powers(), payload.moment, &verdict);
        // Only a denial replaces an output, and context is dropped beside any error.
        let fields = &payload.fields;
        if verdict.output.is_some() || (has_error(fields) && context.is_some()) {
            let shown = shown_text(fields);
            let [before, old, after] = shown::split(text(fields, "tool_name"), &shown);
            let output = verdict.output.as_deref().unwrap_or(old);
            let shown = [before, output, after].concat();
            refusal = Some(shown::stand_in(&shown, has_error(fields), context.take()));
        }
        let event = &fields["hook_event_name"];
        without_nulls(json!({
            "decision": refusal.as_ref().map(|_| "deny"),
            "reason": refusal,
            "hookSpecificOutput": context.map(|it| json!({"hookEventName": event, "additionalContext": it})),
            "continue": halt.as_ref().map(|_| false),
            "stopReason": halt,
            "systemMessage": notice,
        }))
    }
}

/// `prompt_response` has all that was said since the user's prompt, and the transcript tells where the last reply begins.
fn last_words(fields: &Value) -> String {
    let all = text(fields, "prompt_response").trim_end();
    let tail = transcript_tail(fields, MB).unwrap_or_default();
    let mut lines = tail.lines().rev().filter_map(|line| json::parse(line).ok());
    let reply = lines.find(|line| line["type"] == super::NAME).unwrap_or_default();
    let last = text(&reply, "content").trim_end();
    String::from(if !last.is_empty() && all.ends_with(last) { last } else { all })
}

fn has_error(fields: &Value) -> bool {
    !fields["tool_response"]["error"].is_null()
}

/// Of an error, the model is shown the message.
fn shown_text(fields: &Value) -> String {
    let response = &fields["tool_response"];
    into_text(response["error"].get("message").unwrap_or(&response["llmContent"]).clone())
}
