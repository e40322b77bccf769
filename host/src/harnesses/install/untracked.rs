//! Keeps a local install out of git's sight.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::FileChange;
use crate::events::path;
use crate::harnesses::wiring::NAME;
use crate::sandbox::git::Git;
use crate::sandbox::stage::View;

pub struct Checkout<'a> {
    git: Git,
    root: &'a Path,
}

impl<'a> Checkout<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { git: Git::default(), root }
    }

    fn ask(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let answer = self.git.fields(self.root, arguments).map_err(|cause| anyhow!(cause));
        answer.context("--local needs a git repository")
    }

    /// What git calls a file, which may lie behind a linked folder.
    fn name_of(&self, file: &Path) -> Option<String> {
        let real = View::default().resolve_folder_of(file).ok()?;
        Some(path::text(real.strip_prefix(self.root).ok()?))
    }

    fn listed<'p>(
        &self,
        flags: &[&str],
        files: impl Iterator<Item = &'p PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        let names: Vec<_> = files.filter_map(|file| Some((self.name_of(file)?, file))).collect();
        // With no path at all, git would list every file.
        let mut words = [&["ls-files", "-z"], flags, &["--", ".git"]].concat();
        words.extend(names.iter().map(|(name, _)| name.as_str()));
        let found = self.ask(&words)?;
        Ok(names.iter().filter(|(name, _)| found.contains(name)).map(|it| it.1.clone()).collect())
    }

    /// Those of these files that git tracks, whether or not they exist.
    pub fn tracked<'p>(
        &self,
        files: impl Iterator<Item = &'p PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        self.listed(&[], files)
    }

    pub fn ignored<'p>(
        &self,
        files: impl Iterator<Item = &'p PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        self.listed(&["--others", "--ignored", "--exclude-standard"], files)
    }

    /// Makes these the paths that git ignores for a command, in this clone alone.
    pub fn exclude(&self, command: &str, paths: &BTreeSet<PathBuf>) -> Result<FileChange> {
        let file = self.ask(&["rev-parse", "--git-path", "info/exclude"])?.concat();
        let prefix = self.ask(&["rev-parse", "--show-prefix"])?.concat();
        // All worktrees share the file, and each has its own part of it.
        let git_dir = self.ask(&["rev-parse", "--absolute-git-dir"])?.concat();
        let worktree = git_dir.rsplit('/').next().unwrap_or_default();
        let begin = format!("# {NAME} {command} --local, in /{prefix} of {worktree}\n");
        let pattern = |name: String| {
            let text = format!("{prefix}{name}");
            let escaped = |c| ["\\*?[".contains(c).then_some('\\'), Some(c)];
            format!("/{}\n", text.chars().flat_map(escaped).flatten().collect::<String>())
        };
        let lines: String = paths.iter().filter_map(|it| self.name_of(it)).map(pattern).collect();
        let end = format!("# end of {NAME}\n");
        FileChange::edit(self.root.join(file), |text| {
            let (before, rest) = text.split_once(&begin).unwrap_or((text, ""));
            let after = rest.split_once(&end).map_or(rest, |(_, after)| after);
            let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
            let ours = if lines.is_empty() { lines } else { format!("{gap}{begin}{lines}{end}") };
            Ok(Some(format!("{before}{ours}{after}")))
        })
    }
}
