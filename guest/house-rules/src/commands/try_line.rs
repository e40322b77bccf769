//! What the host reads in a line, and what the rules make of it here and now.

use harness_policy::{Context, Reply, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{NO_RULES, judge, shell};
use crate::line::Line;
use crate::report::Report;
use crate::settings::HouseRules;

#[derive(Deserialize, JsonSchema)]
pub struct Try {
    /// A shell line. It is read, never run
    line: String,
}

pub fn run(rules: &HouseRules, cx: &Context, Try { line }: &Try) -> Result<Reply> {
    let call = shell(line);
    let (line, mut report) = (Line::new(&call), Report::default());
    rules.all().try_for_each(|rule| judge(cx, rule, &line, &mut report))?;

    let mut text = Vec::new();
    let mut row = |label: &str, value: &str| text.push(format!("{label:<8} {value}"));
    for run in &call.invocations {
        let word = |word: &String| match word.is_empty() || word.contains(char::is_whitespace) {
            true => format!("{word:?}"),
            false => word.clone(),
        };
        let words = run.argv.iter().map(word).collect::<Vec<_>>().join(" ");
        match run.cwd == cx.workspace {
            true => row("runs", &words),
            false => row("runs", &format!("{words}  (in {})", cx.relative(&run.cwd))),
        }
    }
    let (removes, mut writes) = (call.removes(), call.writes.clone());
    writes.retain(|path| !removes.contains(path));
    for (label, paths) in [("reads", &call.reads), ("writes", &writes), ("removes", &removes)] {
        paths.iter().for_each(|path| row(label, cx.relative(path)));
    }
    if call.has_unread_parts() {
        row("unread", "the line may do more than this");
    }
    for hit in &report.hits {
        let said = format!("{}: {}. {}", hit.rule.id, hit.message, hit.rule.say);
        row(hit.rule.action.name(), said.trim_end());
    }
    report.gaps.iter().for_each(|gap| row("note", gap));
    if report.hits.is_empty() {
        row("pass", if rules.all().next().is_some() { "no rule matches" } else { NO_RULES });
    }

    let runs: Vec<Value> =
        call.invocations.iter().map(|it| json!({"argv": it.argv, "cwd": it.cwd})).collect();
    let matched = report.hits.iter().map(|hit| {
        json!({"rule": hit.rule.id, "action": hit.rule.action.name(), "message": hit.message})
    });
    let data = json!({
        "runs": runs, "reads": call.reads, "writes": writes, "removes": removes,
        "unread": call.has_unread_parts(), "matches": matched.collect::<Vec<_>>(),
        "decision": report.action(cx).map_or("pass", |action| action.name()),
    });
    Reply::new(text.join("\n"), &data)
}
