//! What a replay has seen of the disk, which it takes to stand still.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::PoisonError;

use super::Host;

const MAX_ANSWERS: usize = 10_000;

type Answers<T> = HashMap<OsString, T>;

/// Holds for one workspace.
#[derive(Default)]
pub struct Seen {
    workspace: OsString,
    /// Where a path leads, without and with a link at its end followed.
    pub real_paths: [Answers<Option<PathBuf>>; 2],
    pub workspaces: Answers<Option<PathBuf>>,
    /// By the policy's name.
    pub own_dirs: Answers<PathBuf>,
}

impl Host {
    /// From here on, the host asks the disk each question once.
    pub(crate) fn take_disk_as_still(&mut self) {
        self.seen = Some(Default::default());
    }

    pub(super) fn once<T: Clone>(
        &self,
        answers: impl FnOnce(&mut Seen) -> &mut Answers<T>,
        question: impl AsRef<OsStr>,
        ask: impl FnOnce() -> T,
    ) -> T {
        let Some(seen) = &self.seen else { return ask() };
        let (mut seen, workspace) = (
            seen.lock().unwrap_or_else(PoisonError::into_inner),
            self.folders.workspace.as_os_str(),
        );
        if seen.workspace != workspace {
            *seen = Seen { workspace: workspace.to_owned(), ..Seen::default() };
        }
        let answers = answers(&mut seen);
        if let Some(answer) = answers.get(question.as_ref()) {
            return answer.clone();
        }
        if answers.len() >= MAX_ANSWERS {
            answers.clear();
        }
        answers.entry(question.as_ref().to_owned()).or_insert(ask()).clone()
    }
}
