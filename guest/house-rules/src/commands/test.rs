//! The rules' own tests. They give the same answer on any branch.

use harness_policy::{Checked, Context, Finding, Reply, Result, ToolCall};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{NO_RULES, judge, shell};
use crate::line::Line;
use crate::patterns::name;
use crate::patterns::text::Search;
use crate::report::{Report, quote};
use crate::settings::{HouseRules, Rule, Trigger};

harness_policy::rule! {
    /// A house rule fails one of its own tests.
    ///
    /// It lets through an entry of its `stops`, or matches one of its `passes`.
    ///
    /// Example: `npm i` is not spelt `npm install`, so this rule does not stop it.
    ///
    /// ```toml
    /// [rule.use-pnpm]
    /// command = "npm install"
    /// stops = "npm i left-pad"
    /// ```
    ///
    /// Instead: Mend the pattern, here to `npm install|i`, or the test.
    /// `harness-host house-rules try 'LINE'` shows how a line is read.
    pub FAILED_TEST = "failed-test";
}

/// Where a test's line runs, unless the rule is about a branch.
const ANY_BRANCH: &str = "some-topic";

#[derive(JsonSchema)]
pub struct Test {}

#[derive(Serialize)]
struct Outcome<'a> {
    rule: &'a str,
    /// `stops` or `passes`.
    expects: &'static str,
    entry: &'a str,
    ok: bool,
}

impl Outcome<'_> {
    fn failure(&self) -> String {
        let fault = if self.expects == "stops" { "does not stop" } else { "stops" };
        format!(
            "`{}` {fault} {}, which is among its `{}`",
            self.rule,
            quote(self.entry),
            self.expects
        )
    }
}

fn outcomes<'a>(rules: &'a HouseRules, cx: &Context) -> Result<Vec<Outcome<'a>>> {
    let mut outcomes = Vec::new();
    for rule in rules.all() {
        for (expects, entries) in [("stops", &rule.keys.stops), ("passes", &rule.keys.passes)] {
            for entry in entries.iter() {
                let ok = matches(cx, rule, entry, expects == "stops")? == (expects == "stops");
                outcomes.push(Outcome { rule: rule.id, expects, entry, ok });
            }
        }
    }
    Ok(outcomes)
}

fn matches(cx: &Context, rule: Rule, entry: &str, should_stop: bool) -> Result<bool> {
    let is_path = !entry.contains([' ', '<', '>']);
    let call = match rule.trigger {
        Trigger::Text => return Ok(Search::new(rule)?.matches(entry).next().is_some()),
        Trigger::Tool => ToolCall::describe(entry, &json!({})),
        Trigger::Edit if is_path => {
            ToolCall::describe("write", &json!({"path": entry, "content": ""}))
        }
        Trigger::Read if is_path => ToolCall::describe("read", &json!({"path": entry})),
        _ => shell(entry),
    };
    let guarded = rule.push.first().filter(|_| should_stop);
    let branch =
        rule.branch.first().or(guarded).map_or(ANY_BRANCH.to_owned(), |it| name::sample(it));
    let mut report = Report::default();
    judge(cx, rule, &Line::on_branch(&call, &branch), &mut report)?;
    Ok(!report.hits.is_empty())
}

pub fn run(rules: &HouseRules, cx: &Context) -> Result<Reply> {
    let (outcomes, count) = (outcomes(rules, cx)?, rules.all().count());
    if count == 0 {
        return Err(NO_RULES.into());
    }
    let mut lines: Vec<String> =
        outcomes.iter().filter(|it| !it.ok).map(Outcome::failure).collect();
    let failed = lines.len();
    let untested = rules.all().filter(|rule| rule.stops.is_empty() && rule.passes.is_empty());
    let untested: Vec<&str> = untested.map(|rule| rule.id).collect();
    lines.extend((!untested.is_empty()).then(|| format!("no tests: {}", untested.join(", "))));
    let passed = outcomes.len() - failed;
    lines.push(format!(
        "{count} rule{}: {passed} passed, {failed} failed",
        if count == 1 { "" } else { "s" }
    ));
    let data = json!({"rules": count, "passed": passed, "failed": failed, "tests": outcomes, "untested": untested});
    Ok(Reply::new(lines.join("\n"), &data)?.exit_code((failed > 0).into()))
}

/// `file` is the text of the project's rules, in which each failure is pointed out.
pub fn check(rules: &HouseRules, cx: &Context, file: &str) -> Result<Checked> {
    let finding = |outcome: &Outcome| {
        let name = outcome.rule.split('@').next().unwrap_or(outcome.rule);
        let rule = file.find(&format!("rule.{name}]")).or_else(|| file.find(name)).unwrap_or(0);
        let key =
            file[rule..].find(&format!("\n{}", outcome.expects)).map_or(rule, |at| rule + at + 1);
        let span = file[key..]
            .find(outcome.entry)
            .map_or(key..key, |at| key + at..key + at + outcome.entry.len());
        Finding::error(FAILED_TEST, outcome.failure()).at(span)
    };
    Ok(Checked::new(outcomes(rules, cx)?.iter().filter(|it| !it.ok).map(finding)))
}
