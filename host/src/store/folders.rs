use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::base_strategy::{BaseStrategy, Xdg};

use super::{disk, worktree};
use crate::events::dialect;
use crate::events::path::Base;

const NAME: &str = "harness-host";
pub const PLAIN_HARNESS_DIR: &str = ".harness";
const MANAGED_DIR: &str = "/etc/harness-host";
/// Lists further managed folders, like `PATH`. It can only add: none loosens one before it.
const MANAGED_VARIABLE: &str = "HARNESS_HOST_MANAGED";

/// Where an administrator keeps rules, the strongest first.
pub fn managed_dirs() -> Vec<PathBuf> {
    let more = std::env::var_os(MANAGED_VARIABLE).unwrap_or_default();
    let more = std::env::split_paths(&more).filter_map(|folder| std::path::absolute(folder).ok());
    [MANAGED_DIR.into()].into_iter().chain(more).collect()
}

/// Where a project may keep our files. The first that exists is used.
pub fn harness_dirs() -> impl Iterator<Item = &'static str> {
    dialect::all().filter_map(|dialect| dialect.harness_dir).chain([PLAIN_HARNESS_DIR])
}

/// Whether a file of this name is configuration, where it lies in a harness folder or the user's.
pub fn is_config_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("config.json"))
        || is_settings_file(path)
}

/// `NAME.toml` holds the settings of the policy NAME.
pub fn is_settings_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

pub fn harness_dir_in(workspace: &Path) -> PathBuf {
    let found = harness_dirs().map(|folder| workspace.join(folder)).find(|it| it.is_dir());
    found.unwrap_or_else(|| workspace.join(PLAIN_HARNESS_DIR))
}

/// The project, and the user's own folders.
#[derive(Clone, Debug)]
pub struct Folders {
    /// With links resolved.
    pub workspace: PathBuf,
    /// The workspace as the main git worktree has it. Trust and sessions are kept under this.
    pub repository: PathBuf,
    pub harness_dir: PathBuf,
    pub home: PathBuf,
    /// The file named in place of the project's configuration.
    pub chosen_config: Option<PathBuf>,
    pub managed_dirs: Vec<PathBuf>,
    /// No other configuration is read.
    pub is_managed_only: bool,
    pub user_config_dir: PathBuf,
    pub cache_dir: PathBuf,
    pub state_dir: PathBuf,
    pub data_dir: PathBuf,
}

impl Folders {
    /// Whether `folder` is in the workspace, and in no project within it.
    pub fn owns(workspace: &Path, folder: &Path) -> bool {
        let mut between = folder.ancestors().take_while(|&above| above != workspace);
        folder.starts_with(workspace) && !between.any(Self::is_project)
    }

    pub fn is_project(folder: &Path) -> bool {
        [".git"].into_iter().chain(harness_dirs()).any(|mark| folder.join(mark).exists())
    }

    /// The nearest folder from `start` up with a harness folder or `.git`, else `start`.
    pub fn find_workspace(start: &Path) -> &Path {
        start.ancestors().find(|folder| Self::is_project(folder)).unwrap_or(start)
    }

    pub fn new(
        workspace: Option<&Path>,
        config: Option<&Path>,
        home: Option<&Path>,
    ) -> Result<Self> {
        let workspace = match workspace {
            Some(folder) => folder
                .canonicalize()
                .with_context(|| format!("cannot open the workspace {}", folder.display()))?,
            None => Self::find_workspace(
                &std::env::current_dir().context("cannot tell the current folder")?,
            )
            .to_owned(),
        };
        ensure!(workspace.is_dir(), "the workspace {} is not a folder", workspace.display());
        let [home, user_config_dir, cache_dir, state_dir, data_dir] = match home {
            Some(home) => ["", ".config", ".cache", ".local/state", ".local/share"]
                .map(|folder| home.join(folder).components().collect()),
            None => {
                let user = Xdg::new().context("cannot tell the home folder; set HOME")?;
                let state = user.state_dir().unwrap_or_else(|| user.data_dir());
                [
                    user.home_dir().into(),
                    user.config_dir(),
                    user.cache_dir(),
                    state,
                    user.data_dir(),
                ]
            }
        };
        let linked = worktree::root(&workspace).and_then(|root| {
            Some(
                worktree::main_of(&root)?
                    .join(workspace.strip_prefix(root).ok()?)
                    .components()
                    .collect(),
            )
        });
        Ok(Self {
            repository: linked.unwrap_or_else(|| workspace.clone()),
            harness_dir: harness_dir_in(&workspace),
            workspace,
            home,
            chosen_config: config.map(std::path::absolute).transpose()?,
            managed_dirs: managed_dirs(),
            is_managed_only: false,
            user_config_dir: user_config_dir.join(NAME),
            cache_dir: cache_dir.join(NAME),
            state_dir: state_dir.join(NAME),
            data_dir: data_dir.join(NAME),
        })
    }

    /// The workspace as that worktree of its repository has it which holds `folder`.
    pub fn workspace_around(&self, folder: &Path) -> Option<PathBuf> {
        let mut roots =
            folder.ancestors().filter(|it| *it == self.workspace || it.join(".git").exists());
        roots.find_map(|root| {
            if root == self.workspace {
                return Some(root.to_owned());
            }
            let main = worktree::main_of(root).unwrap_or_else(|| root.to_owned());
            // A repository around the project's own, such as a home folder's, is another one.
            let mut within = self.repository.ancestors().take_while(|it| *it != main);
            if within.any(|it| it.join(".git").exists()) {
                return None;
            }
            let workspace: PathBuf =
                root.join(self.repository.strip_prefix(main).ok()?).components().collect();
            Some(workspace).filter(|it| it.is_dir())
        })
    }

    pub fn moved_to(&self, workspace: PathBuf) -> Self {
        Self { harness_dir: harness_dir_in(&workspace), workspace, ..self.clone() }
    }

    /// A name for what is kept of the repository.
    pub fn key(&self, parts: &[&str]) -> String {
        let repository = self.repository.as_os_str().as_encoded_bytes();
        disk::key([repository].into_iter().chain(parts.iter().map(|part| part.as_bytes())))
    }

    /// The folder that one policy has to itself.
    pub fn own_dir(&self, policy: &str) -> PathBuf {
        self.state_dir.join("own").join(self.key(&[])).join(policy)
    }

    pub fn user_config(&self) -> PathBuf {
        self.user_config_dir.join("config.json")
    }

    pub fn project_config(&self) -> PathBuf {
        let chosen = self.chosen_config.clone().filter(|file| !is_settings_file(file));
        chosen.unwrap_or_else(|| self.harness_dir.join("config.json"))
    }

    pub fn base(&self) -> Base<'_> {
        Base { cwd: &self.workspace, home: &self.home }
    }
}
