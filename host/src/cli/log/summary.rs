//! The journal added up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, Write};
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::selection::{Readers, Selection};
use super::{by_rule, call_name, cause_names, causes, local, rule_name, say_nothing_found};
use crate::cli::output::{self, BOLD, DIM};
use crate::engine::rules::ALLOWED_ONCE;
use crate::events::{Decision, Severity};
use crate::store::journal::{Entry, Journal, Leave, Noted, Record};
use crate::text::{count, one_line};

/// Of each list of calls, on a terminal.
const MAX_LISTED: usize = 10;
const MAX_CELL: usize = 80;

#[derive(Default, Serialize)]
struct Summary {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    sessions: usize,
    calls: usize,
    /// Calls, however many policies refused each.
    refused: usize,
    /// Entries that release 1 wrote. It counted no calls, so they are in no rate.
    entries_without_calls: usize,
    rules: Vec<Rule>,
    refusals: Vec<Refused>,
    allowed: Vec<Allowed>,
}

/// The events at which a rule spoke, by what came of it.
#[derive(Default, Serialize)]
struct Rule {
    policy: String,
    rule: Option<String>,
    blocked: usize,
    asked: usize,
    warned: usize,
    noted: usize,
    observed: usize,
    /// Of the blocked and the asked.
    allowed: usize,
    per_1000_calls: Option<f64>,
    #[serde(skip)]
    among_calls: usize,
}

#[derive(Default, Serialize)]
struct Refused {
    call: String,
    times: usize,
    rules: BTreeSet<String>,
}

#[derive(Serialize)]
struct Allowed {
    time: Timestamp,
    by: String,
    call: String,
    rules: BTreeSet<String>,
    session: Option<String>,
}

#[derive(Default)]
struct Tally {
    summary: Summary,
    sessions: HashSet<String>,
    rules: BTreeMap<(String, Option<String>), Rule>,
    /// By the seed of their event.
    refusals: HashMap<String, Vec<Rc<Entry>>>,
}

pub fn print(selection: &Selection, json: bool) -> Result<()> {
    let mut tally = Tally::default();
    selection.read(&mut Readers::new(), |journal, record, _| {
        match record {
            Record::Call(call) if selection.has_call(&call) => {
                tally.summary.calls += 1;
                tally.meet(call.time, call.session);
            }
            Record::Entry(entry, _) if selection.has(&entry) => tally.add(journal, entry),
            Record::Leave(leave, mut refusals) => {
                refusals.retain(|entry| selection.has(entry));
                tally.allow(&leave, &refusals);
            }
            _ => {}
        }
        Ok(())
    })?;
    let summary = tally.finish();
    match summary.from.zip(summary.to) {
        _ if json => output::print_json(&summary)?,
        Some((from, to)) => summary.show(&mut output::stdout(), from, to)?,
        None => say_nothing_found(),
    }
    Ok(())
}

impl Tally {
    fn meet(&mut self, time: Timestamp, session: Option<String>) {
        let Summary { from, to, .. } = &mut self.summary;
        (*from, *to) = (Some(from.unwrap_or(time).min(time)), Some(time).max(*to));
        self.sessions.extend(session);
    }

    fn rule(&mut self, entry: &Entry, finding: Option<&Noted>) -> &mut Rule {
        self.rules.entry((entry.policy.clone(), finding.map(|it| it.rule.clone()))).or_default()
    }

    fn add(&mut self, journal: &Journal, entry: Rc<Entry>) {
        self.meet(entry.time, entry.session.clone());
        self.summary.entries_without_calls += usize::from(journal.is_shared);
        for finding in by_rule(&entry) {
            if finding.is_some_and(|it| it.rule == ALLOWED_ONCE) {
                continue;
            }
            let is_cause = finding.is_none_or(|it| entry.is_for(it));
            let rule = self.rule(&entry, finding);
            rule.among_calls += usize::from(!journal.is_shared);
            *match entry.decision {
                _ if entry.observed => &mut rule.observed,
                Decision::Block | Decision::Halt if is_cause => &mut rule.blocked,
                Decision::Ask if is_cause => &mut rule.asked,
                _ if finding.is_some_and(|it| it.severity == Severity::Note) => &mut rule.noted,
                _ => &mut rule.warned,
            } += 1;
        }
        if entry.is_refusal() {
            self.refusals.entry(entry.seed.clone()).or_default().push(entry);
        }
    }

