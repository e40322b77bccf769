//! Edits made before there is a plan, found by looking, so that it does not matter how they were made.

use std::collections::{BTreeMap, BTreeSet};

use harness_policy::{Finding, Level, Result, ToolCall, files, repo};
use policy_common::git::Git;
use serde::{Deserialize, Serialize};

use crate::guard::EDIT_OUT_OF_TURN;
use crate::kept;
use crate::project::{Project, within};
use crate::run::Run;
use crate::tree::{self, Basis, File};

/// Checksums are taken of so many files and bytes. Any other file counts as edited once it is written.
const SUMMED_FILES: usize = 2000;
const SUMMED_BYTES: u64 = 16 << 20;
const PATHS_SHOWN: usize = 8;
/// What building or testing a project leaves, which is part of exploring it.
const BY_PRODUCTS: [&str; 6] =
    [".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum", ".tsbuildinfo"];
const BRANCH_MOVES: [&str; 6] = ["switch", "checkout", "pull", "merge", "rebase", "reset"];

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Early {
    /// The workspaces that have a baseline, and what has been edited in each.
    edits: BTreeMap<String, BTreeMap<String, Undo>>,
    /// An edit that the agent has not been told of.
    has_news: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
enum Undo {
    Remove,
    Restore,
    /// The file had changes that git does not hold.
    ByHand,
}

/// The files when the lock began: each one's mark, time and checksum.
#[derive(Deserialize, Serialize)]
struct Baseline {
    basis: Basis,
    files: BTreeMap<String, (u64, u64, Option<u32>)>,
}

/// A file that is missing has a checksum too.
fn checksum(path: &str, budget: &mut u64) -> Option<u32> {
    match files::stat(path) {
        Err(error) => error.is_not_found().then_some(u32::MAX),
        Ok(entry) => {
            *budget = budget.checked_sub(entry.size)?;
            Some(crc32fast::hash(&files::read(path).ok()?))
        }
    }
}

impl Baseline {
    fn take(project: Project) -> Result<Self> {
        let (basis, files) = tree::first_look(project)?;
        let mut budget = SUMMED_BYTES;
        let files = files.into_iter().enumerate().map(|(number, file)| {
            let sum = (number < SUMMED_FILES).then(|| checksum(&file.path, &mut budget)).flatten();
            (file.path, (file.mark, file.modified, sum))
        });
        Ok(Self { basis, files: files.collect() })
    }

    fn name(project: Project) -> String {
        format!("/baseline{}", project.cx.workspace)
    }

    fn load(project: Project, run: &Run) -> Option<Self> {
        run.early.edits.get(&project.cx.workspace)?;
        serde_json::from_slice(&kept::read(project, &run.id, &Self::name(project))?).ok()
    }

    fn save(&self, project: Project, run: &Run) -> Result<()> {
        kept::write(project, &run.id, &Self::name(project), &serde_json::to_vec(self)?)
    }

    /// Each file that is no longer as it was, with the time of its change if it is still there.
    fn differences(&self, now: &[File]) -> Vec<(String, Undo, Option<u64>)> {
        let mut budget = SUMMED_BYTES;
        let mut is_intact =
            |path: &str, sum: Option<u32>| sum.is_some() && checksum(path, &mut budget) == sum;
        let mut found = Vec::new();
        for file in now {
            let undo = match self.files.get(&file.path) {
                Some(&(mark, time, _)) if (mark, time) == (file.mark, file.modified) => continue,
                Some(&(.., sum)) if is_intact(&file.path, sum) => continue,
                Some(_) => Undo::ByHand,
                None if file.is_untracked => Undo::Remove,
                None => Undo::Restore,
            };
            found.push((file.path.clone(), undo, Some(file.modified).filter(|&time| time > 0)));
        }
        let listed: BTreeSet<_> = now.iter().map(|file| &file.path).collect();
        for (path, &(.., sum)) in &self.files {
            if !listed.contains(path) && !is_intact(path, sum) {
                found.push((path.clone(), Undo::ByHand, None));
            }
        }
        found
    }
}

/// Looks for edits. `planned_at` is when a valid plan was saved; what came after it is in order.
pub fn look(project: Project, run: &mut Run, planned_at: Option<u64>) {
    let workspace = &project.cx.workspace;
    // A worktree that was removed took its edits with it.
    let exists = |place: &str| repo::head(place).is_ok_and(|head| within(place, &head.root));
    run.early.edits.retain(|place, edits| place == workspace || edits.is_empty() || exists(place));
    if project.cx.level(EDIT_OUT_OF_TURN) == Some(Level::Off) {
        return;
    }
    run.blindness = compare(project, run, planned_at).err().map(|cause| cause.to_string());
}

fn compare(project: Project, run: &mut Run, planned_at: Option<u64>) -> Result<()> {
    let workspace = &project.cx.workspace;
    let Some(baseline) = Baseline::load(project, run) else {
        if planned_at.is_none() {
            Baseline::take(project)?.save(project, run)?;
            run.early.edits.insert(workspace.clone(), BTreeMap::new());
        }
        return Ok(());
    };
    let now = tree::look(project, &baseline.basis)?;
    let known = run.early.edits.remove(workspace).unwrap_or_default();
    let mut edits = BTreeMap::new();
    for (path, undo, time) in baseline.differences(&now) {
        let is_new = !known.contains_key(&path);
        let follows_plan = planned_at.is_some_and(|plan| time.is_none_or(|time| time >= plan));
        if !(is_new && follows_plan || BY_PRODUCTS.iter().any(|end| path.ends_with(end))) {
            run.early.has_news |= is_new;
            edits.insert(path, undo);
        }
    }
    run.early.edits.insert(workspace.clone(), edits);
    Ok(())
}

/// What another branch or a pull brings is no edit.
pub fn follow_branch(project: Project, run: &Run, call: &ToolCall) -> Result<()> {
    let ran: Vec<_> = call.invocations.iter().filter_map(Git::of).map(|it| it.subcommand).collect();
    let moves = ran.iter().any(|it| BRANCH_MOVES.contains(it)) && !ran.contains(&"commit");
    if moves
        && run.early.here(project).next().is_none()
        && let Some(baseline) = Baseline::load(project, run)
        && baseline.basis != Basis::Walk
        && let Ok(basis) = tree::git_basis(project)
    {
        Baseline { basis, ..baseline }.save(project, run)?;
    }
    Ok(())
}

impl Early {
    fn here(&self, project: Project) -> impl Iterator<Item = &String> {
        self.edits.get(&project.cx.workspace).into_iter().flat_map(BTreeMap::keys)
    }

    pub fn is_watching(&self, project: Project) -> bool {
        self.edits.contains_key(&project.cx.workspace)
    }

    pub fn has_edits(&self) -> bool {
        self.edits.values().any(|edits| !edits.is_empty())
    }

    /// Whether the run must stay out of execution.
    pub fn holds(&self, project: Project) -> bool {
        self.has_edits() && project.cx.level(EDIT_OUT_OF_TURN).is_none_or(|it| it == Level::Error)
    }

    /// Whether a write of this path may be the undoing of an edit.
    pub fn may_undo(&self, project: Project, path: &str) -> bool {
        self.here(project).any(|edited| within(edited, path))
    }

    /// What changed while the agent was not at work is the user's own.
    pub fn excuse_the_user(&mut self) {
        self.edits.retain(|_, edits| !edits.is_empty());
    }
}

fn what_changed(project: Project, run: &Run) -> Vec<(String, Undo)> {
    let edits = run.early.edits.iter().flat_map(|(workspace, edits)| {
        edits.iter().map(move |(path, &undo)| (format!("{workspace}/{path}"), undo))
    });
    edits.map(|(path, undo)| (project.cx.relative(&path).to_owned(), undo)).collect()
}

fn some_of<'a>(paths: impl Iterator<Item = &'a (String, Undo)>) -> String {
    let mut paths = paths.map(|(path, _)| shlex::try_quote(path).unwrap_or_default());
    let shown = paths.by_ref().take(PATHS_SHOWN).collect::<Vec<_>>().join(" ");
    match paths.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// What changed, and how to put it back.
pub fn complaint(project: Project, run: &Run) -> Option<(String, String)> {
    let edits = what_changed(project, run);
    let ways = [
        (Undo::Remove, "remove ", ""),
        (
            Undo::Restore,
            "run `git restore --staged --worktree` on ",
            ", after undoing any commit of it",
        ),
        (Undo::ByHand, "undo the change to ", " by hand, as git lacks the earlier text"),
    ];
    let steps = ways.into_iter().filter_map(|(way, before, after)| {
        let paths = some_of(edits.iter().filter(|(_, undo)| *undo == way));
        (!paths.is_empty()).then(|| format!("{before}{paths}{after}"))
    });
    let steps = steps.collect::<Vec<_>>().join("; ");
    let help = format!(
        "The run goes on once that is put back: {steps}. \
         Leave a change that is not yours; the user accepts all with `/harness continue`."
    );
    let message = format!("{} changed before there was a plan", some_of(edits.iter()));
    (!edits.is_empty()).then_some((message, help))
}

/// The objection to edits that the agent has not heard of.
pub fn take_news(project: Project, run: &mut Run) -> Option<Finding> {
    let is_news = std::mem::take(&mut run.early.has_news);
    let (message, help) = complaint(project, run).filter(|_| is_news)?;
    Some(Finding::error(EDIT_OUT_OF_TURN, message).help(help))
}
