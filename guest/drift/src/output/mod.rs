//! What can be told from a tool's output.

pub mod errors;
mod positions;
pub mod report;
mod volatile;

use crate::hash;

/// So much of each end of an output is masked; what lies between is compared as it stands.
const MASKED_END: usize = 64 * 1024;
/// A status or a "nothing found" is no longer than this.
pub const BRIEF: usize = 300;

/// Equal for outputs that differ only in times, ids, addresses and the order of lines.
pub fn fingerprint(output: &str) -> u64 {
    sum_of_lines(output, volatile::hash_without)
}

/// As [`fingerprint`], and equal too when an error has only moved to another line.
pub fn failure_fingerprint(output: &str) -> u64 {
    sum_of_lines(output, hash_of_error_line)
}

fn hash_of_error_line(line: &str) -> u64 {
    volatile::hash_without(&positions::without(line))
}

/// A sum, since parallel jobs print in any order.
fn sum_of_lines(output: &str, hash_line: fn(&str) -> u64) -> u64 {
    let (head, middle, tail) = split(output, MASKED_END);
    lines(head).chain(lines(tail)).map(hash_line).fold(hash::of(middle), u64::wrapping_add)
}

/// Up to `end` bytes of each end, cut between lines where there are any, and what is left.
fn split(text: &str, end: usize) -> (&str, &str, &str) {
    if text.len() <= 2 * end {
        return (text, "", "");
    }
    let (from, to) = (text.floor_char_boundary(end), text.ceil_char_boundary(text.len() - end));
    let from = text[..from].rfind('\n').unwrap_or(from);
    let to = to + text[to..].trim_end().find('\n').unwrap_or(0);
    (&text[..from], &text[from..to], &text[to..])
}

/// The lines as a terminal leaves them: a progress bar keeps only its last frame.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let shown = text.split('\n').map(|line| {
        let line = line.trim_ascii_end();
        &line[memchr::memrchr(b'\r', line.as_bytes()).map_or(0, |at| at + 1)..]
    });
    shown.filter(|line| !line.is_empty())
}

/// The lines that are the tool's own, without a harness's report on how it ended.
fn own_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    lines(text).filter(|line| {
        line.len() > 40 || {
            let line = line.to_ascii_lowercase();
            let reports_exit =
                line.contains("exit") && (line.contains("code") || line.contains("status"));
            !reports_exit && !line.contains("no output")
        }
    })
}

/// Whether the tool itself printed nothing.
pub fn is_silent(output: &str) -> bool {
    output.len() <= BRIEF && own_lines(output).next().is_none()
}

/// Whether the harness left out a part of the output, where the error may have been.
pub fn was_cut(output: &str) -> bool {
    /// Claude Code gives a hook so many characters, with no mark, after a line for the status.
    const UNMARKED_CUT: std::ops::Range<usize> = 29_900..30_100;
    /// No harness cuts to less, apart from the preview of an output that it saved.
    const LEAST_KEPT: usize = 8_000;
    let is_mark = |at: usize| {
        let before = &output.as_bytes()[at.saturating_sub(24)..at];
        before.iter().any(u8::is_ascii_digit) || before.last() == Some(&b'[')
    };
    output[..output.floor_char_boundary(BRIEF)].contains("<persisted-output>")
        || output.len() >= LEAST_KEPT
            && (UNMARKED_CUT.contains(&output.chars().take(UNMARKED_CUT.end).count())
                || memchr::memmem::find_iter(output.as_bytes(), "truncated").any(is_mark)
                || !errors::names_any(output))
}

/// Whether a search came back empty, or says that it did.
pub fn found_nothing(output: &str) -> bool {
    const SAYINGS: [&str; 8] = [
        "no match",
        "no file",
        "no result",
        "nothing found",
        "not found",
        "found 0 ",
        "0 match",
        "0 result",
    ];
    output.len() <= BRIEF
        && own_lines(output).all(|line| {
            let line = line.trim().to_ascii_lowercase();
            line == "[]" || SAYINGS.iter().any(|saying| line.starts_with(saying))
        })
}

/// Whether the output is little more than one value, which masking would leave nothing of.
pub fn is_bare_value(output: &str) -> bool {
    const MOST_WORDS: usize = 5;
    // As in `12 passed in 0.3s`, where the time is beside the point.
    const VERDICTS: [&str; 5] = ["in", "ok", "done", "passed", "finished"];
    let is_verdict = |word: &str| {
        let word = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        VERDICTS.iter().any(|verdict| word.eq_ignore_ascii_case(verdict))
    };
    output.len() <= BRIEF
        && !output.starts_with('{')
        && output.split_whitespace().count() <= MOST_WORDS
        && !output.split_whitespace().any(is_verdict)
}

/// Whether the text counts tests, as `running 1 test` and `3 passing` do.
pub fn reports_tests(text: &str) -> bool {
    counts(text).any(|(_, what)| matches!(what, "test" | "tests" | "passing" | "passed"))
}

/// Each number with the word that follows it.
fn counts(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let words = || text.split_ascii_whitespace();
    words().zip(words().skip(1)).filter_map(|(number, what)| {
        Some((number.parse().ok()?, what.trim_end_matches([',', ';', '.', ':'])))
    })
}

/// The first line that says anything.
pub fn first_line(output: &str) -> &str {
    own_lines(split(output, BRIEF * 10).0).next().unwrap_or_default()
}
