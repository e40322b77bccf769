//! Changes that are not yet on disk, and the file system as it looks with them.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use crate::limits;
use crate::store::disk;

const MAX_LINKS: usize = 40;

#[derive(Clone, Debug)]
pub enum Node {
    File { contents: Arc<[u8]>, how: Writing },
    Dir,
    Link(PathBuf),
    Removed,
}

#[derive(Clone, Copy, Debug)]
pub enum Writing {
    Create,
    Replace,
    /// Only the bytes from this offset on are ours. Others may be adding to the file too.
    Append(usize),
}

#[derive(Clone, Debug)]
pub struct StagedChange {
    pub path: PathBuf,
    pub node: Node,
}

impl StagedChange {
    pub fn verb(&self) -> &'static str {
        match self.node {
            Node::File { .. } => "write",
            Node::Dir => "make",
            Node::Link(_) => "link",
            Node::Removed => "remove",
        }
    }

    pub fn lay_over(&self, overlay: &mut Arc<Overlay>) {
        Arc::make_mut(overlay).insert(self.path.clone(), self.node.clone());
    }
}

/// What lies over the disk: a replay's earlier changes, then this call's.
pub type Overlay = BTreeMap<PathBuf, Node>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    File,
    Dir,
    Link,
    Other,
}

pub struct Metadata {
    pub kind: NodeKind,
    pub size: u64,
    pub modified_unix_ms: u64,
}

#[derive(Default)]
pub struct View {
    overlay: Arc<Overlay>,
    /// Folders as asked for, and with their links resolved.
    resolved: HashMap<OsString, PathBuf>,
    now: u64,
    /// A folder of which only the overlay is seen.
    pub hidden: Option<PathBuf>,
}

impl View {
    pub fn new(overlay: Arc<Overlay>, now: u64) -> Self {
        Self { overlay, now, ..Self::default() }
    }

    fn hides(&self, path: &Path) -> bool {
        self.hidden.as_ref().is_some_and(|hidden| path.starts_with(hidden))
    }

    pub fn apply(&mut self, change: &StagedChange) {
        self.resolved.clear();
        change.lay_over(&mut self.overlay);
    }

    /// Does not follow a link at the end.
    pub fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.listed_metadata(path, None)
    }

    /// As `metadata`. An entry of a listing spares the system the walk along the whole path.
    pub fn listed_metadata(&self, path: &Path, listed: Option<&DirEntry>) -> io::Result<Metadata> {
        let (kind, size) = match self.overlay.get(path) {
            Some(Node::File { contents, .. }) => (NodeKind::File, contents.len() as u64),
            Some(Node::Dir) => (NodeKind::Dir, 0),
            Some(Node::Link(_)) => (NodeKind::Link, 0),
            Some(Node::Removed) => return Err(ErrorKind::NotFound.into()),
            None if self.hides(path) => return Err(ErrorKind::NotFound.into()),
            None => {
                let found = listed.map_or_else(|| path.symlink_metadata(), DirEntry::metadata)?;
                let kinds = [
                    (found.is_file(), NodeKind::File),
                    (found.is_dir(), NodeKind::Dir),
                    (found.is_symlink(), NodeKind::Link),
                ];
                let kind = kinds
                    .into_iter()
                    .find_map(|(is, kind)| is.then_some(kind))
                    .unwrap_or(NodeKind::Other);
                let modified = found.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
                return Ok(Metadata {
                    kind,
                    size: found.len(),
                    modified_unix_ms: modified.as_millis() as u64,
                });
            }
        };
        Ok(Metadata { kind, size, modified_unix_ms: self.now })
    }

    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match self.overlay.get(path) {
            Some(Node::Link(target)) => Some(target.clone()),
            Some(_) => None,
            None => Some(path.parent()?.join(fs::read_link(path).ok()?)),
        }
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.overlay.get(path) {
            Some(Node::File { contents, .. }) => Ok(contents.to_vec()),
            Some(Node::Removed) => Err(ErrorKind::NotFound.into()),
            Some(_) => Err(io::Error::other("not a regular file")),
            None if self.hides(path) => Err(ErrorKind::NotFound.into()),
            None => disk::read(path, limits::FILE),
        }
    }

    /// Sorted. May name what the overlay has removed.
    pub fn names(&self, folder: &Path) -> io::Result<Vec<(OsString, Option<DirEntry>)>> {
        let mut names = match self.overlay.get(folder) {
            Some(Node::Dir) => Vec::new(),
            _ => fs::read_dir(folder)?
                .map(|entry| entry.map(|entry| (entry.file_name(), Some(entry))))
                .collect::<io::Result<_>>()?,
        };
        let after = self
            .overlay
            .range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded))
            .map(|(path, _)| path);
        let children = after
            .take_while(|path| path.starts_with(folder))
            .filter(|path| path.parent() == Some(folder));
        names.extend(children.filter_map(|path| path.file_name()).map(|name| (name.into(), None)));
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        names.dedup_by(|a, b| a.0 == b.0);
        Ok(names)
    }

    /// The path with every link followed. What does not exist stays as written.
    pub fn resolve(&mut self, path: &Path) -> io::Result<PathBuf> {
        let path = self.resolve_folder_of(path)?;
        match self.link_target(&path) {
            Some(target) => self.follow(&target, &mut 1),
            None => Ok(path),
        }
    }

    /// As `resolve`, but a link at the end stays.
    pub fn resolve_folder_of(&mut self, path: &Path) -> io::Result<PathBuf> {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Ok(path.to_owned());
        };
        if !self.resolved.contains_key(folder.as_os_str()) {
            let real = self.follow(folder, &mut 0)?;
            self.resolved.insert(folder.into(), real);
        }
        Ok(self.resolved[folder.as_os_str()].join(name))
    }

    fn follow(&mut self, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        let mut resolved = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                resolved.pop();
                continue;
            }
            resolved.push(part);
            if self.resolved.get(resolved.as_os_str()) == Some(&resolved) {
                continue;
            }
            let Some(target) = self.link_target(&resolved) else {
                self.resolved.insert(resolved.clone().into(), resolved.clone());
                continue;
            };
            *links += 1;
            if *links > MAX_LINKS {
                return Err(io::Error::other("too many levels of links"));
            }
            resolved = self.follow(&target, links)?;
        }
        Ok(resolved)
    }
}
