//! Git's working trees, from the files that mark them. Nothing here starts `git`.

use std::path::{Path, PathBuf};

use super::disk;
use crate::events::path;

const MAX_POINTER: usize = 8 << 10;

/// The top folder of the working tree that a path is in.
pub fn root(path: &Path) -> Option<PathBuf> {
    let is_root =
        |folder: &&Path| folder.join(".git/HEAD").exists() || folder.join(".git").is_file();
    path.ancestors().find(is_root).map(Path::to_owned)
}

/// The path that one of git's small files holds.
fn pointer(file: &Path) -> Option<PathBuf> {
    let text = String::from_utf8(disk::read(file, MAX_POINTER).ok()?).ok()?;
    let target = text.strip_prefix("gitdir: ").unwrap_or(&text).trim_end_matches(['\r', '\n']);
    path::clean(&file.parent()?.join(target)).canonicalize().ok()
}

/// The main working tree of the linked one at `root`, or the folder of its bare repository.
pub fn main_of(root: &Path) -> Option<PathBuf> {
    let own = pointer(&root.join(".git"))?;
    // Any folder can point at a repository, and would then share its trust. The repository must point back.
    pointer(&own.join("gitdir")).filter(|back| *back == root.join(".git"))?;
    let common = pointer(&own.join("commondir")).filter(|common| own.starts_with(common))?;
    Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
}

/// The branch that is checked out around a path.
pub fn branch(path: &Path) -> Option<String> {
    let mark = root(path)?.join(".git");
    let head = disk::read(&pointer(&mark).unwrap_or(mark).join("HEAD"), MAX_POINTER).ok()?;
    let name = str::from_utf8(&head).ok()?.trim_end().strip_prefix("ref: refs/heads/")?;
    // A repository that keeps its references in a reftable leaves this in the file.
    (name != ".invalid").then(|| name.to_owned())
}
