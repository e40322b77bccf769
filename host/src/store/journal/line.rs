//! The three kinds of line. Each begins with its `version`, which is how a reader finds its start.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::events::{Decision, Finding, Severity};
use crate::{secrets, text};

pub const FORMAT_VERSION: u32 = 1;
const MAX_MESSAGE: usize = 600;
const MAX_COMMAND: usize = 2000;
const MAX_FINDINGS: usize = 100;
/// How much of a text is searched for secrets: the longest that is kept, and a private key after it.
const MAX_SEARCHED: usize = 64 << 10;
const DIGEST_LENGTH: usize = 8;

/// What one policy said about one event.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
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
    /// Hexadecimal. The entries of one event share it.
    pub seed: String,
    pub policy: String,
    pub decision: Decision,
    /// The decision is what the policy would have done.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    pub findings: Vec<Noted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<PathBuf>,
    /// The line of a refused shell call, masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The file that any other refused call names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// What `allow` knows a refused call by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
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

/// That an agent made a call, whatever came of it.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallMade {
    pub version: u32,
    #[serde(rename = "call")]
    pub time: Timestamp,
    pub harness: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

/// That a person let a refused call through.
#[derive(Debug, Serialize, Deserialize)]
pub struct Leave {
    pub version: u32,
    #[serde(rename = "allowed")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub by: Way,
}

/// How they did, with what tells the refusal's entries from others.
#[derive(Debug, Serialize, Deserialize, strum::Display)]
#[serde(tag = "by", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Way {
    Allow { digest: String },
    Ask { session: Option<String>, id: Option<String>, asked_ms: i64 },
}

impl Entry {
    /// Whether it kept a call from running, at least until a person answered.
    pub fn is_refusal(&self) -> bool {
        let is_call = matches!(self.event.as_str(), "tool_call" | "mc-ready");
        is_call && self.decision != Decision::Pass && !self.observed
    }

    /// Whether the decision is taken to be for this finding: a policy does not say, so it is for the gravest.
    pub fn is_for(&self, finding: &Noted) -> bool {
        self.findings.iter().all(|other| other.severity <= finding.severity)
    }
}

impl Way {
    pub fn answers(&self, refusal: &Entry) -> bool {
        match self {
            Self::Allow { digest } => refusal.digest.as_ref() == Some(digest),
            Self::Ask { session, id, asked_ms } => {
                (&refusal.session, &refusal.id, refusal.time.as_millisecond())
                    == (session, id, *asked_ms)
            }
        }
    }
}

/// Too little of a call's key to confirm a guess at a secret in the call.
pub fn digest(key: &str) -> String {
    key.chars().take(DIGEST_LENGTH).collect()
}

/// Masks before anything is cut, since half a secret is not recognised.
fn masked(text: &str, prefixes: &[String]) -> String {
    secrets::mask_with(&text[..text.floor_char_boundary(MAX_SEARCHED)], prefixes)
}

pub fn quoted(command: &str, prefixes: &[String]) -> String {
    let mut kept = masked(command, prefixes);
    if let Some((end, _)) = kept.char_indices().nth(MAX_COMMAND) {
        kept.replace_range(end.., "…");
    }
    kept
}

pub fn noted(findings: &[Finding], prefixes: &[String]) -> Vec<Noted> {
    let note = |finding: &Finding| Noted {
        rule: finding.rule.clone(),
        severity: finding.severity,
        message: text::one_line(&masked(&finding.message, prefixes), MAX_MESSAGE),
        path: finding.path.clone(),
        line: finding.line,
    };
    findings.iter().take(MAX_FINDINGS).map(note).collect()
}
