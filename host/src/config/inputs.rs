//! The files that a plan is made from. They are read for each event, and parsed only when they have changed.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::plan::{Plan, file_stamp};
use super::resolve::resolve;
use super::{ConfigFile, Owner, in_force, last_good, trust};
use crate::sandbox::{self, Runtime};
use crate::store::{
    Folders, PLAIN_HARNESS_DIR, disk, harness_dir_in, harness_dirs, is_settings_file,
};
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
    files_among(entries, read)
}

/// Those of a folder's entries that are configuration, or were meant to be.
pub fn files_among(
    entries: impl Iterator<Item = PathBuf>,
    mut read: impl FnMut(PathBuf) -> (PathBuf, Result<String, String>),
) -> Files {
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

/// The project's files, and those that `--config` names in their place.
fn project_and_chosen(folders: &Folders) -> [(Owner, Files); 2] {
    let mut project = files_in(&folders.harness_dir);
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
    [(Owner::Project, project), (Owner::Chosen, chosen)]
}

pub struct Inputs {
    /// From the lowest layer.
    owned: Vec<(Owner, Files)>,
    with_bundled: bool,
    has_trust: bool,
    /// Changes whenever the files do.
    pub stamp: Vec<u8>,
}

impl Inputs {
    pub fn read(folders: &Folders, with_bundled: bool) -> Self {
        let managed = folders.managed_dirs.iter().enumerate();
        let mut owned: Vec<_> =
            managed.map(|(at, folder)| (Owner::Managed(at), files_in(folder))).collect();
        if !folders.is_managed_only {
            owned.push((Owner::User, files_in(&folders.user_config_dir)));
            owned.extend(project_and_chosen(folders));
        }
        let bundled = assets::COMPONENTS.iter().filter(|_| with_bundled);
        let hashes: Vec<&str> = bundled.map(|bundled| bundled.sha256).collect();
        let trusted = file_stamp(&trust::file(folders));
        let stamp = postcard::to_stdvec(&(&owned, hashes, trusted));
        // Only a path that is not UTF-8 fails.
        let stamp = stamp.unwrap_or_else(|_| format!("{owned:?}{trusted:?}").into());
        Self { owned, with_bundled, has_trust: trusted.is_some(), stamp }
    }

    /// Every file and folder that the stamp depends on, and whether it was read.
    pub fn places(&self, folders: &Folders) -> Vec<(PathBuf, bool)> {
        let mut places = folders.managed_dirs.clone();
        places.extend([&folders.user_config_dir, &folders.harness_dir].map(PathBuf::clone));
        places.push(folders.workspace.join(PLAIN_HARNESS_DIR));
        if folders.repository != folders.workspace {
            places.extend(harness_dirs().map(|name| folders.repository.join(name)));
        }
        places.extend(folders.chosen_config.iter().filter_map(|it| Some(it.parent()?.to_owned())));
        places.dedup();
        let files = self.owned.iter().flat_map(|(_, files)| files.values());
        let files = files.map(|(path, text)| (path.clone(), text.is_ok()));
        let trust = (trust::file(folders), self.has_trust);
        places.into_iter().map(|folder| (folder, false)).chain(files).chain([trust]).collect()
    }

    /// The owners that have any files.
    pub fn all(&self, folders: &Folders) -> impl Iterator<Item = (Owner, ConfigFile)> {
        self.owned.iter().filter_map(move |(owner, _)| Some((*owner, self.of(*owner, folders)?)))
    }

    pub fn of(&self, owner: Owner, folders: &Folders) -> Option<ConfigFile> {
        let (_, files) = self.owned.iter().find(|(whose, _)| *whose == owner)?;
        ConfigFile::of(&owner.config(folders), files)
    }

    pub fn user(&self, folders: &Folders) -> Option<ConfigFile> {
        self.of(Owner::User, folders)
    }

    /// Or the file that stands in its place.
    pub fn project(&self, folders: &Folders) -> Option<ConfigFile> {
        self.of(if is_replaced(&self.owned) { Owner::Chosen } else { Owner::Project }, folders)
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
                folders.is_managed_only,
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
        let resolve = |owned| resolve(owned, folders, runtime, self.with_bundled, is_live);
        let mut resolved = resolve(&self.owned);
        let mend = |(owner, files): &(Owner, Files)| match owner {
            Owner::Chosen => (*owner, files.clone()),
            _ => (*owner, last_good::mend(folders, files, &resolved.faulty, is_live)),
        };
        let mended: Vec<_> = self.owned.iter().map(mend).collect();
        if mended != self.owned {
            let Plan { mut errors, errors_block, .. } = resolved.plan;
            errors
                .last_mut()
                .into_iter()
                .for_each(|last| *last += " (the last good version stays in force)");
            resolved = resolve(&mended);
            (resolved.plan.errors, resolved.plan.errors_block) = (errors, errors_block);
        }
        let paths = self.owned.iter().flat_map(|(_, files)| files.values()).map(|(path, _)| path);
        let components =
            resolved.plan.policies.iter().filter_map(|policy| policy.source.file.as_ref());
        let both_ways =
            |path: &PathBuf| [path.clone(), path.canonicalize().unwrap_or_else(|_| path.clone())];
        let files =
            paths.chain(components).chain(&resolved.plan.files).flat_map(both_ways).collect();
        Plan {
            files,
            rules_in_force: in_force::keep(folders, &resolved.rules, is_live),
            ..resolved.plan
        }
    }
}

/// Whether `--config` names a file in place of the project's `config.json`.
pub fn is_replaced(owned: &[(Owner, Files)]) -> bool {
    owned.iter().any(|(owner, files)| *owner == Owner::Chosen && files.contains_key(CONFIG_FILE))
}
