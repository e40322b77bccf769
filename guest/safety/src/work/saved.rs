//! Which files a command puts at risk, and what the line has saved before it.

use harness_policy::repo::{ChangedFile, FileState};
use policy_common::git::Git;

use crate::call::{Call, repository};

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
#[derive(Clone, Copy, Default)]
pub struct Saved {
    staged: bool,
    unstaged: bool,
    untracked: bool,
    /// The index has been reset, so it no longer holds a copy of what was staged.
    was_unstaged: bool,
}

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
                // A hook may refuse the commit, so the line must depend on it.
                ("commit", []) if details.shows_status && !flags.has("--dry-run") => {
                    saved.staged = true;
                    saved.unstaged |= added.unstaged || flags.has("--all");
                    saved.untracked |= added.untracked;
                }
                ("reset", _) if !flags.has("--soft") => saved.was_unstaged = true,
                ("restore", _) if flags.has("--staged") => saved.was_unstaged = true,
                _ => {}
            }
        }
        saved
    }

    pub fn would_lose(self, risk: AtRisk, file: &ChangedFile) -> bool {
        let staged = (risk.staged || risk.unstaged && self.was_unstaged) && !self.staged;
        let unstaged = risk.unstaged && !self.unstaged;
        match file.state {
            FileState::Committed => false,
            FileState::StagedAndUnstaged if risk.spares_conflicts => false,
            FileState::StagedAndUnstaged => staged || unstaged && !file.is_removed(),
            _ if file.is_removed() => false,
            FileState::Staged => staged,
            FileState::Unstaged => unstaged,
            FileState::Untracked => risk.untracked && !self.untracked,
            FileState::Ignored => risk.ignored,
        }
    }
}
