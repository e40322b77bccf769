//! One tool result, boiled down to what the patterns compare.

use harness_policy::{Context, Outcome, ToolCall, ToolResult};
use serde::{Deserialize, Serialize};

use crate::activity::{self, Activity};
use crate::output::{self, errors};
use crate::region::Region;
use crate::{hash, polling, quote};

const LABEL_BYTES: usize = 80;
const ERROR_BYTES: usize = 120;
const RESULT_BYTES: usize = 48;

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// Turns since the prompt.
    pub turn: u32,
    pub activity: Activity,
    /// Hashes of the tool's name, of the whole call, and of its result.
    pub tool: u64,
    pub call: u64,
    pub result: u64,
    pub failure: Option<Failure>,
    /// The harness's own word, which counts a `grep` without a match as a failure too.
    pub reported_failed: bool,
    pub found_nothing: bool,
    pub changed_files: bool,
    /// See [`activity::switches_code`].
    pub switched_code: bool,
    /// It failed in a way that no pause will mend.
    pub lasting_error: bool,
    pub regions: Vec<Region>,
    /// The length in words of what was grepped for.
    pub phrase_words: u32,
    /// The call, and its error or the start of its output, for messages.
    pub label: String,
    pub excerpt: String,
    /// Set by the window: the step brought nothing that an earlier one had not.
    pub stale: bool,
    /// Set by the window: no earlier step was this call with this result.
    pub novel: bool,
    /// Set by the window: which edit of its region this is, from 1; 0 for other steps.
    pub region_edits: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Failure {
    /// Nothing was printed, so it is like no other call's failure.
    Silent,
    /// A "no" about one target: it is not there, or differs. Other targets are other questions.
    Answer,
    /// See [`errors::gist`].
    Explained { gist: Option<u64> },
}

impl Step {
    pub fn new(cx: &Context, result: &ToolResult, turn: u32) -> Self {
        let (call, text) = (&result.call, result.output.as_str());
        let mut activity = Activity::of(call);
        let found_nothing = activity == Activity::Search && output::found_nothing(text);
        let mut failed = !found_nothing && has_failed(result, activity);
        let reported_failed = result.failed() || result.outcome == Outcome::Unknown && failed;
        // A time or an id in a file is content.
        let is_exact =
            activity.only_looks() || activity::measures(call) || output::is_bare_value(text);
        if polling::is_poll(call, activity, text, failed) {
            (activity, failed) = (Activity::Wait, false);
        }
        let failure = failed.then(|| Failure::of(call, activity, text));
        let edited = activity == Activity::Edit && !failed;
        Self {
            turn,
            activity,
            tool: hash::of(&call.name),
            call: identity(call),
            result: match activity {
                _ if failed => output::failure_fingerprint(text),
                // What a tool says of an edit that worked is stock text.
                Activity::Edit => 0,
                // A clock that ticks is no news of a job.
                Activity::Wait => output::fingerprint(text),
                _ if is_exact => hash::of(text),
                _ => output::fingerprint(text),
            },
            failure,
            reported_failed,
            found_nothing,
            changed_files: edited || activity != Activity::Edit && activity::writes_files(call),
            switched_code: activity::switches_code(call, failed),
            lasting_error: failed && errors::outlasts_waiting(text),
            regions: Region::all_of(call),
            phrase_words: activity::grep_pattern(call).map_or(0, phrase_words),
            label: label(cx, call),
            excerpt: match failed {
                true => quote::short(errors::headline(text), ERROR_BYTES),
                false if edited => String::new(),
                false => quote::short(output::first_line(text), RESULT_BYTES),
            },
            stale: false,
            novel: true,
            region_edits: 0,
        }
    }

    pub fn failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Whether the step changed files in a way not tried before.
    pub fn is_new_change(&self) -> bool {
        self.changed_files && !self.stale
    }

    /// Whether results from before this step were about other code.
    pub fn is_new_ground(&self) -> bool {
        self.switched_code && self.novel
    }

    pub fn is_edit(&self) -> bool {
        self.activity == Activity::Edit && !self.failed()
    }
}

impl Failure {
    fn of(call: &ToolCall, activity: Activity, output: &str) -> Self {
        let probes = activity.only_looks() || activity::fetches(call);
        if output::is_silent(output) {
            Self::Silent
        } else if activity::compares(call) || probes && errors::says_absent(output) {
            Self::Answer
        } else {
            Self::Explained { gist: errors::gist(output) }
        }
    }
}

fn has_failed(result: &ToolResult, activity: Activity) -> bool {
    let (call, text) = (&result.call, result.output.as_str());
    let runs_program = call.kind == "shell" && !activity.only_looks();
    match result.outcome {
        Outcome::Failed => true,
        Outcome::Unknown if runs_program => errors::ends_in_error(text),
        Outcome::Unknown => !activity.only_looks() && errors::opens_with_error(text),
        // In `make | tail`, the success is that of `tail`.
        Outcome::Succeeded => {
            let is_filter = |program| matches!(program, "tail" | "head" | "tee" | "grep");
            let is_filtered = call.invocations.last().is_some_and(|run| is_filter(run.program()));
            runs_program && is_filtered && errors::ends_in_error(text)
        }
    }
}

/// A shell call is its command and folder, whatever description or timeout comes with it.
fn identity(call: &ToolCall) -> u64 {
    let arguments = call.command.as_deref().map_or(call.input.as_str(), str::trim);
    let folder = call.invocations.last().map_or("", |run| &run.cwd);
    [arguments, folder].map(str::as_bytes).into_iter().fold(hash::of(&call.name), hash::extend)
}

fn label(cx: &Context, call: &ToolCall) -> String {
    if let Some(command) = &call.command {
        return quote::short(command, LABEL_BYTES);
    }
    let path = call.writes.first().or(call.reads.first()).map(|path| cx.relative(path));
    let subject = call.query.as_deref().or(path).unwrap_or(&call.input);
    let subject = &subject[..subject.floor_char_boundary(4 * LABEL_BYTES)];
    quote::short(&format!("{} {subject}", call.name), LABEL_BYTES)
}

fn phrase_words(pattern: &str) -> u32 {
    let words = pattern.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    words.take(100).count() as u32
}
