//! The user's private record of findings and decisions. It holds no prompt, tool input or tool output.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Folders, disk};
use crate::events::{Decision, Finding, Severity};
use crate::{limits, text};

pub const FORMAT_VERSION: u32 = 1;
const MAX_MESSAGE: usize = 600;
const MAX_FINDINGS: usize = 100;

/// What one policy said about one event.
#[derive(Debug, Serialize, Deserialize)]
pub struct JournalLine {
    pub version: u32,
    pub time: Timestamp,
    pub workspace: PathBuf,
    pub harness: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub event: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Hexadecimal.
    pub seed: String,
    pub policy: String,
    pub decision: Decision,
    /// The decision is what the policy would have done.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    pub findings: Vec<Noted>,
}

/// A finding without its help, which is where a policy quotes output.
#[derive(Debug, Serialize, Deserialize)]
pub struct Noted {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

pub fn noted(findings: &[Finding]) -> Vec<Noted> {
    let note = |finding: &Finding| Noted {
        rule: finding.rule.clone(),
        severity: finding.severity,
        message: text::one_line(&finding.message, MAX_MESSAGE),
        path: finding.path.clone(),
        line: finding.line,
    };
    findings.iter().take(MAX_FINDINGS).map(note).collect()
}

/// The older file and the current one.
pub fn files(folders: &Folders) -> [PathBuf; 2] {
    ["journal.old.jsonl", "journal.jsonl"].map(|name| folders.state_dir.join(name))
}

pub fn append(folders: &Folders, entry: &JournalLine) -> io::Result<()> {
    let [older, current] = files(folders);
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    let _lock = disk::lock(&folders.state_dir.join("journal.lock"))?;
    if current.metadata().is_ok_and(|file| file.len() as usize + line.len() > limits::JOURNAL) {
        fs::rename(&current, older)?;
    }
    disk::open_private(&current, OpenOptions::new().append(true))?.write_all(&line)
}
