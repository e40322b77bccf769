//! The user's private record of calls, findings and decisions. It holds no prompt or tool output,
//! and of a tool's input only what names a refused call.
//!
//! Each repository has a folder. Lines go to `current.jsonl`, which takes the next number when full.

mod line;
mod reader;
mod sent;

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::line::{CallMade, Entry, FORMAT_VERSION, Leave, Way, digest, noted, quoted};
pub use self::sent::Sent;
#[cfg(feature = "cli")]
pub use self::{
    line::Noted,
    reader::{Position, Reader, Record},
};
use super::{Folders, disk};
use crate::limits;

const FOLDER: &str = "journal";
const CURRENT: &str = "current.jsonl";
/// Release 1 kept all projects in these, oldest first. They are only read.
const SHARED_FILES: [&str; 2] = ["journal.old.jsonl", "journal.jsonl"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Journal {
    folder: PathBuf,
    /// It is release 1's, which has every project's entries and counts no calls.
    pub is_shared: bool,
}

/// What a folder is called by, short enough to be part of a file's name.
fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().chars().take(50).collect()
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

impl Journal {
    pub fn of(folders: &Folders, repository: &Path) -> Self {
        let key = disk::key([repository.as_os_str().as_encoded_bytes()]);
        let name = format!("{}-{key}", name_of(repository));
        Self { folder: folders.state_dir.join(FOLDER).join(name), is_shared: false }
    }

    pub fn shared(folders: &Folders) -> Option<Self> {
        let exists = SHARED_FILES.iter().any(|name| folders.state_dir.join(name).exists());
        exists.then(|| Self { folder: folders.state_dir.clone(), is_shared: true })
    }

    pub fn of_every_repository(folders: &Folders) -> io::Result<Vec<Self>> {
        let mut found = list(&folders.state_dir.join(FOLDER))?;
        found.retain(|folder| folder.is_dir());
        found.sort();
        Ok(found.into_iter().map(|folder| Self { folder, is_shared: false }).collect())
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The name of the repository's folder, which its worktrees share.
    pub fn project(&self, entry: Option<&Entry>) -> String {
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        match entry.filter(|_| self.is_shared) {
            Some(entry) => name_of(&entry.workspace),
            None => name.rsplit_once('-').unwrap_or_default().0.to_owned(),
        }
    }

    /// One write, under the file's own lock. A file that is full is never written again.
    pub fn append(&self, line: &impl Serialize) -> io::Result<()> {
        let (mut bytes, current) = (serde_json::to_vec(line)?, self.folder.join(CURRENT));
        bytes.push(b'\n');
        loop {
            let mut file = disk::open_private(&current, OpenOptions::new().append(true))?;
            file.lock()?;
            let held = file.metadata()?;
            if held.len() < limits::JOURNAL as u64 {
                return file.write_all(&bytes);
            }
            // Another process may have put it away while this one waited.
            if current.metadata().is_ok_and(|named| named.ino() == held.ino()) {
                self.turn_over()?;
            }
        }
    }

    fn turn_over(&self) -> io::Result<()> {
        let full = self.full_files()?;
        let number = full.last().map_or(1, |last| last.saturating_add(1));
        fs::rename(self.folder.join(CURRENT), self.full_file(number))?;
        let first_of_last = |files: u32| number.saturating_sub(files - 2);
        let first_kept = Sent::first_awaited(self).unwrap_or(u32::MAX).clamp(
            first_of_last(limits::JOURNAL_FILES_UNSENT),
            first_of_last(limits::JOURNAL_FILES),
        );
        for old in full.into_iter().filter(|old| *old < first_kept) {
            // One that stays is tried again at the next turn.
            let _ = fs::remove_file(self.full_file(old));
        }
        Ok(())
    }

    fn full_file(&self, number: u32) -> PathBuf {
        self.folder.join(format!("{number}.jsonl"))
    }

    /// Their numbers, oldest first.
    fn full_files(&self) -> io::Result<Vec<u32>> {
        let number =
            |file: PathBuf| file.file_name()?.to_str()?.strip_suffix(".jsonl")?.parse().ok();
        let mut numbers: Vec<u32> = list(&self.folder)?.into_iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Each file with its number, oldest first. The last is the one being written, and may not exist.
    fn files(&self) -> io::Result<Vec<(u32, PathBuf)>> {
        if self.is_shared {
            return Ok((1..).zip(SHARED_FILES.map(|name| self.folder.join(name))).collect());
        }
        let full = self.full_files()?;
        let next = full.last().map_or(1, |last| last.saturating_add(1));
        let full = full.into_iter().map(|number| (number, self.full_file(number)));
        Ok(full.chain([(next, self.folder.join(CURRENT))]).collect())
    }
}
