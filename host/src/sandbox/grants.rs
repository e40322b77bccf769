//! What a policy may touch.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::glob::Glob;
use super::stage::View;
use crate::events::dialect;
use crate::store::{Folders, harness_dirs, is_config_file};

/// What a policy may use. A glob starts at the workspace, or at `/`, `~/` or `$harness/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// Globs of the files that it may read.
    pub read: Vec<String>,
    /// Globs of the files that it may write, and so also read.
    pub write: Vec<String>,
    /// The environment variables that it is given.
    pub env: Vec<String>,
    /// Whether it may put questions to the configured model.
    pub model: bool,
    /// Whether it may ask git for the branch and the changed files.
    pub repo: bool,
    /// Whether it may replace what a tool's output tells the model.
    pub rewrite: bool,
}

impl Grants {
    pub fn asked_by(manifest: &super::wit::Manifest) -> Self {
        Self {
            read: manifest.reads.clone(),
            write: manifest.writes.clone(),
            env: manifest.env.clone(),
            model: manifest.asks_model,
            repo: super::wit::has_flag(manifest, "repo"),
            rewrite: super::wit::has_flag(manifest, "rewrite"),
        }
    }

    pub fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.env.extend(more.env);
        self.model |= more.model;
        self.repo |= more.repo;
        self.rewrite |= more.rewrite;
    }

    /// Without the later grants that it lacks, which release 1 would refuse to read.
    pub fn to_json(&self) -> serde_json::Value {
        let mut grants = serde_json::json!(self);
        let is_needed =
            |key: &String, value: &mut serde_json::Value| key == "model" || *value != false;
        grants.as_object_mut().into_iter().for_each(|grants| grants.retain(is_needed));
        grants
    }
}

/// What git and the harnesses run, wherever it lies.
fn guarded() -> impl Iterator<Item = &'static str> {
    dialect::all().flat_map(|dialect| dialect.settings.split_whitespace()).chain([".git"])
}

/// Grants as they apply to paths whose links are resolved.
pub struct FileAccess {
    read: Vec<Glob>,
    write: Vec<Glob>,
    workspace: PathBuf,
    harness_dir: PathBuf,
    own: Option<PathBuf>,
    /// The host's own files and folders.
    reserved: Vec<PathBuf>,
}

impl FileAccess {
    pub fn new(grants: &Grants, folders: &Folders, own: Option<&Path>, view: &mut View) -> Self {
        let mut resolved = |path: &Path| view.resolve(path).unwrap_or_else(|_| path.to_owned());
        let mut globs = |texts: &[String]| -> Vec<Glob> {
            let glob = |text: &String| {
                let mut glob = Glob::new(text, folders);
                // The user may link `~/projects` elsewhere; a repository may not do that with `docs`.
                if text.starts_with(['/', '~']) {
                    glob.root = resolved(&glob.root);
                }
                glob
            };
            texts.iter().map(glob).collect()
        };
        let (read, write) = (globs(&grants.read), globs(&grants.write));
        let config = folders.project_config();
        let hosts = [
            &folders.user_config_dir,
            &folders.cache_dir,
            &folders.state_dir,
            &folders.data_dir,
            &config,
        ];
        let hosts = hosts.into_iter().chain(&folders.managed_dirs).filter(|_| !write.is_empty());
        let reserved = hosts.map(|path| resolved(path)).collect();
        let own = own.map(resolved);
        Self {
            read,
            write,
            workspace: folders.workspace.clone(),
            harness_dir: folders.harness_dir.clone(),
            own,
            reserved,
        }
    }

    fn readable(&self) -> impl Iterator<Item = &Glob> {
        self.read.iter().chain(&self.write)
    }

    fn owns(&self, path: &Path) -> bool {
        self.own.as_ref().is_some_and(|own| path.starts_with(own))
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.owns(path) || self.readable().any(|glob| glob.matches(path))
    }

    pub fn reads_all_in(&self, folder: &Path) -> bool {
        self.owns(folder) || self.readable().any(|glob| glob.covers(folder))
    }

    /// Whether the path is granted, or a folder that leads to what is.
    pub fn sees(&self, path: &Path) -> bool {
        self.owns(path)
            || self.readable().any(|glob| glob.matches(path) || glob.leads_through(path))
    }

    pub fn writes(&self, path: &Path) -> bool {
        // A link in place of a folder would move the host's own files below it.
        let holds_reserved = self.reserved.iter().any(|reserved| reserved.starts_with(path))
            || self.harness_dir.starts_with(path)
            || guarded().filter_map(|it| it.split_once('/')).any(|(folder, _)| {
                path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(folder))
            });
        let is_granted = self.write.iter().any(|glob| glob.matches(path));
        let is_in_own = path.parent().is_some_and(|folder| self.owns(folder));
        is_in_own || (is_granted && !holds_reserved && !self.is_protected(path))
    }

    pub fn makes_folder(&self, path: &Path) -> bool {
        let is_granted =
            self.write.iter().any(|glob| glob.matches(path) || glob.leads_through(path));
        self.owns(path) || (is_granted && !self.is_protected(path))
    }

    /// Whether `check --fix` may change the file. Skills live among a harness's settings, so
    /// Markdown there is let through.
    pub fn may_mend(folders: &Folders, file: &Path) -> bool {
        let mut view = View::default();
        let access = Self::new(
            &Grants { write: vec!["**".to_owned()], ..Grants::default() },
            folders,
            None,
            &mut view,
        );
        view.resolve(file).is_ok_and(|real| {
            real.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
                || !access.is_protected(&real)
        })
    }

    fn is_protected(&self, path: &Path) -> bool {
        let lower = PathBuf::from(path.as_os_str().to_ascii_lowercase());
        let is_config =
            lower.parent().is_some_and(|folder| harness_dirs().any(|it| folder.ends_with(it)))
                && is_config_file(&lower);
        // The workspace itself may lie in such a folder, as a harness's worktrees do.
        let inner = [&self.harness_dir, &self.workspace]
            .into_iter()
            .find_map(|base| path.strip_prefix(base).ok())
            .unwrap_or(path);
        let inner = PathBuf::from(inner.as_os_str().to_ascii_lowercase());
        inner.ancestors().any(|part| guarded().any(|it| part.ends_with(it)))
            || self.reserved.iter().any(|reserved| path.starts_with(reserved))
            || is_config
            || lower.extension().is_some_and(|extension| extension == "wasm")
    }
}
