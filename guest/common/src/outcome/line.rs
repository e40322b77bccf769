//! A line of output without what terminals and task runners add to it.

use std::borrow::Cow;

/// What tells of an outcome stands within so many bytes of a line's start.
const READ_BYTES: usize = 400;

/// The text without the terminal's `ESC [ … m` and its like.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    let mut parts = text.split('\x1b');
    let first = parts.next().unwrap_or_default();
    std::iter::once(first).chain(parts.map(after_sequence)).collect::<String>().into()
}

/// What follows the sequence that an `ESC` began. One that is cut short ends with its line.
fn after_sequence(text: &str) -> &str {
    let rest = match text.as_bytes() {
        [b'[', ..] => text[1..].trim_start_matches(|c| matches!(c, ' '..='?')),
        // A title or a link's address.
        [b']', ..] => text.trim_start_matches(|c| !matches!(c, '\x07' | '\r' | '\n')),
        _ => text.trim_start_matches(|c| matches!(c, ' '..='/')),
    };
    rest.strip_prefix(|c| matches!(c, '0'..='~' | '\x07')).unwrap_or(rest)
}

/// The start of the line, after tags such as `[lint]`, `[INFO]` and `web:test:`.
pub fn without_tags(line: &str) -> &str {
    let mut line = line[..line.floor_char_boundary(READ_BYTES)].trim_ascii();
    while let Some((word, rest)) = line.split_once(' ')
        && is_tag(word)
    {
        line = rest.trim_ascii_start();
    }
    line
}

fn is_tag(word: &str) -> bool {
    let names_task =
        |task: &str| task.contains(':') && !task.contains(['.', '(']) && !task.contains("::");
    word.starts_with('[') && word.ends_with(']') || word.strip_suffix(':').is_some_and(names_task)
}

/// The runs of letters and digits.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether the word is one of the choices, in any letter case, or the plural of one.
pub fn is_any(word: &str, choices: &[&str]) -> bool {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    choices
        .iter()
        .any(|choice| word.eq_ignore_ascii_case(choice) || singular.eq_ignore_ascii_case(choice))
}
