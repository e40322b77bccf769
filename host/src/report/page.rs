//! The report as one HTML page that needs nothing else.

use anyhow::Result;
use askama::Template;

use super::excerpt::Row;
use super::kind::Kind;
use super::quote::Quoter;
use super::strip::Stretch;
use super::summary::{Rule, Session, Summary};
use super::wording::{self, Figure, counted, number};
use crate::text::one_line;

/// The flagged sessions share so many bytes for their details, and each shows what fits.
const DETAIL_BYTES: usize = 7_000_000;
const MAX_WEEKS: usize = 26;
/// So many of the chart's weeks have a date under them.
const DATED_WEEKS: usize = 6;
const MAX_UNREADABLE: usize = 50;
const PATH_WIDTH: usize = 200;

#[derive(Template)]
#[template(path = "report/page.html", whitespace = "minimize")]
struct Page<'a> {
    subject: &'a str,
    summary: &'a Summary,
    figures: [Figure; 4],
    kinds: Vec<Kind>,
    weeks: Vec<Column>,
    /// The findings from before the chart's first week.
    earlier: usize,
    rules: Vec<RuleBar<'a>>,
    sessions: Vec<SessionRow<'a>>,
    notes: Vec<String>,
    quotes: bool,
    nonce: String,
    style: &'a str,
    script: &'a str,
    would_have: &'a str,
    unsure: &'a str,
}

struct Column {
    date: String,
    is_dated: bool,
    total: usize,
    /// In percent of the tallest.
    height: usize,
    parts: Vec<(Kind, usize)>,
}

struct RuleBar<'a> {
    rule: &'a Rule,
    findings: String,
    sessions: String,
    /// In percent of the longest.
    length: usize,
}

struct SessionRow<'a> {
    session: &'a Session,
    /// Its harness and project.
    place: String,
    day: String,
    calls: String,
    kinds: Vec<(Kind, usize)>,
    /// The places of its rules in the page's list of them.
    rules: String,
    /// HTML, from [`Detail`].
    detail: Option<String>,
}

#[derive(Template)]
#[template(path = "report/detail.html", whitespace = "minimize")]
struct Detail<'a> {
    strip: &'a [Stretch],
    /// What the strip shows, in words.
    caption: &'a str,
    rows: &'a [Row],
    /// The findings that are not in `rows`.
    left_out: usize,
    file: &'a str,
}

fn percent(part: usize, whole: usize) -> usize {
    (100 * part).div_ceil(whole.max(1))
}

fn columns(summary: &Summary) -> Vec<Column> {
    let weeks = summary.latest_weeks(MAX_WEEKS);
    let tallest = weeks.iter().map(|week| week.findings.iter().sum()).max().unwrap_or(0);
    let dated_every = weeks.len().div_ceil(DATED_WEEKS);
    let columns = weeks.iter().enumerate().map(|(at, week)| {
        let total = week.findings.iter().sum();
        Column {
            date: week.monday.strftime("%b %-d").to_string(),
            is_dated: at % dated_every == 0,
            total,
            height: percent(total, tallest),
            parts: Kind::ALL.into_iter().zip(week.findings).filter(|&(_, n)| n > 0).collect(),
        }
    });
    columns.collect()
}

fn caption(session: &Session) -> String {
    let (loops, calls) = (&session.report.loops, counted(session.calls, "call"));
    let Some(longest) = loops.iter().max_by_key(|it| it.calls) else { return format!("{calls}.") };
    let which = match loops.len() {
        1 => "A loop".to_owned(),
        all => format!("The longest of {all} loops"),
    };
    match longest.calls {
        0 => format!("{calls}. {which} ended at its first alarm, at call {}.", longest.first),
        more => format!(
            "{calls}. {which} went on for {} after its first alarm, at call {}.",
            counted(more, "call"),
            longest.first
        ),
    }
}

