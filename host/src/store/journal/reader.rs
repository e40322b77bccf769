//! Reads a journal while it is being written, and past any damage.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::rc::Rc;

use anyhow::{Context, Result};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{CallMade, Entry, FORMAT_VERSION, Journal, Leave};
use crate::store::session::remember;

/// No line has this within it, since a string's quotes are escaped.
const LINE_START: &[u8] = br#"{"version":"#;
/// How many refusals back a leave can reach.
const MAX_REFUSALS: usize = 4096;

/// Where a line ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub file: u32,
    pub offset: u64,
}

pub enum Record<'a> {
    Call(CallMade),
    /// With its line as it is stored.
    Entry(Rc<Entry>, &'a [u8]),
    /// With the entries of the refusal that it lifted.
    Leave(Leave, Vec<Rc<Entry>>),
    Damaged,
    OfLaterVersion,
}

pub struct Reader {
    journal: Journal,
    done: Position,
    refusals: VecDeque<Rc<Entry>>,
}

type Numbered = (u32, BufReader<File>);

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Reader {
    pub fn new(journal: Journal) -> Self {
        Self { journal, done: Position::default(), refusals: VecDeque::new() }
    }

    /// Hands over each line that this reader has not met yet.
    pub fn read(&mut self, mut visit: impl FnMut(Record, Position) -> Result<()>) -> Result<()> {
        let folder = self.journal.folder.clone();
        let unreadable = || format!("cannot read the journal in {}", folder.display());
        let (files, current) = self.open().with_context(unreadable)?;
        let (mut line, starts) = (Vec::new(), memmem::Finder::new(LINE_START));
        for (number, mut file) in files {
            self.done = self.done.max(Position { file: number, offset: 0 });
            file.seek(SeekFrom::Start(self.done.offset)).with_context(unreadable)?;
            // A line without its end may still be being written.
            while file.read_until(b'\n', &mut line).with_context(unreadable)? > 0
                && (line.ends_with(b"\n") || number != current)
            {
                // After a line that was cut short, the next begins with no break.
                let mut start = 0;
                for end in starts.find_iter(&line).chain([line.len()]) {
                    let piece = &line[std::mem::replace(&mut start, end)..end];
                    self.done.offset += piece.len() as u64;
                    if piece.iter().any(u8::is_ascii_graphic) {
                        visit(self.parse(piece.trim_ascii()), self.done)?;
                    }
                }
                line.clear();
            }
            line.clear();
        }
        Ok(())
    }

    /// The files that may hold something new, and the number of the one being written.
    fn open(&self) -> io::Result<(Vec<Numbered>, u32)> {
        loop {
            let (files, mut opened) = (self.journal.files()?, Vec::new());
            for (number, path) in files.iter().filter(|(number, _)| *number >= self.done.file) {
                match File::open(path) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    file => opened.push((*number, BufReader::new(file?))),
                }
            }
            // Had it turned over meanwhile, the current file would have the wrong number.
            if files == self.journal.files()? {
                return Ok((opened, files.last().map_or(0, |(number, _)| *number)));
            }
        }
    }

    fn parse<'a>(&mut self, line: &'a [u8]) -> Record<'a> {
        match serde_json::from_slice::<CallMade>(line) {
            Ok(call) if call.version <= FORMAT_VERSION => return Record::Call(call),
            _ => {}
        }
        if serde_json::from_slice(line).is_ok_and(|it: Versioned| it.version > FORMAT_VERSION) {
            return Record::OfLaterVersion;
        }
        if let Ok(entry) = serde_json::from_slice::<Entry>(line).map(Rc::new) {
            if entry.is_refusal() {
                remember(&mut self.refusals, entry.clone(), MAX_REFUSALS);
            }
            return Record::Entry(entry, line);
        }
        let Ok(leave) = serde_json::from_slice::<Leave>(line) else { return Record::Damaged };
        let latest = self.refusals.iter().rfind(|it| leave.by.answers(it)).cloned();
        let (lifted, standing): (Vec<_>, _) = (self.refusals.drain(..))
            .partition(|it| latest.as_ref().is_some_and(|latest| latest.seed == it.seed));
        self.refusals = standing.into();
        Record::Leave(leave, lifted)
    }
}
