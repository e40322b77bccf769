//! Notices what no guard could predict: a project that left its stop, or lost its records.
//!
//! From when a project stops until it has passed that stop, it has a sighting in the policy's own
//! folder, where no `git clean` reaches.
//! A hold is worked out from it each time, so it ends as soon as the project is as it was.

mod change;
mod hold;
pub mod mend;
mod reached;
pub mod shell;
mod sighting;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use change::{Change, Since};
use harness_policy::{Context, Result, files, repo};
pub use hold::{Hold, UNDECIDED_CHANGE};
use policy_common::hash::sha256;
use sighting::{Head, Sighting};

use crate::approvals::Approvals;
use crate::lifecycle::Progress;
use crate::projects::{self, Folder, Project};
use crate::standing::Standing;
use crate::{Gates, stored};

/// Matches while a project is watched.
pub const SIGHTINGS: &str = "$own/stops/*";
/// The projects that one event sights, or looks at unasked.
const MOST_AT_ONCE: usize = 50;
const PREVIOUS_BRANCH: &str = "@{-1}";

pub struct Watch<'a> {
    pub settings: &'a Gates,
    pub cx: &'a Context,
    /// Where the sightings are, if the host has a place for them.
    folder: Option<String>,
    /// Their files when first asked for, the newest first.
    names: OnceCell<Vec<String>>,
    head: OnceCell<Option<Head>>,
}

fn key(text: &str) -> String {
    sha256(text)[..16].to_owned()
}

fn file_name(folder: &Folder, workspace: &str) -> String {
    format!("{}-{}.json", key(&folder.path()), key(workspace))
}

impl<'a> Watch<'a> {
    pub fn new(settings: &'a Gates, cx: &'a Context) -> Self {
        let folder = cx.own_dir().map(|own| format!("{own}/stops"));
        Self { settings, cx, folder, names: OnceCell::new(), head: OnceCell::new() }
    }

    fn path(&self, name: &str) -> Option<String> {
        Some(format!("{}/{name}", self.folder.as_ref()?))
    }

    fn names(&self) -> &[String] {
        self.names.get_or_init(|| {
            let listed = self.folder.as_ref().and_then(|folder| files::list_dir(folder).ok());
            let mut entries = listed.unwrap_or_default();
            entries.sort_by_key(|entry| Reverse(entry.modified_unix_ms));
            entries.into_iter().map(|entry| entry.name).collect()
        })
    }

    fn load(&self, name: &str) -> Result<Option<Sighting>> {
        self.path(name).map_or(Ok(None), |path| stored::load(self.cx, &path))
    }

    fn save(&self, seen: &Sighting) -> Result<()> {
        let path = self.path(&file_name(&seen.folder, &seen.workspace));
        path.map_or(Ok(()), |path| stored::save(&path, seen))
    }

    fn forget(&self, folder: &Folder, workspace: &str) -> Result<()> {
        let path = self.path(&file_name(folder, workspace));
        Ok(path.filter(|it| files::stat(it).is_ok()).map_or(Ok(()), |it| files::remove(&it))?)
    }

    fn head(&self) -> Option<Head> {
        let ask = || repo::head(&self.cx.workspace).ok();
        self.head
            .get_or_init(|| ask().map(|it| Head { branch: it.branch, commit: it.commit }))
            .clone()
    }

    fn is_here(&self, seen: &Sighting) -> bool {
        seen.workspace == self.cx.workspace
    }

    /// This workspace's sighting, or else what its records say, or else another worktree's.
    fn sighting(&self, folder: &Folder) -> Option<Sighting> {
        let load = |name: &String| self.load(name).ok().flatten();
        load(&file_name(folder, &self.cx.workspace))
            .or_else(|| Sighting::in_records(self.settings, self.cx, folder))
            .or_else(|| {
                let key = key(&folder.path());
                self.names().iter().filter(|name| name.starts_with(&key)).find_map(load)
            })
    }

    /// The sighting of a project that waits, has a gate to come back to, or an approval to spend.
    fn worth_keeping(&self, project: &Project, standing: &Standing) -> Option<Sighting> {
        self.folder.as_ref()?;
        self.sight(project, standing).filter(|seen| {
            let is_approved = seen.may_go_on && standing.approvals.current(&seen.value).is_some();
            seen.waits.is_some() || !seen.reached.is_empty() || is_approved
        })
    }

    fn keep(&self, seen: Sighting) -> Result<()> {
        self.save(&Sighting { head: seen.waits.and_then(|_| self.head()), ..seen })
    }

    /// Brings the project's sighting up to date, or drops it.
    pub fn note(&self, project: &Project, standing: &Standing) -> Result<()> {
        let Some(seen) = self.worth_keeping(project, standing) else {
            return self.forget(&project.folder, &self.cx.workspace);
        };
        let name = file_name(&seen.folder, &seen.workspace);
        let is_later = || self.path(&name).is_some_and(|it| stored::is_of_later_release(&it));
        // A damaged one is made anew.
        let kept =
            self.load(&name).or_else(|error| if is_later() { Err(error) } else { Ok(None) })?;
        if kept.is_some_and(|kept| Sighting { head: None, nonce: seen.nonce, ..kept } == seen) {
            return Ok(());
        }
        self.keep(seen)
    }

