//! Changes a `config.json` for the user, leaving the rest of it as it was.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::json_text::JsonText;
use super::trust::{Trust, Version};
use super::{Inputs, Owner};
use crate::sandbox::Runtime;
use crate::store::{Folders, disk};

/// A configuration file, open for a change.
pub struct Editor {
    pub folders: Folders,
    pub path: PathBuf,
    pub text: JsonText,
    /// Nothing in the project's file waits for trust, so the user's own change need not either.
    keeps_trust: bool,
}

impl Editor {
    /// For the project, this is the file that `--config` names in its place, if any.
    pub fn open(folders: Folders, owner: Owner) -> Result<Self> {
        let (inputs, is_chosen) = (Inputs::read(&folders, true), folders.chosen_config.is_some());
        let (path, layer) = match owner {
            Owner::Project => (folders.project_config(), inputs.project(&folders)),
            owner => (owner.config(&folders), inputs.of(owner, &folders)),
        };
        let text = match layer {
            Some(file) if !file.errors.is_empty() && (path.exists() || !is_chosen) => {
                bail!(file.errors.join("\n"))
            }
            Some(file) if file.value.is_null() => JsonText::parse(&format!("{}{{}}\n", file.text))?,
            Some(file) => JsonText::parse(&file.text)?,
            None => JsonText::parse("")?,
        };
        let keeps_trust = owner == Owner::Project
            && !is_chosen
            && !inputs
                .plan(&folders, &Runtime::new(folders.clone().into()).hurried(true), true)
                .project_waits;
        Ok(Self { folders, path, text, keeps_trust })
    }

    pub fn save(&self) -> Result<()> {
        let text = self.text.text();
        disk::replace(&self.path, text.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        if self.keeps_trust {
            let project = Inputs::read(&self.folders, true).project(&self.folders);
            // Not what another writer may have put there since.
            if let Some(project) = project.filter(|project| project.text == text) {
                Trust::accept(&self.folders, &project, Version::of(&self.folders, &project))?;
            }
        }
        Ok(())
    }
}
