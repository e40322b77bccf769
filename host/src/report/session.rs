//! Replays one session, and counts what happened in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::Request;
use super::excerpt::{Excerpt, Row};
use super::kind::{self, Kind};
use super::loops::{Loop, Loops, Step};
use super::stops::{StopCounts, Stops};
use super::strip::{Stretch, Strip};
use crate::events::{Decision, Event, EventKind, Finding, Verdict};
use crate::harnesses::transcript::Tokens;
use crate::harnesses::transcript::calls::Calls;
use crate::harnesses::transcript::replay::{Player, Session};
use crate::harnesses::{self, AnyHarness};

const TITLE_WIDTH: usize = 90;

/// A policy's name, and its rule's.
pub type RuleId = (String, String);
/// Findings by [`Kind`].
pub type ByKind = [usize; Kind::ALL.len()];

#[derive(Clone, Copy, Default)]
pub struct RuleCount {
    pub findings: usize,
    /// Those of them that rest on how the files were.
    pub unsure: usize,
}

#[derive(Default)]
pub struct SessionReport {
    pub file: PathBuf,
    pub harness: Option<AnyHarness>,
    pub project: Option<PathBuf>,
    /// The start of its first prompt.
    pub title: Option<String>,
    /// The times of its first and last events.
    pub span: Option<(Timestamp, Timestamp)>,
    pub events: usize,
    pub calls: usize,
    pub tokens: Tokens,
    pub decisions: BTreeMap<Decision, usize>,
    /// Warnings and errors.
    pub rules: BTreeMap<RuleId, RuleCount>,
    /// By each week's Monday.
    pub weeks: BTreeMap<Date, ByKind>,
    /// The calls that had a finding of each kind.
    pub flagged_calls: ByKind,
    pub loops: Vec<Loop>,
    pub stops: StopCounts,
    /// How often a rule could not be applied.
    pub gaps: usize,
    pub unread_calls: usize,
    /// Results that had no `tool_call` before them.
    pub unannounced_calls: usize,
    /// How many lines could not be read, and why the first could not. A file that does not open has one.
    pub faults: Option<(usize, String)>,
    pub strip: Vec<Stretch>,
    pub excerpt: Vec<Row>,
}

pub fn monday_of(day: Date) -> Date {
    day.checked_sub(day.weekday().to_monday_zero_offset().days()).unwrap_or(day)
}

impl SessionReport {
    pub fn of(player: &mut Player, file: &Path, request: &Request) -> Self {
        let changed = file.metadata().and_then(|it| it.modified()).ok();
        let mut tally = Tally {
            report: Self { file: file.to_owned(), ..Self::default() },
            request,
            changed: changed.and_then(|time| time.try_into().ok()).unwrap_or_else(Timestamp::now),
            time: None,
            events: 0,
            calls: Calls::default(),
            spent_before: Tokens::default(),
            loops: Loops::default(),
            stops: Stops::default(),
            strip: Strip::default(),
            excerpt: Excerpt::default(),
        };
        let mut session = match Session::open(file) {
            Ok(session) => session,
            Err(error) => {
                tally.fault(&error);
                return tally.report;
            }
        };
        player.begin();
        while let Some(event) = session.next() {
            match event {
                Ok(event) => {
                    let verdict = player.play(&session, &event);
                    tally.add(event, verdict, session.spent(), player);
                }
                Err(error) => tally.fault(&error),
            }
        }
        tally.finish(&session)
    }

    pub fn findings(&self) -> usize {
        self.rules.values().map(|count| count.findings).sum()
    }

    pub fn calls_in_loops(&self) -> usize {
        self.loops.iter().map(|it| it.calls).sum()
    }

    pub fn is_worth_a_look(&self) -> bool {
        !self.rules.is_empty() || self.stops.unchecked > 0
    }

    /// The worst session has the most.
    pub fn weight(&self) -> (usize, usize) {
        (self.findings() + self.calls_in_loops(), self.stops.unchecked)
    }

    pub fn by_kind(&self) -> impl Iterator<Item = (Kind, usize)> {
        let counts =
            Kind::ALL.map(|kind| (kind, self.weeks.values().map(|it| it[kind as usize]).sum()));
        counts.into_iter().filter(|&(_, count)| count > 0)
    }
}

struct Tally<'a> {
    report: SessionReport,
    request: &'a Request,
    /// The file's time, which stands in where the session has none.
    changed: Timestamp,
    time: Option<Timestamp>,
    /// With those before `since`.
    events: usize,
    calls: Calls,
    spent_before: Tokens,
    loops: Loops,
    stops: Stops,
    strip: Strip,
    excerpt: Excerpt,
}

