mod checks;
mod commands;
mod guard;
mod property;
mod routing;
mod sessions;
mod todos;
mod watch;

use harness_policy::testing::{self, Workspace};
use harness_policy::{Decision, ToolCall};
use serde_json::{Value, json};

use crate::Gates;

const NAME: &str = "Forge/App";
const FOLDER: &str = "Forge/Projects/Forge_App";
const PHASE: &str = "Forge/Projects/Forge_App/Forge_App_Phase.md";

type Space = Workspace<Gates>;

/// A project written by hand, with the default gates and no harness folder.
fn at(value: &str) -> Space {
    with_phase_file(&text(value))
}

fn text(value: &str) -> String {
    format!("---\ntask: 7\n---\nPhase: {value}\n")
}

fn with_phase_file(text: &str) -> Space {
    let mut space = Space::default();
    space.write(PHASE, text);
    space
}

fn product(kind: &str) -> String {
    format!("{FOLDER}/Forge_App_{kind}.md")
}

#[track_caller]
fn run(space: &mut Space, command: &str, arguments: Value) -> Value {
    serde_json::from_str(&space.command(command, arguments).unwrap().data).unwrap()
}

#[track_caller]
fn on_project(space: &mut Space, command: &str) -> Value {
    run(space, command, json!({"project": NAME}))
}

/// The action and phase, as in `dispatch Plan`.
fn next(space: &mut Space) -> String {
    let route = on_project(space, "route");
    let word = |key: &str| route[key].as_str().unwrap_or("-");
    format!("{} {}", word("action"), word("phase"))
}

fn inbox(space: &mut Space) -> Vec<Value> {
    run(space, "todos", json!({})).as_array().unwrap().clone()
}

/// The rule that blocks the call, or `pass`.
fn judged(space: &mut Space, call: ToolCall) -> String {
    let verdict = space.tool_call(call);
    if verdict.decision == Decision::Block {
        verdict.findings[0].rule.clone()
    } else {
        "pass".into()
    }
}

fn removing(path: &str) -> ToolCall {
    testing::shell(&format!("rm -r {path}"))
}

/// An agent writes the Phase file, if it may.
fn step(space: &mut Space, value: &str) -> String {
    let outcome = judged(space, testing::write(PHASE, &text(value)));
    if outcome == "pass" {
        space.write(PHASE, text(value));
    }
    outcome
}
