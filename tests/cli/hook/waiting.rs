//! A stop at which Claude Code only waits for a background task.

use serde_json::{Value, json};

use crate::probing::{project, with};

#[test]
fn a_stop_is_judged_unless_a_task_will_wake_the_agent() {
    let project = project(json!({"settings": {"always": "block", "events": ["agent_stop"]}}));
    let hook = |fields: Value| {
        let payload = with(json!({"session_id": "s", "cwd": project.root}), fields);
        project.pipe(&["hook", "claude"], payload.to_string()).ok().stdout
    };
    let is_judged = |tasks: &[&Value]| {
        hook(json!({"hook_event_name": "Stop", "background_tasks": tasks})).contains("block")
    };
    let prompt = |text| hook(json!({"hook_event_name": "UserPromptSubmit", "prompt": text}));
    let task = |id, kind, status| json!({"id": id, "type": kind, "status": status});
    let (server, agent) = (task("a", "shell", "running"), task("b", "subagent", "running"));

    assert!(is_judged(&[&task("c", "shell", "completed")]));
    assert!(!is_judged(&[&server, &agent]));
    prompt("<task-notification>");
    assert!(!is_judged(&[&server]));
    prompt("Now the next thing");
    assert!(!is_judged(&[&server, &agent]));
    assert!(!is_judged(&[&server, &task("d", "shell", "running")]));
    assert!(is_judged(&[&server]));
}
