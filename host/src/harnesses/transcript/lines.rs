//! A transcript's lines, each parsed only as far as its format reads it.

use std::io::{self, BufRead, BufReader, Read};

use super::keep::Parser;
use crate::events::lines::{JsonLines, Line};
use crate::limits;

type Source = BufReader<Box<dyn Read>>;

pub enum Lines {
    /// As a harness writes it: UTF-8, and an object a line.
    Plain {
        source: Source,
        number: usize,
        line: Vec<u8>,
    },
    Other(Box<JsonLines<Source>>),
}

impl Lines {
    pub fn new(source: Box<dyn Read>) -> io::Result<Self> {
        let mut source = BufReader::with_capacity(1 << 18, source);
        Ok(match source.fill_buf()?.starts_with(b"{\"") {
            true => Self::Plain { source, number: 0, line: Vec::new() },
            false => Self::Other(Box::new(JsonLines::new(source).or_document())),
        })
    }

    pub fn next(&mut self, parser: &Parser) -> io::Result<Option<Line>> {
        let (source, number, line) = match self {
            Self::Plain { source, number, line } => (source, number, line),
            Self::Other(lines) => return lines.next().transpose(),
        };
        loop {
            // Most lines lie whole in the buffer, and are parsed there.
            let buffer = source.buffer();
            if let Some(end) = memchr::memchr(b'\n', buffer)
                && let Some(value) = parser.parse(&buffer[..end])
            {
                source.consume(end + 1);
                *number += 1;
                return Ok(Some(Line { number: *number, value: Ok(value) }));
            }
            line.clear();
            line.shrink_to(limits::MB);
            if source.by_ref().take(limits::EVENT as u64 + 1).read_until(b'\n', line)? == 0 {
                return Ok(None);
            }
            *number += 1;
            if line.len() > limits::EVENT && !line.ends_with(b"\n") {
                source.skip_until(b'\n')?;
            } else if let Some(value) = parser.parse(line) {
                return Ok(Some(Line { number: *number, value: Ok(value) }));
            }
            // The usual reader mends the line, passes over it, or says what is wrong with it.
            if let Some(Line { value, .. }) = JsonLines::new(&line[..]).next().transpose()? {
                return Ok(Some(Line { number: *number, value }));
            }
        }
    }
}
