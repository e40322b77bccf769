//! The versions of a repository's configuration and components that the user has accepted.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inputs::{CONFIG_FILE, Files};
use super::{ConfigFile, last_good};
use crate::events::path::Base;
use crate::limits;
use crate::store::ledger::digest;
use crate::store::{Folders, disk};

const FORMAT_VERSION: u64 = 1;
const MAX_VERSIONS: usize = 64;

/// Each component's SHA-256 by its policy's name; null for one that could not be read.
pub type Components = BTreeMap<String, Option<String>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Trust {
    version: u64,
    workspace: PathBuf,
    /// Of the latest version: the SHA-256 of `config.json`, and its components. Release 1 kept only these.
    config: String,
    components: Components,
    /// Oldest first.
    #[serde(default)]
    pub accepted: Vec<Version>,
}

#[derive(Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Version {
    /// The texts, by their files' names.
    pub files: BTreeMap<String, String>,
    pub components: Components,
}

fn file_for(folders: &Folders, workspace: &Path) -> PathBuf {
    let name = disk::key([workspace.as_os_str().as_encoded_bytes()]);
    folders.state_dir.join("trust").join(name).with_extension("json")
}

pub fn file(folders: &Folders) -> PathBuf {
    file_for(folders, &folders.repository)
}

/// What the digest of the version that was last in force in this worktree is kept under.
pub fn pointer(folders: &Folders) -> PathBuf {
    folders.workspace.join("the version in force")
}

/// Where an accepted component is kept, so that it can stay in force.
pub fn kept_component(within: &Path, sha256: &str) -> PathBuf {
    within.join("trusted-components").join(sha256).with_extension("wasm")
}

/// Where a file's `component` may be: from the file's folder, and for a project's file from the workspace.
pub fn component_paths(folders: &Folders, file: &ConfigFile, component: &str) -> Vec<PathBuf> {
    let mut bases = vec![file.path.parent().unwrap_or(&folders.workspace).to_owned()];
    let mut outside = folders.managed_dirs.iter().chain([&folders.user_config_dir]);
    if !outside.any(|folder| file.path.parent() == Some(folder)) {
        let main = &folders.repository;
        bases.extend([folders.workspace.clone(), crate::store::harness_dir_in(main), main.clone()]);
    }
    bases.iter().map(|cwd| Base { cwd, home: &folders.home }.absolute(component)).collect()
}

pub fn component_path(folders: &Folders, file: &ConfigFile, component: &str) -> PathBuf {
    let mut paths = component_paths(folders, file, component);
    paths.swap_remove(paths.iter().position(|path| path.exists()).unwrap_or(0))
}

fn components(
    folders: &Folders,
    project: &ConfigFile,
) -> impl Iterator<Item = (String, Option<Vec<u8>>)> {
    project.config.policies.iter().filter_map(|(name, entry)| {
        let path = component_path(folders, project, entry.component.as_ref()?);
        Some((name.clone(), disk::read(&path, limits::COMPONENT).ok()))
    })
}

impl Version {
    /// The project as it is now.
    pub fn of(folders: &Folders, project: &ConfigFile) -> Self {
        let settings = project.settings_files.iter();
        let settings = settings
            .filter_map(|(name, file)| Some((format!("{name}.toml"), file.text.clone().ok()?)));
        let hashed = components(folders, project)
            .map(|(name, bytes)| (name, bytes.as_deref().map(disk::sha256)));
        Self {
            files: settings.chain([(CONFIG_FILE.to_owned(), project.text.clone())]).collect(),
            components: hashed.collect(),
        }
    }

    /// As if its files lay in that folder.
    pub fn parse(&self, folder: &Path) -> ConfigFile {
        let file = |(name, text): (&String, &String)| {
            (name.clone(), (folder.join(name), Ok(text.clone())))
        };
        let (path, files): (_, Files) =
            (folder.join(CONFIG_FILE), self.files.iter().map(file).collect());
        ConfigFile::of(&path, &files).unwrap_or_else(|| ConfigFile::parse(&path, ""))
    }
}

impl Trust {
    /// None where nothing was accepted, or the file is damaged. One of a later version is an error.
    fn read(file: &Path) -> Result<Option<Self>> {
        let stored: Value = fs::read(file)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let is_known = stored["version"].as_u64() <= Some(FORMAT_VERSION);
        ensure!(
            is_known,
            "{} was written by a later harness-host; upgrade this one",
            file.display()
        );
        Ok(serde_json::from_value(stored).ok())
    }

    pub fn stored(folders: &Folders) -> Result<Option<Self>> {
        Self::read(&file(folders))
    }

    /// Whether release 1 accepted just this, for the repository or for this one of its worktrees.
    pub fn release_1_accepted(folders: &Folders, now: &Version) -> bool {
        let config = disk::sha256(now.files.get(CONFIG_FILE).map_or(&[], |text| text.as_bytes()));
        let stored =
            [&folders.repository, &folders.workspace].map(|it| Self::read(&file_for(folders, it)));
        let mut stored = stored.into_iter().flatten().flatten();
        stored.any(|it| {
            it.accepted.is_empty() && it.config == config && it.components == now.components
        })
    }

    /// Accepts this version, as the latest.
    pub fn accept(folders: &Folders, project: &ConfigFile, version: Version) -> Result<()> {
        let cannot_write = || format!("cannot write to {}", folders.state_dir.display());
        let _lock = disk::lock(&folders.state_dir.join("trust.lock")).with_context(cannot_write)?;
        let mut accepted = Self::stored(folders)?.unwrap_or_default().accepted;
        for bytes in components(folders, project).filter_map(|(_, bytes)| bytes) {
            disk::replace_private(
                &kept_component(&folders.state_dir, &disk::sha256(&bytes)),
                &bytes,
            )
            .with_context(cannot_write)?;
        }
        last_good::keep(folders, &pointer(folders), &digest(Some(&version)).to_string());
        accepted.retain(|earlier| *earlier != version);
        accepted.drain(..accepted.len().saturating_sub(MAX_VERSIONS - 1));
        let (config, components) =
            (disk::sha256(project.text.as_bytes()), version.components.clone());
        accepted.push(version);
        let trust = Self {
            version: FORMAT_VERSION,
            workspace: folders.repository.clone(),
            config,
            components,
            accepted,
        };
        disk::replace_private(&file(folders), &serde_json::to_vec_pretty(&trust)?)
            .with_context(cannot_write)
    }

    /// Whether there was any trust to take back.
    pub fn revoke(folders: &Folders) -> Result<bool> {
        Self::stored(folders)?;
        let remove = |workspace| match fs::remove_file(file_for(folders, workspace)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        };
        Ok(remove(&folders.repository)? | remove(&folders.workspace)?)
    }
}
