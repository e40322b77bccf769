//! Streams a JSON value a line, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, anyhow};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use serde_json::Value;

use super::json;
use crate::limits;

pub struct Line {
    pub number: usize,
    pub value: Result<Value>,
}

/// Skips blank lines. A line that cannot be read is an item of its own, and the rest follow.
pub struct JsonLines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: usize,
    line: Vec<u8>,
    takes_document: bool,
}

impl<R: Read> JsonLines<R> {
    pub fn new(reader: R) -> Self {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let reader = BufReader::with_capacity(1 << 16, decoded);
        Self { reader, number: 0, line: Vec::new(), takes_document: false }
    }

    /// Input whose first line is a lone `{` is then one value, laid out over many lines.
    pub fn or_document(self) -> Self {
        Self { takes_document: true, ..self }
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        loop {
            let bytes = &mut self.line;
            bytes.clear();
            bytes.shrink_to(limits::MB);
            if self.reader.by_ref().take(limits::EVENT as u64 + 1).read_until(b'\n', bytes)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if self.takes_document && self.number == 1 && bytes.trim_ascii() == b"{" {
                self.reader.by_ref().take(limits::EVENT as u64).read_to_end(bytes)?;
                if io::copy(&mut self.reader, &mut io::sink())? > 0 {
                    let megabytes = limits::EVENT / limits::MB;
                    let value =
                        Err(anyhow!("longer than the limit of {megabytes} MB for one value"));
                    return Ok(Some(Line { number: 1, value }));
                }
                let value = json::parse(&String::from_utf8_lossy(bytes));
                return Ok(Some(Line { number: 1, value }));
            }
            let value = if bytes.len() > limits::EVENT && !bytes.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
                Err(anyhow!(
                    "longer than the limit of {} MB for an event",
                    limits::EVENT / limits::MB
                ))
            } else {
                // The strict check is much the faster.
                let text = str::from_utf8(bytes);
                match text.map_or_else(|_| String::from_utf8_lossy(bytes), Into::into).trim_end() {
                    "" => continue,
                    text => json::parse(text),
                }
            };
            return Ok(Some(Line { number: self.number, value }));
        }
    }
}

impl<R: Read> Iterator for JsonLines<R> {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
