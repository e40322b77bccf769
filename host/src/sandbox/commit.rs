//! Puts a call's staged changes on disk: all of them, or none.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::stage::{Node, StagedChange, Writing};
use crate::store::disk;

/// What was at a path before a change.
enum Before {
    Nothing,
    File(Vec<u8>),
    Link(PathBuf),
    /// A file of this length, which is added to.
    Shorter(u64),
    Folder,
}

pub fn commit(changes: &[StagedChange]) -> Result<()> {
    let mut undo = Vec::new();
    let done = changes.iter().try_for_each(|change| {
        let made = Before::of(change).and_then(|before| {
            // Only an append can fail half way.
            let is_append = matches!(before, Before::Shorter(_));
            let made = make(change);
            undo.extend((made.is_ok() || is_append).then_some((&change.path, before)));
            made
        });
        made.with_context(|| format!("cannot {} {}", change.verb(), change.path.display()))
    });
    if done.is_err() {
        // The first fault is the one to report.
        undo.iter().rev().for_each(|(path, before)| drop(before.restore(path)));
    }
    done
}

fn make(StagedChange { path, node }: &StagedChange) -> io::Result<()> {
    match node {
        Node::File { contents, how: Writing::Create } => disk::create(path, contents),
        Node::File { contents, how: Writing::Replace } => disk::replace(path, contents),
        Node::File { contents, how: Writing::Append(ours) } => {
            OpenOptions::new().append(true).create(true).open(path)?.write_all(&contents[*ours..])
        }
        Node::Dir => fs::create_dir_all(path),
        Node::Link(target) => symlink(target, path),
        Node::Removed => fs::remove_file(path),
    }
}

impl Before {
    fn of(StagedChange { path, node }: &StagedChange) -> io::Result<Self> {
        Ok(match (path.symlink_metadata(), node) {
            (Err(_), _) => Self::Nothing,
            (Ok(found), _) if found.is_symlink() => Self::Link(fs::read_link(path)?),
            (Ok(found), _) if found.is_dir() => Self::Folder,
            (Ok(found), Node::File { how: Writing::Append(_), .. }) => Self::Shorter(found.len()),
            _ => Self::File(fs::read(path)?),
        })
    }

    fn restore(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Nothing => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
            Self::File(contents) => disk::replace(path, contents),
            Self::Link(target) => symlink(target, path),
            Self::Shorter(length) => OpenOptions::new().write(true).open(path)?.set_len(*length),
            Self::Folder => Ok(()),
        }
    }
}
