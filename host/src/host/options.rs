use std::path::PathBuf;

/// How a [`Host`](crate::Host) is opened.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) workspace: Option<PathBuf>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) harness: String,
    pub(crate) replay: bool,
    pub(crate) dialogs: bool,
    /// The process ends with its event, so a question for the model needs a process of its own.
    pub(crate) one_shot: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            workspace: None,
            config: None,
            harness: "unknown".to_owned(),
            replay: false,
            dialogs: false,
            one_shot: false,
        }
    }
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

    /// The name that policies and the journal know the harness by.
    pub fn harness(self, name: impl Into<String>) -> Self {
        Self { harness: name.into(), ..self }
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
