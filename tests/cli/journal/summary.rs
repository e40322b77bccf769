//! `log --summary`.

use serde_json::{Value, json};

use super::{allow, bash, live, log, ran, ruled, summary};
use crate::probing::{entry, with};
use crate::support::{Project, lines};

/// A rule's blocked, asked, allowed, warned and observed, and its rate.
fn row(summary: &Value, rule: &str) -> Value {
    let row = summary["rules"].as_array().unwrap().iter().find(|it| it["rule"] == rule).unwrap();
    let keys = ["blocked", "asked", "allowed", "warned", "observed", "per_1000_calls"];
    keys.iter().map(|key| row[key].clone()).collect()
}

#[test]
fn each_rule_has_its_counts_and_its_rate() {
    let project = ruled();
    let quiet = (0..13).flat_map(|n| ran(&format!("ls {n}"), json!({"exit_code": 0})));
    live(&project, &quiet.collect::<Vec<_>>());
    let refusals = live(&project, &["deploy b", "deploy a", "deploy a", "npm install"].map(bash));
    allow(&project, &refusals[2]);
    live(&project, &[bash("deploy a"), with(bash("ls"), json!({"session": "other"}))]);
    live(&project, &ran("git stash", json!({"exit_code": 0})));

    let all = summary(&project, &[]);
    assert_eq!([&all["calls"], &all["sessions"], &all["refused"]], [20, 2, 4]);
    assert_eq!(row(&all, "no-deploy"), json!([3, 0, 1, 0, 0, 150.0]));
    assert_eq!(row(&all, "no-stash"), json!([0, 1, 1, 0, 0, 50.0]));
    assert_eq!(row(&all, "use-pnpm"), json!([0, 0, 0, 1, 0, 50.0]));
    assert_eq!(
        all["refusals"][0],
        json!({"call": "deploy a", "times": 2, "rules": ["house-rules/no-deploy"]})
    );
    let allowed = all["allowed"].as_array().unwrap().iter().map(|it| [&it["by"], &it["call"]]);
    assert_eq!(allowed.collect::<Vec<_>>(), [["ask", "git stash"], ["allow", "deploy a"]]);
    assert_eq!(summary(&project, &["--session", "oth"])["calls"], 1);

    let shown = log(&project, &["--summary"]).stdout;
    assert!(shown.starts_with("20 calls in 2 sessions, from 20"), "{shown}");
    assert!(shown.contains("\n4 refused, of which a person allowed 2\n"), "{shown}");
    let listed = log(&project, &[]).stdout;
    assert!(
        listed.contains("a person allowed it with `allow`: house-rules/no-deploy\n  > deploy a\n")
    );
    assert!(
        listed.contains("a person allowed it when asked: house-rules/no-stash\n  > git stash\n")
    );
}

#[test]
fn a_yes_is_known_by_the_call_having_run() {
    let yes = |harness: &str, after: Value| {
        let project = ruled();
        let call = json!({"session_id": "s", "tool_name": "Bash", "tool_use_id": "a", "tool_input": {"command": "git stash"}});
        let before = with(call.clone(), json!({"hook_event_name": "PreToolUse"}));
        for payload in [before, with(call, after)] {
            // A second copy of the hooks adds nothing.
            for _ in 0..if harness == "claude" { 2 } else { 1 } {
                project.pipe(&["hook", harness], payload.to_string()).ok();
            }
        }
        let all = summary(&project, &[]);
        assert_eq!([&all["calls"], &all["refused"]], [1, 1], "{all}");
        row(&all, "no-stash")[2] == 1
    };
    let failure = json!({"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\nno"});
    let declined = json!({"tool_name": "Bash", "tool_use_id": "a", "tool_input": {"command": "git stash"}, "tool_response": "The user said no"});
    assert!(yes(
        "claude",
        json!({"hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}})
    ));
    assert!(yes("claude", failure));
    assert!(!yes("claude", json!({"hook_event_name": "PostToolBatch", "tool_calls": [declined]})));
    assert!(!yes("codex", json!({"hook_event_name": "Stop"})), "it cannot ask, and denies");
}

#[test]
fn a_call_counts_once_however_many_speak_and_a_replay_not_at_all() {
    let project = ruled();
    let blocking = json!({"always": "block", "events": ["tool_call"], "mentions": ["deploy"]});
    let policies = json!({
        "probe": entry(json!({"settings": blocking})),
        "trial": entry(json!({"settings": blocking, "mode": "observe"})),
    });
    project.configure(json!({"policies": policies}));
    let unannounced = json!({"type": "tool_result", "session": "s", "tool": "read", "output": ""});
    live(&project, &[bash("deploy"), unannounced, json!({"type": "agent_stop", "session": "s"})]);
    project.pipe(&["run", "-"], lines(&[bash("deploy")]));

    let all = summary(&project, &[]);
    assert_eq!([&all["calls"], &all["refused"]], [2, 1]);
    assert_eq!(all["refusals"][0]["rules"], json!(["house-rules/no-deploy", "probe/said"]));
    let trial = summary(&project, &["--policy", "trial"]);
    assert_eq!(
        (&trial["refused"], row(&trial, "said")),
        (&json!(0), json!([0, 0, 0, 0, 1, 500.0]))
    );
}

#[test]
fn an_empty_journal_says_so() {
    let project = Project::new();
    let shown = log(&project, &["--summary"]);
    assert!(shown.stdout.is_empty() && shown.stderr.contains("holds nothing"));
    assert_eq!(summary(&project, &[])["calls"], 0);
    assert_eq!(log(&project, &["--otlp"]).stdout, "");
}
