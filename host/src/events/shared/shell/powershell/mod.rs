//! Reads the plain part of PowerShell: commands, pipes, redirections and the file cmdlets.

mod cmdlets;
mod syntax;

pub use cmdlets::{cmdlet, like};
pub use syntax::parse;

/// A path with the slashes that the host uses. One on a drive or a provider names no file here.
fn path(word: &str) -> String {
    let path = word.replace('\\', "/");
    let has_drive = path.split('/').next().is_some_and(|first| first.contains(':'));
    if has_drive { super::unknown::UNSEEN.to_owned() } else { path }
}
