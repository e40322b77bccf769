//! What a replay has seen of the disk, which it takes to stand still.

use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{Arc, MutexGuard, PoisonError};

use serde_json::Value;

use super::Host;
use crate::events::Event;
use crate::events::call::Call;
use crate::sandbox::glob::Glob;
use crate::store::session::remember;

const MAX_ANSWERS: usize = 10_000;
const MAX_CALLS: usize = 8;

type Answers<T> = HashMap<OsString, T>;

struct Described {
    cwd: Option<OsString>,
    input: Value,
    call: Arc<Call>,
}

/// Holds for one workspace.
#[derive(Default)]
pub struct Seen {
    workspace: OsString,
    /// Where a path leads, without and with a link at its end followed.
    pub real_paths: [Answers<Option<PathBuf>>; 2],
    pub workspaces: Answers<Option<PathBuf>>,
    /// Whether a file matches.
    pub globs: Answers<bool>,
    /// The latest calls, as their results need them again.
    calls: VecDeque<Described>,
    /// By the policy's name.
    pub own_dirs: Answers<PathBuf>,
    /// The files that each policy checks.
    pub checks: Answers<Arc<[Glob]>>,
}

impl Host {
    /// From here on, the host asks the disk each question once.
    pub(crate) fn take_disk_as_still(&mut self) {
        self.seen = Some(Default::default());
    }

    fn seen(&self) -> Option<MutexGuard<'_, Seen>> {
        let mut seen = self.seen.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        let workspace = self.folders.workspace.as_os_str();
        if seen.workspace != workspace {
            *seen = Seen { workspace: workspace.to_owned(), ..Seen::default() };
        }
        Some(seen)
    }

    /// The event's call.
    pub(crate) fn describe(&self, event: &Event) -> Option<Arc<Call>> {
        let ((tool, input), cwd) =
            (event.kind.tool()?, event.origin.cwd.as_ref().map(|it| it.as_os_str()));
        let is_same = |it: &&Described| {
            it.call.name == tool && it.cwd.as_deref() == cwd && it.input == *input
        };
        let known =
            self.seen().and_then(|seen| Some(seen.calls.iter().rfind(is_same)?.call.clone()));
        known.or_else(|| {
            let call = Arc::new(self.describe_anew(event)?);
            if let Some(mut seen) = self.seen() {
                let (cwd, input, call) = (cwd.map(OsStr::to_owned), input.clone(), call.clone());
                remember(&mut seen.calls, Described { cwd, input, call }, MAX_CALLS);
            }
            Some(call)
        })
    }

    pub(super) fn once<T: Clone>(
        &self,
        answers: impl FnOnce(&mut Seen) -> &mut Answers<T>,
        question: impl AsRef<OsStr>,
        ask: impl FnOnce() -> T,
    ) -> T {
        let Some(mut seen) = self.seen() else { return ask() };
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
