//! What a tool call does, as far as its input tells.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::shell;

/// Without `old`, `new` is the whole file. With an empty `old`, it is added.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub details: Details,
}

impl Invocation {
    pub fn program(&self) -> &str {
        self.argv.first().map_or("", |word| shell::program_name(word))
    }
}

/// How an invocation stands in its shell line.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    /// The variables that the line sets for it.
    pub env: Vec<(String, String)>,
    /// What it gets on stdin, where the line spells that out.
    pub input: Option<String>,
    /// Its output goes into a pipe.
    pub piped: bool,
    /// Its output goes to a file or into a word.
    pub redirected: bool,
    /// If it fails, the line does.
    pub shows_status: bool,
}

#[derive(Debug, Default)]
pub struct Effects {
    pub invocations: Vec<Invocation>,
    pub changes: Vec<Change>,
    pub reads: Vec<PathBuf>,
    pub writes: Vec<PathBuf>,
    /// Those of `writes` that are removed. A folder stands for all that is in it.
    pub removes: Vec<PathBuf>,
    /// The call may do more than is listed.
    pub unread: bool,
    /// The line can succeed although its work failed.
    pub status_hidden: bool,
}

impl Effects {
    pub fn remove(&mut self, path: PathBuf) {
        self.writes.push(path.clone());
        self.removes.push(path);
    }

    /// Gives a path that reaches the project through a link also as the project knows it.
    ///
    /// `resolve` is told whether to follow a link at the path's end, which a removal does not.
    pub fn follow_links(
        &mut self,
        mut resolve: impl FnMut(&Path, bool) -> Option<PathBuf>,
        is_in_project: impl Fn(&Path) -> bool,
    ) {
        let mut real = |path: &PathBuf, follows_last: bool| {
            resolve(path, follows_last).filter(|real| real != path && is_in_project(real))
        };
        let cwds = self.invocations.iter_mut().map(|run| &mut run.cwd);
        for path in cwds.chain(self.changes.iter_mut().map(|change| &mut change.path)) {
            *path = real(path, true).unwrap_or_else(|| std::mem::take(path));
        }
        let removed: HashSet<PathBuf> = self.removes.iter().cloned().collect();
        // A link is read through, also where the line then removes it.
        let lists =
            [(&mut self.reads, true), (&mut self.writes, false), (&mut self.removes, false)];
        for (paths, is_read) in lists {
            let known = std::mem::take(paths).into_iter().flat_map(|path| {
                let real = real(&path, is_read || !removed.contains(&path));
                // A rule may name the link, if that is in the project.
                let keeps = real.is_none() || is_in_project(&path);
                keeps.then_some(path).into_iter().chain(real)
            });
            *paths = known.collect();
        }
        self.drop_repeats();
    }

    /// Keeps the first mention of each path.
    pub fn drop_repeats(&mut self) {
        for paths in [&mut self.reads, &mut self.writes, &mut self.removes] {
            let mut seen = HashSet::new();
            paths.retain(|path| seen.insert(path.clone()));
        }
    }
}
