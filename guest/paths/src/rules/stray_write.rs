use harness_policy::{Context, Finding, Invocation, ToolCall};

use crate::places::Places;
use crate::task::Task;
use crate::{active_task, search};

harness_policy::rule! {
    /// An agent writes to `~/Downloads/` or `~/Public/` while a task is active.
    ///
    /// Off unless `blockWrites` is set, since people have good reasons to ask for a file there. The
    /// call does not run, and the agent is told where the task's output belongs.
    ///
    /// Example: `make report > ~/Downloads/report.txt`, with `MC_ACTIVE_TASK=7` in the environment.
    ///
    /// Instead: Write it in the run's `evidence/` folder. `harness-host paths resolve` prints the
    /// run's folder.
    pub STRAY_WRITE = "stray-write";
}

pub fn stray_write(cx: &Context, call: &ToolCall, places: &Places) -> Option<Finding> {
    let task = Task::parse(cx.var(active_task::VARIABLE)?);
    // Moving a file out of such a place is the remedy, not the fault.
    let moved: Vec<String> = call.invocations.iter().flat_map(|run| moved_away(cx, run)).collect();
    let mut written = call.writes.iter().filter(|path| !moved.contains(path));
    let (path, place) =
        written.find_map(|path| Some((path, places.lost_in(&places.blocked, path)?)))?;
    let runs = task.as_ref().map(|task| search::current_runs(&places.root, task));
    let right_place = places.right_place(task.as_ref(), &runs.unwrap_or_default());
    let message = format!("{path} is in {place}/, which takes no writes while a task is active");
    Some(Finding::error(STRAY_WRITE, message).help(format!("write it in {right_place}")))
}

/// The sources of a plain `mv SOURCE... TARGET`.
fn moved_away(cx: &Context, run: &Invocation) -> Vec<String> {
    let (flags, mut operands): (Vec<_>, Vec<_>) =
        run.arguments().iter().partition(|word| word.starts_with('-'));
    // With `-t` or `--target-directory`, the last operand is not the target.
    if run.program() != "mv" || flags.iter().any(|flag| flag.contains('t')) {
        return Vec::new();
    }
    operands.pop();
    let absolute = |word: &String| {
        let base =
            if word.starts_with(['/', '~']) { String::new() } else { format!("{}/", run.cwd) };
        cx.absolute(&(base + word))
    };
    operands.into_iter().map(absolute).collect()
}
