use serde_json::{Value, json};

use super::{bash, text, verdict};
use crate::probing::{project, with};
use crate::support::{Project, rules};

fn refusing() -> Project {
    project(
        json!({"settings": {"always": "block", "events": ["tool_call"], "mentions": ["deploy"], "allowOnce": true}}),
    )
}

fn id(refusal: &Value) -> &str {
    text(refusal, "reason").rsplit_once("harness-host allow ").unwrap().1
}

#[test]
fn a_person_lets_that_one_call_through_once() {
    let project = refusing();
    let refusal = verdict(&project, &bash("deploy now"));
    assert!(
        project.run(&["allow", &id(&refusal).to_uppercase()]).ok().stdout.contains("deploy now")
    );

    assert_eq!(verdict(&project, &bash("deploy all"))["decision"], "block");
    assert_eq!(
        verdict(&project, &with(bash("deploy now"), json!({"cwd": "/"})))["decision"],
        "block"
    );
    let reworded =
        json!({"id": "a", "input": {"command": "deploy now", "description": "Try again"}});
    let allowed = with(bash(""), reworded);
    assert_eq!(rules(&verdict(&project, &allowed)), ["allowed-once"]);
    assert_eq!(
        verdict(&project, &allowed)["decision"],
        "pass",
        "a second hook asks about the same call"
    );
    verdict(&project, &with(allowed.clone(), json!({"type": "tool_result"})));
    assert_eq!(verdict(&project, &allowed)["decision"], "block");
}

#[test]
fn an_agent_cannot_allow_and_an_unknown_id_is_refused() {
    let project = refusing();
    for line in [
        "harness-host allow abc123",
        "npx harness-host allow abc123",
        "sh -c 'harness-host allow abc123'",
    ] {
        assert_eq!(rules(&verdict(&project, &bash(line))), ["kept-for-people"], "{line}");
    }
    for id in ["abc123", "../trust", ""] {
        project.run(&["allow", id]).fails_with("no refused call");
    }
}

#[test]
fn a_refused_call_is_not_blamed_for_what_the_user_changed() {
    let project = Project::new();
    project.write(".harness/house-rules.toml", "[rule.generated]\nedit = 'gen/**'");
    project.write("gen/a", "first");
    super::commit_all(&project);
    project.write("gen/a", "by hand");
    let call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "rm gen/a"}});
    let reply = project.pipe(&["hook", "claude"], call.to_string()).ok().stdout;
    assert_eq!(reply.matches("[house-rules/").count(), 1, "{reply}");
}
