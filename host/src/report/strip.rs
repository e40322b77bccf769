//! A session's calls as one letter each, which `page.js` draws.

use std::collections::VecDeque;

use super::loops::{Loop, fingerprint};
use crate::events::ToolResult;
use crate::events::call::ToolKind;
use crate::store::session::remember;

/// A call's letter is the one at the sum of its row, 0 to 2, and these flags.
const LETTERS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const FAILED: u8 = 4;
const REPEATED: u8 = 8;
const IN_LOOP: u8 = 16;
const FLAGGED: u8 = 32;
/// Written as `|` before the letter.
const AFTER_PROMPT: u8 = 64;

/// A repeat is of one of so many calls before it.
const LOOKS_BACK: usize = 20;
/// A longer session is drawn only around its findings.
const MAX_CALLS: usize = 1_200;
const AROUND_FINDING: usize = 40;

#[derive(Default)]
pub struct Strip {
    /// By the call's number, less one.
    marks: Vec<u8>,
    latest: VecDeque<u64>,
    is_after_prompt: bool,
}

/// Calls in a row.
pub struct Stretch {
    pub first: usize,
    pub last: usize,
    pub letters: String,
}

impl Strip {
    pub fn prompt(&mut self) {
        self.is_after_prompt = !self.marks.is_empty();
    }

    /// For a call and for its result.
    pub fn call(&mut self, number: usize, tool: &str, result: Option<&ToolResult>) {
        if number > self.marks.len() {
            let row = match ToolKind::of(tool) {
                ToolKind::Shell => 2,
                ToolKind::Edit | ToolKind::Write => 1,
                _ => 0,
            };
            self.marks
                .push(row + AFTER_PROMPT * u8::from(std::mem::take(&mut self.is_after_prompt)));
        }
        if let Some(result) = result {
            let print = fingerprint(result);
            self.marks[number - 1] |= FAILED * u8::from(result.failed() == Some(true))
                + REPEATED * u8::from(self.latest.contains(&print));
            remember(&mut self.latest, print, LOOKS_BACK);
        }
    }

    /// A finding at a prompt or a stop goes with the call before it.
    pub fn flag(&mut self, number: usize) {
        self.marks.get_mut(number.saturating_sub(1)).into_iter().for_each(|it| *it |= FLAGGED);
    }

    pub fn finish(mut self, loops: &[Loop]) -> Vec<Stretch> {
        for it in loops {
            self.marks[it.first - 1..it.last].iter_mut().for_each(|mark| *mark |= IN_LOOP);
        }
        let marks = &self.marks;
        let is_shown = |&at: &usize| {
            let around = at.saturating_sub(AROUND_FINDING)..marks.len().min(at + AROUND_FINDING);
            marks.len() <= MAX_CALLS || marks[around].iter().any(|it| it & (FLAGGED | IN_LOOP) != 0)
        };
        let shown: Vec<usize> = (0..marks.len()).filter(is_shown).take(MAX_CALLS).collect();
        let letters = |&at: &usize| {
            let prompt = (marks[at] & AFTER_PROMPT != 0).then_some('|');
            prompt.into_iter().chain([char::from(LETTERS[usize::from(marks[at] % AFTER_PROMPT)])])
        };
        let stretches = shown.chunk_by(|one, next| one + 1 == *next).map(|calls| Stretch {
            first: calls[0] + 1,
            last: calls[0] + calls.len(),
            letters: calls.iter().flat_map(letters).collect(),
        });
        stretches.collect()
    }
}
