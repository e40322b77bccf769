//! Writes that would get round the pipeline.

use fast_glob::glob_match;
use harness_policy::{Finding, ToolCall, rule};

use crate::project::{Project, within};
use crate::run::{Phase, Run};
use crate::{brief, early};

rule! {
    /// An edit of the project before there is a valid plan, or while the run is held for the user.
    ///
    /// Work that comes before its spec and plan makes both an afterthought. The harness folder,
    /// the wiki and files that git ignores can be written at any time. An edit that no call showed,
    /// such as a script's, is found afterwards, and holds the run until it is undone or the user accepts it.
    ///
    /// Example: After `/harness "limit logins"`, the agent's first call edits `src/login.ts`.
    ///
    /// Instead: Write the spec and the plan first. To accept an edit that is made already, the user
    /// types `/harness continue`.
    pub EDIT_OUT_OF_TURN = "edit-out-of-turn";

    /// An agent's write to the run's state or to the configuration, during a run.
    ///
    /// Either could pass a phase without its artifact.
    ///
    /// Example: During a run, the agent edits `.harness/pipeline/run.json`.
    ///
    /// Instead: Finish the phase, and the run moves on by itself. Ask the user to change a setting.
    pub RUN_STATE_EDIT = "run-state-edit";
}

pub fn state_edit(project: Project, call: &ToolCall) -> Option<Finding> {
    let cx = project.cx;
    let [state, config, settings] =
        ["pipeline", "config.json", "pipeline.toml"].map(|it| cx.absolute(&project.harness(it)));
    let guarded: Vec<_> =
        [&state, &config, &settings].into_iter().cloned().chain(cx.own_dir()).collect();
    let written = call.writes.iter().find(|path| guarded.iter().any(|it| within(path, it)));
    let takes_state = |path: &String| {
        within(path, &cx.harness_dir)
            && (within(&state, path) || glob_match(cx.relative(path), cx.relative(&state)))
    };
    let path = written.cloned().or_else(|| call.removes().into_iter().find(takes_state))?;
    let message = format!("{} cannot be changed during a /harness run", cx.relative(&path));
    let help = "the run moves on by itself when its phase is done; settings are the user's";
    Some(Finding::error(RUN_STATE_EDIT, message).help(help))
}

pub fn edit_out_of_turn(project: Project, run: &Run, path: &str) -> Option<Finding> {
    if run.early.may_undo(project, path) {
        return None;
    }
    let help = match run.phase {
        Phase::Plan if run.early.holds(project) => early::complaint(project, run)?.1,
        Phase::Spec => format!("write the spec first, as {}", project.spec("<hash>")),
        Phase::Plan => {
            let plan = || format!("write the plan first, as {}", project.plan(run.hash()));
            run.obstacle.clone().unwrap_or_else(plan)
        }
        _ => brief::hold(run)?,
    };
    let message = format!("{path} cannot be changed now, in /harness phase {}", run.phase.name());
    Some(Finding::error(EDIT_OUT_OF_TURN, message).help(help))
}
