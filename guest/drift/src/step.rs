//! One tool result, boiled down to what the patterns compare.

use harness_policy::{Context, Outcome, ToolCall, ToolResult};
use serde::{Deserialize, Serialize};

use crate::activity::{self, Activity};
use crate::failure::{self, Failure};
use crate::output::{self, errors};
use crate::polling::{self, Poll};
use crate::region::Region;
use crate::{hash, identity, quote};

const LABEL_BYTES: usize = 80;
const ERROR_BYTES: usize = 120;
const RESULT_BYTES: usize = 48;

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// Turns since the prompt.
    pub turn: u32,
    /// The model reply that made the call.
    pub reply: u32,
    pub activity: Activity,
    /// It is taken for a poll on one sign alone.
    pub doubtful_poll: bool,
    /// Seconds slept in the call, or in a bare wait just before it.
    pub pause: u32,
    /// Hashes of the tool's name, and of the call as [`identity`] tells it.
    pub tool: u64,
    pub kind: u64,
    pub meaning: u64,
    pub wording: u64,
    /// Its wording, or that of the earlier step which it only rewords.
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

impl Step {
    pub fn new(cx: &Context, result: &ToolResult, turn: u32) -> Self {
        let call = &result.call;
        let (labels, mut text) = identity::split_labels(call, &result.output);
        let mut activity = Activity::of(call);
        let found_nothing = activity == Activity::Search && output::found_nothing(text);
        let mut failed = !found_nothing && failure::has_failed(result, activity);
        let reported_failed = result.failed() || result.outcome == Outcome::Unknown && failed;
        // A time or an id in a file is content.
        let is_exact =
            activity.only_looks() || activity::measures(call) || output::is_bare_value(text);
        let wording = identity::wording(call);
        // Other flags make another search, even if that finds nothing too.
        let meaning =
            if found_nothing { wording } else { identity::meaning(call, activity, &labels) };
        let poll = polling::judge(call, activity, text, failed);
        if poll != Poll::No {
            (activity, failed) = (Activity::Wait, false);
        }
        if failed && activity == Activity::Edit {
            text = failure::before_quote(call, text);
        }
        let failure = failed.then(|| Failure::of(call, activity, text));
        let edited = activity == Activity::Edit && !failed;
        Self {
            turn,
            reply: call.reply().unwrap_or(cx.turn),
            activity,
            doubtful_poll: poll == Poll::Perhaps,
            pause: polling::pause(call),
            tool: hash::of(&call.name),
            kind: identity::kind(call),
            meaning,
            wording,
            call: wording,
            result: match activity {
                _ if failed => output::failure_fingerprint(text),
                // What a tool says of an edit that worked is stock text.
                Activity::Edit => 0,
                // A clock that ticks is no news of a job.
                Activity::Wait if poll == Poll::Surely => output::fingerprint(text),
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
        self.changed_files && self.novel && !self.stale
    }

    /// Whether results from before this step were about other code.
    pub fn is_new_ground(&self) -> bool {
        self.switched_code && self.novel
    }

    /// Whether the two were sent in one reply, and so could not learn from each other.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        self.reply == other.reply && self.wording != other.wording
    }

    pub fn is_bare_wait(&self) -> bool {
        self.activity == Activity::Wait && !self.doubtful_poll && self.excerpt.is_empty()
    }

    /// A failure after a pause, which is not held against later tries.
    pub fn is_patient_retry(&self) -> bool {
        self.activity == Activity::Wait && self.failed()
    }

    pub fn is_edit(&self) -> bool {
        self.activity == Activity::Edit && !self.failed()
    }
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
