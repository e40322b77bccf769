//! What only Claude Code does.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::payload::{Payload, take_result, text};
use crate::events::json::{into_text, take};
use crate::events::{Decision, Event, EventKind, Origin, ToolResult, Verdict};
use crate::store::session::{OpenCall, Session};
use crate::store::{Place, disk};

/// Fills a result in from `PostToolUse`, whose response has a shape for each tool.
pub fn succeeded(result: &mut ToolResult, mut response: Value) {
    let is_unfinished =
        response["interrupted"] == true || response.get("backgroundTaskId").is_some();
    result.is_error = (!is_unfinished).then_some(false);
    result.output = if response.get("stdout").is_some() {
        // A status such as grep's 1 counts as a success, and is not given.
        let is_excused =
            ["exitMeaning", "returnCodeInterpretation"].iter().any(|key| response[key].is_string());
        result.exit_code = (!is_unfinished && !is_excused).then_some(0);
        let mut output = into_text(take(&mut response, "/stdout"));
        let errors = text(&response, "stderr");
        output.extend([if output.is_empty() || errors.is_empty() { "" } else { "\n" }, errors]);
        output
    } else if response.get("structuredPatch").is_some() {
        // The response to an edit is the file, which the model is not shown.
        String::new()
    } else {
        let content = ["/file/content", "/content"]
            .into_iter()
            .find(|pointer| response.pointer(pointer).is_some());
        into_text(take(&mut response, content.unwrap_or_default()))
    };
}

pub fn failed(result: &mut ToolResult, error: Value) {
    result.output = into_text(error);
    result.is_error = Some(true);
    result.exit_code =
        result.output.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.parse().ok());
}

/// The calls of a `PostToolBatch` that had no result hook: invalid ones, which had no hook at all, and denied ones.
pub fn unreported_results(payload: &mut Payload, unfinished: &[OpenCall]) -> Vec<Event> {
    let Value::Array(calls) = take(&mut payload.fields, "/tool_calls") else { return Vec::new() };
    let unreported = calls.into_iter().filter(|call| {
        let response = &call["tool_response"];
        response.as_str().unwrap_or(text(&response[0], "text")).starts_with("<tool_use_error>")
            || unfinished.iter().any(|open| call["tool_use_id"] == open.id)
    });
    unreported
        .map(|mut call| {
            let result = take_result(&mut call, "/tool_response", failed);
            payload.event(EventKind::ToolResult(result), text(&call, "tool_use_id"))
        })
        .collect()
}

/// A halt in reply to `PostToolUseFailure` is ignored, so it waits here for the `PostToolBatch` that follows.
pub struct HeldHalt(PathBuf);

impl HeldHalt {
    pub fn of(place: &Place, payload: &Payload) -> Self {
        let Origin { session, agent, .. } = &payload.origin;
        // With the prompt's id in its name, one that was never collected cannot stop later work.
        let parts = [
            "halt",
            session.as_deref().unwrap_or_default(),
            agent.as_deref().unwrap_or_default(),
            text(&payload.fields, "prompt_id"),
        ];
        Self(Session::folder(place).join(disk::key(parts.map(str::as_bytes))))
    }

    pub fn hold(&self, verdict: &Verdict) {
        // On a full disk the model is still told the reason.
        let _ = disk::replace_private(
            &self.0,
            verdict.reason.as_deref().unwrap_or_default().as_bytes(),
        );
    }

    pub fn take(&self) -> Verdict {
        let reason = fs::read_to_string(&self.0).ok().filter(|_| fs::remove_file(&self.0).is_ok());
        let decision = if reason.is_some() { Decision::Halt } else { Decision::Pass };
        Verdict { decision, reason, ..Verdict::default() }
    }
}
