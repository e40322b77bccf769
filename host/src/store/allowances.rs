//! Refused calls, and a person's leave for one of them to run once.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::journal::{self, Journal, Leave, Way};
use super::{Folders, disk};

const FORMAT_VERSION: u32 = 1;
const ID_LENGTH: usize = 6;
/// How long a leave waits for its call.
pub const LIFETIME: Duration = Duration::from_secs(60 * 60);

#[derive(Serialize, Deserialize)]
pub struct Refusal {
    version: u32,
    /// The digest of the call. An id is only its start, which another call could be made to share.
    call: String,
    pub repository: PathBuf,
    pub summary: String,
    pub reason: String,
}

pub fn folder(folders: &Folders) -> PathBuf {
    folders.state_dir.join("refusals")
}

fn leave(folders: &Folders, call: &str) -> PathBuf {
    folder(folders).join(call).with_extension("allowed")
}

impl Refusal {
    /// Keeps the refusal of the call that is known by `subject`, and gives its id.
    pub fn record(
        folders: &Folders,
        subject: &str,
        summary: String,
        reason: String,
    ) -> io::Result<String> {
        let (call, repository) = (folders.key(&[subject]), folders.repository.clone());
        let refusal = Self { version: FORMAT_VERSION, call, repository, summary, reason };
        let free =
            |id: &&str| Self::find(folders, id).is_none_or(|other| other.call == refusal.call);
        let id = Some(&refusal.call[..ID_LENGTH]).filter(free).unwrap_or(&refusal.call);
        disk::replace_private(&folder(folders).join(id), &serde_json::to_vec(&refusal)?)?;
        Ok(id.to_owned())
    }

    pub fn find(folders: &Folders, id: &str) -> Option<Self> {
        let id = id.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| id.to_lowercase())?;
        serde_json::from_slice(&fs::read(folder(folders).join(id)).ok()?).ok()
    }

    pub fn allow(&self, folders: &Folders) -> io::Result<()> {
        disk::replace_private(&leave(folders, &self.call), b"")?;
        let (time, by) = (Timestamp::now(), Way::Allow { digest: journal::digest(&self.call) });
        // The leave holds whether or not the journal can be written.
        let _ = Journal::of(folders, &self.repository).append(&Leave {
            version: journal::FORMAT_VERSION,
            time,
            by,
        });
        Ok(())
    }
}

/// Uses up the leave for this call, if there is one.
pub fn take(folders: &Folders, subject: &str) -> bool {
    let file = leave(folders, &folders.key(&[subject]));
    let given = file.metadata().and_then(|file| file.modified());
    given.is_ok_and(|given| {
        fs::remove_file(file).is_ok() && given.elapsed().unwrap_or_default() < LIFETIME
    })
}
