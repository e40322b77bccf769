//! How long a loop went on after its first alarm.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::events::ToolResult;
use crate::events::call::command_line;
use crate::harnesses::transcript::Tokens;

/// A loop is over after so many calls that neither raise an alarm nor repeat one that did.
const CALLS_TO_RECOVER: usize = 10;
/// From the end of an output.
const COMPARED_WORDS: usize = 100;

/// Equal for two calls that asked the same and got the same, times aside.
pub fn fingerprint(result: &ToolResult) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&result.tool, result.failed()).hash(&mut hasher);
    // A shell call may have a description, which the model words anew each time.
    match command_line(&result.input) {
        Some(line) => line.hash(&mut hasher),
        None => result.input.hash(&mut hasher),
    }
    let is_time = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            && (word.contains(['.', ':']) || word.trim_end_matches([')', ',']).ends_with('s'))
    };
    let words = result.output.split_ascii_whitespace().rev().take(COMPARED_WORDS);
    words.filter(|word| !is_time(word)).for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

#[derive(Clone, Copy)]
pub struct Loop {
    /// The numbers of the call that raised the first alarm, and of the loop's last.
    pub first: usize,
    pub last: usize,
    /// What followed the first alarm, up to that last call.
    pub calls: usize,
    pub tokens: Tokens,
}

/// A loop that may yet go on.
struct Open {
    agent: Option<String>,
    index: usize,
    /// The fingerprints of the calls that raised an alarm.
    alarming: Vec<u64>,
    spent_at_first: Tokens,
    /// The agent's calls since the loop's last.
    since_last: usize,
}

#[derive(Default)]
pub struct Loops {
    pub all: Vec<Loop>,
    open: Vec<Open>,
}

/// A call's result, and where the session then stood.
pub struct Step<'a> {
    pub agent: &'a Option<String>,
    pub result: &'a ToolResult,
    pub number: usize,
    pub spent: Tokens,
    pub is_alarming: bool,
}

impl Loops {
    pub fn follow(&mut self, Step { agent, result, number, spent, is_alarming }: Step) {
        let Some(open) = self.open.iter_mut().find(|open| open.agent == *agent) else {
            if is_alarming {
                self.open.push(Open {
                    agent: agent.clone(),
                    index: self.all.len(),
                    alarming: vec![fingerprint(result)],
                    spent_at_first: spent,
                    since_last: 0,
                });
                let tokens = Tokens::default();
                self.all.push(Loop { first: number, last: number, calls: 0, tokens });
            }
            return;
        };
        open.since_last += 1;
        let print = fingerprint(result);
        let is_repeat = open.alarming.contains(&print);
        if is_alarming || is_repeat {
            open.alarming.extend((!is_repeat).then_some(print));
            let going_on = &mut self.all[open.index];
            going_on.calls += std::mem::take(&mut open.since_last);
            going_on.last = going_on.last.max(number);
            going_on.tokens = spent - open.spent_at_first;
        }
        self.open.retain(|open| open.since_last < CALLS_TO_RECOVER);
    }

    /// What the user asks for next is other work.
    pub fn prompt(&mut self) {
        self.open.clear();
    }
}
