mod judge;
mod ladder;
mod look_alikes;
mod outputs;
mod rewording;
mod settings;
mod strict;
mod stubborn;
mod tuned;
mod waiting;

use harness_policy::testing::{Workspace, edit, shell};
use harness_policy::{Severity, ToolResult, Verdict};
use serde_json::{Value, json};

use crate::settings::Drift;

const LINK_ERROR: &str = "cc -o shop main.o\nld: error: undefined symbol: round_total\n";

const NAMES: [&str; 6] = ["alpha", "beta", "gamma", "delta", "kappa", "omega"];

fn after_each_edit(check: impl Fn(usize) -> ToolResult) -> String {
    tuned((0..6).flat_map(|n| [edit("a.py", NAMES[n], "x").succeeds(""), check(n)]))
}

fn failing_build() -> ToolResult {
    shell("make").fails(LINK_ERROR)
}

fn play(settings: Value, results: impl IntoIterator<Item = ToolResult>) -> Vec<Verdict> {
    let mut workspace = Workspace::<Drift>::with_settings(settings);
    workspace.prompt("Fix the build.");
    results.into_iter().map(|result| workspace.tool_result(result)).collect()
}

/// The number of the call, from 1, and the rule of each finding that passes the test.
fn findings(verdicts: &[Verdict], test: impl Fn(Severity) -> bool) -> Vec<(usize, String)> {
    let numbered = verdicts
        .iter()
        .zip(1..)
        .flat_map(|(verdict, call)| verdict.findings.iter().map(move |finding| (call, finding)));
    numbered
        .filter(|(_, finding)| test(finding.severity))
        .map(|(call, finding)| (call, finding.rule.clone()))
        .collect()
}

/// The first alarm, as `rule at call`, or `quiet`.
fn first_alarm(settings: Value, results: impl IntoIterator<Item = ToolResult>) -> String {
    let alarms = findings(&play(settings, results), |severity| severity != Severity::Note);
    alarms.first().map_or("quiet".to_owned(), |(call, rule)| format!("{rule} at {call}"))
}

fn tuned(results: impl IntoIterator<Item = ToolResult>) -> String {
    first_alarm(json!({}), results)
}

fn strict(results: impl IntoIterator<Item = ToolResult>) -> String {
    first_alarm(json!({"preset": "strict"}), results)
}
