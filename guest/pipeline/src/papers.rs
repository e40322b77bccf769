//! Copies of a run's spec and plan. Until these are committed, a stash, a clean or a new worktree lacks them.

use harness_policy::{Result, files};

use crate::kept;
use crate::project::Project;
use crate::run::Run;

/// The spec's file, and the plan's if it was made for the spec as that now is.
fn paths(project: Project, run: &Run) -> Vec<String> {
    let Some(spec) = &run.spec else { return Vec::new() };
    let plan = run.plan.iter().filter(|plan| plan.spec_digest == spec.digest);
    [project.spec(&spec.hash)].into_iter().chain(plan.map(|_| project.plan(&spec.hash))).collect()
}

pub fn copy(project: Project, path: &str) -> Option<Vec<u8>> {
    let (hash, _) = path.rsplit('/').next()?.split_once('.')?;
    kept::read(project, hash, path)
}

/// A spec or a plan, or the run's copy where the file is missing.
pub fn read(project: Project, path: &str) -> Result<Vec<u8>, String> {
    files::read(path).or_else(|error| {
        let copy = error.is_not_found().then(|| copy(project, path)).flatten();
        copy.ok_or_else(|| error.to_string())
    })
}

pub fn keep(project: Project, run: &Run) -> Result<()> {
    for path in paths(project, run) {
        let Ok(contents) = files::read(&path) else { continue };
        if copy(project, &path).as_ref() != Some(&contents) {
            kept::write(project, run.hash(), &path, &contents)?;
        }
    }
    Ok(())
}

pub fn missing(project: Project, run: &Run) -> Vec<String> {
    paths(project, run).into_iter().filter(|path| files::stat(path).is_err()).collect()
}

/// Not done unasked, since `git stash pop` refuses to write over a file.
pub fn put_back_missing(project: Project, run: &Run) -> Result<()> {
    missing(project, run).iter().try_for_each(|path| put(project, path))
}

pub fn bring(project: Project, run: &Run) -> Result<()> {
    paths(project, run).iter().try_for_each(|path| put(project, path))
}

fn put(project: Project, path: &str) -> Result<()> {
    match copy(project, path) {
        Some(copy) if files::read(path).ok().as_ref() != Some(&copy) => {
            Ok(files::write(path, copy)?)
        }
        _ => Ok(()),
    }
}
