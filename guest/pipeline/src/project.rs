//! Where a workspace keeps the pipeline's files.

use harness_policy::{Context, files};

use crate::settings::Pipeline;

#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub cx: &'a Context,
    pub settings: &'a Pipeline,
}

impl<'a> Project<'a> {
    pub fn new(cx: &'a Context, settings: &'a Pipeline) -> Self {
        Self { cx, settings }
    }

    /// A path in the harness folder, as it is shown: from the workspace.
    pub fn harness(&self, name: &str) -> String {
        format!("{}/{name}", self.cx.relative(&self.cx.harness_dir))
    }

    pub fn spec(&self, hash: &str) -> String {
        self.harness(&format!("specs/{hash}.yaml"))
    }

    pub fn plan(&self, hash: &str) -> String {
        self.harness(&format!("plans/{hash}.yaml"))
    }

    pub fn run_page(&self, hash: &str) -> String {
        format!("{}/runs/{hash}.md", self.settings.wiki())
    }

    /// The folders of the pipeline's own files, which no check judges.
    pub fn paperwork(&self) -> [String; 2] {
        [self.cx.harness_dir.clone(), self.cx.absolute(self.settings.wiki())]
    }

    pub fn is_paperwork(&self, absolute: &str) -> bool {
        self.paperwork().iter().any(|folder| within(absolute, folder))
    }

    /// A path in the policy's own folder, which git does not reach and all worktrees share.
    pub fn own(&self, name: &str) -> Option<String> {
        Some(format!("{}/{name}", self.cx.own_dir()?))
    }

    /// A command in a sandbox cannot.
    pub fn can_write_own(&self) -> bool {
        self.cx.own_dir().is_some_and(|folder| files::make_dir(&folder).is_ok())
    }
}

/// Whether `path` is `folder` or lies below it.
pub fn within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Changes whenever the file is saved.
pub fn stamp(entry: &files::Entry) -> String {
    format!("{}:{}:{}", entry.name, entry.size, entry.modified_unix_ms)
}

pub fn stamp_at(path: &str) -> Option<String> {
    files::stat(path).ok().as_ref().map(stamp)
}
