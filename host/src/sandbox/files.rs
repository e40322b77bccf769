//! The `files` import: each path is resolved, held against the grants, and only then touched.

use std::fs::DirEntry;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::grants::{FileAccess, Grants};
use super::stage::{Node, NodeKind, StagedChange, View, Writing};
use super::wit::files::{Entry, EntryKind, Failure, WriteMode};
use crate::events::path;
use crate::limits;
use crate::store::Folders;

const MAX_PATH: usize = 4096;

type Result<T> = std::result::Result<T, Failure>;

/// What a call may reach beyond the policy's grants.
#[derive(Clone, Default)]
pub struct ExtraPaths {
    /// Files and folders that may be read.
    pub readable: Vec<PathBuf>,
    /// Folders whose names and sizes may be seen.
    pub visible: Vec<PathBuf>,
    /// The policy's own folder, in which it may do anything.
    pub own: Option<PathBuf>,
}

pub struct Files {
    pub(super) folders: Arc<Folders>,
    grants: Grants,
    /// Worked out at the first use, since most calls touch no file.
    access: Option<FileAccess>,
    named: ExtraPaths,
    view: View,
    changes: Vec<StagedChange>,
    staged_bytes: usize,
    pub(super) bytes_read: usize,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Self::NotFound,
            ErrorKind::FileTooLarge => Self::TooLarge,
            _ => Self::Other(error.to_string()),
        }
    }
}

fn allow(allowed: bool) -> Result<()> {
    if allowed { Ok(()) } else { Err(Failure::Denied) }
}

impl Files {
    pub fn new(folders: Arc<Folders>, grants: Grants, named: ExtraPaths, view: View) -> Self {
        Self {
            folders,
            grants,
            access: None,
            named,
            view,
            changes: Vec::new(),
            staged_bytes: 0,
            bytes_read: 0,
        }
    }

    pub fn denied(folders: Arc<Folders>) -> Self {
        Self::new(folders, Grants::default(), ExtraPaths::default(), View::default())
    }

    pub(super) fn into_changes(self) -> Vec<StagedChange> {
        self.changes
    }

    pub(super) fn access(&mut self) -> &FileAccess {
        self.access.get_or_insert_with(|| {
            FileAccess::new(&self.grants, &self.folders, self.named.own.as_deref(), &mut self.view)
        })
    }

    fn absolute(&self, path: &str) -> Result<PathBuf> {
        if path.len() > MAX_PATH || path.contains('\0') {
            return Err(Failure::Other("not a valid path".to_owned()));
        }
        Ok(match (path.strip_prefix("$own/"), &self.named.own) {
            (Some(rest), Some(own)) => path::clean(&own.join(rest)),
            _ => self.folders.base().absolute(path),
        })
    }

    fn is_visible(&self, asked: &Path) -> bool {
        self.named
            .visible
            .iter()
            .chain(&self.named.readable)
            .any(|folder| asked.starts_with(folder))
    }

    pub(super) fn read(&mut self, path: &str) -> Result<Vec<u8>> {
        let asked = self.absolute(path)?;
        let real = self.view.resolve(&asked)?;
        let is_named = |named: &PathBuf| {
            asked.starts_with(named)
                && self.view.resolve(named).is_ok_and(|named| real.starts_with(named))
        };
        allow(self.named.readable.iter().any(is_named) || self.access().reads(&real))?;
        let contents = self.view.read(&real)?;
        self.bytes_read += contents.len();
        Ok(contents)
    }

    pub(super) fn stat(&mut self, path: &str) -> Result<Entry> {
        let asked = self.absolute(path)?;
        let at = self.view.resolve_folder_of(&asked)?;
        // A grant's root may itself be a link, and is known by its target.
        allow(
            self.is_visible(&asked)
                || self.access().sees(&at)
                || self.view.resolve(&at).is_ok_and(|real| self.access().sees(&real)),
        )?;
        self.entry(&at, None)
    }

    pub(super) fn list_dir(&mut self, path: &str) -> Result<Vec<Entry>> {
        let asked = self.absolute(path)?;
        let folder = self.view.resolve(&asked)?;
        let whole = self.is_visible(&asked) || self.access().reads_all_in(&folder);
        allow(whole || self.access().sees(&folder))?;
        let mut entries = Vec::new();
        for (name, listed) in self.view.names(&folder)? {
            let path = folder.join(name);
            if whole || self.access().reads(&path) {
                entries.extend(self.entry(&path, listed.as_ref()));
            } else if self.access().sees(&path) {
                entries.extend(
                    self.entry(&path, listed.as_ref())
                        .ok()
                        .filter(|entry| entry.kind == EntryKind::Dir),
                );
            }
        }
        Ok(entries)
    }

