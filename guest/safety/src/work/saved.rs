//! Which files a command puts at risk, and what the line has saved before it.

use harness_policy::repo::{ChangedFile, FileState};
use policy_common::git::Git;

use super::discards::pathspec;
use crate::call::{Call, repository, through_links};
use crate::glob::Glob;
use crate::words::is_computed;

/// The kinds of unsaved work that a command destroys.
#[derive(Clone, Copy, Default)]
pub struct AtRisk {
    pub staged: bool,
    pub unstaged: bool,
    pub untracked: bool,
    pub ignored: bool,
    /// A file with a merge conflict is only being resolved.
    pub spares_conflicts: bool,
}

/// What earlier commands of the line have put into a commit or a stash.
#[derive(Default)]
pub struct Saved {
    /// What `git add` was given, and whether it took untracked files there.
    paths: Vec<(Glob, bool)>,
    staged: bool,
    unstaged: bool,
    untracked: bool,
    /// The index has been reset, so it no longer holds a copy of what was staged.
    was_unstaged: bool,
}

/// With these, `git add` does not stage a whole file.
const ADDS_LESS: &[&str] = &[
    "-p",
    "--patch",
    "-i",
    "--interactive",
    "-e",
    "--edit",
    "-n",
    "--dry-run",
    "-N",
    "--intent-to-add",
];

impl Saved {
    /// What is saved in the repository at `top` when the invocation at `index` starts.
    pub fn before(call: &Call, index: usize, top: &str) -> Self {
        let (mut saved, mut added) = (Self::default(), Self::default());
        for (run, details) in call.runs[..index].iter().zip(&call.details) {
            let Some(git) = Git::of(run).filter(|_| repository(&run.cwd) == Some(top)) else {
                continue;
            };
            let (flags, operands) = (&git.arguments, &git.arguments.operands[..]);
            match (git.subcommand, operands) {
                ("stash", [] | ["push"] | ["save", ..]) if !flags.has_any(&["-p", "-S"]) => {
                    (saved.staged, saved.unstaged) = (true, true);
                    saved.untracked |= flags.has_any(&["-u", "-a"]);
                }
                ("stash", ["pop" | "drop" | "clear", ..]) => saved = Self::default(),
                ("add", [] | ["."]) if operands.is_empty() || run.cwd == top => {
                    let takes_all = !operands.is_empty() || flags.has("--all");
                    added.unstaged |= takes_all || flags.has("--update");
                    added.untracked |= takes_all && !flags.has("--update");
                }
                ("add", _) if !flags.has_any(ADDS_LESS) => {
                    let here = through_links(&format!("{}/.", run.cwd));
                    let known = operands.iter().filter(|word| !is_computed(word));
                    let specs: Vec<_> =
                        known.map(|word| pathspec(call, &here, top, word)).collect();
                    if !specs.iter().any(|(excludes, _)| *excludes) {
                        let takes_new = !flags.has("--update");
                        added.paths.extend(specs.into_iter().map(|(_, glob)| (glob, takes_new)));
                    }
                }
                // A hook may refuse the commit, so the line must depend on it.
                ("commit", []) if details.shows_status && !flags.has("--dry-run") => {
                    saved.staged = true;
                    saved.unstaged |= added.unstaged || flags.has("--all");
                    saved.untracked |= added.untracked;
                    saved.paths.append(&mut added.paths);
                }
                ("reset" | "restore", _)
                    if git.subcommand == "reset" && !flags.has("--soft")
                        || flags.has("--staged") =>
                {
                    saved.was_unstaged = true;
                    added.paths.clear();
                }
                _ => {}
            }
        }
        saved
    }

    pub fn would_lose(&self, risk: AtRisk, file: &ChangedFile) -> bool {
        let is_committed = self.paths.iter().any(|(glob, takes_new)| {
            (*takes_new || file.state != FileState::Untracked) && glob.covers(&file.path)
        });
        let staged = (risk.staged || risk.unstaged && self.was_unstaged) && !self.staged;
        let unstaged = risk.unstaged && !self.unstaged && !is_committed;
        match file.state {
            FileState::Committed => false,
            FileState::StagedAndUnstaged if risk.spares_conflicts => false,
            FileState::StagedAndUnstaged => staged || unstaged && !file.is_removed(),
            _ if file.is_removed() => false,
            FileState::Staged => staged,
            FileState::Unstaged => unstaged,
            FileState::Untracked => risk.untracked && !self.untracked && !is_committed,
            FileState::Ignored => risk.ignored,
        }
    }
}
