//! Lines of the form `Label: value`, however Markdown dresses them.

use std::ops::Range;

use policy_common::text;

use crate::lifecycle::folded;

const EMPHASIS: [char; 5] = ['*', '_', '`', ' ', '\t'];
const LONGEST_LABEL: usize = 48;

pub struct Labelled<'a> {
    /// Without letter case and separators.
    pub label: String,
    pub value: &'a str,
    pub value_span: Range<usize>,
    pub line: Range<usize>,
    /// Whether it is a list item or a heading, and no plain line.
    pub listed: bool,
}

/// A file's text. With lines that end in a lone carriage return, every label would go unseen.
pub fn decode(bytes: &[u8]) -> Result<&str, String> {
    let source = text::decode(bytes).map_err(|error| error.to_string())?;
    if source.contains('\r') && !source.contains('\n') {
        return Err("its lines end in CR alone; save it with LF or CRLF".to_owned());
    }
    Ok(source)
}

/// The lines from `start` on, but those in code fences and HTML comments.
pub fn live_lines(source: &str, start: usize) -> impl Iterator<Item = (usize, &str)> {
    let mut closer: Option<&str> = None;
    text::lines(source).filter(move |(at, _)| *at >= start).filter(move |(_, line)| {
        let line = line.trim_start();
        let was_open = closer.is_some();
        closer = match closer {
            Some("-->") => closer.filter(|_| !line.contains("-->")),
            Some(fence) => closer.filter(|_| !line.starts_with(fence)),
            None if line.starts_with("<!--") => (!line.contains("-->")).then_some("-->"),
            None => ["```", "~~~"].into_iter().find(|fence| line.starts_with(fence)),
        };
        !was_open && closer.is_none() && !line.starts_with("<!--")
    })
}

/// The line without its bullet, number or heading marks.
pub fn unlisted(line: &str) -> &str {
    let line = line.trim_start();
    let is_marker = |word: &str| {
        let number = word.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u32>().is_ok());
        number || matches!(word, "-" | "*" | "+") || word.bytes().all(|byte| byte == b'#')
    };
    match line.split_once(' ') {
        Some((word, rest)) if is_marker(word) => rest.trim_start(),
        _ => line,
    }
}

pub fn labelled(at: usize, line: &str) -> Option<Labelled<'_>> {
    let content = unlisted(line);
    let (label, rest) = content.split_once(':')?;
    if label.len() > LONGEST_LABEL || label.starts_with(['>', '|']) || rest.starts_with("//") {
        return None;
    }
    let from_value = rest.trim_start_matches(EMPHASIS).trim_start();
    let value = from_value.split("<!--").next().unwrap_or_default();
    let value = value.trim_end().trim_end_matches(EMPHASIS);
    let start = at + line.len() - from_value.len();
    Some(Labelled {
        label: folded(label),
        value,
        value_span: start..start + value.len(),
        line: at..at + line.len(),
        listed: content.len() != line.trim_start().len(),
    })
}

pub fn all(source: &str, start: usize) -> impl Iterator<Item = Labelled<'_>> {
    live_lines(source, start).filter_map(|(at, line)| labelled(at, line))
}
