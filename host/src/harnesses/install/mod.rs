//! Wires a harness up, and takes that out again.

mod changes;
mod entries;
mod formatters;
mod receipt;
mod registration;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::changes::FileChange;
pub(super) use self::changes::{read_if_present, read_settings, write};
pub use self::entries::{Hooks, McpServer, Template};
use self::formatters::Biome;
use self::receipt::Receipt;
pub use self::registration::{InJson, Registration, items};
use super::{ALL, AnyHarness, Scope, wiring};
use crate::store::disk;

/// Whole files, by absolute path.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

fn files(harness: AnyHarness, scope: &Scope, program: &str) -> Result<Files> {
    let mut files = harness.files(scope, program)?;
    if let Scope::Project(root) = scope {
        files.extend(wiring::embedded("templates/issues", root.join(".github/ISSUE_TEMPLATE")));
    }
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
    root: PathBuf,
    receipt: Receipt,
}

impl Installation {
    pub fn install(harness: AnyHarness, scope: &Scope, data_dir: &Path) -> Result<Self> {
        let program = wiring::program()?;
        let mut plan = Self::new(scope, data_dir)?;
        let files = self::files(harness, scope, &program)?;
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
        // What an earlier release wrote, and this one does not.
        for path in plan.written_by(harness).iter().filter(|path| !files.contains_key(*path)) {
            plan.remove_if_ours(path, None)?;
        }
        plan.receipt.files.insert(harness.name().to_owned(), written);

        // Settings come last, so that a harness never meets half a package.
        for (path, entries) in settings(harness, scope) {
            let mut found_empty = Vec::new();
            let change = FileChange::edit(path.clone(), |text| {
                let mut added = text.to_owned();
                for entry in entries {
                    added = entry.add(&added, &program, &mut found_empty)?;
                }
                let biome = Biome::of(scope).filter(|_| text.is_empty() && added.starts_with('{'));
                Ok(Some(biome.iter().fold(added, |added, biome| biome.indent(added))))
            })?;
            if change
                .before
                .as_ref()
                .is_some_and(|before| !before.is_empty() && Some(before) != change.after.as_ref())
            {
                plan.receipt.empty_settings.entry(path).or_default().extend(found_empty);
            }
            plan.add(change);
        }
        Ok(plan)
    }

    pub fn uninstall(harness: AnyHarness, scope: &Scope, data_dir: &Path) -> Result<Self> {
        let mut plan = Self::new(scope, data_dir)?;
        for (path, entries) in settings(harness, scope).into_iter().filter(|it| it.0.exists()) {
            let found_empty = plan.receipt.empty_settings.remove(&path).unwrap_or_default();
            let if_nothing_left = plan.receipt.empty_paths.remove(&path).then(String::new);
            plan.add(FileChange::edit(path, |text| {
                let mut left = Some(text.to_owned());
                for entry in entries {
                    let Some(text) = left else { break };
                    left = entry.remove(&text, &found_empty)?;
                }
                Ok(left.or(if_nothing_left))
            })?);
        }

        let program = wiring::program()?;
        let files = self::files(harness, scope, &program)?;
        let mut paths: Vec<PathBuf> = files.keys().cloned().collect();
        paths.extend(plan.written_by(harness).into_iter().filter(|path| !files.contains_key(path)));
        for &other in ALL.iter().filter(|it| it.name() != harness.name() && it.is_installed(scope))
        {
            let still_needed = self::files(other, scope, &program)?;
            let ours = plan.receipt.files.get(harness.name()).cloned().unwrap_or_default();
            let handed_over = ours.into_iter().filter(|(path, _)| still_needed.contains_key(path));
            plan.receipt.files.entry(other.name().to_owned()).or_default().extend(handed_over);
            paths.retain(|path| !still_needed.contains_key(path));
        }
        for path in &paths {
            plan.remove_if_ours(path, files.get(path))?;
        }
        plan.receipt.files.remove(harness.name());
        Ok(plan)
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

    fn new(scope: &Scope, data_dir: &Path) -> Result<Self> {
        let receipt = Receipt::load(data_dir, scope)?;
        Ok(Self { changes: Vec::new(), kept: Vec::new(), root: scope.root().to_owned(), receipt })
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

    fn written_by(&self, harness: AnyHarness) -> Vec<PathBuf> {
        self.receipt
            .files
            .get(harness.name())
            .into_iter()
            .flat_map(|files| files.keys().cloned())
            .collect()
    }

    fn is_ours(&self, path: &Path, found: &[u8], shipped: Option<&Vec<u8>>) -> bool {
        shipped.is_some_and(|shipped| shipped == found) || self.receipt.wrote(path, found)
    }

    /// Whether `path` is the user's own file, or would be a new file in the user's own skill.
    fn is_users(&mut self, path: &Path, files: &Files) -> Result<bool> {
        let skill = path
            .ancestors()
            .map(|folder| folder.join("SKILL.md"))
            .find(|skill| files.contains_key(skill));
        let deciding = skill.filter(|_| !path.exists()).unwrap_or_else(|| path.to_owned());
        let is_users = read_if_present(&deciding)?
            .is_some_and(|found| !self.is_ours(&deciding, &found, files.get(&deciding)));
        if is_users && deciding == path {
            self.kept.push(deciding);
        }
        Ok(is_users)
    }

    fn remove_if_ours(&mut self, path: &Path, shipped: Option<&Vec<u8>>) -> Result<()> {
        match read_if_present(path)? {
            Some(found) if self.is_ours(path, &found, shipped) => {
                self.add(FileChange { path: path.to_owned(), before: Some(found), after: None });
            }
            Some(_) => self.kept.push(path.to_owned()),
            None => {}
        }
        Ok(())
    }
}
