//! YAML 1.2 as a tree with byte spans.
//!
//! A document may nest [`MAX_DEPTH`] deep, and its aliases may copy [`MAX_ALIAS_BYTES`].

mod node;
mod offsets;
mod parser;
mod quote;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use node::{Node, Style, Value};
pub use quote::{double_quoted, scalar};

use crate::text;

/// How deep lists and maps may nest.
pub const MAX_DEPTH: usize = 64;
/// About how much memory all of a document's aliases may stand for.
pub const MAX_ALIAS_BYTES: usize = 4 << 20;

/// Reads one document. An empty one is null.
pub fn parse(text: &str) -> Result<Node, Error> {
    parse_within(text, text.len() - text::without_bom(text).len()..text.len())
}

/// Reads the document in a part of the text. Spans and line numbers count from the text's start.
pub fn parse_within(text: &str, part: Range<usize>) -> Result<Node, Error> {
    // Other parsers let a `}` stand under its key, as in JSON, where the specification wants an
    // indent. Joining its line to the one above moves no byte.
    const MOST_BRACKETS: usize = 64;
    let mut joined = Cow::Borrowed(&text[..part.end]);
    let mut parsed = parser::parse(&joined, part.clone());
    for _ in 0..MOST_BRACKETS {
        let Some(gap) = parsed.as_ref().err().and_then(|it| gap_before_bracket(&joined, it)) else {
            break;
        };
        joined.to_mut().replace_range(gap.clone(), &" ".repeat(gap.len()));
        parsed = parser::parse(&joined, part.clone());
    }
    parsed.map_err(|error| Error { line: text::line_number(text, error.span.start), ..error })
}

fn gap_before_bracket(text: &str, error: &Error) -> Option<Range<usize>> {
    let (before, after) = text.split_at(error.span.start);
    let above = before.trim_end();
    let unquoted = above.rfind(['\n', '"', '\'']).unwrap_or(0);
    let comment = above[unquoted..].find(" #").map(|at| unquoted + at);
    let gap = comment.unwrap_or(above.len())..before.len();
    let is_unindented = error.message == "invalid indentation" && text[gap.clone()].contains('\n');
    (is_unindented && after.starts_with(['}', ']'])).then_some(gap)
}

/// Why a text is not a document. It prints as `line 3: …`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of fault.
    pub kind: ErrorKind,
    /// What is wrong, without the place.
    pub message: String,
    /// The bytes at fault.
    pub span: Range<usize>,
    /// The line of the span's start, from 1.
    pub line: usize,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Not YAML.
    Syntax,
    /// A map has a key twice; the span is the second.
    DuplicateKey,
    /// Nested too deep, or too large once its aliases are expanded.
    Limit,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: &str, text: &str, span: Range<usize>) -> Self {
        Self { kind, message: message.to_owned(), line: text::line_number(text, span.start), span }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
