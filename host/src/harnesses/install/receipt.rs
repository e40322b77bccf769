//! What `install` remembers of one project or home, so that it can tell its own files from the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::changes::read_if_present;
use crate::harnesses::Scope;
use crate::store::disk;

const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Receipt {
    version: u64,
    /// By harness, the SHA-256 of each file as it was written.
    pub files: BTreeMap<String, BTreeMap<PathBuf, String>>,
    /// By settings file, the JSON pointers that were there already, and empty.
    pub empty_settings: BTreeMap<PathBuf, Vec<String>>,
    /// Files and folders that were there already, and empty.
    pub empty_paths: BTreeSet<PathBuf>,
    #[serde(skip)]
    path: PathBuf,
}

impl Receipt {
    pub fn load(data_dir: &Path, scope: &Scope) -> Result<Self> {
        let name = match scope {
            Scope::Project(root) => disk::key([root.as_os_str().as_encoded_bytes()]),
            Scope::Local(root) => disk::key([root.as_os_str().as_encoded_bytes(), b"local"]),
            Scope::User { .. } => "user".to_owned(),
        };
        let path = data_dir.join("installs").join(name).with_extension("json");
        let Some(saved) = read_if_present(&path)? else {
            return Ok(Self { version: VERSION, path, ..Self::default() });
        };
        let damaged = || format!("{} is damaged; remove it and try again", path.display());
        let saved: serde_json::Value = serde_json::from_slice(&saved).with_context(damaged)?;
        ensure!(
            saved["version"].as_u64() <= Some(VERSION),
            "{} was written by a newer harness-host; upgrade this one",
            path.display()
        );
        let receipt = serde_json::from_value(saved).with_context(damaged)?;
        Ok(Self { path, ..receipt })
    }

    pub fn save(&self) -> Result<()> {
        if !self.files.is_empty() {
            disk::replace_private(&self.path, &serde_json::to_vec_pretty(self)?)
        } else if self.path.exists() {
            std::fs::remove_file(&self.path)
        } else {
            Ok(())
        }
        .with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn wrote(&self, path: &Path, contents: &[u8]) -> bool {
        let digest = disk::sha256(contents);
        self.files.values().any(|files| files.get(path) == Some(&digest))
    }
}
