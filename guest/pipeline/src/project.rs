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

    /// Whether this absolute path is the pipeline's own paperwork, which no check judges.
    pub fn is_paperwork(&self, path: &str) -> bool {
        within(path, &self.cx.harness_dir) || within(path, &self.cx.absolute(self.settings.wiki()))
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
