//! Claude Code fires `Stop` also when the agent only waits for a background task, whose end wakes it.

use std::fs;
use std::path::PathBuf;

use crate::harnesses::hook::{Payload, text};
use crate::store::session::Session;
use crate::store::{Folders, disk};

/// A command may run for ever, as a server does. One that has outlived a prompt is not waited for,
/// or no later stop would be judged.
pub struct Commands {
    at_last_stop: PathBuf,
    from_earlier_prompts: PathBuf,
}

impl Commands {
    pub fn of(folders: &Folders, payload: &Payload) -> Self {
        let session = payload.origin.session.as_deref().unwrap_or_default();
        let file = |kind: &str| {
            Session::folder(folders).join(disk::key([kind, session].map(str::as_bytes)))
        };
        Self { at_last_stop: file("running"), from_earlier_prompts: file("lasting") }
    }

    pub fn note_prompt(&self) {
        let _ = fs::rename(&self.at_last_stop, &self.from_earlier_prompts);
    }

    /// Notes the commands that run at this stop, and tells whether the agent waits for any task.
    pub fn note_stop(&self, payload: &Payload) -> bool {
        let tasks = payload.fields["background_tasks"].as_array().into_iter().flatten();
        let (commands, others): (Vec<_>, Vec<_>) = tasks
            .filter(|task| matches!(text(task, "status"), "running" | "pending"))
            .partition(|task| matches!(text(task, "type"), "shell" | "monitor"));
        let ids: Vec<&str> = commands.into_iter().map(|task| text(task, "id")).collect();
        if ids.is_empty() {
            return !others.is_empty();
        }
        let _ = disk::replace_private(&self.at_last_stop, ids.join("\n").as_bytes());
        let lasting = fs::read_to_string(&self.from_earlier_prompts).unwrap_or_default();
        !others.is_empty() || ids.iter().any(|id| lasting.lines().all(|old| old != *id))
    }
}
