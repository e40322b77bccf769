//! The sessions added up. This is what `--json` prints.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::Serialize;

use super::Request;
use super::kind::{Kind, SECRET_IN_OUTPUT};
use super::session::{ByKind, RuleId, SessionReport, monday_of};
use super::stops::StopCounts;
use super::wording::counted;
use crate::Host;
use crate::config::Mode;
use crate::engine::dormant::Dormant;
use crate::engine::rules::{HOST, PAGES, POLICY_FAILED};
use crate::events::Decision;
use crate::harnesses::transcript::Tokens;
use crate::text::one_line;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub sessions: usize,
    pub flagged_sessions: usize,
    pub events: usize,
    pub calls: usize,
    /// Warnings and errors.
    pub findings: usize,
    pub first_day: Option<Date>,
    pub last_day: Option<Date>,
    /// Sessions by harness.
    pub harnesses: BTreeMap<&'static str, usize>,
    pub tokens: Tokens,
    /// Of the policies that are on.
    pub decisions: BTreeMap<Decision, usize>,
    pub loops: LoopCounts,
    pub risky_commands: Risky,
    pub secrets: Secrets,
    pub stops: StopCounts,
    /// The most findings first.
    pub rules: Vec<Rule>,
    /// Those with a finding.
    pub weeks: Vec<Week>,
    /// The worst first.
    pub by_session: Vec<Session>,
    pub unreadable: Vec<Unreadable>,
    /// Why a figure is lower than the truth.
    pub caveats: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoopCounts {
    pub count: usize,
    pub sessions: usize,
    pub calls_after_alarm: usize,
    pub tokens_after_alarm: Tokens,
    /// The loops in sessions that record no tokens.
    pub without_tokens: usize,
}

#[derive(Default, Serialize)]
pub struct Risky {
    pub count: usize,
    pub sessions: usize,
    pub unsure: usize,
}

#[derive(Default, Serialize)]
pub struct Secrets {
    /// Outputs that held a credential.
    pub shown: usize,
    /// Calls that went for a secret file or variable.
    pub sought: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub policy: String,
    pub rule: String,
    pub summary: String,
    pub kind: Kind,
    pub findings: usize,
    pub sessions: usize,
    /// Its policy is off, or only observes.
    pub would_have: bool,
    /// The findings that rest on how the files were.
    pub unsure: usize,
}

#[derive(Serialize)]
pub struct Week {
    pub monday: Date,
    #[serde(serialize_with = "by_name")]
    pub findings: ByKind,
}

fn by_name<S: serde::Serializer>(counts: &ByKind, json: S) -> Result<S::Ok, S::Error> {
    json.collect_map(Kind::ALL.iter().zip(counts))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub file: String,
    pub harness: Option<&'static str>,
    pub project: Option<String>,
    pub title: Option<String>,
    pub day: Option<Date>,
    pub calls: usize,
    pub tokens: Tokens,
    pub findings: usize,
    pub rules: BTreeMap<String, usize>,
    pub calls_in_loops: usize,
    pub unchecked_stops: usize,
    #[serde(skip)]
    pub report: SessionReport,
}

#[derive(Serialize)]
pub struct Unreadable {
    /// `None` for a folder, which the error names.
    pub file: Option<String>,
    /// How many of its lines; the others are counted in.
    pub lines: usize,
    /// The first.
    pub error: String,
}

impl Rule {
    pub fn id(&self) -> String {
        one_line(&format!("{}/{}", self.policy, self.rule), 160)
    }

    fn new((policy, rule): &RuleId, host: &Host, request: &Request) -> Self {
        let own = host.policy(policy).ok();
        let declared =
            own.and_then(|it| host.manifest(it).ok()).into_iter().flat_map(|it| it.rules);
        let of_host = PAGES.iter().filter(|_| policy == HOST || rule == POLICY_FAILED);
        let mut summaries = of_host
            .map(|page| (page.0.to_owned(), page.1.to_owned()))
            .chain(declared.map(|it| (it.name, it.summary)));
        let summary = summaries.find(|(name, _)| name == rule).unwrap_or_default().1;
        Self {
            summary: one_line(&request.quoter.masked(&summary), 200),
            kind: Kind::of(policy, rule),
            would_have: own.is_some_and(|it| it.mode != Mode::Enforce),
            policy: policy.clone(),
            rule: rule.clone(),
            findings: 0,
            sessions: 0,
            unsure: 0,
        }
    }
}

impl Session {
    fn new(report: SessionReport, request: &Request) -> Self {
        let rules = report.rules.iter();
        Self {
            file: report.file.to_string_lossy().into_owned(),
            harness: report.harness.map(|it| it.name()),
            project: report.project.as_ref().map(|it| it.to_string_lossy().into_owned()),
            title: report.title.clone(),
            day: report.span.map(|(first, _)| request.zone.to_datetime(first).date()),
            calls: report.calls,
            tokens: report.tokens,
            findings: report.findings(),
            rules: rules
                .map(|((policy, rule), n)| (format!("{policy}/{rule}"), n.findings))
                .collect(),
            calls_in_loops: report.calls_in_loops(),
            unchecked_stops: report.stops.unchecked,
            report,
        }
    }
}

