//! `harness-host pipeline …`

use harness_policy::{Arguments, Command, Reply, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::advance::{advance, advance_on_fresh_evidence, update_progress};
use crate::brief::brief;
use crate::plan::{self, TaskState};
use crate::project::Project;
use crate::run::{Phase, Run};
use crate::{critic, document, permissions, questions, spec, status, store, worktree};

#[derive(JsonSchema)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
struct Document {
    /// A YAML or JSON file.
    #[schemars(extend("format" = "text-file"))]
    file: String,
}

#[derive(Deserialize, JsonSchema)]
struct Done {
    /// The task's id.
    task: String,
}

pub fn all() -> [Command; 8] {
    let ask = "Put questions to the user about what the repository cannot settle in a /harness run";
    [
        Command::new::<Nothing>("status", "Show the run's phases and tasks"),
        Command::new::<Document>("spec-hash", "Print a spec's hash").positional("file"),
        Command::new::<questions::Round>("ask", ask).tool("harness_ask"),
        Command::new::<Done>("done", "Mark a task of the plan as finished").positional("task"),
        Command::new::<Document>("verdict", "Hand in the critic's verdict").positional("file"),
        Command::new::<Nothing>("permissions", "Print what to allow in Claude Code for a run"),
        Command::new::<Nothing>("continue", "Let a run that is held for you go on").for_people(),
        Command::new::<Nothing>("abort", "End the run, leaving its work as it is").for_people(),
    ]
}

pub fn run(project: Project, name: &str, arguments: &Arguments) -> Result<Reply> {
    match name {
        "status" => status::reply(project),
        "spec-hash" => spec_hash(arguments.parse::<Document>()?.file.as_bytes()),
        "permissions" => permissions::reply(project),
        "ask" => questions::put(project, arguments.parse()?),
        "done" => {
            let Done { task } = arguments.parse()?;
            step(project, |run| finish_task(project, run, &task))
        }
        "verdict" => {
            let Document { file } = arguments.parse()?;
            step(project, |run| {
                expect(project, run, run.phase == Phase::Verify, "no verdict is due")?;
                critic::hand_in(project, run, &file)
            })
        }
        "continue" | "abort" if !project.cx.by_person() => {
            Err(format!("only the user can {name} a run, with `/harness {name}`").into())
        }
        "continue" => step(project, |run| Ok(run.release().map(|()| "The run goes on.".into())?)),
        "abort" => Reply::new(store::abort(project)?, &json!({"phase": Phase::Idle})),
        _ => Err(format!("there is no command `{name}`").into()),
    }
}

fn spec_hash(contents: &[u8]) -> Result<Reply> {
    let hash = spec::hash(contents).map_err(|faults| document::first_fault(contents, &faults))?;
    Reply::new(&hash, &json!({"specHash": hash}))
}

/// Changes the run, as it stands now, and says where that leaves it.
fn step(project: Project, change: impl FnOnce(&mut Run) -> Result<String>) -> Result<Reply> {
    let mut stored = store::open(project)?.ok_or("no run is active; `/harness TASK` starts one")?;
    if !stored.run.concerns(project.cx) {
        return Err("the run is another session's; the user can say `/harness resume`".into());
    }
    worktree::move_here(project, &mut stored)?;
    advance(project, &mut stored.run);
    let said = change(&mut stored.run)?;
    advance_on_fresh_evidence(project, &mut stored.run);
    let run = stored.save(project)?;
    let task = run.current_task().map(|(id, _)| id);
    let next = match (task, &run.checkpoint) {
        _ if run.hold.is_some() => "; the run waits for the user".to_owned(),
        (Some(id), _) => format!("; the next task is `{id}`"),
        (None, Some(_)) => "; the run is held at a checkpoint".to_owned(),
        (None, None) => String::new(),
    };
    let text = format!("{said} The phase is {}{next}.", run.phase.name());
    Reply::new(text, &json!({"phase": run.phase, "currentTaskId": task}))
}

fn expect(project: Project, run: &Run, holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(format!("{otherwise}.\n{}", brief(project, run)).into()) }
}

fn finish_task(project: Project, run: &mut Run, id: &str) -> Result<String> {
    let is_open = run.current_task().is_some() && run.hold.is_none();
    expect(project, run, is_open, "no task can be finished now")?;
    run.send_backs = 0;
    let said = format!("Task `{id}` is done.");
    if run.repair.take_if(|repair| repair == id).is_some() {
        return Ok(said);
    }
    let plan = plan::load(project, run.hash())?;
    let states = plan.states(&run.done);
    let place = plan.tasks.iter().position(|task| task.id == id);
    expect(project, run, place.is_some(), &format!("the plan has no task `{id}`"))?;
    let place = place.unwrap_or_default();
    let task = &plan.tasks[place];
    expect(project, run, states[place] != TaskState::Done, &format!("`{id}` is done already"))?;
    if let Some(&needed) = task.depends_on.iter().find(|&&it| states[it] != TaskState::Done) {
        let needed = &plan.tasks[needed].id;
        return Err(format!("task `{id}` depends on `{needed}`, which is not done").into());
    }
    run.done.push(task.id.clone());
    run.checkpoint = task.checkpoint.then(|| task.id.clone());
    update_progress(run, &plan);
    Ok(said)
}
