//! Where each harness keeps its settings.

use std::env;
use std::path::{Path, PathBuf};

use super::Harness;
use super::wiring::{Hooked, NAME};

/// Whose settings: one project's, or the user's for every project.
#[derive(Clone, Debug)]
pub enum Scope {
    Project(PathBuf),
    User { home: PathBuf },
}

fn folder_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .and_then(|value| std::path::absolute(value).ok())
}

impl Scope {
    pub fn root(&self) -> &Path {
        match self {
            Self::Project(root) | Self::User { home: root } => root,
        }
    }

    pub fn is_project(&self) -> bool {
        matches!(self, Self::Project(_))
    }

    pub fn folder(&self, harness: Harness) -> PathBuf {
        let (in_project, in_home, variable) = match harness {
            Harness::Pi => (".pi", ".pi/agent", "PI_CODING_AGENT_DIR"),
            Harness::Claude => (".claude", ".claude", "CLAUDE_CONFIG_DIR"),
            Harness::Codex => (".codex", ".codex", "CODEX_HOME"),
        };
        match self {
            Self::Project(root) => root.join(in_project),
            Self::User { home } => folder_from_env(variable).unwrap_or_else(|| home.join(in_home)),
        }
    }

    pub fn hooks_file(&self, harness: Hooked) -> PathBuf {
        match harness {
            Hooked::Claude => self.folder(Harness::Claude).join("settings.json"),
            Hooked::Codex => self.folder(Harness::Codex).join("hooks.json"),
        }
    }

    pub fn mcp_file(&self, harness: Hooked) -> PathBuf {
        match (harness, self) {
            (Hooked::Claude, Self::Project(root)) => root.join(".mcp.json"),
            (Hooked::Claude, Self::User { home }) => folder_from_env("CLAUDE_CONFIG_DIR")
                .unwrap_or_else(|| home.clone())
                .join(".claude.json"),
            (Hooked::Codex, _) => self.folder(Harness::Codex).join("config.toml"),
        }
    }

    pub fn pi_settings(&self) -> PathBuf {
        self.folder(Harness::Pi).join("settings.json")
    }

    pub fn pi_package(&self) -> PathBuf {
        self.folder(Harness::Pi).join(NAME)
    }
}
