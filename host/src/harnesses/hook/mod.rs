//! Answers one hook, of any harness that runs a process for each event.

mod caller;
mod held;
mod length;
mod payload;
mod reply;
#[cfg(test)]
pub mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

pub use self::caller::Borrower;
pub use self::held::{Held, carry_context};
pub use self::payload::{Moment, Payload, take_result, text, transcript_tail};
pub use self::reply::{Answer, Powers, render, without_nulls};
use super::AnyHarness;
use crate::events::{Decision, Event, EventKind, Reporter, ToolResult, Verdict};
use crate::store::Folders;
use crate::store::session::Session;
use crate::{Host, Options};

/// How one harness's hooks speak.
pub trait Protocol {
    fn powers(&self) -> Powers;
    /// Whether this harness sent the payload. Other programs may run the hooks in its settings.
    fn is_sender(&self, _fields: &Value) -> bool {
        true
    }
    /// `None` for an event that no policy hears of.
    fn read(&self, fields: Value) -> Option<Payload>;
    /// Whether the agent stops only to wait, and will go on by itself.
    fn is_pause(&self, _host: &Host, _stop: &Payload) -> bool {
        false
    }
    /// The event that the payload itself stands for. A result moves out of the payload, as it may be large.
    fn take_event(&self, payload: &mut Payload) -> Option<Event>;
    /// Earlier calls that ended without a hook of their own.
    fn unreported_results(&self, _host: &Host, _payload: &mut Payload) -> Vec<Event> {
        Vec::new()
    }
    /// `None` when there is nothing to say.
    fn reply(&self, _host: &Host, payload: &Payload, verdict: Verdict) -> Option<Value> {
        render(self.powers(), payload.moment, &verdict)
    }
}

/// The reply to print, if there is anything to say.
pub fn answer(harness: AnyHarness, payload: Value, options: Options) -> Result<Option<Value>> {
    let Some((name, protocol)) = caller::identify(harness, &payload) else {
        caller::note_unknown(harness, &payload, options);
        return Ok(None);
    };
    let Some(mut payload) = protocol.read(payload) else { return Ok(None) };
    let workspace = options.workspace.clone().or_else(|| workspace_of(&payload));
    let mut host = Host::open(Options { workspace, ..options.harness(name) })?;
    if payload.moment == Moment::Stop && protocol.is_pause(&host, &payload) {
        return Ok(None);
    }

    let mut verdict = Verdict::default();
    for result in protocol.unreported_results(&host, &mut payload) {
        verdict.merge(as_aside(host.handle(&result)));
    }
    if matches!(payload.moment, Moment::Stop | Moment::UserPromptSubmit)
        && verdict.decision == Decision::Halt
    {
        // The work that was to be halted is over; a new prompt must not pay for it.
        verdict = Verdict { notice: verdict.reason, ..Verdict::default() };
    }
    if let Some(event) = protocol.take_event(&mut payload) {
        verdict.merge(host.handle(&event));
        if let Some(result) = refusal(protocol.powers(), event, &verdict) {
            let mut later = host.handle(&result);
            later.reason = later.reason.filter(|reason| Some(reason) != verdict.reason.as_ref());
            verdict.merge(as_aside(later));
        }
    }
    length::fit(&mut verdict);
    let reply = protocol.reply(&host, &payload, verdict);
    // The process is about to end, and unloading the policies first would only take time.
    std::mem::forget(host);
    Ok(reply)
}

/// The session's project; `None` leaves it to this process's folder.
///
/// A payload's `cwd` wanders with the agent. A harness names the project or starts its hooks in it, so `cwd`
/// decides only for a session that did not begin here.
fn workspace_of(payload: &Payload) -> Option<PathBuf> {
    let around = |folder: &Path| {
        let folder = folder.canonicalize().ok().filter(|folder| folder.is_dir())?;
        Some(Folders::find_workspace(&folder).to_owned())
    };
    if let Some(project) = payload.project.as_deref().and_then(around) {
        return Some(project);
    }
    let cwd = payload.origin.cwd.as_deref()?;
    let Ok(here) = Folders::new(None, None, None) else { return around(cwd) };
    if payload.origin.session.as_ref().is_some_and(|id| Session::is_stored(&here, id)) {
        return Some(here.workspace);
    }
    around(cwd).filter(|there| Folders::is_project(there) || !Folders::is_project(&here.workspace))
}

/// The result of a call that the verdict denies. No hook will report it, and an agent can loop on denials too.
fn refusal(powers: Powers, event: Event, verdict: &Verdict) -> Option<Event> {
    let EventKind::ToolCall { tool, input } = event.kind else { return None };
    let is_denied =
        verdict.decision > Decision::Ask || (verdict.decision == Decision::Ask && !powers.asks);
    let output = verdict.reason.clone().filter(|_| is_denied)?;
    let result = ToolResult {
        tool,
        input,
        output,
        is_error: Some(true),
        reporter: Reporter::Denier,
        ..ToolResult::default()
    };
    Some(Event { kind: EventKind::ToolResult(result), ..event })
}

/// An objection to another call's result is for the model to read; it must not deny the call at hand.
fn as_aside(verdict: Verdict) -> Verdict {
    if verdict.decision == Decision::Halt {
        return verdict;
    }
    let mut aside = Verdict { context: verdict.reason, ..Verdict::default() };
    aside.merge(Verdict { decision: Decision::Pass, reason: None, ..verdict });
    aside
}
