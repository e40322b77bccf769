//! Wires a harness up, and takes that out again.

mod changes;
mod entries;
mod formatters;
mod offer;
mod receipt;
mod registration;
mod untracked;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use self::changes::FileChange;
pub(super) use self::changes::{read_if_present, read_settings, write};
pub use self::entries::{Hooks, McpServer, Template};
use self::formatters::Biome;
pub use self::offer::{Brought, Offer};
use self::receipt::Receipt;
pub use self::registration::{InJson, Registration, items};
pub use self::untracked::Checkout;
use super::{ALL, AnyHarness, Scope, wiring};
use crate::events::path::Base;
use crate::store::disk;

/// Whole files, by absolute path.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

fn files(harness: AnyHarness, scope: &Scope, program: &str, brought: &Brought) -> Result<Files> {
    let mut files = harness.files(scope, program, brought)?;
    files.extend(Biome::of(scope).map(|biome| biome.exclusions(&files)).unwrap_or_default());
    Ok(files)
}

/// Each settings file, with all that goes into it.
fn settings(harness: AnyHarness, scope: &Scope) -> Vec<(PathBuf, Vec<&'static dyn Registration>)> {
    let all = harness.registrations(scope);
    let files = all.chunk_by(|one, next| one.0 == next.0);
    files.map(|file| (file[0].0.clone(), file.iter().map(|it| it.1).collect())).collect()
}

/// What an install or an uninstall would do.
pub struct Installation {
    pub changes: Vec<FileChange>,
    /// The user's own files, which stay where one of ours would go or was.
    pub kept: Vec<PathBuf>,
    /// Files that a local install would have changed, were they not tracked.
    pub tracked: Vec<PathBuf>,
    root: PathBuf,
    receipt: Receipt,
    /// The hashes of files that are ours though no receipt here says so, as a teammate installed them.
    known: BTreeSet<(PathBuf, String)>,
}

impl Installation {
    pub fn install(
        harness: AnyHarness,
        scope: &Scope,
        offer: &Offer,
        data_dir: &Path,
    ) -> Result<Self> {
        let program = wiring::program()?;
        let files = self::files(harness, scope, &program, &offer.files)?;
        let mut plan = Self::new(harness, scope, offer, data_dir)?;
        let mut written = BTreeMap::new();
        for (path, contents) in &files {
            if !plan.is_users(path, &files)? {
                written.insert(path.clone(), disk::sha256(contents));
                plan.add(FileChange {
                    path: path.clone(),
                    before: read_if_present(path)?,
                    after: Some(contents.clone()),
                });
            }
        }
        // Settings come after the files that they name, and before the removal of those that they named.
        for (path, entries) in settings(harness, scope) {
            let (wanted, unwanted) = entries.into_iter().partition(|it| it.is_wanted(offer));
            plan.register(path, wanted, unwanted, &program, scope)?;
        }
        plan.remove_files(harness, |path| !files.contains_key(path))?;
        plan.receipt.files.insert(harness.name().to_owned(), written);
        if let Scope::Local(root) = scope {
            plan.hide_from_git(harness, scope, &Checkout::at(root), &files)?;
        }
        Ok(plan)
    }

    pub fn uninstall(
        harness: AnyHarness,
        scope: &Scope,
        offer: &Offer,
        data_dir: &Path,
    ) -> Result<Self> {
        let program = wiring::program()?;
        let mut plan = Self::new(harness, scope, offer, data_dir)?;
        for (path, entries) in settings(harness, scope) {
            plan.register(path, Vec::new(), entries, &program, scope)?;
        }

        let mut still_needed = BTreeSet::new();
        for &other in ALL.iter().filter(|it| it.name() != harness.name() && it.is_installed(scope))
        {
            let needed = self::files(other, scope, &program, &offer.files)?;
            let ours = plan.receipt.files.get(harness.name()).cloned().unwrap_or_default();
            let handed_over = ours.into_iter().filter(|(path, _)| needed.contains_key(path));
            plan.receipt.files.entry(other.name().to_owned()).or_default().extend(handed_over);
            still_needed.extend(needed.into_keys());
        }
        plan.remove_files(harness, |path| !still_needed.contains(path))?;
        plan.receipt.files.remove(harness.name());
        if let Scope::Local(root) = scope {
            let checkout = Checkout::at(root);
            plan.spare(&checkout)?;
            plan.add(checkout.exclude(&format!("install {}", harness.name()), &BTreeSet::new())?);
        }
        Ok(plan)
    }

    fn register(
        &mut self,
        path: PathBuf,
        wanted: Vec<&dyn Registration>,
        unwanted: Vec<&dyn Registration>,
        program: &str,
        scope: &Scope,
    ) -> Result<()> {
        if wanted.is_empty() && !path.exists() {
            return Ok(());
        }
        let was_empty = self.receipt.empty_settings.get(&path).cloned().unwrap_or_default();
        let if_nothing_left = self.receipt.empty_paths.contains(&path).then(String::new);
        let mut found_empty = Vec::new();
        let change = FileChange::edit(path.clone(), |text| {
            let mut left = Some(text.to_owned());
            for entry in &wanted {
                left = Some(entry.add(&left.unwrap_or_default(), program, &mut found_empty)?);
            }
            for entry in unwanted {
                let Some(text) = left else { break };
                left = entry.remove(&text, &was_empty)?;
            }
            let indented = |new: String| {
                let biome = Biome::of(scope).filter(|_| text.is_empty() && new.starts_with('{'));
                biome.iter().fold(new, |new, biome| biome.indent(new))
            };
            Ok(left.map(indented).or(if_nothing_left))
        })?;
        if wanted.is_empty() {
            self.receipt.empty_settings.remove(&path);
            self.receipt.empty_paths.remove(&path);
        } else if change.before.as_ref().is_some_and(|it| !it.is_empty())
            && change.before != change.after
        {
            self.receipt.empty_settings.entry(path).or_default().extend(found_empty);
        }
        self.add(change);
        Ok(())
    }

