//! What of an event goes into the journal.

use serde::Serialize;

use super::active_session::ActiveSession;
use crate::config::Mode;
use crate::events::call::{ToolKind, command_line};
use crate::events::dialect::Field;
use crate::events::{Decision, Event, EventKind, Verdict};
use crate::store::journal::{self, CallMade, Entry, FORMAT_VERSION, Journal, Leave, Way};
use crate::store::worktree;

impl ActiveSession<'_> {
    /// Counts the call that has just entered the ledger, or notes the yes that let it run.
    pub(super) fn journal_call(&self, event: &Event) {
        if self.host.options.replay {
            return;
        }
        let (version, time, session) = (FORMAT_VERSION, self.time, || self.origin.session.clone());
        let past = self.stored.state.ledger.last_call();
        let is_new = match (&event.kind, past.started_ms) {
            (EventKind::ToolCall { .. }, _) => true,
            (EventKind::ToolResult(_), None) => !past.was_refused,
            (EventKind::ToolResult(result), Some(asked_ms)) if past.was_asked => {
                // No harness reports the answer, and a no comes back as a failure without an exit code.
                if result.failed() != Some(true) || result.exit_code.is_some() {
                    let by = Way::Ask { session: session(), id: event.id_text(), asked_ms };
                    self.append(&Leave { version, time, by });
                }
                false
            }
            _ => false,
        };
        if is_new {
            let harness = self.host.options.harness_name().to_owned();
            self.append(&CallMade { version, time, harness, session: session() });
        }
    }

    pub(super) fn journal(&self, policy: &str, mode: Mode, event: &Event, opinion: &Verdict) {
        let (folders, passes) = (&self.host.folders, opinion.decision == Decision::Pass);
        if self.host.options.replay || self.is_repeat || (opinion.findings.is_empty() && passes) {
            return;
        }
        let refused = event.kind.tool().filter(|_| !passes);
        let shell = refused.filter(|(tool, _)| ToolKind::of(tool) == ToolKind::Shell);
        let subject = self.allowance.as_ref().filter(|_| !passes);
        let prefixes = self.host.plan.token_prefixes();
        let quoted = |text: &str| journal::quoted(text, &prefixes);
        self.append(&Entry {
            version: FORMAT_VERSION,
            time: self.time,
            workspace: folders.workspace.clone(),
            harness: self.host.options.harness_name().to_owned(),
            session: self.origin.session.clone(),
            agent: self.origin.agent.clone(),
            event: event.kind.name().to_owned(),
            id: event.id_text(),
            tool: event.kind.tool().map(|(tool, _)| tool.to_owned()),
            seed: format!("{:016x}", self.seed),
            policy: policy.to_owned(),
            decision: opinion.decision,
            observed: mode == Mode::Observe,
            findings: journal::noted(&opinion.findings, &prefixes),
            branch: worktree::branch(&folders.workspace),
            transcript: self.origin.transcript.clone(),
            command: shell.and_then(|(_, input)| command_line(input)).map(|it| quoted(&it)),
            file: refused.and_then(|(_, input)| Field::Path.text(input)).map(quoted),
            digest: subject.map(|subject| journal::digest(&folders.key(&[subject]))),
        });
    }

    fn append(&self, line: &impl Serialize) {
        let folders = &self.host.folders;
        // A journal that cannot be written must not change a decision.
        let _ = Journal::of(folders, &folders.repository).append(line);
    }
}
