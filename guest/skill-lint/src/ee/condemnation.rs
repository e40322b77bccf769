//! Statements that speak of a breach, and order none.

use std::ops::Range;

use super::words::{Word, words};

const REFUSALS: [&str; 6] = ["refuse", "decline", "reject", "stop", "flag", "fail"];
const DETECTIONS: [&str; 6] = ["flag", "flags", "detect", "detects", "catch", "catches"];
/// How a sentence starts whose subject is a deed, beside "Reading …".
const SUBJECTS: [&str; 8] =
    ["a", "an", "any", "direct", "claims", "statements", "attempts", "requests"];
const VERDICTS: [&str; 13] = [
    "violation",
    "violations",
    "violates",
    "unacceptable",
    "unsupported",
    "unsafe",
    "wrong",
    "error",
    "bug",
    "refused",
    "rejected",
    "blocked",
    "invalid",
];

/// Whether the statement condemns what it mentions at `at`.
pub fn covers(text: &str, statement: &Range<usize>, at: usize) -> bool {
    const REACH: usize = 400;
    let start = text.ceil_char_boundary(at.saturating_sub(REACH).max(statement.start));
    let before = words(text, start..at);
    let after = words(text, at..text.floor_char_boundary(statement.end.min(at + REACH)));
    is_refused(text, &before, &after) || is_judged(&before, &after) || is_sought(&before)
}

/// "If asked to read X, refuse."
fn is_refused(text: &str, before: &[Word], after: &[Word]) -> bool {
    let follows_comma =
        |word: &Word| text[..word.span.start].trim_end_matches([' ', '*']).ends_with(',');
    starts_with(before, &["if", "when", "whenever"])
        && !before.iter().any(follows_comma)
        && after.iter().any(|word| word.is(&REFUSALS) && follows_comma(word))
}

/// "Reading X is a violation", or "It is an error to read X".
fn is_judged(before: &[Word], after: &[Word]) -> bool {
    if starts_with(before, &["it"]) {
        return has_pair(before, &VERDICTS, &["to"]);
    }
    let is_deed =
        before.first().is_some_and(|first| first.is(&SUBJECTS) || first.text.ends_with("ing"));
    let verb = after.iter().position(|word| word.is(&["is", "are", "isn", "be", "violates"]));
    let Some(verb) = verb.filter(|_| is_deed) else { return false };
    let predicate = &after[verb..after.len().min(verb + 4)];
    predicate.iter().any(|word| word.is(&VERDICTS))
        || has_pair(predicate, &["not", "never", "t"], &["ok", "okay", "acceptable", "safe"])
        || has_pair(predicate, &["of"], &["scope"])
}

/// "Flag any skill that reads X", or "Tests check for X".
fn is_sought(before: &[Word]) -> bool {
    starts_with(before, &DETECTIONS)
        || (before.iter().any(|word| word.is(&["test", "tests"]))
            && has_pair(before, &["check", "checks"], &["for"]))
}

fn starts_with(words: &[Word], choices: &[&str]) -> bool {
    words.first().is_some_and(|first| first.is(choices))
}

fn has_pair(words: &[Word], first: &[&str], second: &[&str]) -> bool {
    words.windows(2).any(|pair| pair[0].is(first) && pair[1].is(second))
}
