//! Runs the probe in the SDK's fake host, so that a test can hold that against the real one.
//!
//! Takes a scene on stdin, and prints what the model is told at each event under each of its settings.

#[path = "../src/lib.rs"]
mod probe;

use std::collections::BTreeMap;

use harness_policy::testing::{Workspace, tool};
use harness_policy::{Result, ToolCall, Verdict, files};
use serde_json::Value;

#[derive(serde::Deserialize)]
struct Scene {
    workspace: String,
    home: String,
    unix_ms: u64,
    files: Vec<String>,
    links: BTreeMap<String, String>,
    settings: Vec<Value>,
    events: Vec<Value>,
}

fn raise(workspace: &mut Workspace<probe::Probe>, event: &Value) -> Verdict {
    let text = |key: &str| event[key].as_str().unwrap_or_default();
    let call =
        || ToolCall { id: text("id").to_owned(), ..tool(text("tool"), event["input"].clone()) };
    workspace.cx.cwd = workspace.cx.absolute(text("cwd"));
    match text("type") {
        "tool_call" => workspace.tool_call(call()),
        "tool_result" => workspace.tool_result(call().succeeds("")),
        "before_agent_start" => workspace.prompt(text("prompt")),
        "agent_stop" => workspace.agent_stop(text("message")),
        "mc-ready" => workspace.mc_ready(text("task"), text("outcome"), &[]),
        session => workspace.session(session.trim_start_matches("session_")),
    }
}

fn main() -> Result<()> {
    let scene: Scene = serde_json::from_reader(std::io::stdin())?;
    for settings in scene.settings {
        let mut workspace = Workspace::with_settings(settings);
        let cx = &mut workspace.cx;
        (cx.workspace, cx.home) = (scene.workspace.clone(), scene.home.clone());
        (cx.harness_dir, cx.unix_ms) = (cx.absolute(".harness"), scene.unix_ms);
        scene.files.iter().try_for_each(|file| files::write(&cx.absolute(file), ""))?;
        for (link, target) in &scene.links {
            files::link(&cx.absolute(link), &cx.absolute(target))?;
        }
        let told = scene.events.iter().map(|event| raise(&mut workspace, event).context);
        println!("{}", Value::from_iter(told));
    }
    Ok(())
}
