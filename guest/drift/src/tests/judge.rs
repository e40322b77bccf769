use harness_policy::testing::{Question, Workspace, edit, search, shell};
use harness_policy::{Severity, Verdict, state};
use serde_json::json;

use super::failing_build;
use crate::settings::Drift;

fn with_model() -> Workspace<Drift> {
    let mut workspace = Workspace::default();
    workspace.provide_model();
    workspace.prompt("Round the cart's total to whole cents.");
    workspace
}

fn work(workspace: &mut Workspace<Drift>, calls: usize) -> Vec<Question> {
    for _ in 0..calls {
        workspace.tool_result(shell(&format!("./step {}", workspace.cx.turn)).succeeds("done"));
    }
    workspace.take_questions()
}

fn judged(workspace: &mut Workspace<Drift>, reply: Result<&str, &str>) -> Verdict {
    let question = work(workspace, 8).remove(0);
    workspace.answer("model", &question.id, reply)
}

fn drifted(action: &str, confidence: f64) -> String {
    json!({"drifted": true, "patterns": ["off task"], "confidence": confidence, "action": action})
        .to_string()
}

#[test]
fn it_is_asked_every_eight_turns() {
    let mut workspace = with_model();
    assert_eq!([7, 1, 7, 1].map(|calls| work(&mut workspace, calls).len()), [0, 1, 0, 1]);
}

#[test]
fn it_can_be_switched_off() {
    let mut workspace = Workspace::with_settings(json!({"judge": {"enabled": false}}));
    workspace.provide_model();
    assert_eq!(work(&mut workspace, 20), []);
}

#[test]
fn its_rule_may_be_off_or_a_note() {
    let mut workspace = with_model();
    workspace.cx.extra = json!({"levels": {"judge": "off"}}).to_string();
    assert_eq!(work(&mut workspace, 20), []);
    let mut workspace = with_model();
    workspace.cx.extra = json!({"levels": {"judge": "note"}}).to_string();
    for _ in 0..3 {
        let verdict = judged(&mut workspace, Ok(&drifted("restart", 0.9)));
        assert_eq!((verdict.findings[0].severity, verdict.restart), (Severity::Note, None));
    }
}

#[test]
fn a_weak_pattern_asks_at_once_and_a_clear_hit_does_not_ask() {
    let mut workspace = with_model();
    for n in 0..3 {
        workspace.tool_result(search(&format!("where totals round {n}")).succeeds(""));
    }
    assert!(workspace.take_questions()[0].text.contains("Weak signs: phrase-search"));

    let mut workspace = with_model();
    for _ in 0..14 {
        workspace.tool_result(failing_build());
    }
    assert_eq!(workspace.take_questions(), []);
}

#[test]
fn the_question_holds_the_state_of_the_work_and_no_secret() {
    let mut workspace = with_model();
    workspace.prompt("Go on.");
    state::publish("subtask", "t2: add a test");
    workspace.tool_result(edit("src/cart.c", "a", "b").succeeds(""));
    workspace.tool_result(failing_build());
    workspace
        .tool_result(shell("API_KEY=hunter2hunter2 ./pay").succeeds("password=hunter2hunter2"));
    let text = work(&mut workspace, 5).remove(0).text;
    for part in [
        "Task: Round the cart's total to whole cents.\nLatest prompt: Go on.",
        "Current subtask: t2: add a test",
        "Turn: 8",
        "Files changed: src/cart.c",
        "Errors:\n- ld: error: undefined symbol: round_total",
        "- ./step 7 => ok done",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(!text.contains("hunter2"), "{text}");
}

#[test]
fn the_question_stays_near_700_tokens() {
    let mut workspace = with_model();
    let long = "some words ".repeat(500);
    workspace.prompt(&long);
    for letter in 'a'..='x' {
        let call = shell(&format!("./{letter} {long}"));
        workspace.tool_result(if letter < 'v' {
            call.succeeds(&long)
        } else {
            call.fails(&format!("{letter} {long}"))
        });
    }
    let text = workspace.take_questions().pop().unwrap().text;
    assert_eq!(text.matches(" => ").count(), 12);
    assert!(text.len() < 3200, "{} bytes", text.len());
}

#[test]
fn its_answers_climb_the_same_ladder() {
    let mut workspace = with_model();
    let reply = format!("<think>{{}}</think>Here it is:\n```json\n{}\n```", drifted("nudge", 0.9));
    let soft = judged(&mut workspace, Ok(&reply));
    assert!(soft.findings[0].message.ends_with("(soft nudge)"));
    assert!(soft.context.unwrap().contains("off task"));
    assert!(judged(&mut workspace, Ok(&reply)).findings[0].message.ends_with("(strong nudge)"));
    assert!(judged(&mut workspace, Ok(&reply)).restart.is_some());
}

#[test]
fn a_call_for_a_restart_skips_one_rung() {
    let mut workspace = with_model();
    let reply = drifted("restart", 1.0);
    assert!(judged(&mut workspace, Ok(&reply)).findings[0].message.ends_with("(strong nudge)"));
    assert!(judged(&mut workspace, Ok(&reply)).restart.is_some());
}

#[test]
fn no_drift_and_outdated_answers_change_nothing() {
    let mut workspace = with_model();
    let fine = r#"{"drifted": false, "patterns": [], "confidence": 0.9, "action": "continue"}"#;
    assert!(judged(&mut workspace, Ok(fine)).findings.is_empty());
    let question = work(&mut workspace, 8).remove(0);
    workspace.prompt("Now something else.");
    work(&mut workspace, 8);
    assert!(
        workspace.answer("model", &question.id, Ok(&drifted("nudge", 1.0))).findings.is_empty()
    );
}

#[test]
fn an_unusable_answer_is_a_note_that_says_why() {
    for (reply, why) in [
        (Err("HTTP 429"), "no answer: HTTP 429"),
        (Ok("It looks stuck to me."), "it holds no JSON object"),
        (Ok(r#"{"drifted": "yes"}"#), "`drifted` is not true or false"),
        (Ok(&*drifted("nudge", 90.0)), "`confidence` is not a number from 0 to 1"),
        (Ok(&*drifted("panic", 0.9)), "`action` is not continue, nudge or restart"),
        (Ok(&*drifted("nudge", 0.4)), "only 40% sure"),
        (Ok(&*drifted("continue", 0.9)), "advises to continue"),
    ] {
        let verdict = judged(&mut with_model(), reply);
        assert_eq!((verdict.findings[0].severity, verdict.context), (Severity::Note, None));
        assert!(verdict.findings[0].message.contains(why), "{}", verdict.findings[0].message);
    }
}
