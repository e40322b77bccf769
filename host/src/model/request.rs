//! One question on its way, and the file that its answer lands in.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Model;
use crate::store::disk;
use crate::text;

type Answer = Result<String, String>;

#[derive(Serialize, Deserialize)]
pub struct ModelRequest {
    pub model: Model,
    pub prompt: String,
    pub inbox: PathBuf,
}

impl ModelRequest {
    pub fn start_thread(self) {
        std::thread::spawn(move || self.run());
    }

    /// Hands the request to `harness-host ask-model`, which holds none of the hook's pipes.
    pub fn start_process(self) {
        let spawn = || -> Result<()> {
            let mut command = Command::new(std::env::current_exe()?);
            command
                .arg("ask-model")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0);
            Ok(command
                .spawn()?
                .stdin
                .context("no stdin")?
                .write_all(&serde_json::to_vec(&self)?)?)
        };
        if let Err(error) = spawn().context("cannot start the process that asks") {
            self.post(Err(error));
        }
    }

    pub fn run(&self) {
        self.post(self.model.ask(&self.prompt));
    }

    fn post(&self, answer: Result<String>) {
        let answer: Answer = answer.map_err(|error| text::one_line(&format!("{error:#}"), 300));
        // An answer that cannot be posted is given up on in time.
        let _ =
            disk::replace_private(&self.inbox, &serde_json::to_vec(&answer).unwrap_or_default());
    }
}

/// Takes the answer if it is there, or gives up on it once that is due.
pub fn collect(inbox: &Path, give_up_unix_ms: i64) -> Option<Answer> {
    let Some(answer) =
        std::fs::read(inbox).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok())
    else {
        let is_due = jiff::Timestamp::now().as_millisecond() > give_up_unix_ms;
        return is_due.then(|| Err("the request was cut off".to_owned()));
    };
    let _ = std::fs::remove_file(inbox);
    Some(answer)
}
