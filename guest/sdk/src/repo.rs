//! What git knows of the repository around a folder. The manifest must
//! [ask](crate::Manifest::asks_repo) for it. Each question starts `git`, so ask only when it matters.

pub use crate::bindings::repo::{ChangedFile, FileState, Position, Unknown};
use crate::host;

type Result<T> = std::result::Result<T, Unknown>;

/// The branch and the commit, and where a bare `git push` goes.
pub fn head(folder: &str) -> Result<Position> {
    host::head(folder)
}

/// A file as a commit has it, if it does. The policy must be allowed to read the file.
pub fn committed(path: &str, commit: &str) -> Result<Option<Vec<u8>>> {
    host::committed(path, commit)
}

/// A question about changed files: `Changes::around(&cx.workspace).list()`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Changes<'a> {
    folder: &'a str,
    within: &'a [String],
    since: Option<&'a str>,
    with_ignored: bool,
}

impl<'a> Changes<'a> {
    /// The changed and untracked files of the whole repository that holds this folder.
    pub fn around(folder: &'a str) -> Self {
        Self { folder, within: &[], since: None, with_ignored: false }
    }

    /// Only those at or below these paths, which are no patterns.
    pub fn within(self, paths: &'a [String]) -> Self {
        Self { within: paths, ..self }
    }

    /// Also what has been committed since this commit.
    pub fn since(self, commit: &'a str) -> Self {
        Self { since: Some(commit), ..self }
    }

    /// Also what git ignores.
    pub fn with_ignored(self) -> Self {
        Self { with_ignored: true, ..self }
    }

    /// Asks. The files are sorted by path.
    pub fn list(self) -> Result<Vec<ChangedFile>> {
        host::changes(self.folder, self.within, self.since, self.with_ignored)
    }
}

impl ChangedFile {
    /// Whether the change is that the file is gone.
    pub fn is_removed(&self) -> bool {
        self.stamp == 0
    }
}

impl Unknown {
    /// Why there is no answer, in words.
    pub fn cause(&self) -> &str {
        match self {
            Self::NoRepository => "it is in no git repository",
            Self::Unavailable(cause) => cause,
        }
    }
}
