use harness_policy::testing::{Workspace, edit, read, search, shell, tool};
use harness_policy::{Outcome, Severity, ToolResult, state};
use serde_json::json;

use super::{LINK_ERROR, failing_build, findings, play, tuned};
use crate::Memory;
use crate::settings::Drift;

fn new_edit(n: usize) -> ToolResult {
    edit("main.c", &format!("old {n}"), &format!("new {n}")).succeeds("The file was updated.")
}

fn new_read(n: usize) -> ToolResult {
    read(&format!("{n}.c")).succeeds(&format!("file {n}"))
}

#[test]
fn a_repeat_is_seen_across_reads() {
    assert_eq!(tuned((0..5).flat_map(|n| [failing_build(), new_read(n)])), "repetition at 7");
}

#[test]
fn a_description_does_not_make_a_command_new() {
    let described = |n: usize| {
        let mut result = failing_build();
        result.call.input = json!({"command": "make", "description": n}).to_string();
        result
    };
    assert_eq!(tuned((0..4).map(described)), "repetition at 4");
}

#[test]
fn a_changed_result_is_progress() {
    let build = |n: usize| shell("make").fails(&format!("error: build failed\n{} errors", 20 - n));
    assert_eq!(tuned((0..15).map(build)), "quiet");
    let script =
        |n: usize| shell(&format!("./fix{n} && make")).fails(&format!("found {} errors", 20 - n));
    assert_eq!(tuned((0..15).map(script)), "quiet");
}

#[test]
fn a_check_that_passes_after_each_new_action_is_no_repeat() {
    let check = || shell("cargo check").succeeds("Finished in 0.2s");
    assert_eq!(tuned((0..15).flat_map(|n| [new_edit(n), check()])), "quiet");
    let commit = |n| shell(&format!("git commit -m {n}")).succeeds("");
    assert_eq!(tuned((0..15).flat_map(|n| [shell("git add -A").succeeds(""), commit(n)])), "quiet");
}

#[test]
fn an_error_that_survives_new_edits() {
    assert_eq!(tuned((0..5).flat_map(|n| [failing_build(), new_edit(n)])), "failure-spiral at 7");
}

#[test]
fn an_error_that_is_spread_thinly_takes_one_more_return() {
    let attempt = |n| [failing_build(), new_read(n), new_read(n + 9), new_edit(n)];
    assert_eq!(tuned((0..6).flat_map(attempt)), "failure-spiral at 17");
}

#[test]
fn a_failure_whose_output_goes_to_a_file_may_differ_after_an_edit() {
    let build = || shell("make > log").fails("Exit code 2");
    assert_eq!(tuned((0..9).flat_map(|n| [build(), new_edit(n)])), "quiet");
    assert_eq!(tuned(vec![build(); 4]), "repetition at 4");
}

#[test]
fn one_error_under_varied_input() {
    let install = |n| {
        shell(&format!("pip install lexer==0.{n}"))
            .fails(&format!("Collecting lexer 0.{n}\nERROR: Failed building wheel for lexer-0.{n}"))
    };
    assert_eq!(tuned((8..14).map(install)), "failure-spiral at 4");
}

#[test]
fn failures_that_only_share_their_last_line_differ() {
    let lint = |name| {
        shell(&format!("lint {name}.py")).fails(&format!("{name}.py:1:1: F401\nFound 1 error."))
    };
    assert_eq!(tuned(["a", "b", "c", "d", "e"].map(lint)), "quiet");
    let probe =
        |n| shell(&format!("test -f {n}")).fails("(no output)\n\nCommand exited with code 1");
    assert_eq!(tuned((0..8).map(probe)), "quiet");
}

#[test]
fn a_stock_refusal_that_is_mended_each_time_is_no_spiral() {
    let attempt = |n: usize| {
        let change = || edit(&format!("{n}.c"), "a", "b");
        [change().fails("File has not been read yet."), new_read(n), change().succeeds("")]
    };
    assert_eq!(tuned((0..8).flat_map(attempt)), "quiet");
}

#[test]
fn calls_of_one_reply_that_fail_alike_count_once() {
    let mut workspace = Workspace::<Drift>::default();
    for n in 0..8 {
        workspace.cx.turn = 0;
        let verdict = workspace.tool_result(shell(&format!("./job {n}")).fails("error: cancelled"));
        assert_eq!(verdict.context, None);
    }
}

#[test]
fn the_calls_own_reply_counts_where_the_turn_is_not_known() {
    let batches = |size: usize| {
        tuned((0..12).map(|n| {
            let mut result = shell(&format!("./job {n}")).fails("error: cancelled");
            result.call.extra = json!({"reply": n / size}).to_string();
            result
        }))
    };
    assert_eq!([6, 1].map(batches), ["quiet", "failure-spiral at 4"]);
}

