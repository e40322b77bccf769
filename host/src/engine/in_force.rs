//! Keeps the rules from changing behind the user's back.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use fast_glob::glob_match;

use super::active_session::ActiveSession;
use super::rules::{BAD_CONFIG, CHANGES_RULES, HOST, RULES_SHRANK};
use crate::config::{self, Mode};
use crate::events::call::Call;
use crate::events::{Decision, Event, Finding, Severity, Verdict};
use crate::store::{harness_dirs, is_config_file};
use crate::text::count;

const MAX_NAMED: usize = 12;

fn holds_rules(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|file| is_config_file(&file.path()))
}

/// Whether a path that a line names, perhaps with wildcards, is this one.
fn stands_for(named: &Path, path: &Path) -> bool {
    let fits = |(pattern, name): (&OsStr, &OsStr)| {
        let (pattern, name) = (pattern.as_encoded_bytes(), name.as_encoded_bytes());
        // A shell's wildcard passes over hidden names.
        pattern == name
            || (pattern.starts_with(b".") == name.starts_with(b".") && glob_match(pattern, name))
    };
    match named.iter().any(|part| part == "**") {
        true => {
            glob_match(named.as_os_str().as_encoded_bytes(), path.as_os_str().as_encoded_bytes())
        }
        false => named.iter().count() == path.iter().count() && named.iter().zip(path).all(fits),
    }
}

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
        let is_rule = |path: &&PathBuf| {
            (is_config_file(path) && homes.iter().any(|home| path.parent() == Some(home)))
                || path.starts_with(&folders.state_dir)
        };
        // Removing a whole project is another matter than changing its rules, and making a folder changes nothing in it.
        let makes_folders = effects.invocations.iter().any(|run| run.program() == "mkdir");
        let holds_rule = |path: &&PathBuf| {
            let is_whole = roots.iter().any(|root| root.starts_with(path));
            let reaches_inside = !is_whole && (!makes_folders || effects.removes.contains(path));
            let mut files = self.host.plan.files.iter();
            files.any(|file| {
                file.ancestors()
                    .take(if reaches_inside { usize::MAX } else { 1 })
                    .any(|it| stands_for(path, it))
            })
        };
        let is_managed = |path: &&PathBuf| {
            folders.managed_dirs.iter().any(|folder| {
                let names_it = path.ancestors().any(|above| stands_for(above, folder));
                let removes_it = effects.removes.contains(path)
                    && folder.ancestors().any(|above| stands_for(path, above));
                (names_it || removes_it) && folder.exists()
            })
        };
        let managed = effects.writes.iter().find(is_managed);
        let changed = managed
            .or_else(|| effects.writes.iter().find(|path| is_rule(path) || holds_rule(path)));
        let Some(path) = changed else { return Verdict::default() };
        let shown = path.strip_prefix(&folders.workspace).unwrap_or(path).display();
        let message =
            format!("this changes {shown}, which holds the rules that the agent works under");
        let whose = if managed.is_some() { "an administrator" } else { "the user" };
        let help =
            Some(format!("that is for {whose} to decide; tell them what should change, and why"));
        let findings =
            vec![Finding { help, ..Finding::new(HOST, CHANGES_RULES, Severity::Warning, message) }];
        let opinion = |decision| Verdict { decision, findings, ..Verdict::default() };
        match managed {
            Some(_) => self.deliver_opinion(HOST, Mode::Enforce, event, opinion(Decision::Block)),
            None => self.deliver_unless_allowed(HOST, event, opinion(Decision::Ask)),
        }
    }

    /// Says what is configured or was in force, and does not act.
    pub(super) fn report_lost_rules(&mut self, event: &Event) -> Verdict {
        let (plan, mut verdict) = (&self.host.plan, Verdict::default());
        if !self.host.options.replay {
            // The user hears of these with all else that waits for them.
            for message in &plan.unmet {
                if self.is_news(&format!("journal: {message}")) {
                    let findings =
                        vec![Finding::new(HOST, BAD_CONFIG, Severity::Error, message.clone())];
                    let entry = Verdict { findings, ..Verdict::default() };
                    self.deliver_opinion(HOST, Mode::Enforce, event, entry);
                }
            }
            let overruled = plan.overruled.as_ref().filter(|message| self.is_news(message));
            verdict.notice = overruled.map(|message| format!("harness-host: {message}"));
        }
        // With the other layers left out on purpose, there is nothing to compare.
        if !self.host.folders.is_managed_only {
            verdict.merge(self.report_shrinking(event));
        }
        verdict
    }

    fn report_shrinking(&mut self, event: &Event) -> Verdict {
        let (now, folders) = (self.host.plan.rules_in_force, &self.host.folders);
        let before = self.stored.state.rules_in_force.replace(now);
        let is_users_session = self.origin.session.is_some()
            && self.origin.agent.is_none()
            && !self.host.options.replay;
        if before == Some(now) || !(is_users_session || before.is_some()) {
            return Verdict::default();
        }
        let last_session = (is_users_session && folders.chosen_config.is_none())
            .then(|| config::note_in_force(folders, now))
            .flatten();
        // What a person has changed between sessions needs no word, unless a rule is gone.
        let (lost, when) = match before {
            Some(before) => (
                config::lost_rules(folders, before, now, true),
                "during this session, and these are off or different",
            ),
            None => (
                config::lost_rules(folders, last_session.unwrap_or(now), now, false),
                "since the last session, and these are off",
            ),
        };
        let outer = folders
            .workspace
            .ancestors()
            .skip(1)
            .filter(|it| before.is_none() && *it != folders.repository);
        let mut outer = outer
            .flat_map(|folder| harness_dirs().map(|it| folder.join(it)))
            .filter(|it| holds_rules(it));
        let aside = outer.next().map(|outer| {
            format!(
                "harness-host: this session's project is {}, so the rules in {} do not apply",
                folders.workspace.display(),
                outer.display()
            )
        });
        let mut verdict = Verdict { notice: aside, ..Verdict::default() };
        if lost.is_empty() {
            return verdict;
        }
        let mut named = lost[..lost.len().min(MAX_NAMED)].join(", ");
        if lost.len() > MAX_NAMED {
            named += &format!(" and {}", count(lost.len() - MAX_NAMED, "other"));
        }
        let message = format!("the configuration has changed {when}: {named}");
        let notice = Some(format!("harness-host: {message}"));
        let findings = vec![Finding::new(HOST, RULES_SHRANK, Severity::Note, message)];
        verdict.merge(self.deliver_opinion(
            HOST,
            Mode::Enforce,
            event,
            Verdict { notice, findings, ..Verdict::default() },
        ));
        verdict
    }
}