    fn entry(&mut self, at: &Path, listed: Option<&DirEntry>) -> Result<Entry> {
        let own = self.view.listed_metadata(at, listed)?;
        let target = if own.kind == NodeKind::Link { self.view.link_target(at) } else { None };
        let kind = match target {
            Some(_) => self
                .view
                .resolve(at)
                .and_then(|real| self.view.metadata(&real))
                .ok()
                .map(|found| found.kind),
            None => Some(own.kind),
        };
        Ok(Entry {
            name: at.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            kind: match kind {
                Some(NodeKind::File) => EntryKind::File,
                Some(NodeKind::Dir) => EntryKind::Dir,
                Some(_) => EntryKind::Other,
                None => EntryKind::Missing,
            },
            size: own.size,
            modified_unix_ms: own.modified_unix_ms,
            link_target: target.map(|target| path::text(&path::clean(&target))),
        })
    }

    fn kind(&self, path: &Path) -> Result<Option<NodeKind>> {
        match self.view.metadata(path).map_err(Failure::from) {
            Ok(found) => Ok(Some(found.kind)),
            Err(Failure::NotFound) => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    pub(super) fn write(
        &mut self,
        path: &str,
        mut contents: Vec<u8>,
        mode: WriteMode,
    ) -> Result<()> {
        let asked = self.absolute(path)?;
        let is_new = mode == WriteMode::CreateNew;
        let real = if is_new {
            self.view.resolve_folder_of(&asked)?
        } else {
            self.view.resolve(&asked)?
        };
        allow(self.access().writes(&real))?;
        let mut how = match mode {
            WriteMode::CreateNew => Writing::Create,
            WriteMode::Append => Writing::Append(0),
            WriteMode::Replace => Writing::Replace,
        };
        match self.kind(&real)? {
            Some(_) if is_new => return Err(Failure::Exists),
            Some(NodeKind::File) if mode == WriteMode::Append => {
                let before = self.view.read(&real)?;
                (how, contents) = (Writing::Append(before.len()), [before, contents].concat());
            }
            Some(NodeKind::File) | None => {}
            Some(_) => return Err(Failure::Other("not a regular file".to_owned())),
        }
        if contents.len() > limits::FILE || self.staged_bytes + contents.len() > limits::STAGED {
            return Err(Failure::TooLarge);
        }
        self.staged_bytes += contents.len();
        self.stage(real, Node::File { contents: contents.into(), how })
    }

    pub(super) fn make_dir(&mut self, path: &str) -> Result<()> {
        let real = self.view.resolve(&self.absolute(path)?)?;
        allow(self.access().makes_folder(&real))?;
        // This is how a policy learns that it runs in an agent's sandbox, before its commit fails.
        let own = self.named.own.as_ref().filter(|_| self.view.hidden.is_none());
        if own.is_some_and(|own| self.view.resolve(own).is_ok_and(|own| own == real)) {
            tempfile::tempfile_in(real.ancestors().find(|it| it.is_dir()).unwrap_or(&real))?;
        }
        match self.kind(&real)? {
            Some(NodeKind::Dir) => Ok(()),
            Some(_) => Err(Failure::Exists),
            None => self.stage(real, Node::Dir),
        }
    }

    /// The target must be writable too, or a link would lead other programs out of the grant.
    pub(super) fn link(&mut self, path: &str, target: &str) -> Result<()> {
        let (at, target) =
            (self.view.resolve_folder_of(&self.absolute(path)?)?, self.absolute(target)?);
        let real_target = self.view.resolve(&target)?;
        allow(self.access().writes(&at) && self.access().writes(&real_target))?;
        if self.kind(&at)?.is_some() {
            Err(Failure::Exists)
        } else {
            self.stage(at, Node::Link(target))
        }
    }

    pub(super) fn remove(&mut self, path: &str) -> Result<()> {
        let at = self.view.resolve_folder_of(&self.absolute(path)?)?;
        allow(self.access().writes(&at))?;
        match self.kind(&at)? {
            Some(NodeKind::File | NodeKind::Link) => self.stage(at, Node::Removed),
            Some(_) => Err(Failure::Other("neither a file nor a link".to_owned())),
            None => Err(Failure::NotFound),
        }
    }

    /// Stages the node, after the folders above it that are missing.
    fn stage(&mut self, path: PathBuf, node: Node) -> Result<()> {
        let mut changes = Vec::new();
        for folder in path.ancestors().skip(1) {
            match self.kind(folder)? {
                Some(NodeKind::Dir) => break,
                Some(_) => {
                    return Err(Failure::Other(format!("{} is not a folder", folder.display())));
                }
                None => changes.push(StagedChange { path: folder.to_owned(), node: Node::Dir }),
            }
        }
        changes.reverse();
        changes.push(StagedChange { path, node });
        if self.changes.len() + changes.len() > limits::STAGED_CHANGES {
            return Err(Failure::TooLarge);
        }
        changes.iter().for_each(|change| self.view.apply(change));
        self.changes.append(&mut changes);
        Ok(())
    }
}
