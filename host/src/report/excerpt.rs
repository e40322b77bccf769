//! The calls around a session's findings. Nothing is masked or copied until it is known to be shown.

use std::collections::{BTreeMap, VecDeque};

use super::kind::{self, Kind};
use super::quote::Quoter;
use crate::events::{Event, EventKind, Finding};
use crate::harnesses::transcript::calls::{label, words};
use crate::text::one_line;

const CALLS_BEFORE: usize = 3;
const CALLS_AFTER: usize = 2;
/// The calls of one reply may all be made before the first has a result.
const MAX_HELD: usize = 24;
const MAX_FINDINGS: usize = 12;
/// So that one long loop leaves room for the session's other findings.
const MAX_OF_A_RULE: usize = 4;
const WIDTH: usize = 160;

/// A call's number, and for another event the last call's and its own.
pub type Place = (usize, usize);

#[derive(Default)]
pub struct Row {
    /// Such as `call 7` or `stop`.
    pub label: String,
    pub tool: String,
    pub text: Option<String>,
    pub is_by_subagent: bool,
    pub has_failed: bool,
    /// How a failed call's output ends.
    pub ending: Option<String>,
    /// The last failure that is shown is of the same call, with the same ending.
    pub fails_as_before: bool,
    pub is_unchecked_stop: bool,
    pub findings: Vec<Shown>,
    /// The calls that are left out before it.
    pub gap: usize,
}

pub struct Shown {
    pub rule: String,
    pub kind: Kind,
    pub message: Option<String>,
    pub would_have: bool,
    pub is_unsure: bool,
}

struct Held {
    place: Place,
    event: Event,
    has_secret: bool,
}

#[derive(Default)]
pub struct Excerpt {
    held: VecDeque<Held>,
    rows: BTreeMap<Place, Row>,
    /// Each finding that is shown: its call's number, and its rule. An unchecked stop has none.
    shown: Vec<(usize, String)>,
}

impl Excerpt {
    /// A result takes the place of its call.
    pub fn add(&mut self, place: Place, mut event: Event, alarms: &[Finding], quoter: &Quoter) {
        alarms.iter().for_each(|finding| self.show(place, finding, quoter));
        if place.1 > 0 && !self.rows.contains_key(&place) {
            return;
        }
        if let EventKind::ToolResult(result) = &mut event.kind
            && result.failed() != Some(true)
        {
            result.output = String::new();
        }
        let has_secret = alarms.iter().any(|it| Kind::of(&it.policy, &it.rule) == Kind::Secret);
        match self.held.iter_mut().rfind(|held| held.place == place) {
            Some(held) => (held.event, held.has_secret) = (event, has_secret || held.has_secret),
            None => {
                // A result that comes after its call was let go may be of one that read a secret.
                let is_late = self.held.back().is_some_and(|latest| latest.place > place);
                self.held.push_back(Held { place, event, has_secret: has_secret || is_late })
            }
        }
        if self.held.len() > MAX_HELD {
            self.let_go(quoter);
        }
    }

    /// Comes before `add` for that stop.
    pub fn mark_unchecked(&mut self, place: Place) {
        self.row_for(place, "").into_iter().for_each(|row| row.is_unchecked_stop = true);
    }

    /// `None` once enough is shown.
    fn row_for(&mut self, place: Place, rule: &str) -> Option<&mut Row> {
        let of_rule = self.shown.iter().filter(|(_, shown)| shown == rule).count();
        (self.shown.len() < MAX_FINDINGS && of_rule < MAX_OF_A_RULE).then(|| {
            self.shown.push((place.0, rule.to_owned()));
            self.rows.entry(place).or_default()
        })
    }

    fn show(&mut self, place: Place, finding: &Finding, quoter: &Quoter) {
        let rule = one_line(&format!("{}/{}", finding.policy, finding.rule), WIDTH);
        if let Some(row) = self.row_for(place, &rule) {
            row.findings.push(Shown {
                rule,
                kind: Kind::of(&finding.policy, &finding.rule),
                message: quoter.line(&finding.message, 2 * WIDTH),
                would_have: finding.observed,
                is_unsure: kind::is_unsure(finding),
            });
        }
    }

    /// Makes the oldest event a row, if it is near a finding.
    fn let_go(&mut self, quoter: &Quoter) {
        let Some(Held { place, event, has_secret }) = self.held.pop_front() else { return };
        let is_near = |&(at, _): &(usize, String)| {
            (at.saturating_sub(CALLS_BEFORE)..=at + CALLS_AFTER).contains(&place.0)
        };
        if !self.shown.iter().any(is_near) {
            return;
        }
        let row = self.rows.entry(place).or_default();
        row.label = label(&event, (place.1 == 0).then_some(place.0));
        row.tool = event.kind.tool().map(|(tool, _)| one_line(tool, 40)).unwrap_or_default();
        let text = words(&event);
        let folder = event.origin.cwd.as_ref().and_then(|cwd| cwd.to_str());
        let relative = folder.and_then(|cwd| text.strip_prefix(cwd)?.strip_prefix('/'));
        row.text = quoter.line(relative.unwrap_or(&text), WIDTH);
        row.is_by_subagent = event.origin.agent.is_some();
        if let EventKind::ToolResult(result) = &event.kind {
            row.has_failed = result.failed() == Some(true);
            // A file of secrets has some that no mask knows.
            row.ending = quoter.ending(if has_secret { "" } else { &result.output });
        }
    }

    pub fn finish(mut self, quoter: &Quoter) -> Vec<Row> {
        while !self.held.is_empty() {
            self.let_go(quoter);
        }
        let (mut last, mut last_failure) = (None, None);
        let rows = self.rows.into_iter().map(|((call, _), mut row)| {
            row.gap = last.replace(call).map_or(0, |last: usize| call.saturating_sub(last + 1));
            if row.ending.is_some() {
                let failure = Some((row.tool.clone(), row.text.clone(), row.ending.clone()));
                row.fails_as_before =
                    std::mem::replace(&mut last_failure, failure.clone()) == failure;
                row.ending.take_if(|_| row.fails_as_before);
            }
            row
        });
        rows.collect()
    }
}
