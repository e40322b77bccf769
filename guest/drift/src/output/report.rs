//! What a failure says, in forms that stay the same while the output around it varies.

use policy_common::outcome::without_colours;
use serde::{Deserialize, Serialize};

use super::errors::{SEARCHED_END, failed_test, mentions_error, names_position};
use super::{counts, hash_of_error_line, own_lines, split};
use crate::hash;

/// So many names of tests, and so many reasons, are kept.
const MOST_KEPT: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// The lines about errors, whichever lines and versions they name. `None` where they cannot
    /// be picked out.
    gist: Option<u64>,
    /// The same lines with their values, such as `expected 4, got 3`.
    values: u64,
    /// Every line, once, with no number but those that count errors or tests.
    outline: u64,
    /// The lines about errors and the counts, each with the next line, which may hold a name or a value.
    #[serde(default)]
    passages: u64,
    error_lines: u32,
    /// The names of failed tests, and the other lines about errors.
    red: Vec<u16>,
    reasons: Vec<u16>,
    /// How many tests failed or errors there are; the output may name fewer.
    pub red_count: u32,
}

impl Report {
    pub fn of(output: &str) -> Self {
        let (head, middle, tail) = split(output, SEARCHED_END);
        let (head, tail) = (without_colours(head), without_colours(tail));
        let mut report = Self::default();
        let (mut gist, mut values, mut outline) = (Vec::new(), Vec::new(), Vec::new());
        let (mut passages, mut follows_error) = (Vec::new(), false);
        for line in own_lines(&head).chain(own_lines(&tail)) {
            let is_tally =
                counts(line).any(|(_, what)| is_tallied(what)) || labelled_failures(line).is_some();
            let shape = if is_tally { hash_of_error_line(line) } else { hash_of_words(line) };
            outline.push(shape);
            let is_error = mentions_error(line) || names_position(line);
            if is_error {
                gist.push(hash_without_labels(line));
                values.push(hash_of_error_line(line));
            }
            if std::mem::replace(&mut follows_error, is_error) || is_error || is_tally {
                passages.push(hash_of_error_line(line));
            }
            if is_tally {
                report.red_count = report.red_count.max(labelled_failures(line).unwrap_or(0));
                let failed = counts(line)
                    .filter(|(_, what)| what.starts_with("fail") || what.starts_with("error"));
                report.red_count =
                    failed.fold(report.red_count, |most, (count, _)| most.max(count));
            } else if let Some(name) = failed_test(line).filter(|name| !is_file(line, name)) {
                report.red.push(hash::of(name) as u16);
            } else if is_error && line.trim().contains(' ') && !line.starts_with("FAIL") {
                report.reasons.push(shape as u16);
            }
        }
        for list in [&mut report.red, &mut report.reasons] {
            list.sort_unstable();
            list.dedup();
        }
        report.red_count = report.red_count.max(report.red.len() as u32);
        report.red.truncate(MOST_KEPT);
        report.reasons.truncate(MOST_KEPT);
        Self {
            error_lines: gist.len() as u32,
            gist: (middle.is_empty() && !gist.is_empty()).then(|| sum_of_distinct(gist)),
            values: sum_of_distinct(values),
            passages: sum_of_distinct(passages),
            outline: sum_of_distinct(outline).wrapping_add(hash::of(middle)),
            ..report
        }
    }

    /// Whether it reports the errors of an earlier failure, and no fewer, whatever else is printed.
    pub fn has_errors_of(&self, earlier: &Self) -> bool {
        self.gist.is_some() && self.gist == earlier.gist && self.error_lines >= earlier.error_lines
    }

    /// Whether both state errors, and differ only in numbers and in more copies of a line.
    pub fn has_outline_of(&self, earlier: &Self) -> bool {
        self.outline == earlier.outline && (1..=self.error_lines).contains(&earlier.error_lines)
    }

    /// Whether, beyond that, the numbers that differ stand beside the errors and not in them.
    pub fn has_values_of(&self, earlier: &Self) -> bool {
        self.has_outline_of(earlier) && self.values == earlier.values
    }

    /// Whether both name no test, but count as many failures and say the same of them.
    pub fn has_unnamed_failures_of(&self, earlier: &Self) -> bool {
        self.red.is_empty()
            && self.red_count > 0
            && self.gist.is_some()
            && !self.reasons.is_empty()
            && self.passages == earlier.passages
    }

    /// Whether the tests that fail in one of the two fail in the other too, and not for all new reasons.
    pub fn shares_red_tests(&self, other: &Self) -> bool {
        let within =
            |few: &[u16], all: &[u16]| !few.is_empty() && few.iter().all(|name| all.contains(name));
        (within(&self.red, &other.red) || within(&other.red, &self.red))
            && (self.reasons.is_empty()
                || other.reasons.is_empty()
                || self.reasons.iter().any(|reason| other.reasons.contains(reason)))
    }
}

/// Whether the name is only that of a file, as in `FAIL src/a.test.js`. Any of its tests may be the red one.
fn is_file(line: &str, name: &str) -> bool {
    line.split_ascii_whitespace().any(|word| word == "FAIL")
        && !name.contains(['>', ':'])
        && name.rsplit(' ').next().is_some_and(|last| last.contains('.'))
}

/// The sum in `Tests run: 3, Failures: 1, Errors: 0`.
fn labelled_failures(line: &str) -> Option<u32> {
    let parts = line.split(',').filter_map(|part| part.rsplit_once(':'));
    parts
        .filter(|(label, _)| {
            ["Failures", "Errors", "Failed"].iter().any(|bad| label.ends_with(bad))
        })
        .filter_map(|(_, count)| count.trim().parse().ok())
        .reduce(u32::saturating_add)
}

/// Whether a number of these tells how far the work has got.
fn is_tallied(what: &str) -> bool {
    ["error", "fail", "pass", "test", "problem", "warning", "remaining", "left"]
        .iter()
        .any(|stem| what.starts_with(stem))
}

fn sum_of_distinct(mut hashes: Vec<u64>) -> u64 {
    hashes.sort_unstable();
    hashes.dedup();
    hashes.into_iter().fold(0, u64::wrapping_add)
}

/// Leaves out numbers and ids.
fn hash_of_words(line: &str) -> u64 {
    let is_word = |run: &&[u8]| {
        run.first().is_some_and(u8::is_ascii_alphabetic)
            && (run.len() < 7 || !run.iter().all(u8::is_ascii_hexdigit))
    };
    line.as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric())
        .filter(is_word)
        .fold(0, hash::extend)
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
