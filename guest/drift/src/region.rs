//! The part of a file that an edit touches. No file is read: the edit's own text has to tell.

use harness_policy::{Change, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hash;

const MOST_CHANGES: usize = 4;
/// So many words are kept of what one call writes, shared among its changes.
const MOST_WORDS: usize = 256;
/// Fewer words than this in common at the edge of two texts may be chance.
const LEAST_OVERLAP: usize = 4;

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
    Text {
        /// The hash of the text that was replaced.
        anchor: u64,
        /// Hashes of its words, which only the newest edit needs.
        #[serde(skip)]
        replaced: Vec<u16>,
        /// Hashes of the words that stand there now.
        written: Vec<u16>,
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
                (Place::WholeFile, _) | (_, Place::WholeFile) => true,
                (Place::Lines { first, last }, Place::Lines { first: from, last: to }) => {
                    first <= to && from <= last
                }
                (
                    Place::Text { anchor, replaced, .. },
                    Place::Text { anchor: old, written, .. },
                ) => !replaced.is_empty() && (anchor == old || overlap(replaced, written)),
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
        let share = MOST_WORDS / call.changes.len().min(MOST_CHANGES);
        Self::Text {
            anchor: hash::of(old),
            replaced: word_hashes(old, MOST_WORDS),
            written: word_hashes(&change.new, share),
        }
    }
}

fn word_hashes(text: &str, most: usize) -> Vec<u16> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).take(most).map(|word| hash::of(word) as u16).collect()
}

/// Whether one text holds the other, or begins as the other ends.
fn overlap(replaced: &[u16], written: &[u16]) -> bool {
    let begins_within = |inner: &[u16], outer: &[u16]| {
        (0..outer.len()).any(|at| {
            let rest = &outer[at..];
            rest.starts_with(inner) || rest.len() >= LEAST_OVERLAP && inner.starts_with(rest)
        })
    };
    // An edit tool makes sure that the replaced text is unique; one written word may be anywhere.
    begins_within(replaced, written) || written.len() > 1 && begins_within(written, replaced)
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
