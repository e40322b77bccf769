//! Renders a verdict as the reply that a harness obeys.
//!
//! No reply ever says "allow", which would skip the user's own permission check.

use serde_json::{Value, json};

use super::payload::Moment;
use crate::events::{Decision, Verdict};

/// What a hook can make a harness do. What it cannot becomes a denial that says so.
#[derive(Clone, Copy)]
pub struct Powers {
    pub title: &'static str,
    pub asks: bool,
    pub halts: bool,
}

fn paragraphs<'a>(texts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    texts.into_iter().flatten().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// `None` when there is nothing to say.
pub fn render(powers: Powers, moment: Moment, verdict: &Verdict) -> Option<Value> {
    let context = verdict.context.as_deref();
    // A denial that gives no reason may be ignored.
    let reason = verdict
        .reason
        .as_deref()
        .filter(|reason| !reason.trim().is_empty())
        .unwrap_or("A policy objects.");
    let in_words = match verdict.decision {
        Decision::Ask if !powers.asks => format!(
            "This call needs the user's approval, and {} has no way to ask for it. Tell the user why.",
            powers.title
        ),
        Decision::Halt if !powers.halts => "Stop now, and tell the user why.".to_owned(),
        _ => String::new(),
    };
    let objection = paragraphs([Some(reason), context.filter(|it| *it != reason), Some(&in_words)]);
    // A reply that names another event is discarded.
    let specific = |key: &str, text: &str| json!({ "hookSpecificOutput": { "hookEventName": moment.to_string(), key: text } });
    let tell_model =
        |text: Option<&str>| text.map_or(json!({}), |text| specific("additionalContext", text));
    let decide = |decision: &str, reason: &str| {
        let mut reply = specific("permissionDecision", decision);
        reply["hookSpecificOutput"]["permissionDecisionReason"] = reason.into();
        reply
    };
    let block = |reason: &str| json!({ "decision": "block", "reason": reason });

    let mut reply = match (moment, verdict.decision) {
        (Moment::SessionEnd, _) => return None,
        (Moment::Stop, Decision::Block) => block(&objection),
        (Moment::Stop, _) => json!({}),
        (Moment::SessionStart, _) | (_, Decision::Pass) => tell_model(context),
        (Moment::PreToolUse, Decision::Ask) if powers.asks => {
            let mut reply = decide("ask", reason);
            if let Some(context) = context {
                reply["hookSpecificOutput"]["additionalContext"] = context.into();
            }
            reply
        }
        (Moment::PreToolUse, _) => decide("deny", &objection),
        (_, Decision::Ask) => tell_model(context),
        (Moment::UserPromptSubmit, _) => block(reason),
        // This replaces the result, which is as near as it comes to stopping.
        (_, Decision::Halt) if !powers.halts => block(&objection),
        _ => tell_model(Some(&objection)),
    };
    let is_tool_hook =
        !matches!(moment, Moment::SessionStart | Moment::UserPromptSubmit | Moment::Stop);
    if verdict.decision == Decision::Halt && powers.halts && is_tool_hook {
        reply["continue"] = false.into();
        reply["stopReason"] = reason.into();
    }
    if let Some(notice) = &verdict.notice {
        reply["systemMessage"] = crate::text::printable(notice).into();
    }
    (reply != json!({})).then_some(reply)
}