impl Summary {
    /// `host` is the one that replayed, with its `dormant` policies observing.
    pub fn new(
        mut reports: Vec<SessionReport>,
        host: &Host,
        dormant: &[Dormant],
        request: &Request,
    ) -> Self {
        let mut summary = Self::default();
        reports.retain_mut(|report| {
            // As for `run`, a sound transcript with no event is a session.
            let is_session =
                report.events > 0 || (report.faults.is_none() && request.since.is_none());
            let file = Some(report.file.to_string_lossy().into_owned());
            summary.unreadable.extend(report.faults.take().map(|(lines, error)| Unreadable {
                file,
                lines,
                error,
            }));
            is_session
        });
        reports.sort_by_key(|report| Reverse((report.weight(), report.span)));
        let (mut rules, mut weeks) = (BTreeMap::new(), BTreeMap::<Date, ByKind>::new());
        for report in &reports {
            summary.add(report, request);
            for (id, counted) in &report.rules {
                let rule = rules.entry(id).or_insert_with(|| Rule::new(id, host, request));
                rule.sessions += 1;
                rule.findings += counted.findings;
                rule.unsure += counted.unsure;
            }
            for (monday, counts) in &report.weeks {
                let sums = weeks.entry(*monday).or_default();
                sums.iter_mut().zip(counts).for_each(|(sum, more)| *sum += more);
            }
        }
        summary.rules = rules.into_values().collect();
        summary.rules.sort_by_key(|rule| Reverse(rule.findings));
        summary.weeks =
            weeks.into_iter().map(|(monday, findings)| Week { monday, findings }).collect();
        for rule in &summary.rules {
            match rule.kind {
                Kind::Risky => summary.risky_commands.unsure += rule.unsure,
                Kind::Secret if rule.rule == SECRET_IN_OUTPUT => {
                    summary.secrets.shown += rule.findings
                }
                Kind::Secret => summary.secrets.sought += rule.findings,
                Kind::Loop | Kind::Other => {}
            }
        }
        summary.caveats = summary.caveats(&reports, dormant, request);
        summary.by_session = reports.into_iter().map(|it| Session::new(it, request)).collect();
        summary
    }

    fn add(&mut self, report: &SessionReport, request: &Request) {
        self.sessions += 1;
        self.flagged_sessions += usize::from(!report.rules.is_empty());
        self.events += report.events;
        self.calls += report.calls;
        self.findings += report.findings();
        self.tokens = self.tokens + report.tokens;
        if let Some((first, last)) = report.span {
            let [first, last] = [first, last].map(|time| request.zone.to_datetime(time).date());
            self.first_day = Some(self.first_day.map_or(first, |day| day.min(first)));
            self.last_day = self.last_day.max(Some(last));
        }
        report.harness.iter().for_each(|it| *self.harnesses.entry(it.name()).or_default() += 1);
        report.decisions.iter().for_each(|(it, n)| *self.decisions.entry(*it).or_default() += n);
        let loops = &mut self.loops;
        loops.count += report.loops.len();
        loops.sessions += usize::from(!report.loops.is_empty());
        loops.calls_after_alarm += report.calls_in_loops();
        loops.tokens_after_alarm =
            report.loops.iter().fold(loops.tokens_after_alarm, |sum, it| sum + it.tokens);
        loops.without_tokens += if report.tokens.total() == 0 { report.loops.len() } else { 0 };
        let risky = report.flagged_calls[Kind::Risky as usize];
        self.risky_commands.count += risky;
        self.risky_commands.sessions += usize::from(risky > 0);
        self.stops.after_edits += report.stops.after_edits;
        self.stops.unchecked += report.stops.unchecked;
    }

    fn caveats(
        &self,
        reports: &[SessionReport],
        dormant: &[Dormant],
        request: &Request,
    ) -> Vec<String> {
        let untried = dormant.iter().filter_map(|policy| {
            let fault = one_line(&request.quoter.masked(policy.fault.as_ref()?), 200);
            Some(format!("{} is off, and cannot be tried: {fault}", policy.name))
        });
        let failed = self.rules.iter().filter(|rule| rule.rule == POLICY_FAILED).map(|rule| {
            format!(
                "{} failed at {}, which it did not judge.",
                rule.policy,
                counted(rule.findings, "event")
            )
        });
        let mut caveats: Vec<String> = untried.chain(failed).collect();
        let sum =
            |of: fn(&SessionReport) -> usize| Some(reports.iter().map(of).sum()).filter(|&n| n > 0);
        caveats.extend(sum(|it| it.unread_calls).map(|calls| {
            format!(
                "The transcripts hold {} that cannot be read, and that no policy saw.",
                counted(calls, "call")
            )
        }));
        caveats.extend(sum(|it| it.unannounced_calls).map(|calls| {
            format!(
                "The rules for commands did not see {}: only the result is recorded.",
                counted(calls, "call")
            )
        }));
        caveats.extend(sum(|it| it.gaps).map(|times| {
            format!(
                "A house rule was not applied {}, as a replay does not know the branch.",
                counted(times, "time")
            )
        }));
        caveats
    }

    /// Whether what `kind` counts comes from a policy that is off.
    pub fn would_have(&self, kind: Kind) -> bool {
        self.rules.iter().any(|rule| rule.kind == kind && rule.would_have)
    }

    /// The last weeks of the report, the quiet ones too, oldest first.
    pub fn latest_weeks(&self, most: usize) -> Vec<Week> {
        let Some((first, last)) = self.first_day.zip(self.last_day) else { return Vec::new() };
        let mondays = monday_of(last).series((-7).days()).take_while(|it| *it >= monday_of(first));
        let week = |monday| {
            let found = self.weeks.iter().find(|week| week.monday == monday);
            Week { monday, findings: found.map(|week| week.findings).unwrap_or_default() }
        };
        let mut weeks: Vec<Week> = mondays.take(most).map(week).collect();
        weeks.reverse();
        weeks
    }
}
