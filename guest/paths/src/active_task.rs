use harness_policy::Context;

use crate::places::Places;
use crate::run::{BRIEF, EVIDENCE, OUTCOME};
use crate::search;
use crate::task::Task;

pub const VARIABLE: &str = "MC_ACTIVE_TASK";

/// The line that tells an agent where the active task's output goes.
pub fn announcement(cx: &Context, places: &Places) -> Option<String> {
    let task = Task::parse(cx.var(VARIABLE)?)?;
    Some(match search::current_runs(&places.root, &task).first() {
        Some(run) => format!(
            "The run folder of task {task} is {} ({BRIEF} first, proof in {EVIDENCE}/, {OUTCOME} last).",
            run.folder
        ),
        None => format!(
            "Task {task} has no run folder yet: keep its output in {}.",
            places.right_place(Some(&task), &[])
        ),
    })
}
