//! How much of a journal a collector has taken. What it has not is kept longer.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::reader::Position;
use super::{Journal, list};
use crate::limits;
use crate::store::disk;

const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Sent {
    version: u32,
    up_to: Position,
    /// In release 1's journal, where the projects lie mixed and may be sent one at a time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    workspaces: BTreeMap<PathBuf, Position>,
    #[serde(skip)]
    file: PathBuf,
}

fn folder(journal: &Journal) -> PathBuf {
    journal.folder.join(if journal.is_shared { "journal.sent" } else { "sent" })
}

impl Sent {
    fn read(file: &Path) -> Result<Self> {
        let sent: Self = match disk::read(file, limits::FILE) {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            bytes => serde_json::from_slice(&bytes?)?,
        };
        ensure!(sent.version <= FORMAT_VERSION, "a later release wrote it");
        Ok(Self { version: FORMAT_VERSION, file: file.to_owned(), ..sent })
    }

    /// Also tells whether lines were dropped before they could be sent.
    pub fn open(journal: &Journal, collector: &str) -> Result<(Self, bool)> {
        let file = folder(journal).join(disk::key([collector.as_bytes()]));
        let mut sent = Self::read(&file).with_context(|| {
            format!(
                "cannot read {}, so its project waits; if you delete it, all of that is sent again",
                file.display()
            )
        })?;
        let files = journal.files()?;
        let first = Position { file: files[0].0, offset: 0 };
        let holds = |(number, path): &(u32, PathBuf)| {
            *number == sent.up_to.file
                && path.metadata().map_or(0, |file| file.len()) >= sent.up_to.offset
        };
        let is_intact = files.iter().any(holds);
        let has_lost = !is_intact && sent.up_to != Position::default();
        if !is_intact {
            sent.up_to = first;
        }
        sent.save()?;
        Ok((sent, has_lost))
    }

    pub fn has(&self, workspace: Option<&Path>, line: Position) -> bool {
        let up_to = workspace.map_or(Some(&self.up_to), |it| self.workspaces.get(it));
        up_to.is_some_and(|up_to| line <= *up_to)
    }

    pub fn advance(&mut self, workspace: Option<&Path>, line: Position) {
        match workspace {
            Some(workspace) => *self.workspaces.entry(workspace.to_owned()).or_default() = line,
            None => self.up_to = line,
        }
    }

    pub fn save(&self) -> Result<()> {
        disk::replace_private(&self.file, &serde_json::to_vec(self)?)
            .with_context(|| format!("cannot write {}", self.file.display()))
    }

    /// The oldest file that some collector has yet to take, unless nobody has tried that one for long.
    pub(super) fn first_awaited(journal: &Journal) -> Option<u32> {
        let is_in_use = |file: &PathBuf| {
            let tried = file.metadata().and_then(|file| file.modified());
            tried.is_ok_and(|tried| tried.elapsed().unwrap_or_default() < limits::KEPT_FOR)
        };
        let files = list(&folder(journal)).ok()?.into_iter().filter(is_in_use);
        files.filter_map(|file| Some(Self::read(&file).ok()?.up_to.file)).min()
    }
}
