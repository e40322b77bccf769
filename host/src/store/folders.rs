use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::base_strategy::{BaseStrategy, Xdg};

use crate::events::dialect;
use crate::events::path::Base;

const NAME: &str = "harness-host";
pub const PLAIN_HARNESS_DIR: &str = ".harness";

/// Where a project may keep our files. The first that exists is used.
pub fn harness_dirs() -> impl Iterator<Item = &'static str> {
    dialect::all().filter_map(|dialect| dialect.harness_dir).chain([PLAIN_HARNESS_DIR])
}

/// The project, and the user's own folders.
#[derive(Clone, Debug)]
pub struct Folders {
    /// With links resolved.
    pub workspace: PathBuf,
    pub harness_dir: PathBuf,
    pub home: PathBuf,
    /// The file named in place of the project's configuration.
    pub chosen_config: Option<PathBuf>,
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
        let found = harness_dirs().map(|folder| workspace.join(folder)).find(|it| it.is_dir());
        Ok(Self {
            harness_dir: found.unwrap_or_else(|| workspace.join(PLAIN_HARNESS_DIR)),
            workspace,
            home,
            chosen_config: config.map(std::path::absolute).transpose()?,
            user_config_dir: user_config_dir.join(NAME),
            cache_dir: cache_dir.join(NAME),
            state_dir: state_dir.join(NAME),
            data_dir: data_dir.join(NAME),
        })
    }

    pub fn user_config(&self) -> PathBuf {
        self.user_config_dir.join("config.json")
    }

    pub fn project_config(&self) -> PathBuf {
        self.chosen_config.clone().unwrap_or_else(|| self.harness_dir.join("config.json"))
    }

    pub fn base(&self) -> Base<'_> {
        Base { cwd: &self.workspace, home: &self.home }
    }
}
