//! A run's events, one JSON object a line.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::JobEvent;
use super::record::FORMAT_VERSION;

#[derive(Debug, Serialize, Deserialize)]
pub struct LogLine {
    #[serde(flatten)]
    pub event: JobEvent,
    pub version: u32,
    pub run: String,
    /// From 1; each restart begins another.
    pub attempt: u32,
    /// The model's replies so far in the attempt.
    pub turn: u32,
    pub timestamp: Timestamp,
}

impl LogLine {
    pub fn read(line: Value) -> Result<Self> {
        ensure!(
            line["version"].as_u64().is_none_or(|version| version <= FORMAT_VERSION.into()),
            "this log is from a later harness-host; upgrade to read it"
        );
        Ok(serde_json::from_value(line)?)
    }
}

pub struct Log<'a> {
    pub(super) file: File,
    run: String,
    pub attempt: u32,
    pub turn: u32,
    watcher: &'a mut dyn FnMut(&LogLine),
}

impl<'a> Log<'a> {
    pub fn new(file: File, run: &str, watcher: &'a mut dyn FnMut(&LogLine)) -> Self {
        Self { file, run: run.to_owned(), attempt: 1, turn: 0, watcher }
    }

    pub fn add(&mut self, event: JobEvent) -> Result<()> {
        let entry = LogLine {
            event,
            version: FORMAT_VERSION,
            run: self.run.clone(),
            attempt: self.attempt,
            turn: self.turn,
            timestamp: Timestamp::now(),
        };
        let line = serde_json::to_string(&entry)? + "\n";
        self.file.write_all(line.as_bytes()).context("cannot write the run's log")?;
        (self.watcher)(&entry);
        Ok(())
    }
}