/// With as many of its calls as fit in `room`.
fn detail(session: &Session, quoter: &Quoter, room: usize) -> Result<String> {
    let report = &session.report;
    let (caption, file) = (caption(session), one_line(&quoter.path(&report.file), PATH_WIDTH));
    let mut rows = &report.excerpt[..];
    loop {
        let shown: usize = rows.iter().map(|row| row.findings.len()).sum();
        let left_out = session.findings - shown;
        let html = Detail { strip: &report.strip, caption: &caption, rows, left_out, file: &file }
            .render()?;
        if html.len() <= room || rows.is_empty() {
            return Ok(html);
        }
        // Up to the last finding that is likely to fit, without the calls that lead to the next.
        let fitting = &rows[..rows.len() * room / html.len()];
        rows = &rows
            [..fitting.iter().rposition(|row| !row.findings.is_empty()).map_or(0, |at| at + 1)];
    }
}

fn session_rows<'a>(summary: &'a Summary, quoter: &Quoter) -> Result<Vec<SessionRow<'a>>> {
    let room = DETAIL_BYTES
        / summary.by_session.iter().filter(|it| it.report.is_worth_a_look()).count().max(1);
    let row = |session: &'a Session| {
        let report = &session.report;
        let project = report.project.as_ref().and_then(|it| it.file_name());
        let project = project.map(|name| one_line(&name.to_string_lossy(), 40));
        let place = report.harness.map(|it| it.title().to_owned()).into_iter().chain(project);
        let has = |rule: &Rule| {
            report.rules.keys().any(|it| (&it.0, &it.1) == (&rule.policy, &rule.rule))
        };
        let rules = summary.rules.iter().enumerate().filter(|(_, rule)| has(rule));
        Ok(SessionRow {
            session,
            place: place.collect::<Vec<_>>().join(" · "),
            day: session.day.map(|day| day.to_string()).unwrap_or_default(),
            calls: number(session.calls),
            kinds: report.by_kind().collect(),
            rules: rules.map(|(at, _)| at.to_string()).collect::<Vec<_>>().join(" "),
            detail: report.is_worth_a_look().then(|| detail(session, quoter, room)).transpose()?,
        })
    };
    summary.by_session.iter().map(row).collect()
}

fn notes(summary: &Summary) -> Vec<String> {
    let (mut notes, unreadable) = (summary.caveats.clone(), &summary.unreadable);
    let named = unreadable.iter().take(MAX_UNREADABLE);
    notes.extend(
        named.map(|it| format!("Not read in full: {}", one_line(&it.error, 2 * PATH_WIDTH))),
    );
    if unreadable.len() > MAX_UNREADABLE {
        notes.push(format!(
            "Nor were {}.",
            counted(unreadable.len() - MAX_UNREADABLE, "other file")
        ));
    }
    notes
}

/// `subject` says whose sessions they are.
pub fn render(summary: &Summary, subject: &str, quoter: &Quoter) -> Result<String> {
    let weeks = columns(summary);
    let longest = summary.rules.first().map_or(0, |rule| rule.findings);
    let rules = summary.rules.iter().map(|rule| RuleBar {
        rule,
        findings: number(rule.findings),
        sessions: counted(rule.sessions, "session"),
        length: percent(rule.findings, longest),
    });
    let is_found = |kind: &Kind| summary.rules.iter().any(|rule| rule.kind == *kind);
    let page = Page {
        subject,
        summary,
        figures: summary.figures(),
        kinds: Kind::ALL.into_iter().filter(is_found).collect(),
        earlier: summary.findings - weeks.iter().map(|week| week.total).sum::<usize>(),
        weeks,
        rules: rules.collect(),
        sessions: session_rows(summary, quoter)?,
        notes: notes(summary),
        quotes: quoter.quotes,
        nonce: format!("{:032x}", rand::random::<u128>()),
        style: include_str!("../../templates/report/page.css"),
        script: include_str!("../../templates/report/page.js"),
        would_have: wording::WOULD_HAVE,
        unsure: wording::UNSURE,
    };
    Ok(page.render()?)
}