    fn spare(&mut self, checkout: &Checkout) -> Result<()> {
        let tracked = checkout.tracked(self.changes.iter().map(|change| &change.path))?;
        self.changes.retain(|change| !tracked.contains(&change.path));
        self.tracked.extend(tracked);
        Ok(())
    }

    fn hide_from_git(
        &mut self,
        harness: AnyHarness,
        scope: &Scope,
        checkout: &Checkout,
        files: &Files,
    ) -> Result<()> {
        let registrations = harness.registrations(scope);
        self.spare(checkout)?;
        if let Some((path, _)) = registrations.first() {
            ensure!(
                !self.tracked.contains(path) || harness.is_installed(scope),
                "git tracks {}, and {} has no other file for one project; use --user",
                path.display(),
                harness.title()
            );
        }
        let has_entry = |(path, entry): &(PathBuf, &dyn Registration)| {
            let change = self.changes.iter().find(|change| change.path == *path);
            change.map_or_else(
                || read_settings(path).and_then(|text| entry.is_in(&text)).unwrap_or_default(),
                |change| change.after.is_some(),
            )
        };
        let settings = registrations.iter().filter(|it| has_entry(it)).map(|(path, _)| path);
        let ours = files.keys().filter(|path| !self.kept.contains(path)).chain(settings);
        let tracked = checkout.tracked(ours.clone())?;
        let ours = ours.filter(|path| !tracked.contains(*path)).cloned().collect();
        // First, so that git never sees the rest.
        let exclusion = checkout.exclude(&format!("install {}", harness.name()), &ours)?;
        self.changes.splice(..0, Some(exclusion).filter(|it| it.before != it.after));
        Ok(())
    }

    pub fn apply(&self) -> Result<()> {
        for change in &self.changes {
            change.make()?;
            if change.after.is_none() {
                let folders = change.path.ancestors().skip(1);
                for folder in folders.take_while(|folder| {
                    *folder != self.root && !self.receipt.empty_paths.contains(*folder)
                }) {
                    if fs::remove_dir(folder).is_err() {
                        break;
                    }
                }
            }
        }
        self.receipt.save()
    }

    fn new(harness: AnyHarness, scope: &Scope, offer: &Offer, data_dir: &Path) -> Result<Self> {
        let (program, folder) = (wiring::program()?, harness.folder(scope));
        let mut known = BTreeSet::new();
        for brought in [&offer.files, &offer.withdrawn] {
            let files = self::files(harness, scope, &program, brought).unwrap_or_default();
            known.extend(files.into_iter().map(|(path, bytes)| (path, disk::sha256(&bytes))));
        }
        let base = Base { cwd: &folder, home: &folder };
        let released = harness.released_files().lines().filter_map(|line| line.split_once("  "));
        known.extend(released.map(|(sha256, path)| (base.absolute(path), sha256.to_owned())));
        Ok(Self {
            changes: Vec::new(),
            kept: Vec::new(),
            tracked: Vec::new(),
            root: scope.root().to_owned(),
            receipt: Receipt::load(data_dir, scope)?,
            known,
        })
    }

    fn add(&mut self, change: FileChange) {
        if change.before == change.after {
            return;
        }
        let is_empty = |path: &&Path| match fs::read_dir(path) {
            Ok(mut entries) => entries.next().is_none(),
            Err(_) => fs::metadata(path).is_ok_and(|file| file.len() == 0),
        };
        self.receipt.empty_paths.extend(
            change.path.ancestors().find(|path| path.exists()).filter(is_empty).map(Path::to_owned),
        );
        self.changes.push(change);
    }

    fn is_ours(&self, path: &Path, found: &[u8]) -> bool {
        self.known.contains(&(path.to_owned(), disk::sha256(found)))
            || self.receipt.wrote(path, found)
    }

    /// Whether `path` is the user's own file, or would be a new file in the user's own skill.
    fn is_users(&mut self, path: &Path, files: &Files) -> Result<bool> {
        let skill = path
            .ancestors()
            .map(|folder| folder.join("SKILL.md"))
            .find(|skill| files.contains_key(skill));
        let deciding = skill.filter(|_| !path.exists()).unwrap_or_else(|| path.to_owned());
        let is_users =
            read_if_present(&deciding)?.is_some_and(|found| !self.is_ours(&deciding, &found));
        if is_users && deciding == path {
            self.kept.push(deciding);
        }
        Ok(is_users)
    }

    /// Takes out the files that any release wrote for the harness, unless the user has changed them.
    fn remove_files(
        &mut self,
        harness: AnyHarness,
        is_spent: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let written = self.receipt.files.get(harness.name()).into_iter().flat_map(|it| it.keys());
        let paths = written.chain(self.known.iter().map(|(path, _)| path));
        for path in paths.filter(|path| is_spent(path)).cloned().collect::<BTreeSet<_>>() {
            match read_if_present(&path)? {
                Some(found) if self.is_ours(&path, &found) => {
                    self.add(FileChange { path, before: Some(found), after: None });
                }
                Some(_) => self.kept.push(path),
                None => {}
            }
        }
        Ok(())
    }
}
