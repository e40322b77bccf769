use harness_policy::testing::{Workspace, shell};
use harness_policy::{Decision, Verdict, state};
use serde_json::json;

use super::{failing_build, play};
use crate::settings::Drift;

/// Each rung as `call rung`.
fn rungs(verdicts: &[Verdict]) -> Vec<String> {
    let rung = |(verdict, call): (&Verdict, usize)| {
        let (_, rung) = verdict.findings.first()?.message.strip_suffix(')')?.rsplit_once('(')?;
        Some(format!("{call} {rung}"))
    };
    verdicts.iter().zip(1..).filter_map(rung).collect()
}

#[test]
fn a_loop_climbs_to_a_restart_which_resets_the_counters() {
    let verdicts = play(json!({}), vec![failing_build(); 12]);
    assert_eq!(rungs(&verdicts), ["4 soft nudge", "6 strong nudge", "8 restart", "12 soft nudge"]);
    assert!(verdicts.iter().all(|verdict| verdict.decision == Decision::Pass));
    let summary = verdicts[7].restart.as_deref().unwrap();
    assert!(
        summary.contains(
            "\n- `make` fails with \"ld: error: undefined symbol: round_total\"\nRestate"
        )
    );
    assert_eq!(verdicts[7].context, verdicts[7].restart);
}

#[test]
fn halt_tops_the_ladder_when_it_is_set() {
    let verdicts = play(json!({"halt": true}), vec![failing_build(); 12]);
    assert_eq!(rungs(&verdicts), ["4 soft nudge", "6 strong nudge", "8 restart", "12 halt"]);
    assert_eq!(verdicts[11].decision, Decision::Halt);
}

#[test]
fn a_nudge_names_the_call_and_the_error_and_the_message_holds_no_output() {
    for verdict in play(json!({}), vec![failing_build(); 8])
        .iter()
        .filter(|verdict| !verdict.findings.is_empty())
    {
        let (nudge, finding) = (verdict.context.as_deref().unwrap(), &verdict.findings[0]);
        assert!(nudge.contains("`make`") && nudge.contains("undefined symbol"), "{nudge}");
        assert!(finding.help.as_deref().unwrap().contains("undefined symbol"));
        assert!(
            finding.message.starts_with("`make` failed") && !finding.message.contains("symbol")
        );
    }
}

#[test]
fn quotes_are_short_and_hold_no_secret() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let result = shell(&format!("curl {} -u {token}", "x".repeat(60)))
        .fails(&format!("\x1b[31merror:\x1b[0m {token} {}", "y".repeat(900)));
    let nudge = play(json!({}), vec![result; 4]).remove(3).context.unwrap();
    assert!(
        !nudge.contains("ghp_") && nudge.contains("\"error: [redacted] y") && nudge.len() < 350,
        "{nudge}"
    );
}

#[test]
fn progress_leads_back_to_the_bottom() {
    let work = (0..12).map(|n| shell(&format!("./step {n}")).succeeds(""));
    let other_loop = vec![shell("./deploy").fails("error: locked"); 4];
    let verdicts =
        play(json!({}), vec![failing_build(); 6].into_iter().chain(work).chain(other_loop));
    assert_eq!(rungs(&verdicts), ["4 soft nudge", "6 strong nudge", "22 soft nudge"]);
}

#[test]
fn a_prompt_starts_afresh() {
    let mut workspace = Workspace::<Drift>::default();
    for _ in 0..2 {
        workspace.prompt("Try again.");
        let verdicts: Vec<_> = (0..5).map(|_| workspace.tool_result(failing_build())).collect();
        assert_eq!(rungs(&verdicts), ["4 soft nudge"]);
    }
}

#[test]
fn a_nudge_that_the_model_has_not_seen_yet_is_not_topped() {
    let mut workspace = Workspace::<Drift>::default();
    let in_one_turn = |_| {
        workspace.cx.turn = 0;
        workspace.tool_result(failing_build())
    };
    assert_eq!(rungs(&(0..9).map(in_one_turn).collect::<Vec<_>>()), ["4 soft nudge"]);
}

#[test]
fn a_rule_that_the_model_never_hears_of_does_not_climb() {
    for (level, findings) in [("off", 0), ("note", 1)] {
        let mut workspace = Workspace::<Drift>::default();
        workspace.cx.extra = json!({"levels": {"repetition": level}}).to_string();
        let same = (0..7).map(|_| shell("./look").succeeds("nothing"));
        let same = same.chain((0..4).map(|n| shell(&format!("./step {n}")).succeeds("")));
        let spiral = (0..4).map(|n| shell(&format!("./try {n}")).fails("error: denied"));
        let verdicts: Vec<_> =
            same.chain(spiral).map(|result| workspace.tool_result(result)).collect();
        assert_eq!(rungs(&verdicts), ["15 soft nudge"]);
        assert_eq!(verdicts[..7].iter().flat_map(|verdict| &verdict.findings).count(), findings);
    }
}

#[test]
fn a_published_fact_switches_the_policy_off() {
    let mut workspace = Workspace::<Drift>::default();
    for (fact, expected) in [("run", 0), ("", 1)] {
        state::publish("drift.off", fact);
        let verdicts: Vec<_> = (0..5).map(|_| workspace.tool_result(failing_build())).collect();
        assert_eq!(rungs(&verdicts).len(), expected);
    }
}
