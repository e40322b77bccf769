use std::path::PathBuf;

use crate::store::Folders;

/// How a [`Host`](crate::Host) is opened.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) workspace: Option<PathBuf>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) home: Option<PathBuf>,
    pub(crate) config_dir: Option<PathBuf>,
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) state_dir: Option<PathBuf>,
    pub(crate) harness: Option<String>,
    pub(crate) without_bundled: bool,
    /// Runs only what the managed layer turns on, and asks no model.
    pub(crate) managed_only: bool,
    pub(crate) replay: bool,
    pub(crate) dialogs: bool,
    /// The process ends with its event, so a question for the model needs a process of its own.
    pub(crate) one_shot: bool,
    /// Someone waits for the first answer, and this process is the binary, which can compile later.
    pub(crate) hurried: bool,
}

impl Options {
    /// The project. By default, the nearest folder up with a harness folder or `.git`.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self { workspace: Some(folder.into()), ..self }
    }

    /// A trusted file to read in place of the project's configuration.
    pub fn config(self, file: impl Into<PathBuf>) -> Self {
        Self { config: Some(file.into()), ..self }
    }

    /// What `~` stands for. The three folders below are then in it, whatever the environment says.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self { home: Some(folder.into()), ..self }
    }

    /// The folder of the user's own configuration, in place of `~/.config/harness-host`.
    pub fn config_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { config_dir: Some(folder.into()), ..self }
    }

    /// Where compiled policies are kept, in place of `~/.cache/harness-host`.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// Where sessions, trust and the journal are kept, in place of `~/.local/state/harness-host`.
    pub fn state_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { state_dir: Some(folder.into()), ..self }
    }

    /// Runs only the policies that a configuration gives a `component`.
    pub fn without_bundled(self) -> Self {
        Self { without_bundled: true, ..self }
    }

    pub(crate) fn folders(&self) -> anyhow::Result<Folders> {
        let absolute =
            |folder: &Option<PathBuf>| folder.as_ref().map(std::path::absolute).transpose();
        let home = absolute(&self.home)?;
        let found =
            Folders::new(self.workspace.as_deref(), self.config.as_deref(), home.as_deref())?;
        Ok(Folders {
            user_config_dir: absolute(&self.config_dir)?.unwrap_or(found.user_config_dir),
            cache_dir: absolute(&self.cache_dir)?.unwrap_or(found.cache_dir),
            state_dir: absolute(&self.state_dir)?.unwrap_or(found.state_dir),
            is_managed_only: self.managed_only,
            ..found
        })
    }

    pub(crate) fn harness_name(&self) -> &str {
        self.harness.as_deref().unwrap_or("unknown")
    }

    /// The name that policies and the journal know the harness by.
    pub fn harness(self, name: impl Into<String>) -> Self {
        Self { harness: Some(name.into()), ..self }
    }

    /// Keeps state and the policies' writes in memory, journals nothing and asks no model.
    pub fn replay(self) -> Self {
        Self { replay: true, ..self }
    }

    /// The harness shows a verdict's [questions](crate::Verdict::questions) when an event is interactive.
    pub fn dialogs(self) -> Self {
        Self { dialogs: true, ..self }
    }
}
