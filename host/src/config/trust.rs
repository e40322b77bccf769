//! The user's acceptance of a project's configuration and components, as they then were.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ConfigFile;
use super::plan::component_path;
use crate::limits;
use crate::store::{Folders, disk};

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    version: u32,
    workspace: PathBuf,
    /// The SHA-256 of the configuration's text.
    config: String,
    /// Each component's SHA-256 by its policy's name; null for one that could not be read.
    pub components: BTreeMap<String, Option<String>>,
}

pub fn file(folders: &Folders) -> PathBuf {
    let name = disk::key([folders.workspace.as_os_str().as_encoded_bytes()]);
    folders.state_dir.join("trust").join(name).with_extension("json")
}

impl Trust {
    /// The project as it is now.
    pub fn of(folders: &Folders, project: &ConfigFile) -> Self {
        let components = project.config.policies.iter().filter_map(|(name, entry)| {
            let path = component_path(folders, project, entry.component.as_ref()?);
            Some((
                name.clone(),
                disk::read(&path, limits::COMPONENT).ok().map(|bytes| disk::sha256(&bytes)),
            ))
        });
        Self {
            version: FORMAT_VERSION,
            workspace: folders.workspace.clone(),
            config: disk::sha256(project.text.as_bytes()),
            components: components.collect(),
        }
    }

    /// What the user last accepted.
    pub fn stored(folders: &Folders) -> Option<Self> {
        serde_json::from_slice(&fs::read(file(folders)).ok()?).ok()
    }

    pub fn save(&self, folders: &Folders) -> io::Result<()> {
        disk::replace_private(&file(folders), &serde_json::to_vec_pretty(self)?)
    }

    /// Whether there was any trust to take back.
    pub fn revoke(folders: &Folders) -> io::Result<bool> {
        match fs::remove_file(file(folders)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true),
        }
    }
}
