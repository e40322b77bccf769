//! A memory far longer than the window's, which keeps only a hash of each call with its result.

use serde::{Deserialize, Serialize};

use crate::hash;
use crate::step::Step;

const MOST_CALLS: usize = 200;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// Each hash, and how often it has come up. The least recent is first.
    calls: Vec<(u32, u8)>,
    /// Calls in a row that had each given their result twice before.
    pub worn_streak: u32,
    /// Every call since the last compaction had given its result before.
    idle: bool,
}

impl History {
    pub fn push(&mut self, step: &Step) {
        let key = hash::extend(step.call, &step.result.to_le_bytes()) as u32;
        let known = self.calls.iter().position(|(other, _)| *other == key);
        let before = known.map_or(0, |at| self.calls.remove(at).1);
        self.calls.push((key, before.saturating_add(1)));
        self.calls.drain(..self.calls.len().saturating_sub(MOST_CALLS));
        self.worn_streak = if before >= 2 { self.worn_streak + 1 } else { 0 };
        self.idle &= before > 0;
    }

    /// Notes a compaction, and tells whether anything new has happened since the one before.
    pub fn compact(&mut self) -> bool {
        !std::mem::replace(&mut self.idle, true)
    }
}
