//! The files that a plan is made from. They are read for each event, and parsed only when they have changed.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::plan::{Plan, file_stamp};
use super::resolve::{Sources, resolve};
use super::{ConfigFile, in_force, last_good, trust};
use crate::sandbox::{self, Runtime};
use crate::store::{Folders, PLAIN_HARNESS_DIR, disk, harness_dir_in, is_settings_file};
use crate::{assets, limits, text};

pub const CONFIG_FILE: &str = "config.json";

const MISTAKEN_ENDINGS: [&str; 5] = ["toml.txt", "json.txt", "jsonc", "yaml", "yml"];

/// One layer's files by their names in lower case: each one's path, and its text or why there is none.
pub type Files = BTreeMap<String, (PathBuf, Result<String, String>)>;

fn read(path: PathBuf) -> (PathBuf, Result<String, String>) {
    let text = disk::read(&path, limits::CONFIG).map(|bytes| text::decode(&bytes).into_owned());
    let text = text.map_err(|error| format!("cannot read {}: {error}", path.display()));
    (path, text)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn files_in(folder: &Path) -> Files {
    let entries = match folder.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Files::new();
        }
        Err(_) => return Files::from([(CONFIG_FILE.to_owned(), read(folder.join(CONFIG_FILE)))]),
    };
    let mut files = Files::new();
    // An editor's lock file may be named after the file that it edits.
    for (name, path) in
        entries.map(|path| (name_of(&path), path)).filter(|(name, _)| !name.starts_with('.'))
    {
        if name == CONFIG_FILE || is_settings_file(&path) {
            files.insert(name, read(path));
        } else if let Some((stem, _)) =
            name.split_once('.').filter(|(_, ending)| MISTAKEN_ENDINGS.contains(ending))
        {
            let right =
                if stem == "config" { CONFIG_FILE.to_owned() } else { format!("{stem}.toml") };
            let error = format!("{} is not read: write it as {right}", path.display());
            files.entry(right).or_insert((path, Err(error)));
        }
    }
    files
}

pub struct Inputs {
    user: Files,
    project: Files,
    /// What `--config` names, in place of the project's files of those names.
    chosen: Files,
    with_bundled: bool,
    /// Changes whenever the files do.
    pub stamp: Vec<u8>,
}

impl Inputs {
    pub fn read(folders: &Folders, with_bundled: bool) -> Self {
        let (user, mut project) =
            (files_in(&folders.user_config_dir), files_in(&folders.harness_dir));
        // Neither a new harness folder nor a new worktree, which lacks what is not committed, turns a rule off.
        let plain = folders.workspace.join(PLAIN_HARNESS_DIR);
        let main =
            (folders.repository != folders.workspace).then(|| harness_dir_in(&folders.repository));
        for folder in [plain].into_iter().chain(main).filter(|it| *it != folders.harness_dir) {
            project = files_in(&folder).into_iter().chain(project).collect();
        }
        let mut chosen = Files::new();
        if let Some(file) = &folders.chosen_config {
            let name = if is_settings_file(file) { name_of(file) } else { CONFIG_FILE.to_owned() };
            chosen.extend(
                file.parent().filter(|_| name == CONFIG_FILE).map(files_in).unwrap_or_default(),
            );
            chosen.insert(name, read(file.clone()));
            project.retain(|name, _| !chosen.contains_key(name));
        }

        let bundled = assets::COMPONENTS.iter().filter(|_| with_bundled);
        let hashes: Vec<&str> = bundled.map(|bundled| bundled.sha256).collect();
        let trusted = file_stamp(&trust::file(folders));
        let stamp = postcard::to_stdvec(&(&user, &project, &chosen, hashes, trusted));
        // Only a path that is not UTF-8 fails.
        let stamp =
            stamp.unwrap_or_else(|_| format!("{user:?}{project:?}{chosen:?}{trusted:?}").into());
        Self { user, project, chosen, with_bundled, stamp }
    }

    pub fn user(&self, folders: &Folders) -> Option<ConfigFile> {
        ConfigFile::of(&folders.user_config(), &self.user)
    }

    /// Or the file that stands in its place.
    pub fn project(&self, folders: &Folders) -> Option<ConfigFile> {
        let files =
            if self.chosen.contains_key(CONFIG_FILE) { &self.chosen } else { &self.project };
        ConfigFile::of(&folders.project_config(), files)
    }

    /// `is_live` lets it keep, in the state folder, what later plans fall back on.
    pub fn plan(&self, folders: &Folders, runtime: &Runtime, is_live: bool) -> Plan {
        // One plan is cached for each place, so that going back to an earlier version is noticed as a change.
        let place = format!(
            "{:?}",
            (
                &folders.workspace,
                &folders.chosen_config,
                &folders.state_dir,
                is_live,
                self.with_bundled
            )
        );
        let cached: Option<(Vec<u8>, Plan)> =
            sandbox::remembered(&folders.cache_dir, "plan", [place.as_bytes()]);
        if let Some((_, plan)) =
            cached.filter(|(stamp, plan)| *stamp == self.stamp && plan.has_current_components())
        {
            return plan;
        }
        let plan = self.make_plan(folders, runtime, is_live);
        // A fault may be the machine's, and pass, so only a sound plan is kept.
        if plan.policies.iter().all(|policy| policy.broken.is_none()) {
            sandbox::remember(
                &folders.cache_dir,
                "plan",
                [place.as_bytes()],
                &(&self.stamp, &plan),
            );
        }
        plan
    }

    fn make_plan(&self, folders: &Folders, runtime: &Runtime, is_live: bool) -> Plan {
        let resolve = |user, project| {
            let sources = Sources {
                user,
                project,
                chosen: &self.chosen,
                with_bundled: self.with_bundled,
                is_live,
            };
            resolve(&sources, folders, runtime)
        };
        let mut resolved = resolve(&self.user, &self.project);
        let [user, project] = [&self.user, &self.project]
            .map(|files| last_good::mend(folders, files, &resolved.faulty, is_live));
        if user != self.user || project != self.project {
            let Plan { mut errors, errors_block, .. } = resolved.plan;
            errors
                .last_mut()
                .into_iter()
                .for_each(|last| *last += " (the last good version stays in force)");
            resolved = resolve(&user, &project);
            (resolved.plan.errors, resolved.plan.errors_block) = (errors, errors_block);
        }
        let paths = self
            .user
            .values()
            .chain(self.project.values())
            .chain(self.chosen.values())
            .map(|(path, _)| path);
        let components =
            resolved.plan.policies.iter().filter_map(|policy| policy.source.file.as_ref());
        let both_ways =
            |path: &PathBuf| [path.clone(), path.canonicalize().unwrap_or_else(|_| path.clone())];
        let files = paths.chain(components).flat_map(both_ways).collect();
        Plan {
            files,
            rules_in_force: in_force::keep(folders, &resolved.rules, is_live),
            ..resolved.plan
        }
    }
}
