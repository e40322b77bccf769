//! Stands in for text that only the running shell has.
//!
//! A stand-in is plain text between two Unicode noncharacters. It therefore survives being cut out
//! of `--output=$X`, kept in a variable, or parsed again by `sh -c`, and is never taken for code.

const OPEN: char = '\u{FDD0}';
const CLOSE: char = '\u{FDD1}';

/// Text that the line does not even name, such as what a program prints.
pub const UNSEEN: &str = "\u{FDD0}\u{FDD1}";

pub fn is_sure(text: &str) -> bool {
    !text.contains(OPEN)
}

pub fn starts_sure(text: &str) -> bool {
    !text.starts_with(OPEN)
}

/// How each stand-in was written.
#[derive(Default)]
pub struct Unknowns(Vec<String>);

impl Unknowns {
    pub fn stand_in(&mut self, written: &str) -> String {
        self.0.push(self.as_written(written));
        format!("{OPEN}{}{CLOSE}", self.0.len() - 1)
    }

    pub fn as_written(&self, text: &str) -> String {
        let mut pieces = text.split(OPEN);
        let mut written = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (number, rest) = piece.split_once(CLOSE).unwrap_or(("", piece));
            written.extend(number.parse().ok().and_then(|at: usize| self.0.get(at)).cloned());
            written.push_str(rest);
        }
        written
    }

    /// The length of `as_written`, at most.
    pub fn length(&self, text: &str) -> usize {
        let numbers = text.split(OPEN).skip(1).filter_map(|piece| piece.split_once(CLOSE));
        let written = numbers.filter_map(|(number, _)| self.0.get(number.parse::<usize>().ok()?));
        text.len() + written.map(String::len).sum::<usize>()
    }
}