    fn allow(&mut self, leave: &Leave, refusals: &[Rc<Entry>]) {
        let Some(first) = refusals.first() else { return };
        for entry in refusals {
            causes(entry).for_each(|finding| self.rule(entry, finding).allowed += 1);
        }
        self.summary.allowed.push(Allowed {
            time: leave.time,
            by: leave.by.to_string(),
            call: call_name(first),
            rules: refusals.iter().flat_map(|entry| cause_names(entry)).collect(),
            session: first.session.clone(),
        });
    }

    fn finish(self) -> Summary {
        let mut summary = self.summary;
        (summary.sessions, summary.refused) = (self.sessions.len(), self.refusals.len());
        for ((policy, rule), counts) in self.rules {
            let per_1000_calls = (summary.calls > 0 && counts.among_calls > 0)
                .then(|| 1000.0 * counts.among_calls as f64 / summary.calls as f64);
            summary.rules.push(Rule { policy, rule, per_1000_calls, ..counts });
        }
        summary.rules.sort_by_key(|it| Reverse((it.blocked + it.asked, it.warned + it.observed)));

        let mut calls = BTreeMap::<String, Refused>::new();
        for entries in self.refusals.into_values() {
            let refused = calls.entry(call_name(&entries[0])).or_default();
            refused.times += 1;
            refused.rules.extend(entries.iter().flat_map(|entry| cause_names(entry)));
        }
        summary.refusals = calls.into_iter().map(|(call, it)| Refused { call, ..it }).collect();
        summary.refusals.sort_by_key(|it| Reverse(it.times));
        summary.allowed.sort_by_key(|it| Reverse(it.time));
        summary
    }
}

impl Summary {
    fn show(&self, out: &mut impl Write, from: Timestamp, to: Timestamp) -> io::Result<()> {
        let (calls, sessions) = (count(self.calls, "call"), count(self.sessions, "session"));
        let (from, to) = (local(from, "%F %R"), local(to, "%F %R"));
        writeln!(out, "{BOLD}{calls} in {sessions}{BOLD:#}, from {from} to {to}")?;
        let (refused, allowed) = (self.refused, self.allowed.len());
        writeln!(out, "{refused} refused, of which a person allowed {allowed}")?;
        if self.entries_without_calls > 0 {
            let older = count(self.entries_without_calls, "older line");
            writeln!(out, "The rates leave out {older}, from before calls were counted.")?;
        }

        let rules = self.rules.iter().map(|it| {
            let counts = [it.blocked, it.asked, it.allowed, it.warned, it.noted, it.observed];
            let rate = it.per_1000_calls.map_or("-".to_owned(), |rate| format!("{rate:.1}"));
            let name = rule_name(&it.policy, it.rule.as_deref());
            [name].into_iter().chain(counts.map(|it| it.to_string())).chain([rate]).collect()
        });
        let titles = "rule|>blocked|>asked|>allowed|>warned|>noted|>observed|>per 1000 calls";
        table(out, titles, rules.collect(), usize::MAX)?;

        let names = |rules: &BTreeSet<String>| Vec::from_iter(rules.clone()).join(", ");
        let refusals = (self.refusals.iter())
            .map(|it| vec![it.times.to_string(), names(&it.rules), it.call.clone()]);
        table(out, ">refused|rule|call", refusals.collect(), MAX_LISTED)?;
        let allowed = self.allowed.iter().map(|it| {
            vec![local(it.time, "%F %R"), it.by.clone(), names(&it.rules), it.call.clone()]
        });
        table(out, "allowed|by|rule|call", allowed.collect(), MAX_LISTED)?;
        out.flush()
    }
}

/// `titles` has `|` between columns, and `>` before one of numbers.
fn table(
    out: &mut impl Write,
    titles: &str,
    rows: Vec<Vec<String>>,
    most: usize,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let head = titles.split('|').map(|title| title.trim_start_matches('>').to_owned()).collect();
    let cells = |row: &Vec<String>| row.iter().map(|cell| one_line(cell, MAX_CELL)).collect();
    let lines: Vec<Vec<String>> =
        [head].into_iter().chain(rows.iter().take(most).map(cells)).collect();
    writeln!(out)?;
    for (number, line) in lines.iter().enumerate() {
        let padded = titles.split('|').enumerate().map(|(column, title)| {
            let width = lines.iter().map(|it| it[column].chars().count()).max().unwrap_or(0);
            let cell = &line[column];
            if title.starts_with('>') {
                format!("{cell:>width$}")
            } else {
                format!("{cell:width$}")
            }
        });
        let style = if number == 0 { DIM } else { anstyle::Style::new() };
        writeln!(out, "{style}{}{style:#}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    if rows.len() > most {
        writeln!(out, "and {} more, which --json lists", rows.len() - most)?;
    }
    Ok(())
}
