//! Keeps a local install out of git's sight.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::FileChange;
use crate::events::path;
use crate::harnesses::wiring::NAME;
use crate::sandbox::git::Git;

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

    /// Those of these files that git tracks, whether or not they exist.
    pub fn tracked<'p>(
        &self,
        files: impl Iterator<Item = &'p PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        let names = files.filter_map(|file| file.strip_prefix(self.root).ok()?.to_str());
        // With no path at all, git would list every file.
        let words: Vec<&str> = ["ls-files", "-z", "--", ".git"].into_iter().chain(names).collect();
        Ok(self.ask(&words)?.iter().map(|it| self.root.join(it)).collect())
    }

    /// Makes these the paths that git ignores for a harness, in this clone alone.
    pub fn exclude(&self, harness: &str, paths: &BTreeSet<PathBuf>) -> Result<FileChange> {
        let file = self.ask(&["rev-parse", "--git-path", "info/exclude"])?.concat();
        let prefix = self.ask(&["rev-parse", "--show-prefix"])?.concat();
        let begin = format!("# {NAME} install {harness} --local, in /{prefix}\n");
        let pattern = |file: &Path| {
            let text = format!("{prefix}{}", path::text(file));
            let escaped = |c| ["\\*?[".contains(c).then_some('\\'), Some(c)];
            format!("/{}\n", text.chars().flat_map(escaped).flatten().collect::<String>())
        };
        let lines: String =
            paths.iter().filter_map(|it| it.strip_prefix(self.root).ok()).map(pattern).collect();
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
