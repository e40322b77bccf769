//! The line in which a runner sums up. It is known by its few words, which no log or test's title keeps to.

use harness_policy::Outcome;

use super::line::{is_any, words};

const BAD: &[&str] =
    &["fail", "failed", "failing", "failure", "error", "errored", "issue", "offense"];
const GOOD: &[&str] = &["ok", "pass", "passed", "passing", "success", "successful", "succeeded"];
/// What a summary is about.
const SUBJECTS: &[&str] = &["test", "spec", "example", "suite", "build", "check", "run", "task"];
/// The other words of summaries.
const FILLERS: &[&str] = &[
    "all",
    "and",
    "assertion",
    "autocorrectable",
    "checked",
    "completed",
    "deselected",
    "detected",
    "done",
    "duration",
    "expected",
    "file",
    "filtered",
    "finished",
    "flaky",
    "found",
    "ignored",
    "in",
    "information",
    "inspected",
    "leaky",
    "measured",
    "min",
    "ms",
    "no",
    "note",
    "of",
    "out",
    "pending",
    "problem",
    "rerun",
    "result",
    "second",
    "skip",
    "skipped",
    "slow",
    "source",
    "step",
    "subtest",
    "summary",
    "todo",
    "total",
    "warning",
    "with",
    "xfailed",
    "xpassed",
    "m",
    "s",
];

/// What the line says if it is a summary.
pub fn read(line: &str) -> Outcome {
    // Go, and .NET, name the package beside the verdict.
    match line.split_once('\t').map(|(verdict, _)| verdict.trim_ascii_end()) {
        Some("ok") => return Outcome::Succeeded,
        Some("FAIL") => return Outcome::Failed,
        _ => {}
    }
    let is_known = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit())
            || [BAD, GOOD, SUBJECTS, FILLERS].iter().any(|list| is_any(word, list))
    };
    // Nearly every line ends here.
    if !words(line.split([',', '-']).next().unwrap_or(line)).all(is_known) {
        return Outcome::Unknown;
    }
    let line = line
        .rsplit_once(" - ")
        .filter(|(_, file)| file.contains(".dll"))
        .map_or(line, |(start, _)| start);
    // In `Task 2 failed` the number is a name.
    let mut opening = words(line);
    let names_one =
        opening.next().is_some_and(|word| !word.ends_with(['s', 'S']) && is_any(word, SUBJECTS))
            && opening.next().is_some_and(|word| word.parse::<u32>().is_ok());
    // A list of counts may go on to count what we have no word for: `3 tests, 1 failure, 0 omissions`.
    let known = line.split(", ").take_while(|part| words(part).all(is_known)).count();
    let is_count = |part: &str| part.split(' ').next().is_some_and(|n| n.parse::<u32>().is_ok());
    let lists_counts = known >= 2 && line.split(", ").skip(1).all(is_count);
    if names_one || !lists_counts && !words(line).all(is_known) {
        return Outcome::Unknown;
    }
    tally(line).unwrap_or_else(|| verdict(line))
}

/// Whether a summary is that of a whole suite, package or linter. A bare `1 failed` may be any program's.
pub fn is_of_suite(line: &str) -> bool {
    let names_many = |word: &str| word.ends_with('s') && is_any(word, SUBJECTS);
    line.starts_with("FAIL\t")
        || line.starts_with("FAILED (")
        || line.starts_with("BUILD ")
        || line.starts_with("Found ")
        || words(line).any(|word| is_any(word, GOOD) || names_many(word))
}

/// The outcome by counts: `1 failed, 2 passed`, `Failures: 0`, `no issues`.
fn tally(line: &str) -> Option<Outcome> {
    let mut outcome = None;
    for part in line.split([',', ';', '|', '(']) {
        let part: Vec<&str> = words(part).collect();
        for (at, word) in part.iter().enumerate() {
            let is_bad = is_any(word, BAD);
            if !is_bad && !is_any(word, GOOD) {
                continue;
            }
            match count(&part, at) {
                Some(1..) if is_bad => return Some(Outcome::Failed),
                Some(0) if !is_bad => outcome = outcome.or(Some(Outcome::Unknown)),
                Some(_) => outcome = Some(Outcome::Succeeded),
                // `Build failed with 0 errors` has failed all the same.
                None if is_bad
                    && verdict(line) == Outcome::Failed
                    && at < 3
                    && !part.contains(&"expected") =>
                {
                    return Some(Outcome::Failed);
                }
                None => {}
            }
        }
    }
    // As in `DONE 12 tests in 3s`, which would have named its failures.
    outcome.or_else(|| line.starts_with("DONE ").then_some(Outcome::Succeeded))
}

/// The number that goes with a word: `2 failed`, `2 tests failed`, or `failed: 2`.
fn count(words: &[&str], at: usize) -> Option<u32> {
    let number =
        |word: &&str| if word.eq_ignore_ascii_case("no") { Some(0) } else { word.parse().ok() };
    let before = words[..at].iter().rfind(|word| !is_any(word, SUBJECTS));
    if before.is_some_and(|word| *word == "expected") {
        return Some(0);
    }
    before.and_then(number).or_else(|| words.get(at + 1).and_then(number))
}

/// The outcome by a word: `OK`, `BUILD FAILED in 2s`, `All checks passed!`.
fn verdict(line: &str) -> Outcome {
    // A lone `failed` or `ok` may be any program's log; a runner shouts, or names its subject.
    let has_subject = words(line).any(|word| is_any(word, SUBJECTS));
    let says = |list| {
        words(line)
            .any(|word| is_any(word, list) && (has_subject || !word.contains(char::is_lowercase)))
    };
    // A mark in front makes it the title of one test.
    if !line.starts_with(|first: char| first.is_ascii_alphabetic()) {
        Outcome::Unknown
    } else if says(&["fail", "failed", "failure"]) {
        Outcome::Failed
    } else if says(GOOD) {
        Outcome::Succeeded
    } else {
        Outcome::Unknown
    }
}

/// Whether the line, where it is the last, is that of a compiler, bundler or formatter that is content.
pub fn closes_build(line: &str) -> bool {
    let line = line.trim_start_matches(|first: char| !first.is_ascii_alphabetic());
    ["Finished ", "Checked ", "Compiled successfully", "built in ", "All matched files use"]
        .iter()
        .any(|opening| line.starts_with(opening))
}
