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

/// What a verdict comes to, in no harness's form yet.
#[derive(Default)]
pub struct Answer {
    /// For the model.
    pub context: Option<String>,
    /// Why the user is asked about the call.
    pub question: Option<String>,
    /// Denies the call or the prompt, replaces the result, or sends the agent back.
    pub refusal: Option<String>,
    /// Why the agent stops.
    pub halt: Option<String>,
    /// For the user.
    pub notice: Option<String>,
}

impl Answer {
    pub fn of(powers: Powers, moment: Moment, verdict: &Verdict) -> Self {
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
        let objection =
            paragraphs([Some(reason), context.filter(|it| *it != reason), Some(&in_words)]);
        let tell = |text: Option<&str>| Self { context: text.map(Into::into), ..Self::default() };
        let refuse = |text: &str| Self { refusal: Some(text.into()), ..Self::default() };

        let mut answer = match (moment, verdict.decision) {
            (Moment::SessionEnd, _) => return Self::default(),
            (Moment::Stop, Decision::Block) => refuse(&objection),
            (Moment::Stop, _) => Self::default(),
            (Moment::SessionStart, _) | (_, Decision::Pass) => tell(context),
            (Moment::PreToolUse, Decision::Ask) if powers.asks => {
                Self { question: Some(reason.into()), ..tell(context) }
            }
            (Moment::PreToolUse, _) => refuse(&objection),
            (_, Decision::Ask) => tell(context),
            (Moment::UserPromptSubmit, _) => refuse(reason),
            // This replaces the result, which is as near as it comes to stopping.
            (_, Decision::Halt) if !powers.halts => refuse(&objection),
            _ => tell(Some(&objection)),
        };
        let is_tool_hook =
            !matches!(moment, Moment::SessionStart | Moment::UserPromptSubmit | Moment::Stop);
        if verdict.decision == Decision::Halt && powers.halts && is_tool_hook {
            answer.halt = Some(reason.into());
        }
        answer.notice = verdict.notice.as_deref().map(|it| crate::text::printable(it).into());
        answer
    }
}

/// An object of the fields that are not null; `None` if there are none.
pub fn without_nulls(mut reply: Value) -> Option<Value> {
    reply.as_object_mut()?.retain(|_, value| !value.is_null());
    (reply != json!({})).then_some(reply)
}

/// The form that most harnesses share. `None` when there is nothing to say.
pub fn render(powers: Powers, moment: Moment, verdict: &Verdict) -> Option<Value> {
    let Answer { context, question, mut refusal, halt, notice } =
        Answer::of(powers, moment, verdict);
    let denial = refusal.take_if(|_| moment == Moment::PreToolUse);
    let mut specific = without_nulls(json!({
        "permissionDecision": denial.as_ref().map(|_| "deny").or(question.as_ref().map(|_| "ask")),
        "permissionDecisionReason": denial.or(question),
        "additionalContext": context,
    }));
    // A reply that names no event, or another, is discarded.
    specific.iter_mut().for_each(|it| it["hookEventName"] = moment.to_string().into());
    without_nulls(json!({
        "hookSpecificOutput": specific,
        "decision": refusal.as_ref().map(|_| "block"),
        "reason": refusal,
        "continue": halt.as_ref().map(|_| false),
        "stopReason": halt,
        "systemMessage": notice,
    }))
}
