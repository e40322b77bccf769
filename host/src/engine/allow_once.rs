//! Gives a refusal its id, and lets the call through once a person has allowed that.

use std::path::Path;

use super::active_session::ActiveSession;
use super::rules::ALLOWED_ONCE;
use crate::config::Mode;
use crate::events::call::{Call, command_line};
use crate::events::dialect::Field;
use crate::events::{Decision, Event, Finding, Severity, Verdict};
use crate::store::allowances::{self, Refusal};
use crate::text::one_line;

/// What makes two calls the same. A model words a command's description anew each time.
pub fn subject(call: &Call, cwd: &Path) -> String {
    let cwd = call.effects.invocations.first().map_or(cwd, |run| &run.cwd);
    let what = call.command.as_ref().unwrap_or(&call.input);
    format!("{} {} {what}", call.kind, cwd.display())
}

impl ActiveSession<'_> {
    pub(super) fn deliver_unless_allowed(
        &mut self,
        policy: &str,
        event: &Event,
        mut opinion: Verdict,
    ) -> Verdict {
        let (folders, is_refused) = (&self.host.folders, opinion.decision != Decision::Pass);
        let Some((subject, (tool, input))) =
            self.allowance.as_ref().zip(event.kind.tool()).filter(|_| is_refused)
        else {
            return self.deliver_opinion(policy, Mode::Enforce, event, opinion);
        };
        self.is_allowed_once = self.is_allowed_once || allowances::take(folders, subject);
        if self.is_allowed_once {
            let rules: Vec<&str> = opinion.findings.iter().map(|it| it.rule.as_str()).collect();
            let message = format!("a person allowed a call that {} refused", rules.join(" and "));
            opinion = Verdict {
                findings: vec![Finding::new(policy, ALLOWED_ONCE, Severity::Note, message)],
                ..Verdict::default()
            };
        }
        let mut verdict = self.deliver_opinion(policy, Mode::Enforce, event, opinion);
        if let Some(reason) = &mut verdict.reason {
            let what = command_line(input)
                .or(Field::Path.text(input).map(str::to_owned))
                .unwrap_or_else(|| input.to_string());
            // Where the refusal cannot be kept, an id would lead nowhere.
            if let Ok(id) = Refusal::record(
                folders,
                subject,
                one_line(&format!("{tool}: {what}"), 2000),
                reason.clone(),
            ) {
                *reason += &format!(
                    "\n  The user can let this call through once: harness-host allow {id}"
                );
            }
        }
        verdict
    }
}
