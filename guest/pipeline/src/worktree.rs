//! A run works in one worktree at a time, and follows its agent into another.
//!
//! Elsewhere its rules hold too, but no file there moves it on.

use harness_policy::Result;

use crate::evidence::Evidence;
use crate::project::{Project, stamp, stamp_at};
use crate::store::Stored;
use crate::{formatters, papers, spec};

/// The agent works here, so the run does. A subagent's worktree is its own affair.
pub fn move_here(project: Project, stored: &mut Stored) -> Result<()> {
    let (cx, run) = (project.cx, &mut stored.run);
    if run.is_at_home(cx) || cx.agent.is_some() || stored.is_crowded {
        return Ok(());
    }
    let left = std::mem::replace(&mut run.workspace, cx.workspace.clone());
    run.visited.insert(left);
    run.evidence = Evidence::default();
    // A checkout gives every file a new time, which must not pass for having been saved.
    run.other_specs = spec::files(project).iter().map(stamp).collect();
    if let Some(spec) = &mut run.spec {
        spec.old_page = stamp_at(&project.run_page(&spec.hash));
    }
    if let Some(plan) = &mut run.plan {
        plan.stamp = stamp_at(&project.plan(run.spec.as_ref().map_or("", |it| &it.hash)))
            .unwrap_or_default();
    }
    papers::bring(project, run)?;
    formatters::keep_out(&cx.harness_dir, true)?;
    stored.put_back();
    Ok(())
}

/// The agent stands here, and may only be passing. The run follows if that costs no passed check.
pub fn follow(project: Project, stored: &mut Stored) -> Result<()> {
    if stored.run.evidence.is_empty() { move_here(project, stored) } else { Ok(()) }
}