    /// Sights the project as it is now, in place of a sighting that has had its day.
    pub fn renew(&self, folder: &Folder) -> Result<()> {
        let seen = folder.open(self.settings).and_then(|project| {
            self.worth_keeping(&project, &Standing::of(self.settings, self.cx, &project).ok()?)
        });
        let is_at_work = || self.sighting(folder).is_some_and(|it| it.is_at_work());
        match seen {
            Some(seen) => self.keep(seen),
            // Losing the project approves none of its gates.
            None if is_at_work() && !self.reached(folder).is_empty() => Ok(()),
            None => self.forget(folder, &self.cx.workspace),
        }
    }

    /// The branch that has the project as it was seen, if leaving that branch is all that happened.
    fn left_branch(&self, seen: &Sighting) -> Option<String> {
        let (then, now) = (seen.head.as_ref()?, self.head()?);
        let phase_file = [self.cx.absolute(&seen.phase_path)];
        let has_it = |commit: &str| {
            let bytes = repo::committed(&phase_file[0], commit).ok().flatten();
            bytes.is_some() && bytes.as_deref() == seen.phase_text.as_deref().map(str::as_bytes)
        };
        let branch = if then.branch != now.branch && then.commit != now.commit {
            format!("`{}`", then.branch.as_ref().or(then.commit.as_ref())?)
        } else if has_it(PREVIOUS_BRANCH) && !then.commit.as_deref().is_some_and(has_it) {
            // It was committed to a new branch, and that was left, between two looks.
            "the previous branch".to_owned()
        } else {
            return None;
        };
        let edited = repo::Changes::around(&self.cx.workspace).within(&phase_file).list().ok()?;
        edited.is_empty().then_some(branch)
    }

    /// What a change comes to, once worktrees and branches are allowed for.
    fn explain(&self, seen: Sighting, change: Change) -> Option<Hold> {
        let may_be_a_move = matches!(
            change,
            Change::Gone
                | Change::LeftStop { .. }
                | Change::LostReport
                | Change::LostDecisions
                | Change::LostTodo
        );
        let elsewhere = match may_be_a_move {
            false => None,
            true if self.is_here(&seen) => self.left_branch(&seen).map(|it| format!("on {it}")),
            true => Some(format!("in {}", seen.workspace)),
        };
        (elsewhere.is_none() || change == Change::Gone).then_some(Hold { seen, change, elsewhere })
    }

    fn hold_of(&self, seen: Sighting) -> Option<Hold> {
        match change::since(self.settings, self.cx, &seen) {
            Since::Changed(change) => self.explain(seen, change),
            _ => None,
        }
    }

    /// Writes nothing.
    pub fn hold(&self, folder: &Folder) -> Option<Hold> {
        self.hold_of(self.sighting(folder)?)
    }

    /// The folders of the newest sightings.
    fn sighted(&self, most: usize) -> BTreeSet<Folder> {
        let kept = self.names().iter().take(most).filter_map(|name| self.load(name).ok()?);
        kept.map(|seen| seen.folder).collect()
    }

    /// Every folder with a sighting or with records that say it waits, whether or not it is there.
    pub fn watched(&self) -> BTreeSet<Folder> {
        let mut watched = self.sighted(usize::MAX);
        let known: Vec<_> = watched.iter().cloned().chain(projects::folders(self.cx)).collect();
        let ids: Vec<_> = known.iter().map(Folder::id).collect();
        watched.extend(Approvals::waiting(self.cx).filter_map(|id| {
            ids.iter().position(|it| *it == id).map(|at| known[at].clone()).or(Folder::named(&id))
        }));
        watched
    }

    /// The holds of the projects that were seen with such a task.
    pub fn holds(&self, has_task: impl Fn(Option<&str>) -> bool) -> Vec<Hold> {
        let all = self.watched().into_iter().filter_map(|folder| self.sighting(&folder));
        all.filter(|seen| has_task(seen.task.as_deref()))
            .filter_map(|it| self.hold_of(it))
            .collect()
    }

    /// Sights the projects that wait though nobody has routed them here, and catches up with what
    /// people did between an agent's turns. It changes nothing in the workspace.
    pub fn survey(&self) -> Result<()> {
        if self.folder.is_none() {
            return Ok(());
        }
        let sighted = self.sighted(MOST_AT_ONCE);
        let is_stale = |folder: &Folder| {
            let Ok(Some(seen)) = self.load(&file_name(folder, &self.cx.workspace)) else {
                return false;
            };
            files::read(&seen.phase_path).ok() != seen.phase_text.map(String::into_bytes)
        };
        let is_new = |folder: &Folder| {
            let may_wait = |project: Project| {
                project.state.is_ok_and(|file| {
                    file.position.progress == Progress::Completed
                        && file.gates.contains(&file.position.phase)
                })
            };
            !self.names().contains(&file_name(folder, &self.cx.workspace))
                && folder.open(self.settings).is_some_and(may_wait)
        };
        let new = projects::folders(self.cx).into_iter().filter(is_new).take(MOST_AT_ONCE);
        for folder in sighted.into_iter().filter(is_stale).chain(new) {
            if self.hold(&folder).is_none() {
                self.renew(&folder)?;
            }
        }
        Ok(())
    }
}
