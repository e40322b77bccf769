//! Reads the lines of a file that another process is still writing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::limits;

pub struct Follow {
    reader: BufReader<File>,
    unfinished: Vec<u8>,
}

impl Follow {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { reader: BufReader::new(File::open(path)?), unfinished: Vec::new() })
    }

    /// The next whole line, if it is there yet. One past the limit on events comes in pieces.
    pub fn line(&mut self) -> io::Result<Option<String>> {
        let room = limits::EVENT - self.unfinished.len();
        self.reader.by_ref().take(room as u64).read_until(b'\n', &mut self.unfinished)?;
        let is_whole = self.unfinished.ends_with(b"\n") || self.unfinished.len() == limits::EVENT;
        Ok(is_whole.then(|| self.rest()))
    }

    /// What follows the last whole line.
    pub fn rest(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.unfinished)).trim_end().to_owned()
    }
}
