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
}

impl<R: Read> JsonLines<R> {
    pub fn new(reader: R) -> Self {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        Self { reader: BufReader::with_capacity(1 << 16, decoded), number: 0 }
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        loop {
            let mut bytes = Vec::new();
            if self.reader.by_ref().take(limits::EVENT as u64 + 1).read_until(b'\n', &mut bytes)?
                == 0
            {
                return Ok(None);
            }
            self.number += 1;
            let value = if bytes.len() > limits::EVENT && !bytes.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
                Err(anyhow!(
                    "longer than the limit of {} MB for an event",
                    limits::EVENT / limits::MB
                ))
            } else {
                match String::from_utf8_lossy(&bytes).trim_end() {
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
