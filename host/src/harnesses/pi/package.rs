//! Our extension and skills as a package, which supervised runs load and release 1 installed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::config::json_text::JsonText;
use crate::harnesses::install::{self, Files, InJson, Offer};
use crate::harnesses::wiring::{embedded, integration};
use crate::store::disk;

/// pi resolves this from the settings file, so it holds no path of this machine.
const SOURCE: &str = "./harness-host";

/// Release 1's entry in pi's settings, which `install` now takes out.
pub struct Package;

impl InJson for Package {
    fn find(&self, settings: &JsonText) -> Vec<String> {
        install::items(settings, "/packages".to_owned())
            .filter(|(_, package)| package.get("source").unwrap_or(package) == SOURCE)
            .map(|(place, _)| place)
            .collect()
    }

    fn is_wanted(&self, _offer: &Offer) -> bool {
        false
    }

    fn put(&self, _settings: &mut JsonText, _program: &str) -> Result<()> {
        Ok(())
    }
}

fn files(program: &str) -> Result<Files> {
    let mut manifest: Value = serde_json::from_slice(integration("pi/package.json")?)?;
    manifest["harnessHost"]["command"] = program.into();
    let mut files = Files::from([("package.json".into(), format!("{manifest:#}\n").into())]);
    files.extend(embedded("integrations/pi/src", "src"));
    files.extend(embedded("integrations/pi/skills", "skills"));
    Ok(files)
}

/// Writes the package into the user's data folder and gives its path, for `pi -e`.
pub fn materialise(data_dir: &Path, program: &str) -> Result<PathBuf> {
    let files = files(program)?;
    // Named for its contents, so that a job never sees its package change.
    let folder = data_dir.join("pi").join(disk::key(files.values().map(Vec::as_slice)));
    for (name, contents) in files {
        let path = folder.join(name);
        if install::read_if_present(&path)?.as_ref() != Some(&contents) {
            install::write(&path, &contents)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(folder)
}
