//! What the host's code asks of its `Folders`, answered from a context.

use std::path::PathBuf;

use crate::Context;
use crate::events::path::Base;

pub struct Folders {
    pub workspace: PathBuf,
    pub harness_dir: PathBuf,
    home: PathBuf,
    own: PathBuf,
}

impl Folders {
    pub fn of(cx: &Context) -> Self {
        Self {
            workspace: PathBuf::from(&cx.workspace),
            harness_dir: PathBuf::from(&cx.harness_dir),
            home: PathBuf::from(&cx.home),
            own: cx.own_dir().unwrap_or_else(|| super::workspace::OWN_DIR.to_owned()).into(),
        }
    }

    pub fn base(&self) -> Base<'_> {
        Base { cwd: &self.workspace, home: &self.home }
    }

    pub fn own_dir(&self, _policy: &str) -> PathBuf {
        self.own.clone()
    }
}
