//! One copy of a run's state, with a checksum that shows an edit or damage.

use harness_policy::{Result, files};
use policy_common::{hash, text};
use serde_json::{Value, json};

use crate::run::Run;

pub const VERSION: u64 = 1;

pub enum Reading {
    Absent,
    Damaged(Vec<u8>),
    Whole(Box<Run>),
}

fn seal(run: &Value) -> String {
    hash::sha256(format!("pipeline run {run}"))
}

pub fn read(path: &str) -> Result<Reading> {
    let bytes = match files::read(path) {
        Err(error) if error.is_not_found() => return Ok(Reading::Absent),
        bytes => bytes?,
    };
    let json = text::without_bom(text::decode(&bytes).unwrap_or_default());
    let file: Value = serde_json::from_str(json).unwrap_or_default();
    if let Some(version) = file["version"].as_u64().filter(|&version| version > VERSION) {
        let cause = format!("{path} has version {version}, and this release reads {VERSION}");
        return Err(format!("{cause}; update harness-host").into());
    }
    let sealed = file["seal"].as_str() == Some(&seal(&file["run"]));
    match serde_json::from_str(&file["run"].to_string()) {
        Ok(run) if sealed => Ok(Reading::Whole(run)),
        _ => Ok(Reading::Damaged(bytes)),
    }
}

pub fn text(run: &Run) -> Result<String> {
    let run: Value = serde_json::from_str(&serde_json::to_string(run)?)?;
    Ok(format!("{:#}\n", json!({"version": VERSION, "seal": seal(&run), "run": run})))
}
