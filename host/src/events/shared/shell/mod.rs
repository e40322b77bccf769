//! Works out what a shell line runs, reads, writes and removes, without running it.
//!
//! `syntax` and `powershell` turn a line into a tree, and `walk` follows the tree as a shell would.
//! `wrappers` knows the programs that run another, and `programs` those that touch files.

mod escapes;
mod options;
mod powershell;
mod programs;
mod syntax;
mod unknown;
mod walk;
mod wrappers;

use std::path::{Path, PathBuf};

use super::effects::Effects;
use super::path::Base;

/// What the host knows beyond the line.
#[derive(Clone, Debug)]
pub struct Known {
    /// Variables of the shell's environment.
    pub variables: Vec<(String, String)>,
    /// More commands that run their arguments, each of one or more words.
    pub wrappers: Vec<String>,
    /// What `git rev-parse --show-toplevel` prints in a folder.
    pub git_root: fn(&Path) -> Option<PathBuf>,
}

impl Default for Known {
    fn default() -> Self {
        Self { variables: Vec::new(), wrappers: Vec::new(), git_root: |_| None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Bash,
    PowerShell,
}

pub fn read(line: &str, base: Base, known: &Known, effects: &mut Effects) {
    walk::read(line, Dialect::Bash, base, known, effects);
}

pub fn read_powershell(line: &str, base: Base, known: &Known, effects: &mut Effects) {
    walk::read(line, Dialect::PowerShell, base, known, effects);
}

pub fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

pub fn is_shell(word: &str) -> bool {
    matches!(program_name(word), "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash")
}

/// The words as one line that a shell splits into them again.
pub fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

/// Whether the word is one of the names, which have spaces between them.
fn is_among(word: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name == word)
}

fn is_glob(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

/// `python` for `python3.12`.
fn without_version(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}
