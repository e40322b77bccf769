//! Exit codes that the host saw, kept for as long as no file changes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::tools::LAUNCHERS;
use crate::tree::{self, Basis, File, Seen};

/// A file's time may lag the clock by a tick of the kernel's.
const FILE_CLOCK_LAG_MS: u64 = 10;

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Evidence {
    /// By [`identity`].
    exits: BTreeMap<String, i32>,
    /// When the last command ended, and digests of all files and of the run's own at that time.
    seen_at: u64,
    basis: Basis,
    all_files: u32,
    own_files: u32,
    edited_at: u64,
    /// When each check that the agent runs by itself began.
    pub began: BTreeMap<String, u64>,
    /// What voided the results last.
    pub voided_by: Option<String>,
}

/// One spelling for all the ways to write a command.
pub fn identity(words: &[String]) -> String {
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    // `npm test --` is `npm test`.
    words.pop_if(|word| *word == "--");
    let line = shlex::try_join(words).unwrap_or_default();
    let tool = LAUNCHERS.iter().find_map(|it| line.trim_start_matches("./").strip_prefix(it));
    tool.unwrap_or(&line).to_owned()
}

pub fn identity_of(command: &str) -> String {
    identity(&shlex::split(command).unwrap_or_default())
}

fn own_digest(changed: &BTreeSet<String>) -> u32 {
    tree::digest(&changed.iter().filter_map(|path| File::at(path)).collect::<Vec<_>>())
}

impl Evidence {
    pub fn is_empty(&self) -> bool {
        self.exits.is_empty()
    }

    pub fn forget(&mut self, identity: &str) {
        self.exits.remove(identity);
    }

    pub fn exit_code(&self, command: &str) -> Option<i32> {
        self.exits.get(&identity_of(command)).copied()
    }

    /// Those of the commands that have not exited 0.
    pub fn due(&self, mut commands: Vec<String>) -> Vec<String> {
        commands.retain(|command| self.exit_code(command) != Some(0));
        commands
    }

    pub fn edited(&mut self, path: &str, now: u64) {
        self.edited_at = now;
        self.void(path);
    }

    fn void(&mut self, cause: &str) {
        if self.exits.values().any(|&code| code == 0) {
            self.voided_by = Some(cause.to_owned());
        }
        self.exits.clear();
    }

    fn void_by_newest(&mut self, files: &[File]) {
        let since = self.seen_at.saturating_sub(FILE_CLOCK_LAG_MS);
        let newer = files.iter().filter(|file| file.modified >= since);
        self.void(newer.max_by_key(|file| file.modified).map_or("a file", |file| &file.path));
    }

    /// Voids the results if a file has changed since.
    pub fn confirm(&mut self, project: Project, changed: &BTreeSet<String>) {
        if self.exits.is_empty() {
            return;
        }
        let Ok(files) = tree::look(project, &self.basis) else { return self.void("git's answer") };
        if tree::digest(&files) != self.all_files || own_digest(changed) != self.own_files {
            self.void_by_newest(&files);
        }
    }

    /// Whether the agent has edited a file since a command began.
    pub fn is_overtaken(&self, started: u64) -> bool {
        self.edited_at > started
    }

    /// Takes the exit codes of commands that ran together.
    ///
    /// What a command itself wrote, such as a report, voids nothing unless the run wrote that
    /// file too. Otherwise two checks that each leave a report could never pass together.
    pub fn witness(
        &mut self,
        project: Project,
        changed: &BTreeSet<String>,
        exits: impl IntoIterator<Item = (String, i32)>,
        started: u64,
    ) -> Seen<()> {
        let own_files = own_digest(changed);
        let files = match self.confirm_until(project, own_files, started) {
            Some(files) => files,
            None => {
                let (basis, files) = tree::first_look(project)?;
                self.basis = basis;
                files
            }
        };
        self.exits.extend(exits);
        self.seen_at = project.cx.unix_ms;
        (self.all_files, self.own_files) = (tree::digest(&files), own_files);
        Ok(())
    }

    /// Voids the results if a file changed before a command began. Gives the files if they stand.
    fn confirm_until(
        &mut self,
        project: Project,
        own_files: u32,
        started: u64,
    ) -> Option<Vec<File>> {
        if self.exits.is_empty() {
            return None;
        }
        // The line that ran this command may be what voided the others, and is yet to be told so.
        self.voided_by = None;
        let Ok(files) = tree::look(project, &self.basis) else {
            self.void("git's answer");
            return None;
        };
        let until = started.saturating_sub(FILE_CLOCK_LAG_MS);
        let between = |file: &File| file.modified > self.seen_at && file.modified < until;
        // A change that the command cannot account for is a removal or a renaming.
        let edited = tree::digest(&files) != self.all_files
            && (files.iter().any(between) || files.iter().all(|file| file.modified < until));
        if edited || own_files != self.own_files {
            self.void_by_newest(&files);
            return None;
        }
        Some(files)
    }
}
