use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Context, json};

/// What the configuration can make of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// Its findings are dropped.
    Off,
    /// They are recorded, and never shown to the model.
    Note,
    /// They are warnings.
    Warning,
    /// They are errors.
    Error,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extra {
    levels: BTreeMap<String, Level>,
    own_dir: Option<String>,
    can_rewrite: bool,
    replay: bool,
}

impl Context {
    fn extra(&self) -> Extra {
        json::extra(&self.extra)
    }

    /// The level that the configuration gives one of the policy's rules, if it gives any.
    pub fn level(&self, rule: &str) -> Option<Level> {
        self.extra().levels.remove(rule)
    }

    /// A folder that only this policy reads and writes, with no grant. It is outside the project, so
    /// it outlasts `git clean`, and all the project's worktrees share it. `$own/` in a glob.
    ///
    /// A command in an agent's sandbox can only read it; [`make_dir`](crate::files::make_dir) of
    /// the folder itself fails there.
    pub fn own_dir(&self) -> Option<String> {
        self.extra().own_dir
    }

    /// Whether this is a recorded session, in which nothing runs and the files are not as they were.
    pub fn is_replay(&self) -> bool {
        self.extra().replay
    }

    /// Whether the model will get [`Verdict::output`](crate::Verdict::output) in place of this result.
    pub fn can_rewrite(&self) -> bool {
        self.extra().can_rewrite
    }

    /// A granted environment variable, unless it is unset or empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        let (_, value) = self.env.iter().find(|(key, _)| key == name)?;
        Some(value.as_str()).filter(|value| !value.is_empty())
    }

    /// Whether a person, not an agent or a model, runs this command or gives this answer.
    pub fn by_person(&self) -> bool {
        self.caller.as_deref() == Some("person")
    }

    /// A path below the workspace without that prefix; any other as it is.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        let below = path.strip_prefix(&self.workspace).and_then(|rest| rest.strip_prefix('/'));
        below.unwrap_or(path)
    }

    /// A path made absolute from `~` or the workspace, without `.` and `..`. Links are not followed.
    pub fn absolute(&self, path: &str) -> String {
        let (base, rest) = match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (self.home.as_str(), rest),
            _ if path.starts_with('/') => ("", path),
            _ => (self.workspace.as_str(), path),
        };
        let mut parts = Vec::new();
        for part in base.split('/').chain(rest.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        format!("/{}", parts.join("/"))
    }
}
