//! The parts of a line that differ from run to run and mean nothing: times, ids and addresses.
//!
//! Every other number counts. `7 errors` and `6 errors` are different results.

use std::ops::Range;

use crate::hash;

const TIME_UNITS: &[&str] = &[
    "ns", "us", "ms", "s", "sec", "secs", "second", "seconds", "m", "min", "mins", "minute",
    "minutes", "h", "hour", "hours",
];
/// Words after which a number is a label or a time.
const LABELS: &[&str] = &[
    "id",
    "pid",
    "tid",
    "process",
    "thread",
    "node",
    "port",
    "seed",
    "attempt",
    "retry",
    "time",
    "timestamp",
    "duration",
    "elapsed",
    "took",
    "ms",
];

/// The hash of a line without its volatile parts.
pub fn hash_without(line: &str) -> u64 {
    let line = line.as_bytes();
    let (mut hash, mut kept, mut at) = (0, 0, 0);
    while let Some(offset) = line[at..].iter().position(|byte| matches!(byte, b'/'..=b'9')) {
        at += offset;
        let (volatile, next) = if line[at] == b'/' {
            (temporary_name(line, at), at + 1)
        } else {
            let letters = line[kept..at].iter().rev().take_while(|byte| byte.is_ascii_alphabetic());
            let word = at - letters.count()..run_end(line, at, u8::is_ascii_alphanumeric);
            (volatile_end(line, word.clone()).map(|end| word.start..end), word.end)
        };
        at = next;
        if let Some(span) = volatile {
            // Columns are padded to fit, so the space before a value varies with it.
            hash = hash::extend(hash, line[kept..span.start].trim_ascii_end());
            (kept, at) = (span.end, span.end);
        }
    }
    hash::extend(hash, &line[kept..])
}

fn run_end(line: &[u8], from: usize, belongs: impl Fn(&u8) -> bool) -> usize {
    from + line[from..].iter().take_while(|byte| belongs(byte)).count()
}

/// The made-up name in `/tmp/tmpab12cd.py` or `/tmp/pip-build-xqzvwk/setup.py`.
fn temporary_name(line: &[u8], slash: usize) -> Option<Range<usize>> {
    let (folder, start) = (&line[..slash], slash + 1);
    if !folder.ends_with(b"/tmp") && !folder.ends_with(b"/T") {
        return None;
    }
    let end = run_end(line, start, |byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte));
    let name = &line[start..end];
    let is_folder = line.get(end) == Some(&b'/');
    (is_folder || name.starts_with(b"tmp") || name.starts_with(b".tmp")).then_some(start..end)
}

/// Where the volatile value ends that begins with this word, which holds a digit.
fn volatile_end(line: &[u8], word: Range<usize>) -> Option<usize> {
    let (before, text) = (&line[..word.start], &line[word.clone()]);
    if is_id(text) || follows_label(before) {
        // The other groups of a UUID, or a time's decimals.
        return Some(run_end(line, word.end, |byte| {
            byte.is_ascii_alphanumeric() || b"-.".contains(byte)
        }));
    }
    if !text[0].is_ascii_digit() {
        return None;
    }
    let rest = &line[word.start..];
    let is_port = text.len() == 5 && before.ends_with(b":");
    let is_bracketed_pid = text.len() >= 4
        && matches!(
            (before.last(), line.get(word.end)),
            (Some(b'['), Some(b']')) | (Some(b'('), Some(b')'))
        );
    if is_port || is_bracketed_pid {
        return Some(word.end);
    }
    moment_or_address(before, rest)
        .or_else(|| duration_or_rate(rest))
        .map(|length| word.start + length)
}

fn is_id(word: &[u8]) -> bool {
    if word.len() < 7 {
        return false;
    }
    if word.iter().all(u8::is_ascii_digit) {
        // Seconds since 1970, or longer; a shorter number is a size or a count.
        return word.len() >= 10;
    }
    let switches =
        word.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    word.starts_with(b"0x") || word.iter().all(u8::is_ascii_hexdigit) || switches.count() >= 4
}

fn follows_label(before: &[u8]) -> bool {
    let gap = before.iter().rev().take(4).take_while(|byte| b" :=#\"'".contains(byte)).count();
    let before = &before[..before.len() - gap];
    let letters =
        before.iter().rev().take(12).take_while(|byte| byte.is_ascii_alphabetic()).count();
    let word = &before[before.len() - letters..];
    word.ends_with(b"Id") || letters > 1 && is_one_of(word, LABELS)
}

fn is_one_of(word: &[u8], choices: &[&str]) -> bool {
    choices.iter().any(|choice| word.eq_ignore_ascii_case(choice.as_bytes()))
}

/// The length of a date, a clock time or an IP address.
fn moment_or_address(before: &[u8], text: &[u8]) -> Option<usize> {
    let separator = *text.get(run_end(text, 0, u8::is_ascii_digit))?;
    let mut widths = [0; 4];
    let mut at = 0;
    for width in &mut widths {
        *width = run_end(text, at, u8::is_ascii_digit) - at;
        at += *width + 1;
        if text.get(at - 1) != Some(&separator) {
            break;
        }
    }
    let fits = match (separator, widths) {
        (b'-' | b'/', [4, 2, 2, _]) | (b'/', [1 | 2, 1 | 2, 4, 0]) => true,
        (b'.', [1..=3, 1..=3, 1..=3, 1..=3]) => true,
        (b':', [1 | 2, 2, 2, _]) => true,
        // After a colon, two numbers are a line and a column.
        (b':', [1 | 2, 2, 0, 0]) => !before.ends_with(b":"),
        _ => false,
    };
    fits.then(|| run_end(text, 0, |byte| byte.is_ascii_digit() || b"-/:.,_TZ".contains(byte)))
}

/// The length of `1.20s`, `3 ms`, `1m30s` or `12.5 MB/s`.
fn duration_or_rate(text: &[u8]) -> Option<usize> {
    let number = run_end(text, 0, |byte| byte.is_ascii_digit() || *byte == b'.');
    let start = number + usize::from(text.get(number) == Some(&b' '));
    if text[start..].starts_with("µs".as_bytes()) {
        return Some(start + "µs".len());
    }
    let end = run_end(text, start, u8::is_ascii_alphabetic);
    let is_rate =
        text[end..].starts_with(b"/s") && !text.get(end + 2).is_some_and(u8::is_ascii_alphabetic);
    let is_time = TIME_UNITS.iter().any(|unit| unit.as_bytes() == &text[start..end]);
    (is_rate || is_time).then_some(end)
}
