//! One tool result, boiled down to what the patterns compare.

use harness_policy::{Context, Outcome, ToolCall, ToolResult};
use serde::{Deserialize, Serialize};

use crate::activity::{self, Activity};
use crate::output::{self, errors};
use crate::region::Region;
use crate::{hash, quote};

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
    pub regions: Vec<Region>,
    /// The length in words of what was grepped for.
    pub phrase_words: u32,
    /// The call, and its error or the start of its output, for messages.
    pub label: String,
    pub excerpt: String,
    /// Set by the window: the step brought nothing that an earlier one had not.
    pub stale: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Failure {
    /// Nothing was printed, so it is like no other call's failure.
    Silent,
    /// See [`errors::gist`].
    Explained { gist: Option<u64> },
}

impl Step {
    pub fn new(cx: &Context, result: &ToolResult, turn: u32) -> Self {
        let (call, text) = (&result.call, result.output.as_str());
        let mut activity = Activity::of(call);
        let found_nothing = activity == Activity::Search && output::found_nothing(text);
        let mut failed = !found_nothing && has_failed(result, activity);
        let may_poll =
            activity == Activity::Run || activity == Activity::Read && call.kind == "shell";
        if may_poll && output::is_pending(text) && !(failed && errors::gist(text).is_some()) {
            // Some status commands exit with a code of their own until the job is done.
            (activity, failed) = (Activity::Wait, false);
        }
        let failure = failed.then(|| match output::is_silent(text) {
            true => Failure::Silent,
            false => Failure::Explained { gist: errors::gist(text) },
        });
        let edited = activity == Activity::Edit && !failed;
        Self {
            turn,
            activity,
            tool: hash::of(&call.name),
            call: identity(call),
            result: match call.kind.as_str() {
                // What a tool says of an edit that worked is stock text.
                _ if edited => 0,
                // A time or an id in a file is content.
                "read" | "search" if !failed => hash::of(text),
                _ => output::fingerprint(text),
            },
            failure,
            reported_failed: result.failed() || result.outcome == Outcome::Unknown && failed,
            found_nothing,
            changed_files: edited || activity != Activity::Edit && activity::writes_files(call),
            regions: Region::all_of(call),
            phrase_words: activity::grep_pattern(call).map_or(0, phrase_words),
            label: label(cx, call),
            excerpt: match failed {
                true => quote::short(errors::headline(text), ERROR_BYTES),
                false if edited => String::new(),
                false => quote::short(output::first_line(text), RESULT_BYTES),
            },
            stale: false,
        }
    }

    pub fn failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Whether the step changed files in a way not tried before.
    pub fn is_new_change(&self) -> bool {
        self.changed_files && !self.stale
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
