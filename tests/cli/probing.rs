//! Drives the probe policy, whose steps are listed in `guest/probe/src/steps.rs`.

use serde_json::{Value, json};

use crate::support::{Project, probe};

/// The probe's entry in a configuration, with these keys added.
pub fn entry(more: Value) -> Value {
    let mut entry = json!({"component": probe()});
    entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    entry
}

/// A project where the user has turned the probe on.
pub fn project(more: Value) -> Project {
    let project = Project::new();
    project.configure(json!({"policies": {"probe": entry(more)}}));
    project
}

/// As `project`, with a cache of its own and no other policy to compile into it.
pub fn probe_alone(more: Value) -> Project {
    let mut project = Project::new();
    let listed = project.run(&["policy", "list", "--json"]).ok().json();
    let mut policies = json!({"probe": entry(more)});
    for policy in listed.as_array().unwrap() {
        policies[policy["name"].as_str().unwrap()] = json!({"mode": "off"});
    }
    project.configure(json!({"policies": policies}));
    project.cache = project.home.join("cache");
    project
}

pub fn call(steps: &str) -> Value {
    json!({"type": "tool_call", "session": "s", "tool": "probe", "input": {"steps": steps}})
}

pub fn result(steps: &str) -> Value {
    with(call(steps), json!({"type": "tool_result"}))
}

pub fn with(mut event: Value, more: Value) -> Value {
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    event
}

/// What the probe saw, live.
#[track_caller]
pub fn sees(project: &Project, steps: &str) -> String {
    let verdict = project.serve().send(call(steps));
    verdict["context"].as_str().unwrap_or_else(|| panic!("{verdict:#}")).to_owned()
}
