//! A copy of each configuration file as it last was without a fault.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::inputs::Files;
use crate::store::{Folders, disk};

fn copy_of(folders: &Folders, file: &Path) -> PathBuf {
    folders.state_dir.join("last-good").join(disk::key([file.as_os_str().as_encoded_bytes()]))
}

pub fn recall(folders: &Folders, file: &Path) -> Option<String> {
    fs::read_to_string(copy_of(folders, file)).ok()
}

pub fn keep(folders: &Folders, file: &Path, text: &str) {
    if recall(folders, file).as_deref() != Some(text) {
        // Without a copy, a later fault costs the parts at fault, and the user is told.
        let _ = disk::replace_private(&copy_of(folders, file), text.as_bytes());
    }
}

/// The files, with its last good version for each that is `faulty`. The others are kept as such.
pub fn mend(folders: &Folders, files: &Files, faulty: &BTreeSet<PathBuf>, keeps: bool) -> Files {
    let mut files = files.clone();
    for (path, text) in files.values_mut() {
        match text {
            _ if faulty.contains(path) => {
                // A new worktree has none of its own yet.
                let in_main =
                    path.strip_prefix(&folders.workspace).map(|it| folders.repository.join(it));
                recall(folders, path)
                    .or_else(|| recall(folders, &in_main.ok()?))
                    .into_iter()
                    .for_each(|good| *text = Ok(good))
            }
            Ok(text) if keeps => keep(folders, path, text),
            _ => {}
        }
    }
    files
}
