//! The one way by which a session's text comes into a report.

use std::path::{Path, PathBuf};

use crate::text::one_line;
use crate::{Host, secrets};

/// So much of a text's start is masked, of which a line is shown.
const START: usize = 2 << 10;
/// The end of an output is masked from so far back that a private key in it has its first line.
const END: usize = 36 << 10;
const LAST_LINES: usize = 3;
const LINE_WIDTH: usize = 140;

pub struct Quoter {
    pub quotes: bool,
    /// How the user's own tokens begin.
    prefixes: Vec<String>,
    home: PathBuf,
}

impl Quoter {
    pub fn new(host: &Host, quotes: bool) -> Self {
        Self { quotes, prefixes: host.plan.token_prefixes(), home: host.folders.home.clone() }
    }

    pub fn masked(&self, text: &str) -> String {
        let masked =
            secrets::mask_with(&anstream::adapter::strip_str(text).to_string(), &self.prefixes);
        secrets::conceal(&masked, &[]).map_or(masked, |concealed| concealed.text)
    }

    /// The text's start as one line. `None` where it is empty, or nothing is to be quoted.
    pub fn line(&self, text: &str, width: usize) -> Option<String> {
        let text = Some(text.trim()).filter(|text| self.quotes && !text.is_empty())?;
        if text.len() <= START {
            return Some(one_line(&self.masked(text), width));
        }
        // Half a secret would not be known for one, so the cut is between words.
        let start = text[..text.floor_char_boundary(START)]
            .trim_end_matches(|c: char| !c.is_whitespace() && !matches!(c, '"' | ','));
        Some(one_line(&(self.masked(start) + " …"), width))
    }

    /// The last lines of an output, where a program says why it failed.
    pub fn ending(&self, output: &str) -> Option<String> {
        let output = Some(output).filter(|_| self.quotes)?;
        let whole_lines = match output.ceil_char_boundary(output.len().saturating_sub(END)) {
            0 => output,
            cut => output[cut..].split_once('\n')?.1,
        };
        let masked = self.masked(whole_lines);
        let lines = masked.lines().rev().map(|line| one_line(line, LINE_WIDTH));
        let mut lines: Vec<_> = lines.filter(|line| !line.is_empty()).take(LAST_LINES).collect();
        lines.reverse();
        Some(lines.join("\n")).filter(|text| !text.is_empty())
    }

    /// With `~` for the home folder.
    pub fn path(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.home).map(|below| Path::new("~").join(below));
        crate::text::printable_path(short.as_deref().unwrap_or(path))
    }
}
