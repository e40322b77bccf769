//! One layer of the configuration. A plan is made from a list of them, each lying over those before it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::file::PolicyConfig;
use super::shared::Pinned;
use super::trust::{self, Components, Version};
use super::{ConfigFile, Mode};
use crate::sandbox::Source;
use crate::store::Folders;

/// Whose a layer is. A shared set is theirs who extend it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Owner {
    /// That one of the managed folders.
    Managed(usize),
    User,
    Project,
    /// `--config`, in place of the project's files of those names.
    Chosen,
}

impl Owner {
    pub fn is_managed(self) -> bool {
        matches!(self, Self::Managed(_))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Managed(_) => "managed",
            Self::User => "user",
            Self::Project => "project",
            Self::Chosen => "--config",
        }
    }

    /// Where its `config.json` is, or would be.
    pub fn config(self, folders: &Folders) -> PathBuf {
        match self {
            Self::Managed(at) => folders.managed_dirs[at].join(super::inputs::CONFIG_FILE),
            Self::User => folders.user_config(),
            Self::Project => folders.harness_dir.join(super::inputs::CONFIG_FILE),
            Self::Chosen => folders.project_config(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// The user wrote it, named it or accepted it.
    Trusted,
    /// An accepted version of the project's files, which stays in force while the present one is not.
    Earlier,
    Untrusted,
}

pub struct Layer {
    pub owner: Owner,
    pub file: ConfigFile,
    pub standing: Standing,
    /// Loading holds a component to its hash, so it cannot be swapped after trust was checked.
    pub components: Components,
    /// The folder that has copies of its components, where they are not read from its own.
    pub copies_in: Option<PathBuf>,
    pub shared: Option<Pinned>,
}

impl Layer {
    /// The owner's own files, as they are now.
    pub fn own(owner: Owner, file: ConfigFile, folders: &Folders) -> Self {
        let components = Version::of(folders, &file).components;
        Self { owner, file, standing: Standing::Trusted, components, copies_in: None, shared: None }
    }

    pub fn entry(&self, name: &str) -> Option<&PolicyConfig> {
        self.file.config.policies.get(name)
    }

    pub fn is_trusted(&self) -> bool {
        self.standing != Standing::Untrusted
    }

    pub fn component(&self, name: &str, folders: &Folders) -> Option<Source> {
        let named = self.entry(name)?.component.as_ref()?;
        let sha256 = self.components.get(name).cloned().flatten().unwrap_or_default();
        let file = match self.copies_in.as_ref().filter(|_| !sha256.is_empty()) {
            Some(folder) => trust::kept_component(folder, &sha256),
            None => trust::component_path(folders, &self.file, named),
        };
        Some(Source { file: Some(file), sha256 })
    }

    pub fn folder(&self) -> &Path {
        self.file.path.parent().unwrap_or(&self.file.path)
    }
}

/// Where a managed folder turns the policy on: how many layers there are up to that folder's last.
/// Those after it can only tighten the policy.
pub fn fixed_by(name: &str, layers: &[Layer]) -> Option<usize> {
    let (mut mode, mut end) = (None, 0);
    let folders = layers.chunk_by(|a, b| a.owner == b.owner);
    for folder in folders.take_while(|folder| folder[0].owner.is_managed()) {
        end += folder.len();
        for entry in folder.iter().filter_map(|layer| layer.entry(name)) {
            mode = Some(entry.mode.or(mode).unwrap_or_default());
        }
        if mode > Some(Mode::Off) {
            return Some(end);
        }
    }
    None
}
