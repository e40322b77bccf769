//! Whether a change is the call's own, or the user's or git's.

use harness_policy::files;
use harness_policy::repo::{ChangedFile, FileState};

use crate::line::Line;

/// A file's time comes from a clock that may lag by a tick.
const TICK_MS: u64 = 10;

pub struct Author<'a, 'c> {
    line: &'a Line<'c>,
    started_ms: u64,
    /// The last look before the call.
    looked_ms: u64,
    runs_scripts: bool,
    moves: bool,
    unstashes: bool,
}

impl<'a, 'c> Author<'a, 'c> {
    pub fn new(line: &'a Line<'c>, started_ms: u64, looked_ms: u64) -> Self {
        let (runs_scripts, moves) = (line.runs_scripts(), line.moves_in_history());
        let unstashes = !line.matching(&["git stash pop|apply"], &[]).is_empty();
        Self { line, started_ms, looked_ms, runs_scripts, moves, unstashes }
    }

    pub fn wrote(&self, file: &ChangedFile) -> bool {
        let is_from_git = self.unstashes || self.moves && file.state == FileState::Committed;
        self.line.call.writes.contains(&file.path)
            || (self.runs_scripts && !is_from_git || self.line.lists(&file.path))
                && self.was_running(file)
    }

    /// False where the file changed between the last look and the call's start.
    fn was_running(&self, file: &ChangedFile) -> bool {
        let is_after = |time: u64, moment: u64| time + TICK_MS >= moment;
        // A file that was removed or moved into place has no time of its own for that.
        let time = match file.is_removed() || !is_after(file.modified_unix_ms, self.looked_ms) {
            true => time_of_folder(&file.path),
            false => file.modified_unix_ms,
        };
        is_after(time, self.started_ms) || !is_after(time, self.looked_ms)
    }
}

fn time_of_folder(path: &str) -> u64 {
    let mut folders = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
    folders.find_map(|folder| files::stat(folder).ok()).map_or(0, |it| it.modified_unix_ms)
}
