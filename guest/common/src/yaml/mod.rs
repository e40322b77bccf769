//! YAML 1.2 as a tree with byte spans.
//!
//! A document may nest [`MAX_DEPTH`] deep, and its aliases may copy [`MAX_ALIAS_BYTES`].

mod node;
mod offsets;
mod parser;
mod quote;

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
    parser::parse(text, part)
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
