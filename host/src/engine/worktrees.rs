//! Judges a call in the workspace that it touches, which may be another worktree of the session's repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Host;
use crate::events::call::Call;
use crate::events::path::{self, Base};
use crate::events::shell::Known;
use crate::events::{Event, dialect};
use crate::sandbox::stage::View;
use crate::store::{Folders, worktree};

pub fn shell_knowledge(folders: &Folders, wrappers: &[String]) -> Known {
    let names = dialect::all().filter_map(|dialect| dialect.project_variable);
    let variable = |name: &str| {
        (name.to_owned(), std::env::var(name).unwrap_or_else(|_| path::text(&folders.workspace)))
    };
    Known {
        variables: names.map(variable).collect(),
        wrappers: wrappers.to_vec(),
        git_root: worktree::root,
    }
}

impl Host {
    pub(super) fn cwd_of(&self, cwd: Option<&Path>) -> PathBuf {
        path::clean(&self.folders.workspace.join(cwd.unwrap_or(Path::new(""))))
    }

    fn workspace_around(&self, folder: &Path) -> Option<PathBuf> {
        self.once(|seen| &mut seen.workspaces, folder, || self.folders.workspace_around(folder))
    }

    /// The event's call. A path that reaches the project through a link is also given as the project knows it.
    pub(super) fn describe_anew(&self, event: &Event) -> Option<Call> {
        let ((tool, input), cwd) = (event.kind.tool()?, self.cwd_of(event.origin.cwd.as_deref()));
        let base = Base { cwd: &cwd, home: &self.folders.home };
        let mut call = Call::describe_knowing(tool, input, base, &self.shell);
        let mut view = View::default();
        call.effects.follow_links(
            |path, follows_last| {
                let find = || {
                    if follows_last { view.resolve(path) } else { view.resolve_folder_of(path) }
                        .ok()
                };
                self.once(|seen| &mut seen.real_paths[usize::from(follows_last)], path, find)
            },
            |path| self.workspace_around(path).is_some(),
        );
        Some(call)
    }

    /// The workspaces that the event touches, the one that it changes first. There is at least one.
    pub(super) fn workspaces_of(&self, event: &Event, call: Option<&Call>) -> Vec<PathBuf> {
        let (effects, cwd) =
            (call.map(|call| &call.effects), self.cwd_of(event.origin.cwd.as_deref()));
        // A path's folder counts, so that a worktree is removed from the workspace around it.
        let writes = effects.iter().flat_map(|it| &it.writes).filter_map(|path| path.parent());
        let reads = effects.iter().flat_map(|it| &it.reads).map(PathBuf::as_path);
        let cwds =
            effects.iter().flat_map(|it| it.invocations.iter().rev()).map(|run| run.cwd.as_path());
        let (mut seen, mut found) = (std::collections::HashSet::new(), Vec::new());
        for folder in writes.chain(cwds).chain(reads).filter(|folder| seen.insert(*folder)) {
            found.extend(self.workspace_around(folder).filter(|it| !found.contains(it)));
        }
        if found.is_empty() {
            found.push(
                self.workspace_around(&cwd).unwrap_or_else(|| self.folders.workspace.clone()),
            );
        }
        found
    }

    /// Does the work as if the host had been opened there. The policies stay those of the session's project.
    pub(super) fn in_workspace<T>(
        &mut self,
        workspace: PathBuf,
        work: impl FnOnce(&Self) -> T,
    ) -> T {
        if workspace == self.folders.workspace {
            return work(self);
        }
        let moved = Arc::new(self.folders.moved_to(workspace));
        let own = std::mem::replace(&mut self.folders, moved);
        let done = work(self);
        self.folders = own;
        done
    }
}
