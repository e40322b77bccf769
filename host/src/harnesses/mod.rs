//! The adapters. A harness's folder holds all that is known about it, and no policy. The other
//! modules are drivers, which name no harness.

mod claude;
mod codex;
mod copilot;
mod cursor;
pub mod doctor;
mod gemini;
pub mod headless;
pub mod hook;
pub mod install;
mod list;
mod opencode;
mod pi;
mod program;
mod scope;
mod script;
pub mod transcript;
pub mod version;
pub mod wiring;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use self::install::{Brought, Files, Registration};
pub use self::list::{ALL, DIALECTS};
pub use self::scope::Scope;
pub use crate::model::DISABLE_VARIABLE;

pub type AnyHarness = &'static dyn Harness;

pub trait Harness: Sync {
    /// Also the name of its program.
    fn name(&self) -> &'static str;
    /// What its makers call it.
    fn title(&self) -> &'static str;
    /// Where it keeps its settings.
    fn folder(&self, scope: &Scope) -> PathBuf;

    /// Its program on this machine.
    fn program(&self, _user: &Scope) -> Option<PathBuf> {
        which::which(self.name()).ok()
    }
    /// What `install` and `doctor` hold the program's `--version` against.
    fn least_versions(&self) -> &'static [version::LeastVersion] {
        &[]
    }

    /// Our entries in its settings files. The first is the one that makes it call us.
    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)>;
    /// Whether the scope has what makes it call us.
    fn is_installed(&self, scope: &Scope) -> bool {
        self.registrations(scope).first().is_some_and(|(path, entry)| {
            install::read_settings(path).and_then(|text| entry.is_in(&text)).unwrap_or_default()
        })
    }
    /// Whether a project's files show that someone works on it with this harness.
    fn is_used_in(&self, project: &Scope) -> bool {
        self.folder(project).is_dir()
    }
    /// The whole files that `install` writes for it.
    fn files(&self, scope: &Scope, _program: &str, brought: &Brought) -> Result<Files> {
        Ok(brought.under("skills", &self.folder(scope)).collect())
    }
    /// What earlier releases wrote, as `sha256sum` would list it in the harness's folder.
    fn released_files(&self) -> &'static str {
        ""
    }
    /// What the user must still do after `install`.
    fn after_install(&self, _scope: &Scope, _offer: &install::Offer) -> Option<&'static str> {
        None
    }
    /// Finds out, for `doctor`, whether it will really call us.
    fn examine(&self, found: &mut doctor::Examination) -> Result<()>;

    /// How its hooks speak, if it runs a process for each event.
    fn protocol(&self) -> Option<&'static dyn hook::Protocol> {
        None
    }
    /// It and its relatives, where they also run hooks that were installed for another harness.
    fn borrowers(&self) -> &'static [hook::Borrower] {
        &[]
    }

    /// A reader for its transcripts, if this line is from one.
    fn transcript_format(&self, line: &Value) -> Option<Box<dyn transcript::Format>>;
    /// The folder that has the transcripts of its main agents, and how deep in it they lie.
    fn transcript_folder(&self, _user: &Scope) -> Option<(PathBuf, usize)> {
        None
    }
    /// The folder that a session ran in, where its transcript's lines have no `cwd`.
    fn project_of(&self, _transcript: &Path) -> Option<PathBuf> {
        None
    }

    /// How it runs headless, if `start` can supervise it.
    fn provider(&self) -> Option<&'static headless::Provider> {
        None
    }
}

pub fn named(name: &str) -> Option<AnyHarness> {
    ALL.iter().copied().find(|harness| harness.name() == name)
}

/// Whether this process serves the judge's own harness, whose hooks must not call us back.
/// The managed layer still runs, without a model.
pub fn is_disabled() -> bool {
    std::env::var_os(DISABLE_VARIABLE).is_some_and(|value| !value.is_empty())
}

/// Whether that leaves nothing to run, since this machine has no managed layer.
pub fn is_wholly_disabled() -> bool {
    let is_absent = |folder: &PathBuf| folder.try_exists().is_ok_and(|exists| !exists);
    is_disabled() && crate::store::managed_dirs().iter().all(is_absent)
}
