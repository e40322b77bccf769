//! `pipeline status`: the run's phases and tasks.

use harness_policy::{Reply, Result};
use serde_json::{Value, json};

use crate::advance::{advance, due_commands};
use crate::brief::{self, one_line};
use crate::plan::{self, Task, TaskState};
use crate::project::Project;
use crate::run::{Phase, Run};
use crate::store;

pub fn reply(project: Project) -> Result<Reply> {
    let Some(mut stored) = store::open(project)? else {
        let text = "idle: no run is active. `/harness TASK` in an agent starts one.";
        return Reply::new(text, &json!({"phase": Phase::Idle}));
    };
    advance(project, &mut stored.run);
    let run = &stored.save(project)?;
    let plan = plan::load(project, run.hash()).ok().filter(|_| run.phase >= Phase::Execute);
    let tasks: Vec<_> =
        plan.iter().flat_map(|plan| plan.tasks.iter().zip(plan.states(&run.done))).collect();
    Reply::new(text(project, run, &tasks), &data(project, run, &tasks))
}

fn phase_state(run: &Run, phase: Phase) -> &'static str {
    match phase {
        _ if phase < run.phase => "done",
        _ if phase == run.phase => "current",
        _ => "pending",
    }
}

fn task_state(run: &Run, task: &Task, state: TaskState) -> &'static str {
    match state {
        _ if run.current_task().is_some_and(|(id, _)| id == task.id) => "current",
        TaskState::Done => "done",
        TaskState::Ready => "ready",
        TaskState::Blocked => "blocked",
    }
}

fn text(project: Project, run: &Run, tasks: &[(&Task, TaskState)]) -> String {
    let mut lines = vec![format!("Run {}: {}", run.id, run.request)];
    if run.spec.is_some() {
        lines.push(format!("Spec: {}", project.spec(run.hash())));
    }
    lines.push("\nPhases".to_owned());
    lines.extend(Phase::ORDER.map(|it| format!("  {:<8} {}", phase_state(run, it), it.name())));
    let mut section = |title: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.push(format!("\n{title}"));
            lines.extend(items.iter().map(|item| format!("  {item}")));
        }
    };
    let task = |&(task, state): &(&Task, TaskState)| {
        let mark = if task.checkpoint { " (checkpoint)" } else { "" };
        let state = task_state(run, task, state);
        format!("{state:<8} {}{mark}: {}", task.id, one_line(&task.description))
    };
    let repair = run.repair.iter().map(|id| format!("current  {id}: mend the critic's failures"));
    section("Tasks", tasks.iter().map(task).chain(repair).collect());
    let verdicts = run.verdicts.iter().map(|verdict| {
        format!("{:<8} {}", if verdict.pass { "pass" } else { "fail" }, verdict.page)
    });
    section("Verdicts", verdicts.collect());
    let commands = due_commands(project, run).into_iter().map(|command| {
        let state = run.evidence.exit_code(&command).map(|code| format!("exit {code}"));
        format!("{:<8} {}", state.as_deref().unwrap_or("not run"), run.line_for(&command))
    });
    section("Due", commands.collect());
    let answers = run.awaits_answers.then(|| "The agent waits for the user's answers.".to_owned());
    let waits = [run.obstacle.clone(), brief::hold(run), answers].into_iter().flatten();
    section("Waiting", waits.chain(brief::troubles(project, run)).collect());
    lines.join("\n")
}

fn data(project: Project, run: &Run, tasks: &[(&Task, TaskState)]) -> Value {
    let phase = |phase: Phase| json!({"name": phase, "state": phase_state(run, phase)});
    let task = |&(task, state): &(&Task, TaskState)| {
        json!({
            "id": task.id,
            "description": task.description,
            "checkpoint": task.checkpoint,
            "state": task_state(run, task, state),
        })
    };
    let verdicts = run.verdicts.iter().map(|it| json!({"pass": it.pass, "page": it.page}));
    let gate = project.settings.gate_commands(&run.tools).into_iter();
    let gate = gate.map(|it| json!({"exitCode": run.evidence.exit_code(&it), "command": it}));
    json!({
        "phase": run.phase,
        "run": run.id,
        "request": run.request,
        "session": run.session,
        "workspace": run.workspace,
        "specHash": run.spec.as_ref().map(|spec| &spec.hash),
        "currentTaskId": run.current_task().map(|(id, _)| id),
        "waitsForUser": run.waits_for_user(),
        "phases": Phase::ORDER.map(phase),
        "tasks": tasks.iter().map(task).collect::<Vec<_>>(),
        "verdicts": verdicts.collect::<Vec<_>>(),
        "gate": gate.collect::<Vec<_>>(),
        "due": due_commands(project, run),
        "changedFiles": run.changed,
    })
}