impl Tally<'_> {
    fn fault(&mut self, error: &anyhow::Error) {
        // The cause of a bad line may quote it.
        let quoter = &self.request.quoter;
        let is_safe = quoter.quotes || error.is::<std::io::Error>();
        let text =
            || quoter.masked(&if is_safe { format!("{error:#}") } else { error.to_string() });
        self.report.faults.get_or_insert_with(|| (0, text())).0 += 1;
    }

    fn add(&mut self, event: Event, verdict: Verdict, spent: Tokens, player: &Player) {
        self.time = event.origin.time.or(self.time);
        let time = self.time.unwrap_or(self.changed);
        let is_counted = self.request.since.is_none_or(|since| time >= since);
        let (calls_before, number) = (self.calls.count, self.calls.number(&event));
        let unchecked_before = self.stops.counts.unchecked;
        self.events += 1;
        self.follow(&event, number, is_counted, player);
        if !is_counted {
            self.spent_before = spent;
            return;
        }

        let report = &mut self.report;
        report.events += 1;
        let is_new_call = self.calls.count > calls_before;
        report.calls += usize::from(is_new_call);
        report.unannounced_calls +=
            usize::from(is_new_call && matches!(event.kind, EventKind::ToolResult(_)));
        report.span = report.span.or(self.time.map(|time| (time, time)));
        report.span = report.span.map(|(first, last)| (first.min(time), last.max(time)));
        if verdict.decision != Decision::Pass {
            *report.decisions.entry(verdict.decision).or_default() += 1;
        }
        let mut alarms = verdict.findings;
        report.gaps += alarms.iter().filter(|it| kind::is_gap(it)).count();
        alarms.retain(Finding::is_alarm);
        let kinds = self.count(&alarms, time);
        if let (EventKind::ToolResult(result), Some(number)) = (&event.kind, number) {
            let (agent, is_alarming) = (&event.origin.agent, kinds[Kind::Loop as usize]);
            self.loops.follow(Step { agent, result, number, spent, is_alarming });
        }
        if self.request.is_for_page {
            let place = number.map_or((self.calls.count, self.events), |number| (number, 0));
            let is_unchecked = self.stops.counts.unchecked > unchecked_before;
            if is_unchecked {
                self.excerpt.mark_unchecked(place);
            }
            if is_unchecked || !alarms.is_empty() {
                self.strip.flag(place.0);
            }
            self.excerpt.add(place, event, &alarms, &self.request.quoter);
        }
    }

    /// What needs the whole session, also before `since`.
    fn follow(&mut self, event: &Event, number: Option<usize>, is_counted: bool, player: &Player) {
        let mut result = None;
        match &event.kind {
            EventKind::BeforeAgentStart { prompt } => {
                self.loops.prompt();
                self.strip.prompt();
                let title = || self.request.quoter.line(prompt, TITLE_WIDTH);
                self.report.title = self.report.title.take().or_else(title);
            }
            EventKind::AgentStop { .. } => self.stops.stop(is_counted),
            EventKind::ToolResult(ended) => {
                if let Some(call) = player.host().describe(event) {
                    self.stops.follow(ended, &call.effects, player.workspace());
                }
                result = Some(ended);
            }
            _ => {}
        }
        if let (Some(number), Some((tool, _))) = (number, event.kind.tool())
            && self.request.is_for_page
        {
            self.strip.call(number, tool, result);
        }
    }

    /// Counts an event's findings, and tells of which kinds it has any.
    fn count(&mut self, alarms: &[Finding], time: Timestamp) -> [bool; Kind::ALL.len()] {
        let (report, mut kinds) = (&mut self.report, [false; Kind::ALL.len()]);
        for finding in alarms {
            let kind = Kind::of(&finding.policy, &finding.rule) as usize;
            let rule =
                report.rules.entry((finding.policy.clone(), finding.rule.clone())).or_default();
            rule.findings += 1;
            rule.unsure += usize::from(kind::is_unsure(finding));
            let week = monday_of(self.request.zone.to_datetime(time).date());
            report.weeks.entry(week).or_default()[kind] += 1;
            report.flagged_calls[kind] += usize::from(!std::mem::replace(&mut kinds[kind], true));
        }
        kinds
    }

    fn finish(self, session: &Session) -> SessionReport {
        let mut report = self.report;
        report.harness = session.harness().and_then(harnesses::named);
        let project = || report.harness?.project_of(&report.file);
        report.project = session.first_cwd().map(Path::to_owned).or_else(project);
        report.span = report.span.or((report.events > 0).then_some((self.changed, self.changed)));
        report.stops = self.stops.counts;
        if self.request.is_for_page && report.is_worth_a_look() {
            report.strip = self.strip.finish(&self.loops.all);
            report.excerpt = self.excerpt.finish(&self.request.quoter);
        }
        SessionReport {
            tokens: session.spent() - self.spent_before,
            unread_calls: session.unread_calls(),
            loops: self.loops.all,
            ..report
        }
    }
}
