//! Answers one hook of Claude Code or Codex.

mod claude;
mod codex;
mod payload;
mod reply;
#[cfg(test)]
mod tests;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use self::claude::HeldHalt;
use self::payload::{Moment, Payload};
use super::wiring::Hooked;
use crate::events::{Decision, Event, EventKind, ToolResult, Verdict};
use crate::store::Place;
use crate::store::session::Session;
use crate::{Host, Options};

/// The reply to print, if there is anything to say.
pub fn answer(harness: Hooked, payload: Value, options: Options) -> Result<Option<Value>> {
    let Some(mut payload) = Payload::read(harness, payload) else { return Ok(None) };
    let workspace = options.workspace.clone().or_else(|| workspace_of(&payload));
    let mut host = Host::open(Options { workspace, ..options.harness(harness.name()) })?;

    let mut verdict = Verdict::default();
    for result in unreported_results(&host, &mut payload) {
        verdict.merge(as_aside(host.handle(&result)));
    }
    if matches!(payload.moment, Moment::Stop | Moment::UserPromptSubmit)
        && verdict.decision == Decision::Halt
    {
        // The work that was to be halted is over; a new prompt must not pay for it.
        verdict = Verdict { notice: verdict.reason, ..Verdict::default() };
    }
    if let Some(event) = payload.take_event() {
        verdict.merge(host.handle(&event));
        if let Some(result) = refusal(harness, event, &verdict) {
            let mut later = host.handle(&result);
            later.reason = later.reason.filter(|reason| Some(reason) != verdict.reason.as_ref());
            verdict.merge(as_aside(later));
        }
    }
    match payload.moment {
        Moment::PostToolUseFailure if verdict.decision == Decision::Halt => {
            HeldHalt::of(&host.place, &payload).hold(&verdict)
        }
        Moment::PostToolBatch => verdict.merge(HeldHalt::of(&host.place, &payload).take()),
        _ => {}
    }
    // The process is about to end, and unloading the policies first would only take time.
    std::mem::forget(host);
    Ok(reply::render(harness, payload.moment, &verdict))
}

/// The session's project; `None` leaves it to this process's folder.
///
/// A payload's `cwd` wanders with the agent. Claude Code names the project, and Codex starts its hooks in it; so `cwd`
/// decides only for a session that did not begin here.
fn workspace_of(payload: &Payload) -> Option<PathBuf> {
    let around = |folder: &Path| {
        let folder = folder.canonicalize().ok().filter(|folder| folder.is_dir())?;
        Some(Place::find_workspace(&folder).to_owned())
    };
    let named = env::var_os("CLAUDE_PROJECT_DIR").filter(|_| payload.harness == Hooked::Claude);
    if let Some(project) = named.and_then(|folder| around(folder.as_ref())) {
        return Some(project);
    }
    let cwd = payload.origin.cwd.as_deref()?;
    let Ok(here) = Place::new(None, None) else { return around(cwd) };
    if payload.origin.session.as_ref().is_some_and(|id| Session::is_stored(&here, id)) {
        return Some(here.workspace);
    }
    around(cwd).filter(|there| Place::is_project(there) || !Place::is_project(&here.workspace))
}

/// Earlier calls that ended without a hook of their own.
fn unreported_results(host: &Host, payload: &mut Payload) -> Vec<Event> {
    match (payload.harness, payload.moment) {
        (_, Moment::PostToolBatch) => {
            let unfinished = host.unfinished_calls(&payload.origin);
            claude::unreported_results(payload, &unfinished)
        }
        (Hooked::Codex, Moment::PreToolUse | Moment::Stop | Moment::UserPromptSubmit) => {
            codex::unreported_results(payload, host.unfinished_calls(&payload.origin))
        }
        _ => Vec::new(),
    }
}

/// The result of a call that the verdict denies. No hook will report it, and an agent can loop on denials too.
fn refusal(harness: Hooked, event: Event, verdict: &Verdict) -> Option<Event> {
    let EventKind::ToolCall { tool, input } = event.kind else { return None };
    let is_denied = verdict.decision > Decision::Ask
        || (verdict.decision == Decision::Ask && harness == Hooked::Codex);
    let output = verdict.reason.clone().filter(|_| is_denied)?;
    let result = ToolResult { tool, input, output, is_error: Some(true), ..ToolResult::default() };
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
