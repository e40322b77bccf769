//! Keeps the rules from changing behind the user's back.

use std::path::{Path, PathBuf};

use super::active_session::ActiveSession;
use super::rules::{CHANGES_RULES, HOST, RULES_SHRANK};
use crate::config::{self, Mode};
use crate::events::call::Call;
use crate::events::{Decision, Event, Finding, Severity, Verdict};
use crate::store::{harness_dirs, is_config_file};
use crate::text::count;

const MAX_NAMED: usize = 12;

impl ActiveSession<'_> {
    pub(super) fn guard_configuration(&mut self, event: &Event, call: &Call) -> Verdict {
        let (folders, effects) = (&self.host.folders, &call.effects);
        if effects.writes.is_empty() {
            return Verdict::default();
        }
        let roots = [&folders.workspace, &folders.repository];
        let mut homes: Vec<PathBuf> =
            roots.iter().flat_map(|root| harness_dirs().map(|it| root.join(it))).collect();
        homes.push(folders.user_config_dir.clone());
        let holds_rules = |folder: &Path| {
            folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .any(|file| is_config_file(&file.path()))
        };
        let is_rule = |path: &&PathBuf| {
            (is_config_file(path) && homes.iter().any(|home| path.parent() == Some(home)))
                || folders.chosen_config.as_ref() == Some(path)
                || path.starts_with(&folders.state_dir)
                || self.host.plan.policies.iter().any(|it| it.source.file.as_ref() == Some(path))
        };
        // Removing a whole project is another matter than changing its rules.
        let takes_rules = |path: &&PathBuf| {
            !roots.iter().any(|root| root.starts_with(path))
                && homes.iter().any(|home| home.starts_with(path) && holds_rules(home))
        };
        let changed = effects
            .writes
            .iter()
            .find(is_rule)
            .or_else(|| effects.removes.iter().find(takes_rules));
        let Some(path) = changed else { return Verdict::default() };
        let shown = path.strip_prefix(&folders.workspace).unwrap_or(path).display();
        let message =
            format!("this changes {shown}, which holds the rules that the agent works under");
        let help = Some(
            "that is for the user to decide; tell them what should change, and why".to_owned(),
        );
        let findings =
            vec![Finding { help, ..Finding::new(HOST, CHANGES_RULES, Severity::Warning, message) }];
        self.deliver_unless_allowed(
            HOST,
            event,
            Verdict { decision: Decision::Ask, findings, ..Verdict::default() },
        )
    }

    pub(super) fn report_lost_rules(&mut self, event: &Event) -> Verdict {
        let (now, folders) = (self.host.plan.rules_in_force, &self.host.folders);
        let before = self.stored.state.rules_in_force.replace(now).filter(|before| *before != now);
        let lost =
            before.map(|before| config::lost_rules(folders, before, now)).unwrap_or_default();
        if lost.is_empty() {
            return Verdict::default();
        }
        let mut named = lost[..lost.len().min(MAX_NAMED)].join(", ");
        if lost.len() > MAX_NAMED {
            named += &format!(" and {}", count(lost.len() - MAX_NAMED, "other"));
        }
        let message = format!(
            "the configuration changed during this session, and these are off or different: {named}"
        );
        let notice = Some(format!("harness-host: {message}"));
        let findings = vec![Finding::new(HOST, RULES_SHRANK, Severity::Note, message)];
        self.deliver_opinion(
            HOST,
            Mode::Enforce,
            event,
            Verdict { notice, findings, ..Verdict::default() },
        )
    }
}
