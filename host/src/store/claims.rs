//! Ties a command or an MCP tool call to the session that makes it.
//!
//! Neither is told its session, but the `tool_call` hook just before it is. That hook leaves a
//! claim under the call's subject, and the call's result takes it away.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Folders, disk};
use crate::events::Origin;

/// Bounds a claim whose result never came. It covers a permission prompt and a slow build before it.
const LIFETIME: Duration = Duration::from_secs(15 * 60);

#[derive(Serialize, Deserialize)]
pub struct Claim {
    pub harness: String,
    /// The worktree that the call is made in.
    pub workspace: PathBuf,
    session: String,
    agent: Option<String>,
    role: Option<String>,
}

impl Claim {
    pub fn new(harness: &str, folders: &Folders, origin: &Origin) -> Option<Self> {
        Some(Self {
            harness: harness.to_owned(),
            workspace: folders.workspace.clone(),
            session: origin.session.clone()?,
            agent: origin.agent.clone(),
            role: origin.role.clone(),
        })
    }

    pub fn origin(&self) -> Origin {
        Origin {
            session: Some(self.session.clone()),
            agent: self.agent.clone(),
            role: self.role.clone(),
            ..Origin::default()
        }
    }
}

pub fn folder(folders: &Folders) -> PathBuf {
    folders.state_dir.join("claims")
}

fn file(folders: &Folders, subject: &str) -> PathBuf {
    folder(folders).join(folders.key(&[subject]))
}

pub fn leave(folders: &Folders, subject: &str, claim: &Claim) -> io::Result<()> {
    disk::open_private(&file(folders, subject), OpenOptions::new().write(true).truncate(true))?
        .write_all(&serde_json::to_vec(claim)?)
}

/// Takes a claim away, unless another agent has since made the same call.
pub fn withdraw(folders: &Folders, subject: &str, claim: &Claim) {
    if find(folders, subject).is_some_and(|found| found.origin() == claim.origin()) {
        let _ = fs::remove_file(file(folders, subject));
    }
}

pub fn find(folders: &Folders, subject: &str) -> Option<Claim> {
    let file = file(folders, subject);
    let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
    serde_json::from_slice(&fs::read(file).ok().filter(|_| age < LIFETIME)?).ok()
}
