//! A harness shows the model about 10 kB of a hook's text.

use serde_json::json;

use crate::probing::entry;
use crate::support::Project;

#[test]
fn a_long_text_is_cut_and_a_later_policys_warning_comes_first() {
    let project = Project::new();
    let says = |steps: String| entry(json!({"settings": {"always": steps}}));
    let talker = says(format!("say {}", "é".repeat(20_000)));
    let policies = json!({"a": talker, "b": talker, "c": talker, "d": says("warn".to_owned())});
    project.configure(json!({"policies": policies}));
    let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go"});
    let reply = project.pipe(&["hook", "claude"], payload.to_string()).ok().json();
    let told = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(told.starts_with("[d/said] warn\né") && told.ends_with("cut for length]"), "{told}");
    assert!((9_000..10_000).contains(&told.len()));
}
