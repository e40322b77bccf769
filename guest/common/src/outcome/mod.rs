//! Whether a command failed, also where its exit status is hidden.
//!
//! A runner's summary that counts a failure settles it. One that counts none outweighs the errors
//! before it, since a passing suite logs errors too. Without a summary, an error near the end counts.

mod line;
mod messages;
mod shell;
mod summary;

use harness_policy::{Outcome, ToolResult};

pub use self::line::without_colours;
pub use self::messages::{red_test, states_error};

/// So much of the end of an output is read.
const READ_BYTES: usize = 16 * 1024;
/// A program that gives up says why within this many lines of its end.
const LAST_LINES: usize = 20;
/// The lines of one summary are no further apart than this.
const SUMMARY_LINES: usize = 4;

/// How a call ended: by its status where that is the command's own, else by its output.
///
/// `Unknown` where the output does not tell, as when `tsc | tail` prints nothing.
pub fn of(result: &ToolResult) -> Outcome {
    if result.outcome != Outcome::Unknown && !result.status_is_hidden() {
        return result.outcome;
    }
    let (call, output) = (&result.call, result.output.as_str());
    let echoed = shell::echoed_status(call, end(output));
    match (echoed, of_output(output)) {
        (Some(outcome), _) => outcome,
        (None, Outcome::Succeeded) if shell::lost_its_end(call, output) => Outcome::Unknown,
        (None, outcome) => outcome,
    }
}

/// How a program ended, by what it printed.
pub fn of_output(output: &str) -> Outcome {
    let output = without_colours(end(output));
    let lines = output.rsplit(['\n', '\r']).filter(|line| !line.trim_ascii().is_empty());
    // The places, from the end, of the nearest pass, and of a failure that may be only a log's.
    let (mut passed, mut doubted) = (None, None);
    let mut ends_in_exception = false;
    for (from_end, whole) in lines.enumerate() {
        let line = line::without_tags(whole);
        let is_near = |place: usize| from_end - place <= SUMMARY_LINES;
        match summary::read(line) {
            // A later package or task that passes does not make up for it.
            Outcome::Failed if passed.is_none_or(is_near) || summary::is_of_suite(line) => {
                return Outcome::Failed;
            }
            Outcome::Failed => doubted = Some(from_end),
            Outcome::Succeeded if doubted.is_some_and(is_near) => return Outcome::Failed,
            Outcome::Succeeded => passed = Some(from_end),
            Outcome::Unknown if messages::is_compile_error(line) => return Outcome::Failed,
            Outcome::Unknown if from_end < LAST_LINES && messages::misses_limit(line) => {
                return Outcome::Failed;
            }
            Outcome::Unknown if passed.is_some() => {}
            Outcome::Unknown => {
                ends_in_exception |= from_end == 0 && messages::may_be_exception(line);
                if red_test(whole).is_some()
                    || from_end < LAST_LINES && states_error(whole)
                    || ends_in_exception && line.contains("Traceback")
                {
                    return Outcome::Failed;
                }
                passed = (from_end == 0 && summary::closes_build(line)).then_some(0);
            }
        }
    }
    if passed.is_some() { Outcome::Succeeded } else { Outcome::Unknown }
}

fn end(output: &str) -> &str {
    let start = output.ceil_char_boundary(output.len().saturating_sub(READ_BYTES));
    crate::text::without_bom(&output[start..])
}
