//! Codex's stdout lacks refused calls, failed patches and where a reply begins, so those are read
//! from its transcript as it grows.

use std::path::PathBuf;
use std::{fs, io};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::events::json::{self, into_text};
use crate::harnesses::headless::follow::Follow;
use crate::harnesses::headless::output::{self, Output, Translator, Usage, number};
use crate::harnesses::transcript::{Reader, string};

pub struct Stream {
    codex_home: PathBuf,
    thread: Option<String>,
    rollout: Option<Follow>,
    transcript: Reader,
    is_replying: bool,
}

fn usage(usage: &Value) -> Option<Usage> {
    Some(Usage {
        input_tokens: usage["input_tokens"].as_u64()?,
        cached_input_tokens: number(&usage["cached_input_tokens"]),
        output_tokens: number(&usage["output_tokens"]),
    })
}

impl Translator for Stream {
    fn read(&mut self, line: Value) -> Vec<Output> {
        match line["type"].as_str().unwrap_or_default() {
            "thread.started" => {
                self.thread = Some(string(&line["thread_id"]));
                vec![Output::Session(string(&line["thread_id"]))]
            }
            "error" => vec![Output::Error(string(&line["message"]))],
            "item.completed" if line["item"]["type"] == "error" => {
                vec![Output::Error(string(&line["item"]["message"]))]
            }
            "turn.completed" => {
                let total = usage(&line["usage"]).map(Output::TotalUsage);
                total.into_iter().chain([Output::Ended(Ok(()))]).collect()
            }
            "turn.failed" => vec![Output::Ended(Err(string(&line["error"]["message"])))],
            _ => Vec::new(),
        }
    }

    fn elsewhere(&mut self) -> io::Result<Vec<Output>> {
        if self.rollout.is_none() {
            self.rollout = self.find_rollout().map(|path| Follow::open(&path)).transpose()?;
        }
        let mut outputs = Vec::new();
        while let Some(line) = self.rollout.as_mut().map(Follow::line).transpose()?.flatten() {
            let Ok(line) = json::parse(&line) else { continue };
            outputs.extend(self.recorded(&line));
            outputs.extend(output::calls_in(&mut self.transcript, line));
        }
        Ok(outputs)
    }
}

impl Stream {
    pub fn new(codex_home: PathBuf) -> Self {
        Self {
            codex_home,
            thread: None,
            rollout: None,
            transcript: Reader::default(),
            is_replying: false,
        }
    }

    /// It is filed under the local date, which is within a day of that in UTC.
    fn find_rollout(&self) -> Option<PathBuf> {
        let ending = format!("{}.jsonl", self.thread.as_ref()?);
        let days = [0, -24, 24].map(|hours| Timestamp::now() + SignedDuration::from_hours(hours));
        let folders =
            days.map(|day| self.codex_home.join(day.strftime("sessions/%Y/%m/%d").to_string()));
        let files = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
        files.map(|file| file.path()).find(|path| path.to_string_lossy().ends_with(&ending))
    }

    fn recorded(&mut self, line: &Value) -> Vec<Output> {
        let (payload, mut outputs) = (&line["payload"], Vec::new());
        let kind = payload["type"].as_str().unwrap_or_default();
        if line["type"] == "token_usage_record" || kind == "token_count" {
            self.is_replying = false;
            let used = payload.get("usage").unwrap_or(&payload["info"]["last_token_usage"]);
            outputs.extend(usage(used).map(Output::ReplyUsage));
        } else if line["type"] == "response_item" {
            let is_text = payload["role"] == "assistant";
            let is_reply = is_text || kind == "reasoning" || kind.ends_with("_call");
            if is_reply && !std::mem::replace(&mut self.is_replying, true) {
                outputs.push(Output::Reply);
            }
            let said = if is_text { into_text(payload["content"].clone()) } else { String::new() };
            if let Some(text) = output::text(said.clone()) {
                outputs.extend([Output::TextDelta(said), text]);
            }
        }
        outputs
    }
}
