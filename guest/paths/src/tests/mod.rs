mod checks;
mod events;
mod hand_in;
mod resolve;
mod upkeep;

use serde_json::{Value, json};

use crate::settings::Paths;

type Workspace = harness_policy::testing::Workspace<Paths>;

const ROOT: &str = "/home/user/projects";
const OLD_RUN: &str = "/home/user/projects/alai/task-postflight/2026-05-05-99292-a1b2c3";
const DAY_MS: u64 = 86_400_000;

/// The arguments of `OLD_RUN`, with these changes.
fn arguments(changes: Value) -> Value {
    let mut arguments = json!({"client": "alai", "skill": "task-postflight", "mc": "99292"});
    arguments.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    arguments
}

fn resolve(workspace: &mut Workspace, changes: Value) -> String {
    workspace.command("resolve", arguments(changes)).unwrap().text
}

fn old_record() -> Value {
    json!({
        "mc_id": "99292", "agent": "builder", "model": "some-model",
        "timestamp": "2026-05-05T21:26:00.123Z", "skill": "task-postflight", "client": "alai",
        "run_id": "2026-05-05-99292-a1b2c3",
    })
}

/// A workspace where another tool has made and finished `OLD_RUN`.
fn with_old_run() -> Workspace {
    let mut workspace = Workspace::default();
    workspace.write(&format!("{OLD_RUN}/.provenance.json"), old_record().to_string());
    for file in ["brief.md", "outcome.md", "evidence/01-curl.txt"] {
        workspace.write(&format!("{OLD_RUN}/{file}"), "text");
    }
    workspace
}
