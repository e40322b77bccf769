//! Finds runs under the root. The folders are the only index, so runs made by other tools count.

use std::cmp::Reverse;

use harness_policy::files::{self, Entry, FileError};

use crate::path;
use crate::provenance::Provenance;
use crate::run::{Run, RunId};
use crate::task::Task;

/// The root often holds checkouts too, and an event has a deadline.
const ENTRIES_AN_EVENT: usize = 50_000;

/// A folder's folders; none where it does not exist yet.
pub fn folders_in(folder: &str) -> Result<Vec<Entry>, FileError> {
    match files::list_dir(folder) {
        Ok(mut entries) => {
            entries.retain(|entry| entry.is_dir() && !entry.name.starts_with('.'));
            Ok(entries)
        }
        Err(error) if error.is_not_found() => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// The task's newest run among the entries of a skill's folder.
pub fn newest(skill_folder: &str, entries: &[Entry], task: &Task) -> Option<Run> {
    let entry = entries.iter().rfind(|entry| RunId::names_task(&entry.name, task))?;
    Run::at(&format!("{skill_folder}/{}", entry.name))
}

/// The task's newest run for each client and skill, the last begun first.
/// What cannot be read is passed over.
pub fn current_runs(root: &str, task: &Task) -> Vec<Run> {
    let mut entries_left = ENTRIES_AN_EVENT;
    let mut list = |folder: &str| {
        let entries = if entries_left == 0 { Ok(Vec::new()) } else { files::list_dir(folder) };
        let mut entries = entries.unwrap_or_default();
        entries_left = entries_left.saturating_sub(entries.len() + 1);
        entries.retain(|entry| entry.is_dir() && !entry.name.starts_with('.'));
        entries
    };

    let mut groups = Vec::new();
    for client in list(root) {
        let client = format!("{root}/{}", client.name);
        for group in list(&client) {
            let of_another_task = Task::of_folder(&group.name).is_some_and(|other| other != *task);
            if !of_another_task && group.name != "node_modules" {
                groups.push((group.modified_unix_ms, format!("{client}/{}", group.name)));
            }
        }
    }
    // Should the allowance run out, it has gone to the folders where runs began lately.
    groups.sort_by_key(|(modified, _)| Reverse(*modified));

    let mut runs = Vec::new();
    for (_, group) in groups {
        let entries = list(&group);
        if path::name(&group) == task.folder() {
            let found = entries.iter().filter_map(|e| Run::at(&format!("{group}/{}", e.name)));
            runs.extend(found.filter(|run| run.id.is_none()));
        }
        runs.extend(newest(&group, &entries, task));
    }
    runs.sort_by_cached_key(|run| {
        Reverse(Provenance::of(run).ok().flatten().and_then(|record| record.began_unix_ms()))
    });
    runs
}
