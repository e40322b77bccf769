//! Works out what a shell line runs, reads and writes, without running it.

mod parse;
mod programs;
mod syntax;
mod words;
mod wrappers;

pub use syntax::read;

pub fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

pub fn is_shell(word: &str) -> bool {
    matches!(program_name(word), "sh" | "bash" | "zsh" | "dash" | "ksh")
}

/// The words as one line that a shell splits into them again.
pub fn join<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}
