//! The part of the journal that was asked for.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::cli::output;
use crate::store::Folders;
use crate::store::journal::{CallMade, Entry, Journal, Position, Reader, Record};
use crate::text::count;

pub struct Selection {
    pub folders: Folders,
    pub session: Option<String>,
    pub policy: Option<String>,
    is_everywhere: bool,
    since: Option<Timestamp>,
}

/// Lets a second reading go on where the first stopped.
pub type Readers = BTreeMap<Journal, Reader>;

impl Selection {
    pub fn new(
        folders: Folders,
        all: bool,
        session: Option<String>,
        policy: Option<String>,
        since: Option<Timestamp>,
    ) -> Self {
        Self { folders, is_everywhere: all || session.is_some(), session, policy, since }
    }

    pub fn journals(&self) -> Result<Vec<Journal>> {
        let folders = &self.folders;
        let own = match self.is_everywhere {
            true => Journal::of_every_repository(folders)
                .with_context(|| format!("cannot list {}", folders.state_dir.display()))?,
            false => vec![Journal::of(folders, &folders.repository)],
        };
        Ok(Journal::shared(folders).into_iter().chain(own).collect())
    }

    /// Hands over all that is new of the selected projects, and says what could not be read.
    pub fn read(
        &self,
        readers: &mut Readers,
        mut visit: impl FnMut(&Journal, Record, Position) -> Result<()>,
    ) -> Result<()> {
        for journal in self.journals()? {
            let (mut damaged, mut later) = (0, 0);
            let reader =
                readers.entry(journal.clone()).or_insert_with(|| Reader::new(journal.clone()));
            reader.read(|record, position| {
                match record {
                    Record::Damaged => damaged += 1,
                    Record::OfLaterVersion => later += 1,
                    Record::Entry(entry, _) if !self.has_project(&journal, &entry) => {}
                    record => visit(&journal, record, position)?,
                }
                Ok(())
            })?;
            warn_of(&journal, damaged, "damaged line");
            warn_of(&journal, later, "later release's line");
        }
        Ok(())
    }

    pub fn has_project(&self, journal: &Journal, entry: &Entry) -> bool {
        let Folders { workspace, repository, .. } = &self.folders;
        self.is_everywhere
            || !journal.is_shared
            || [workspace, repository].contains(&&entry.workspace)
    }

    fn has_moment(&self, session: Option<&str>, time: Timestamp) -> bool {
        self.session.as_ref().is_none_or(|start| session.is_some_and(|it| it.starts_with(start)))
            && self.since.is_none_or(|since| time >= since)
    }

    pub fn has_call(&self, call: &CallMade) -> bool {
        self.has_moment(call.session.as_deref(), call.time)
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.has_at(entry, entry.time)
    }

    /// For what later came of the entry.
    pub fn has_at(&self, entry: &Entry, time: Timestamp) -> bool {
        self.has_moment(entry.session.as_deref(), time)
            && self.policy.as_ref().is_none_or(|policy| *policy == entry.policy)
    }
}

pub fn warn_of(journal: &Journal, lines: usize, kind: &str) {
    if lines > 0 {
        output::warn(&format!("left out {} in {}", count(lines, kind), journal.folder().display()));
    }
}
