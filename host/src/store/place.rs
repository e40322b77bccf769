use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;

use crate::events::path::Base;

const NAME: &str = "harness-host";
const HARNESS_FOLDERS: [&str; 2] = [".pi/harness", ".harness"];

/// The project, and the user's own folders.
#[derive(Clone, Debug)]
pub struct Place {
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

impl Place {
    /// Whether `folder` is in the workspace, and in no project within it.
    pub fn owns(workspace: &Path, folder: &Path) -> bool {
        let mut between = folder.ancestors().take_while(|&above| above != workspace);
        folder.starts_with(workspace) && !between.any(Self::is_project)
    }

    pub fn is_project(folder: &Path) -> bool {
        [".git"].iter().chain(&HARNESS_FOLDERS).any(|mark| folder.join(mark).exists())
    }

    /// The nearest folder from `start` up with a harness folder or `.git`, else `start`.
    pub fn find_workspace(start: &Path) -> &Path {
        start.ancestors().find(|folder| Self::is_project(folder)).unwrap_or(start)
    }

    pub fn new(workspace: Option<&Path>, config: Option<&Path>) -> Result<Self> {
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
        let user =
            etcetera::choose_base_strategy().context("cannot tell the home folder; set HOME")?;
        let [pi, plain] = HARNESS_FOLDERS.map(|folder| workspace.join(folder));
        Ok(Self {
            harness_dir: if pi.is_dir() { pi } else { plain },
            workspace,
            home: user.home_dir().to_owned(),
            chosen_config: config.map(std::path::absolute).transpose()?,
            user_config_dir: user.config_dir().join(NAME),
            cache_dir: user.cache_dir().join(NAME),
            state_dir: user.state_dir().unwrap_or_else(|| user.data_dir()).join(NAME),
            data_dir: user.data_dir().join(NAME),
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
