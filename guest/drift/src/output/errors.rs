//! The error in a failed call's output.

use policy_common::outcome;

use super::{BRIEF, counts, own_lines, split};

/// So much of each end of an output is searched for its error.
pub(super) const SEARCHED_END: usize = 8 * 1024;
/// A program that fails says so within this many lines of its end.
const LAST_LINES: usize = 12;

const ERROR_WORDS: &[&str] = &[
    "err", "fail", "fails", "failing", "failed", "failure", "fatal", "panic", "panicked", "cannot",
    "denied", "refused", "invalid", "unable", "assert", "expected", "received",
];
const ERROR_PHRASES: &[&str] = &["not found", "No such", "ould not"];

/// Whether any line near either end speaks of an error.
pub fn names_any(output: &str) -> bool {
    let (head, _, tail) = split(output, SEARCHED_END);
    own_lines(head).chain(own_lines(tail)).any(|line| mentions_error(line) || names_position(line))
}

/// The line that best says what went wrong.
pub fn headline(output: &str) -> &str {
    let (head, _, tail) = split(output, SEARCHED_END);
    // A bare `ERROR:` only announces what follows, as the head of a traceback does.
    let says_something = |line: &&str| {
        (line.trim().contains(' ') || !line.ends_with(':')) && !line.starts_with("Traceback ")
    };
    let lines = || own_lines(head).chain(own_lines(tail)).filter(says_something);
    lines()
        .find(|line| states_error(line))
        .or_else(|| lines().find(|line| mentions_error(line)))
        .or_else(|| lines().next_back())
        .unwrap_or_default()
}

/// Whether the output is a short refusal, such as `Unable to open the database`.
pub fn is_refusal(output: &str) -> bool {
    output.len() <= BRIEF && own_lines(output).next().is_some_and(opens_as_refusal)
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

/// Whether the output states errors, and none that passes with time.
pub fn outlasts_waiting(output: &str) -> bool {
    const NOT_UP_YET: &[&str] = &[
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
    const BUSY: &[&str] = &[
        "429",
        "502",
        "503",
        "504",
        "rate limit",
        "ratelimit",
        "too many request",
        "overloaded",
        "lock",
        "busy",
        "try again",
        "retry",
    ];
    let last = || own_lines(tail(output)).rev().take(LAST_LINES);
    let is_not_up = |line: &str| {
        let line = line.to_ascii_lowercase();
        NOT_UP_YET.iter().any(|saying| line.contains(saying))
    };
    let is_busy = |line: &str| {
        let line = line.to_ascii_lowercase();
        // Neither `block` nor `line 429` counts.
        let stands_alone = |at: usize| {
            let before = &line[..at];
            !before.ends_with(char::is_alphanumeric)
                && !before.ends_with("line ")
                && !before.ends_with(':')
        };
        BUSY.iter().any(|saying| line.match_indices(saying).any(|(at, _)| stands_alone(at)))
    };
    let mut errors = last().filter(|line| states_error(line)).peekable();
    errors.peek().is_some() && !errors.any(is_not_up) && !last().any(is_busy)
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

/// Whether the line is an error message or names a failed test.
fn states_error(line: &str) -> bool {
    let line = outcome::without_colours(&line[..line.floor_char_boundary(400)]);
    outcome::states_error(&line) || failed_test(&line).is_some()
}

/// The name of a failed test. Bundlers and linters put its cross before their closing words too,
/// as in `✗ Build failed`.
pub(super) fn failed_test(line: &str) -> Option<&str> {
    outcome::red_test(line).filter(|name| line.is_ascii() || !mentions_error(name))
}

pub(super) fn mentions_error(line: &str) -> bool {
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
pub(super) fn names_position(line: &str) -> bool {
    let place = line.trim_start_matches([' ', '-', '>']).split_once(':');
    place.is_some_and(|(file, rest)| {
        file.contains('.')
            && !file.contains(' ')
            && rest.starts_with(|digit: char| digit.is_ascii_digit())
    })
}
