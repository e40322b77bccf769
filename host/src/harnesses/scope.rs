use std::env;
use std::path::{Path, PathBuf};

use crate::events::path::Base;
use crate::store::Folders;

/// Whose settings: one project's, or the user's for every project.
#[derive(Clone, Debug)]
pub enum Scope {
    Project(PathBuf),
    /// One user's copy of a project, which git is to know nothing of.
    Local(PathBuf),
    User {
        home: PathBuf,
    },
}

impl Scope {
    pub fn user(folders: &Folders) -> Self {
        Self::User { home: folders.home.clone() }
    }

    pub fn root(&self) -> &Path {
        match self {
            Self::Project(root) | Self::Local(root) | Self::User { home: root } => root,
        }
    }

    pub fn is_project(&self) -> bool {
        !matches!(self, Self::User { .. })
    }

    /// A path from the root, unless the user's has been moved with this variable.
    pub fn movable(&self, path: &str, variable: &str) -> PathBuf {
        let moved = env::var(variable).ok().filter(|it| !it.is_empty() && !self.is_project());
        match moved.zip(env::current_dir().ok()) {
            Some((moved, cwd)) => Base { cwd: &cwd, home: self.root() }.absolute(&moved),
            None => self.root().join(path),
        }
    }
}
