//! Small helpers for text that people read.

use std::borrow::Cow;
use std::cell::Cell;

/// Control characters other than newline and tab, and those that reorder text.
pub fn drives_terminal(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with whatever would drive a terminal escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(drives_terminal) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if drives_terminal(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}

/// A path for a terminal, on one line whatever it holds.
pub fn printable_path(path: &std::path::Path) -> String {
    printable(&path.to_string_lossy()).replace('\n', "\\n").replace('\t', "\\t")
}

/// The text as one printable line of at most `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| [" ", word]).skip(1);
    let mut chars = words.flat_map(str::chars);
    let mut line: String = chars.by_ref().take(width).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    printable(&line).into_owned()
}

/// The choice that `word` most likely misspells or cuts short, if any is near.
pub fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(100).flat_map(char::to_lowercase).collect();
    let near = choices.into_iter().filter_map(|choice| {
        let lower = choice.to_lowercase();
        let slips = strsim::osa_distance(&word, &lower);
        let is_part =
            word.len().min(lower.len()) >= 4 && (lower.contains(&word) || word.contains(&lower));
        (is_part || slips <= (word.len().max(lower.len()) / 3).max(1)).then_some((slips, choice))
    });
    near.min_by_key(|(slips, _)| *slips).map(|(_, choice)| choice)
}

/// "; did you mean `x`?", or nothing where no choice is near.
pub fn did_you_mean<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, choices).map(|choice| format!("; did you mean `{choice}`?")).unwrap_or_default()
}

/// "a, b or c", with that last word.
pub fn listed<'a>(items: impl IntoIterator<Item = &'a str>, last_word: &str) -> String {
    let mut items: Vec<&str> = items.into_iter().collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() {
        last.to_owned()
    } else {
        format!("{} {last_word} {last}", items.join(", "))
    }
}

/// "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Bytes as text, in the encoding that their byte order mark names, else UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Finds the line and column, from 1 and in characters, of a byte offset.
pub struct Lines<'a> {
    bytes: &'a [u8],
    starts: Vec<usize>,
    /// The last offset and its column, so that many on one long line cost no more than the line.
    last: Cell<(usize, usize)>,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let first = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let breaks = memchr::memchr_iter(b'\n', bytes);
        let starts = [first].into_iter().chain(breaks.map(|at| at + 1)).collect();
        Self { bytes, starts, last: Cell::new((first, 1)) }
    }

    pub fn position(&self, offset: usize) -> (usize, usize) {
        let offset = offset.clamp(self.starts[0], self.bytes.len());
        let line = self.starts.partition_point(|&start| start <= offset);
        let start = self.starts[line - 1];
        let characters = |from, to| String::from_utf8_lossy(&self.bytes[from..to]).chars().count();
        let column = match self.last.get() {
            (last, column) if (start..=offset).contains(&last) => column + characters(last, offset),
            (last, column)
                if last > offset
                    && last - offset < offset - start
                    && self.starts.get(line).is_none_or(|next| last < *next) =>
            {
                column.saturating_sub(characters(offset, last))
            }
            _ => 1 + characters(start, offset),
        };
        self.last.set((offset, column));
        (line, column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(printable("a\x1b[2J\rb\n"), "a\\u{1b}[2J\\rb\n");
        assert_eq!(one_line("one\n  two three", 9), "one two …");
    }

    #[test]
    fn columns_count_characters_and_no_byte_order_mark() {
        let lines = Lines::new("\u{feff}é: x\r\nab".as_bytes());
        assert_eq!(
            [7, 6, 5, 10, 7].map(|at| lines.position(at)),
            [(1, 4), (1, 3), (1, 2), (2, 1), (1, 4)]
        );
        assert_eq!([0, 5, 11, 99].map(|at| lines.position(at)), [(1, 1), (1, 2), (2, 2), (2, 3)]);
    }
}
