//! Holds a call's own changes against the `edit` and `text` rules.

use harness_policy::repo::{self, FileState};

use super::breach::{Before, Breach};
use super::watched::{Contents, Watch};
use super::{Changed, Watched};
use crate::line::Line;
use crate::patterns::glob::Glob;
use crate::patterns::text::{Counts, add, beyond, count};
use crate::reach;
use crate::settings::Trigger;

/// Of files as they were committed. Each starts git.
const MAX_LOOKUPS: usize = 200;

pub struct Inquiry<'a, 'c> {
    watched: &'a Watched<'a>,
    line: &'a Line<'c>,
    commit: Option<String>,
    lookups_left: usize,
    /// The rules have had their say on what the call spells out, and it was let through.
    was_judged: bool,
}

impl<'a, 'c> Inquiry<'a, 'c> {
    pub fn new(watched: &'a Watched<'a>, line: &'a Line<'c>, commit: Option<String>) -> Self {
        let was_judged = line.call.started_unix_ms().is_some();
        Self { watched, line, commit, lookups_left: MAX_LOOKUPS, was_judged }
    }

    /// The breaches of an `edit` or `text` rule, and whether every file could be compared.
    pub fn breaches(&mut self, watch: &Watch, changes: &mut [Changed]) -> (Vec<Breach>, bool) {
        let changes = changes.iter_mut().filter(|it| watch.covers(&it.file)).collect();
        let (found, is_whole) = match watch.rule.trigger {
            Trigger::Edit => (self.edits(watch, changes), true),
            _ => self.additions(watch, changes),
        };
        let breach = |(path, before)| Breach { rule: watch.rule.id.to_owned(), path, before };
        (found.into_iter().map(breach).collect(), is_whole)
    }

    fn before(&mut self, changed: &mut Changed) -> Contents {
        let is_ignored = changed.file.state == FileState::Ignored;
        let committed = || {
            let bytes = match self.commit.as_ref().filter(|_| !is_ignored) {
                Some(commit) => {
                    self.lookups_left = self.lookups_left.checked_sub(1)?;
                    repo::committed(&changed.file.path, commit).ok()?
                }
                None => None,
            };
            Some(self.watched.of_bytes(&changed.file, bytes.as_deref()))
        };
        changed.before = changed.before.take().or_else(committed);
        changed.before.clone().unwrap_or_default()
    }

    fn edits(&mut self, watch: &Watch, changes: Vec<&mut Changed>) -> Vec<(String, Before)> {
        let removed = self.line.call.removes();
        let judged: Vec<&String> = (self.line.call.writes.iter())
            .filter(|path| {
                self.was_judged
                    && reach::written(watch.globs(), path, removed.contains(path)).is_some()
            })
            .collect();
        let mut found = Vec::new();
        for changed in changes {
            if !judged.iter().any(|path| Glob::of_call(path).matches(&changed.file.path)) {
                let before = self.before(changed);
                if !before.is_same_as(&changed.now) {
                    found.push((changed.file.path.clone(), Before::Digest(before.digest)));
                }
            }
        }
        found
    }

    fn additions(
        &mut self,
        watch: &Watch,
        mut changes: Vec<&mut Changed>,
    ) -> (Vec<(String, Before)>, bool) {
        let (key, mut is_whole) = (watch.key(), true);
        // Only a file with matches can have gained one.
        let mut gains = Vec::new();
        for changed in &mut changes {
            let now = changed.now.counts(key);
            if now.as_ref().is_some_and(Counts::is_empty) {
                continue;
            }
            let Some((now, mut allowed)) = now.zip(self.before(changed).counts(key)) else {
                is_whole = false;
                continue;
            };
            let spelt = self
                .line
                .call
                .changes
                .iter()
                .filter(|it| self.was_judged && it.path == changed.file.path);
            for (change, search) in spelt.filter_map(|change| Some((change, watch.search()?))) {
                count(&mut allowed, search.matches(&change.new));
            }
            gains.push((changed.file.path.clone(), beyond(&now, &allowed), allowed));
        }
        gains.retain(|(_, gain, _)| !gain.is_empty());
        // A match that left another file has only been moved.
        let mut moved = Counts::new();
        for changed in changes.into_iter().filter(|_| !gains.is_empty()) {
            if let Some((before, now)) =
                self.before(changed).counts(key).zip(changed.now.counts(key))
            {
                add(&mut moved, &beyond(&before, &now));
            }
        }
        let mut found = Vec::new();
        for (path, gain, mut allowed) in gains {
            let new = beyond(&gain, &moved);
            add(&mut allowed, &beyond(&gain, &new));
            moved = beyond(&moved, &gain);
            found.extend((!new.is_empty()).then_some((path, Before::Matches(key, allowed))));
        }
        (found, is_whole)
    }
}
