//! The error in a failed call's output.

use super::{BRIEF, counts, own_lines, split};
use crate::{hash, quote};

/// So much of each end of an output is searched for its error.
const SEARCHED_END: usize = 8 * 1024;
/// A program that fails says so within this many lines of its end.
const LAST_LINES: usize = 12;

const ERROR_WORDS: &[&str] = &[
    "err", "fail", "fails", "failing", "failed", "failure", "fatal", "panic", "panicked", "cannot",
    "denied", "refused", "invalid", "unable", "assert", "expected", "received",
];
const ERROR_PHRASES: &[&str] = &["not found", "No such", "ould not"];

/// Equal for outputs that report the same errors, whatever else they print, and whichever lines
/// and versions they name. `None` where the errors cannot be picked out.
pub fn gist(output: &str) -> Option<u64> {
    if output.len() > 2 * SEARCHED_END {
        return None;
    }
    let lines = own_lines(output).filter(|line| mentions_error(line) || names_position(line));
    lines.map(hash_without_labels).reduce(u64::wrapping_add)
}

/// The line that best says what went wrong.
pub fn headline(output: &str) -> &str {
    let (head, _, tail) = split(output, SEARCHED_END);
    // A bare `ERROR:` only announces the next line.
    let says_something = |line: &&str| line.trim().contains(' ') || !line.ends_with(':');
    let lines = || own_lines(head).chain(own_lines(tail)).filter(says_something);
    lines()
        .find(|line| states_error(line))
        .or_else(|| lines().find(|line| mentions_error(line)))
        .or_else(|| lines().next_back())
        .unwrap_or_default()
}

/// Whether a program's output ends as that of a failure does.
pub fn ends_in_error(output: &str) -> bool {
    let mut last = own_lines(tail(output)).rev().take(LAST_LINES).peekable();
    // Python ends a traceback with the exception, whatever its name.
    let ends_traceback = last.peek().is_some_and(|line| {
        line.split_once(": ").is_some_and(|(name, _)| !name.contains(' '))
            && tail(output).contains("Traceback (most recent call last)")
    });
    ends_traceback
        || last.any(|line| states_error(line) || counts_failures(line))
        || output.len() <= BRIEF && own_lines(output).next().is_some_and(opens_as_refusal)
}

/// Whether a tool's output opens with a refusal, or with the report of a check that failed.
pub fn opens_with_error(output: &str) -> bool {
    const NEGATIONS: [&str; 4] = [" did not ", " could not ", " cannot ", " is not allowed"];
    let start = &output[..output.floor_char_boundary(2 * BRIEF)];
    let line = own_lines(start).next().unwrap_or_default();
    let sentence = line[..line.floor_char_boundary(80)].split(". ").next().unwrap_or_default();
    let mut words = sentence.split_ascii_whitespace().take(3);
    opens_as_refusal(line)
        || NEGATIONS.iter().any(|negation| sentence.contains(negation))
        || words.any(|word| word.trim_end_matches(':').eq_ignore_ascii_case("failed"))
        || own_lines(start).take(2).any(|line| states_error(line) || counts_failures(line))
}

/// Whether the output states an error other than those of a service that is not up yet.
pub fn outlasts_waiting(output: &str) -> bool {
    const PASSING: [&str; 9] = [
        "connect",
        "refused",
        "timed out",
        "timeout",
        "unavailable",
        "not ready",
        "no such file",
        "returned error",
        "404",
    ];
    own_lines(tail(output)).rev().take(LAST_LINES).filter(|line| states_error(line)).any(|line| {
        let line = line.to_ascii_lowercase();
        !PASSING.iter().any(|passing| line.contains(passing))
    })
}

/// Whether the error is that the thing asked for is not there.
pub fn says_absent(output: &str) -> bool {
    let line = headline(output).to_ascii_lowercase();
    ["not exist", "not found", "no such", "404"].iter().any(|saying| line.contains(saying))
        && !line.contains("command not found")
}

fn tail(output: &str) -> &str {
    &output[output.ceil_char_boundary(output.len().saturating_sub(SEARCHED_END))..]
}

fn opens_as_refusal(line: &str) -> bool {
    const OPENINGS: [&str; 4] = ["Could not ", "Cannot ", "Unable to ", "Failed to "];
    OPENINGS.iter().any(|opening| line.starts_with(opening))
}

/// Whether the line sums up a test run that failed: `2 passed; 1 failed`.
fn counts_failures(line: &str) -> bool {
    line.len() <= BRIEF
        && counts(line).any(|(count, what)| count > 0 && matches!(what, "failed" | "failing"))
}

/// Whether the line is an error message, and does not merely speak of errors.
fn states_error(line: &str) -> bool {
    const OPENINGS: [&str; 11] = [
        "BUILD FAIL",
        "Failure:",
        "error:",
        "error[",
        "Error:",
        "ERROR:",
        "fatal:",
        "panic:",
        "FAIL",
        "--- FAIL",
        "npm ERR!",
    ];
    const PARTS: [&str; 5] =
        [" error", " fatal error", " command not found", " No such file", " Permission denied"];
    let line = quote::without_colours(&line[..line.floor_char_boundary(400)]);
    let mut parts = line.trim_start().split(':');
    let first = parts.next().unwrap_or_default();
    let is_exception = line.contains(':')
        && !first.contains(' ')
        && (first.ends_with("Error") || first.ends_with("Exception"));
    is_exception
        || OPENINGS.iter().any(|opening| line.trim_start().starts_with(opening))
        || parts.any(|part| {
            PARTS.iter().any(|known| {
                part.strip_prefix(known)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            })
        })
}

fn mentions_error(line: &str) -> bool {
    let is_error_word = |word: &[u8]| {
        let ends_with = |end: &str| {
            word.len() >= end.len()
                && word[word.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
        };
        ["error", "errors", "exception"].into_iter().any(ends_with)
            || ERROR_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    };
    let words = line.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    words.filter(|word| word.len() >= 3).any(is_error_word)
        || ERROR_PHRASES.iter().any(|phrase| line.contains(phrase))
}

/// Whether the line opens as a diagnostic does: `src/cart.py:12`, or `--> src/cart.rs:12`.
fn names_position(line: &str) -> bool {
    let place = line.trim_start_matches([' ', '-', '>']).split_once(':');
    place.is_some_and(|(file, rest)| {
        file.contains('.')
            && !file.contains(' ')
            && rest.starts_with(|digit: char| digit.is_ascii_digit())
    })
}

/// Leaves out the numbers that name something. One that opens a phrase, as in `7 errors`, counts.
fn hash_without_labels(line: &str) -> u64 {
    let mut words = line.split_ascii_whitespace().peekable();
    let (mut hash, mut previous) = (0, "");
    while let Some(word) = words.next() {
        let is_count = previous != "line"
            && words.peek().is_some()
            && word.bytes().all(|byte| byte.is_ascii_digit());
        if is_count {
            hash = hash::extend(hash, word.as_bytes());
        } else {
            hash = word
                .as_bytes()
                .split(u8::is_ascii_digit)
                .filter(|part| !part.is_empty())
                .fold(hash, hash::extend);
        }
        previous = word;
    }
    hash
}
