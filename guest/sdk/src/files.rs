//! The granted files. A relative path starts at the workspace.
//!
//! Changes are staged: this call sees them at once, and they are made in order, each atomically,
//! only if it returns. A call that writes runs under a lock that all of the user's policies share.

use std::fmt;

use crate::bindings::files::WriteMode;
pub use crate::bindings::files::{Entry, EntryKind, Failure};
use crate::host;

/// A failure, with the path that it befell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FileError {
    /// The path as it was asked for.
    pub path: String,
    /// What went wrong.
    pub failure: Failure,
}

impl FileError {
    /// Whether nothing is at the path.
    pub fn is_not_found(&self) -> bool {
        self.failure == Failure::NotFound
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match &self.failure {
            Failure::NotFound => "no such file",
            Failure::Denied => "outside this policy's grants",
            Failure::TooLarge => "larger than a policy may read or write",
            Failure::Exists => "already exists",
            Failure::Other(cause) => cause,
        };
        write!(f, "{}: {cause}", self.path)
    }
}

impl std::error::Error for FileError {}

type Result<T> = std::result::Result<T, FileError>;

fn at<T>(path: &str, result: std::result::Result<T, Failure>) -> Result<T> {
    result.map_err(|failure| FileError { path: path.to_owned(), failure })
}

/// A regular file's bytes.
pub fn read(path: &str) -> Result<Vec<u8>> {
    at(path, host::read(path))
}

/// What is at `path`.
pub fn stat(path: &str) -> Result<Entry> {
    at(path, host::stat(path))
}

/// A folder's entries by name: those that are granted, and the folders that lead to such.
pub fn list_dir(path: &str) -> Result<Vec<Entry>> {
    at(path, host::list_dir(path))
}

/// Writes a new file, and the folders above it. Fails where something is there.
pub fn create(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    at(path, host::write(path, contents.as_ref(), WriteMode::CreateNew))
}

/// Writes a file, and the folders above it.
pub fn write(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    at(path, host::write(path, contents.as_ref(), WriteMode::Replace))
}

/// Adds to a file, which need not exist.
pub fn append(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    at(path, host::write(path, contents.as_ref(), WriteMode::Append))
}

/// Makes a folder and those above it, unless they are there.
pub fn make_dir(path: &str) -> Result<()> {
    at(path, host::make_dir(path))
}

/// Makes a symbolic link at `path`. Fails where something is there.
pub fn link(path: &str, target: &str) -> Result<()> {
    at(path, host::link(path, target))
}

/// Removes a file or a link, never a folder or a link's target.
pub fn remove(path: &str) -> Result<()> {
    at(path, host::remove(path))
}

impl Entry {
    /// Whether this is a folder, or a link to one.
    pub fn is_dir(&self) -> bool {
        self.kind == EntryKind::Dir
    }

    /// Whether this is a regular file, or a link to one.
    pub fn is_file(&self) -> bool {
        self.kind == EntryKind::File
    }
}
