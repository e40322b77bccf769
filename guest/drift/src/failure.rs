//! Whether a call failed, and what its failure can be compared by.

use harness_policy::{Outcome, ToolCall, ToolResult};
use policy_common::outcome;
use serde::{Deserialize, Serialize};

use crate::activity::{self, Activity};
use crate::output::report::Report;
use crate::output::{self, errors};

/// So much of an edit's text is sought in its error; a tool may cut a longer quote short.
const QUOTE_BYTES: usize = 24;

#[derive(Serialize, Deserialize)]
pub enum Failure {
    /// Nothing was printed, or the harness cut the output, so it is like no other call's failure.
    Unseen,
    /// A "no" about one target: it is not there, or differs. Other targets are other questions.
    Answer,
    Explained(Report),
}

impl Failure {
    pub fn of(call: &ToolCall, activity: Activity, output: &str) -> Self {
        let probes = activity.only_looks() || activity::fetches(call);
        if output::is_silent(output) || output::was_cut(output) {
            Self::Unseen
        } else if activity::compares(call) || probes && errors::says_absent(output) {
            Self::Answer
        } else {
            Self::Explained(Report::of(output))
        }
    }
}

pub fn has_failed(result: &ToolResult, activity: Activity) -> bool {
    let text = result.output.as_str();
    // An error in what a look shows is content.
    if result.failed() || activity.only_looks() {
        return result.failed();
    }
    if result.outcome == Outcome::Unknown && result.call.kind != "shell" {
        return errors::opens_with_error(text)
            || activity::runs_code(&result.call) && outcome::of(result) == Outcome::Failed;
    }
    match outcome::of(result) {
        Outcome::Unknown => errors::is_refusal(text),
        known => known == Outcome::Failed,
    }
}

/// A failed edit's error up to where it quotes the text that it sought.
pub fn before_quote<'a>(call: &ToolCall, error: &'a str) -> &'a str {
    let quotes = call.changes.iter().filter_map(|change| {
        let line = change.old.as_deref()?.lines().map(str::trim).find(|line| line.len() > 3)?;
        error.find(&line[..line.floor_char_boundary(QUOTE_BYTES)])
    });
    let start = quotes.min().map_or("", |at| &error[..at]);
    match start.trim_end_matches(|last: char| !last.is_alphanumeric()) {
        "" => error,
        start => start,
    }
}
