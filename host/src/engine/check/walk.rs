//! Finds the files that some policy checks.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result};
use ignore::{WalkBuilder, WalkState};

use super::runner::unreadable;
use crate::Host;
use crate::config::Policy;
use crate::events::{Finding, path};

/// Other people's code, whether or not the project has a `.gitignore`.
const SKIPPED: [&str; 2] = [".git", "node_modules"];

#[derive(Default)]
pub struct Found {
    /// Absolute, as reached from a root; each real file once.
    pub files: Vec<PathBuf>,
    pub roots: Vec<PathBuf>,
    /// As the user named them.
    pub empty_roots: Vec<PathBuf>,
    pub faults: Vec<Finding>,
}

enum Item {
    File { path: PathBuf, identity: (u64, u64) },
    Fault(Box<Finding>),
}

pub fn find(host: &Host, policies: &[&Policy], roots: &[PathBuf]) -> Result<Found> {
    let selectors: Vec<_> = policies.iter().map(|policy| host.selector(policy)).collect();
    let is_wanted = |path: &Path| selectors.iter().any(|selects| selects(path));
    let (mut found, mut files) = (Found::default(), Vec::new());
    for named in roots {
        let kind = named.metadata().with_context(|| format!("cannot check {}", named.display()))?;
        let root = path::clean(&std::path::absolute(named)?);
        // A pre-commit hook names thousands of files, and a walk starts threads.
        let items = match kind.is_dir() {
            true => walk(&root, &is_wanted),
            false => Vec::from_iter(
                is_wanted(&root)
                    .then(|| Item::File { path: root.clone(), identity: (kind.dev(), kind.ino()) }),
            ),
        };
        if items.is_empty() {
            found.empty_roots.push(named.clone());
        }
        for item in items {
            match item {
                Item::File { path, identity } => files.push((identity, path)),
                Item::Fault(finding) => found.faults.push(*finding),
            }
        }
        found.roots.push(root);
    }
    found.files = distinct(files);
    Ok(found)
}

/// A file that links lead to by several ways is checked once, under its real path where that is one.
fn distinct(mut files: Vec<((u64, u64), PathBuf)>) -> Vec<PathBuf> {
    files.sort_unstable();
    let mut kept = Vec::new();
    for same in files.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, only)] = same {
            kept.push(only.clone());
            continue;
        }
        let mut ways: Vec<_> = same
            .iter()
            .map(|(_, path)| (path.canonicalize().unwrap_or_else(|_| path.clone()), path))
            .collect();
        ways.sort_by_key(|(real, path)| real != *path);
        let mut seen = HashSet::new();
        kept.extend(
            ways.into_iter()
                .filter(|(real, _)| seen.insert(real.clone()))
                .map(|(_, path)| path.clone()),
        );
    }
    kept.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    kept
}

fn walk(root: &Path, is_wanted: &(impl Fn(&Path) -> bool + Sync)) -> Vec<Item> {
    let mut builder = WalkBuilder::new(root);
    // As in Git, a `.gitignore` above the repository, such as a home folder's, does not count.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    builder.hidden(false).ignore(false).follow_links(true).require_git(in_repository);
    builder.filter_entry(|entry| !SKIPPED.iter().any(|name| entry.file_name() == *name));
    let (sender, items) = mpsc::channel();
    builder.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            let item = match entry {
                Ok(entry)
                    if entry.file_type().is_some_and(|kind| !kind.is_dir())
                        && is_wanted(entry.path()) =>
                {
                    let identity = entry.metadata().map_or((0, 0), |file| (file.dev(), file.ino()));
                    Some(Item::File { path: entry.into_path(), identity })
                }
                Ok(_) => None,
                Err(error) => fault(&error, is_wanted),
            };
            item.into_iter().for_each(|item| drop(sender.send(item)));
            WalkState::Continue
        })
    });
    drop(sender);
    items.into_iter().collect()
}

/// A link that loops or leads nowhere matters only where it stands for a file to check.
fn fault(error: &ignore::Error, is_wanted: impl Fn(&Path) -> bool) -> Option<Item> {
    match error {
        ignore::Error::WithDepth { err, .. } => fault(err, is_wanted),
        ignore::Error::WithPath { path, err } => {
            let cause = err.io_error()?;
            (is_wanted(path) || path.is_dir())
                .then(|| Item::Fault(Box::new(unreadable(path, &cause.kind()))))
        }
        _ => None,
    }
}
