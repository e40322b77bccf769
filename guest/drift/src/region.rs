//! The part of a file that an edit touches. No file is read: the edit's own text has to tell.

use harness_policy::{Change, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hash;

const MOST_CHANGES: usize = 4;
const MOST_LINES: usize = 8;
/// Lines are compared within so many from the start of a change.
const LINES_READ: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Region {
    file: u64,
    place: Place,
}

#[derive(Serialize, Deserialize)]
enum Place {
    WholeFile,
    Lines {
        first: u32,
        last: u32,
    },
    /// Hashes of lines that the edit took out, and of lines that it put in.
    Text {
        removed: Vec<u32>,
        added: Vec<u32>,
    },
}

impl Region {
    pub fn all_of(call: &ToolCall) -> Vec<Self> {
        let region =
            |change: &Change| Self { file: hash::of(&change.path), place: Place::of(call, change) };
        call.changes.iter().take(MOST_CHANGES).map(region).collect()
    }

    pub fn shares_file(&self, other: &Self) -> bool {
        self.file == other.file
    }

    /// Whether this edit goes over ground that an earlier one covered.
    pub fn revisits(&self, earlier: &Self) -> bool {
        self.shares_file(earlier)
            && match (&self.place, &earlier.place) {
                (Place::WholeFile, Place::WholeFile) => true,
                (Place::Lines { first, last }, Place::Lines { first: from, last: to }) => {
                    first <= to && from <= last
                }
                (Place::Text { removed, .. }, Place::Text { removed: gone, added }) => {
                    removed.iter().any(|line| added.contains(line) || gone.contains(line))
                }
                _ => false,
            }
    }
}

impl Place {
    fn of(call: &ToolCall, change: &Change) -> Self {
        let Some(old) = change.old.as_deref() else { return Self::WholeFile };
        if let Some(lines) = old.is_empty().then(|| line_range(&call.input)).flatten() {
            return lines;
        }
        let (old, new) = (line_hashes(old), line_hashes(&change.new));
        let only_in = |these: &[u32], those: &[u32]| {
            these.iter().copied().filter(|line| !those.contains(line)).take(MOST_LINES).collect()
        };
        Self::Text { removed: only_in(&old, &new), added: only_in(&new, &old) }
    }
}

fn line_hashes(text: &str) -> Vec<u32> {
    // A lone bracket is found all over a file.
    let lines = text.lines().take(LINES_READ).filter(|line| line.contains(char::is_alphanumeric));
    lines.map(|line| hash::of(line.trim()) as u32).collect()
}

/// The span of the numbers in arguments such as `"range": "10:12"` or `"start_line": 10`.
fn line_range(input: &str) -> Option<Place> {
    let Ok(Value::Object(arguments)) = serde_json::from_str(input) else { return None };
    let mut numbers: Vec<u32> = Vec::new();
    for (name, value) in &arguments {
        let name = name.to_ascii_lowercase();
        if name.contains("range") || name.contains("line") {
            let text = value.to_string();
            numbers.extend(
                text.split(|digit: char| !digit.is_ascii_digit()).flat_map(str::parse::<u32>),
            );
        }
    }
    Some(Place::Lines { first: *numbers.iter().min()?, last: *numbers.iter().max()? })
}
