//! Bytes as text, and places in it.

use std::fmt;

/// The byte order mark.
pub const BOM: &str = "\u{feff}";

/// Bytes that are not UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotUtf8 {
    /// The first byte at fault.
    pub offset: usize,
    /// The line of that byte, from 1.
    pub line: usize,
}

impl fmt::Display for NotUtf8 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {} is not UTF-8 text; save the file as UTF-8", self.line)
    }
}

impl std::error::Error for NotUtf8 {}

/// A file's text. A byte order mark stays, so that offsets are the file's own.
pub fn decode(bytes: &[u8]) -> Result<&str, NotUtf8> {
    str::from_utf8(bytes).map_err(|error| {
        let offset = error.valid_up_to();
        NotUtf8 { offset, line: line_number(bytes, offset) }
    })
}

/// The text after its byte order mark, if it has one. JSON parsers need this.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Each line's offset, and its text without the line end or a leading byte order mark.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let rest = without_bom(text);
    rest.split_inclusive('\n').scan(text.len() - rest.len(), |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end_matches(['\n', '\r'])))
    })
}

/// The line, from 1, that holds this offset.
pub fn line_number(text: impl AsRef<[u8]>, offset: usize) -> usize {
    let bytes = text.as_ref();
    memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count() + 1
}

/// The line end that the text uses, for lines that are added to it.
pub fn line_end(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}
