//! Writes that would get round the pipeline.

use harness_policy::{Finding, Invocation, ToolCall, rule};

use crate::brief;
use crate::project::{Project, within};
use crate::run::{Phase, Run};

rule! {
    /// An edit of the project before there is a valid plan, or while the run is held for the user.
    ///
    /// Work that comes before its spec and plan makes both an afterthought. The harness folder,
    /// the wiki and files that git ignores can be written at any time.
    pub EDIT_OUT_OF_TURN = "edit-out-of-turn";

    /// An agent's write to the run's state or to the configuration, during a run.
    ///
    /// Either could pass a phase without its artifact. A person can change the configuration.
    pub RUN_STATE_EDIT = "run-state-edit";
}

pub fn state_edit(project: Project, call: &ToolCall) -> Option<Finding> {
    let guarded = ["pipeline", "config.json"].map(|it| project.cx.absolute(&project.harness(it)));
    let written = call.writes.iter().find(|path| guarded.iter().any(|it| within(path, it)));
    let mut removed = call.invocations.iter().flat_map(|run| removed(project, run));
    let path = written.cloned().or(removed.find(|path| within(&guarded[0], path)))?;
    let message = format!("{} cannot be changed during a /harness run", project.cx.relative(&path));
    let help = "the run moves on by itself when its phase is done; settings are the user's";
    Some(Finding::error(RUN_STATE_EDIT, message).help(help))
}

/// A call's writes do not tell a folder that is taken away from one that is made or added to.
fn removed(project: Project, run: &Invocation) -> Vec<String> {
    let mut operands: Vec<_> = run.arguments().iter().filter(|it| !it.starts_with('-')).collect();
    match run.program() {
        "rm" => {}
        "mv" => drop(operands.pop()),
        _ => operands.clear(),
    }
    let absolute = |word: &String| match word.starts_with(['/', '~']) {
        true => project.cx.absolute(word),
        false => project.cx.absolute(&format!("{}/{word}", run.cwd)),
    };
    let emptied = format!("{}/*", project.cx.harness_dir);
    let paths = operands.into_iter().filter(|word| !word.is_empty()).map(absolute);
    paths.map(|path| if path == emptied { project.cx.harness_dir.clone() } else { path }).collect()
}

pub fn edit_out_of_turn(project: Project, run: &Run, path: &str) -> Option<Finding> {
    let help = match run.phase {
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