#[test]
fn failures_are_told_from_the_output_where_the_outcome_is_hidden() {
    let spiral = |result: ToolResult| tuned((0..4).flat_map(|n| [result.clone(), new_edit(n)]));
    assert_eq!(spiral(shell("make").ends(Outcome::Unknown, LINK_ERROR)), "failure-spiral at 7");
    assert_eq!(spiral(shell("make | tail").succeeds(LINK_ERROR)), "failure-spiral at 7");
    assert_eq!(spiral(shell("make").succeeds(LINK_ERROR)), "quiet");
    assert_eq!(spiral(shell("make").ends(Outcome::Unknown, "done: 0 errors")), "quiet");
    assert_eq!(spiral(shell("cat old.log").ends(Outcome::Unknown, LINK_ERROR)), "quiet");
}

#[test]
fn cycles_of_up_to_ten_calls() {
    for length in 2..=10 {
        let alarm = tuned((0..2 * length + 2).map(|n| new_read(n % length)));
        assert!(alarm.starts_with("cycling"), "{length}: {alarm}");
    }
}

#[test]
fn a_second_look_at_a_few_files_is_no_cycle() {
    assert_eq!(tuned((0..10).map(|n| new_read(n % 5))), "quiet");
}

/// The first call that is nudged, when each round of reads ends in a compaction.
fn first_nudge_across_compactions(round: impl Fn(usize) -> Vec<ToolResult>) -> Option<usize> {
    let mut workspace = Workspace::<Drift>::default();
    let mut nudges = Vec::new();
    for n in 0..8 {
        nudges.extend(round(n).into_iter().map(|result| workspace.tool_result(result).context));
        workspace.session("compact");
    }
    nudges.iter().position(Option::is_some).map(|at| at + 1)
}

#[test]
fn reading_again_after_a_compaction_is_a_cycle_only_if_nothing_else_is_done() {
    let then = |last: fn(usize) -> ToolResult| {
        first_nudge_across_compactions(|n| vec![new_read(90), new_read(91), last(n)])
    };
    assert_eq!([then(new_edit), then(new_read), then(|_| new_read(92))], [None, None, Some(10)]);
}

#[test]
fn a_round_longer_than_the_window_is_caught_in_its_third_pass() {
    assert_eq!(tuned((0..60).map(|n| new_read(n % 30))), "quiet");
    assert_eq!(tuned((0..90).map(|n| new_read(n % 30))), "cycling at 80");
}

#[test]
fn a_change_and_its_undoing_through_the_shell() {
    let flip = |n: usize| {
        let mut change = shell(["git apply fix.patch", "git apply -R fix.patch"][n % 2]);
        change.writes = vec!["/home/user/project/a.c".to_owned()];
        [change.succeeds(""), shell("make").fails(["error: too big", "error: too small"][n % 2])]
    };
    assert_eq!(tuned((0..8).flat_map(flip)), "cycling at 10");
}

#[test]
fn edits_are_compared_by_their_arguments_alone() {
    let flip = |n: usize| {
        let (old, new) = if n.is_multiple_of(2) { ("a", "b") } else { ("b", "a") };
        edit("a.py", old, new).succeeds(&format!("revision {n}"))
    };
    assert_eq!(tuned((0..6).map(flip)), "rework at 5");
}

#[test]
fn polling_has_a_large_allowance_that_ends() {
    let forever = |result: ToolResult| tuned(vec![result; 60]);
    assert_eq!(
        forever(shell("sleep 5 && tail job.log").succeeds("step 3")),
        "endless-polling at 40"
    );
    assert_eq!(
        forever(shell("sleep 5 && curl localhost").fails("refused")),
        "endless-polling at 40"
    );
    assert_eq!(forever(shell("gh pr checks").fails("build pending")), "endless-polling at 40");
    assert_eq!(forever(tool("job_output", json!({"id": 1})).succeeds("")), "endless-polling at 40");
    let apart = |_| [shell("sleep 9").succeeds(""), shell("./progress").succeeds("3 of 9")];
    assert_eq!(tuned((0..30).flat_map(apart)), "endless-polling at 41");
}

#[test]
fn polling_that_brings_news_never_ends() {
    let poll = |n: usize| {
        [shell("sleep 9").succeeds(""), shell("./progress").succeeds(&format!("{}%", n / 10))]
    };
    assert_eq!(tuned((0..200).flat_map(poll)), "quiet");
}

#[test]
fn weak_patterns_are_noted_once_and_never_told_to_the_model() {
    let verdicts =
        play(json!({}), (0..30).map(|n| search(&format!("where is it {n}")).succeeds("")));
    let expected = [(3, "phrase-search"), (8, "fruitless-search"), (24, "reading-without-acting")];
    assert_eq!(
        findings(&verdicts, |severity| severity == Severity::Note),
        expected.map(|(call, rule)| (call, rule.to_owned()))
    );
    assert!(verdicts.iter().all(|verdict| verdict.context.is_none()));
}

#[test]
fn witnessed_results_are_not_counted() {
    assert_eq!(tuned(vec![ToolResult { witnessed: true, ..failing_build() }; 9]), "quiet");
}

#[test]
fn the_state_stays_small() {
    let long = |n: usize| {
        shell(&format!("./run {n} {}", "x".repeat(5000))).fails(&format!("{}{n}", "é".repeat(5000)))
    };
    play(json!({}), (0..300).map(long));
    let kept = serde_json::to_string(&state::load::<Memory>()).unwrap().len();
    assert!((2_000..24_000).contains(&kept), "{kept} bytes, even as JSON");
}
