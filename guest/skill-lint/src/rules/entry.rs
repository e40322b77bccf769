//! `key: value` as an author sees it, for frontmatter that a YAML parser refuses.

use std::ops::Range;

use policy_common::text;

#[derive(Clone, Debug)]
pub struct Entry {
    /// The key; empty for a list item.
    pub key: Range<usize>,
    /// From the value's first character to its last, over all its lines.
    pub value: Range<usize>,
    /// Its lines, with their line ends.
    pub lines: Range<usize>,
}

impl Entry {
    /// The entry that starts on this line, with the lines indented below it.
    pub fn at_line(text: &str, line_start: usize, end: usize) -> Option<Self> {
        let mut lines = text::lines(&text[line_start..end]);
        let (_, line) = lines.next()?;
        let content = line.trim_start_matches([' ', '\t']);
        let item = content.strip_prefix("- ").map(str::trim_start);
        let key_start = line.len() - item.unwrap_or(content).len();
        let (key, indent, colon) = match key_of(item.unwrap_or(content)) {
            Some(key) => (key.len(), key_start, 1),
            None => (item.map(|_| 0)?, indent_of(line), 0),
        };
        let ends_it = |line: &str| !line.trim().is_empty() && indent_of(line) <= indent;
        let end = lines.find(|(_, line)| ends_it(line)).map_or(end, |(at, _)| line_start + at);
        let key = line_start + key_start..line_start + key_start + key;
        let value = text[key.end + colon..end].trim_start();
        let start = end - value.len();
        Some(Self { key, value: start..start + value.trim_end().len(), lines: line_start..end })
    }

    pub fn is_top_level(&self) -> bool {
        self.key.start == self.lines.start
    }

    /// Whether the value starts on its key's line.
    pub fn is_inline(&self, text: &str) -> bool {
        !self.value.is_empty() && !text[self.key.end..self.value.start].contains('\n')
    }
}

/// The key that a line starts with, if it is one word.
pub fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    (is_word && rest.chars().next().is_none_or(|next| next.is_ascii_whitespace())).then_some(key)
}

pub fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}
