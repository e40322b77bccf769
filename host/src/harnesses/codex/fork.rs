//! Tells a fork's own lines from the copy of its parent's history that they follow.
//!
//! The copy is stamped with the time of the fork, and only later versions say where it ends.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::harnesses::hook::text;
use crate::harnesses::transcript::time_of;

/// A copy is written in one go, with no such pause in it.
const PAUSE: SignedDuration = SignedDuration::from_secs(1);
/// A turn that is longer than this, and has no pause, is taken for the fork's own.
const MAX_HELD_LINES: usize = 2_000;

#[derive(Default)]
pub struct Fork {
    id: String,
    first_own_ordinal: Option<u64>,
    began: Option<Timestamp>,
    latest: Option<Timestamp>,
    is_copying: bool,
    is_past_header: bool,
    /// The latest turn, where nothing tells its age. It is the fork's own unless another follows at once.
    held: Vec<Value>,
}

/// The milliseconds with which a version 7 UUID begins.
fn minted(id: &str) -> Option<&str> {
    id.get(..13).filter(|_| id.len() == 36 && id.as_bytes()[14] == b'7')
}

impl Fork {
    /// Takes a transcript's next line, and gives those that are now known to be its own.
    pub fn own_lines(&mut self, line: Value) -> Vec<Value> {
        let payload = &line["payload"];
        if line["type"] == "session_meta" && self.id.is_empty() {
            self.id = text(payload, "id").to_owned();
            self.first_own_ordinal = payload["subagent_history_start_ordinal"].as_u64();
            self.began = time_of(&line);
        } else if line["type"] != "session_meta" {
            self.is_past_header = true;
        } else if !self.is_past_header && payload["id"] != self.id.as_str() {
            (self.is_copying, self.latest) = (true, self.began.max(time_of(&line)));
        }
        if !self.is_copying {
            return vec![line];
        }
        let is_own = self.is_own(&line);
        let begins_turn = matches!(text(payload, "type"), "task_started" | "turn_started");
        if begins_turn || is_own == Some(false) {
            self.held.clear();
        }
        if is_own == Some(true) || (is_own.is_none() && (begins_turn || !self.held.is_empty())) {
            self.held.push(line);
        }
        if is_own == Some(true) || self.held.len() > MAX_HELD_LINES {
            self.finish()
        } else {
            Vec::new()
        }
    }

    pub fn finish(&mut self) -> Vec<Value> {
        self.is_copying = false;
        std::mem::take(&mut self.held)
    }

    /// `None` where the line does not tell.
    fn is_own(&mut self, line: &Value) -> Option<bool> {
        if let (Some(ordinal), Some(first)) = (line["ordinal"].as_u64(), self.first_own_ordinal) {
            return Some(ordinal >= first);
        }
        let (time, latest) = (time_of(line), self.latest);
        self.latest = latest.max(time);
        let payload = &line["payload"];
        if let (Some(turn), Some(fork)) = (minted(text(payload, "turn_id")), minted(&self.id)) {
            return Some(turn >= fork);
        }
        let (time, began) = (time?, self.began?);
        if time < began || payload["started_at"].as_i64().is_some_and(|it| it < began.as_second()) {
            return Some(false);
        }
        (time.duration_since(latest?) >= PAUSE).then_some(true)
    }
}
