//! Runs as people read them.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::cli::output::{self, BOLD, DIM};
use crate::events::Severity;
use crate::events::call::Call;
use crate::jobs::event::{JobEvent, Speaker};
use crate::jobs::log::LogLine;
use crate::jobs::record::{Cause, JobRecord, Status};
use crate::store::Folders;
use crate::text::{count, one_line, printable};
use crate::wiki;

const WIDTH: usize = 160;
const WAITS_FOR_A_PERSON: u8 = 3;
const STALE: &str = "its supervisor ended without a final status";

pub fn print(folders: &Folders, entry: &LogLine) -> io::Result<()> {
    let (mut out, alarm) = (output::stdout(), output::severity_style(Severity::Warning));
    match &entry.event {
        JobEvent::Text { text, speaker: Speaker::Assistant } => {
            writeln!(out, "{}", printable(text.trim_end()))?
        }
        JobEvent::Text { text, .. } => writeln!(out, "{DIM}> {}{DIM:#}", one_line(text, WIDTH))?,
        JobEvent::ToolUse { kind, tool, input, .. } => {
            let name = if matches!(kind.as_str(), "mcp" | "other") { tool } else { kind };
            let subject = subject(Call::describe(tool, input, folders.base()), &folders.workspace);
            writeln!(
                out,
                "  {BOLD}{}{BOLD:#} {}",
                one_line(name, WIDTH),
                one_line(&subject, WIDTH)
            )?
        }
        JobEvent::ToolResult { output, is_error: Some(true), .. } => {
            writeln!(out, "    {DIM}failed: {}{DIM:#}", one_line(output, WIDTH))?
        }
        JobEvent::ToolSummary { summary, .. } => {
            writeln!(out, "    {alarm}{}{alarm:#}", one_line(summary, WIDTH))?
        }
        JobEvent::Error { message, fatal: false } => {
            writeln!(out, "{alarm}! {}{alarm:#}", one_line(message, WIDTH))?
        }
        _ => {}
    }
    out.flush()
}

/// The last line of a log that is printed without a conclusion.
pub fn print_end(entry: &LogLine) -> io::Result<()> {
    let JobEvent::Done { status, reason, .. } = &entry.event else { return Ok(()) };
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    writeln!(io::stdout(), "{status}{}", printable(&reason))
}

fn subject(call: Call, workspace: &Path) -> String {
    let file = call.effects.writes.first().or(call.effects.reads.first());
    let file = file.map(|path| path.strip_prefix(workspace).unwrap_or(path).display().to_string());
    call.command.or(call.query).or(file).unwrap_or(call.input)
}

pub fn exit_code(record: &JobRecord) -> ExitCode {
    match (record.status, record.cause) {
        (_, Some(Cause::Gate)) => WAITS_FOR_A_PERSON.into(),
        (status, _) => crate::cli::exit_code(status == Status::Done),
    }
}

fn reason(record: &JobRecord) -> Option<&str> {
    record.reason.as_deref().or((record.status == Status::Stale).then_some(STALE))
}

fn usage(record: &JobRecord) -> String {
    record.usage.show(ToString::to_string)
}

fn cost(record: &JobRecord) -> String {
    record.cost_usd.show(|cost| format!("${cost:.4}"))
}

/// Tells how a run ended.
pub fn conclude(record: &JobRecord, as_json: bool) -> Result<ExitCode> {
    if as_json {
        output::print_json(record)?;
    } else {
        let turns = count(record.turns as usize, "turn");
        let (usage, cost) = (usage(record), cost(record));
        output::say(&format!(
            "{} {}: {turns}; usage: {usage}; cost: {cost}",
            record.id, record.status
        ));
        wiki_lines(record)
            .iter()
            .for_each(|(label, text)| output::say(&format!("{label}: {text}")));
    }
    record.warnings.iter().for_each(|warning| output::warn(warning));
    let tell = if record.status == Status::Done { output::say } else { output::error };
    reason(record).into_iter().for_each(tell);
    Ok(exit_code(record))
}

fn wiki_lines(record: &JobRecord) -> Vec<(&'static str, String)> {
    let is_over = record.started_at.is_some() && record.finished_at.is_some();
    let Some(report) = record.wiki.as_ref().filter(|_| is_over) else { return Vec::new() };
    let wiki::Report { created, updated, archived, removed, broken_links, .. } = report;
    let lists =
        [("created", created), ("updated", updated), ("archived", archived), ("removed", removed)];
    let changed = lists.into_iter().filter(|(_, pages)| !pages.is_empty());
    let mut lines: Vec<_> = changed.map(|(label, pages)| (label, pages.join(", "))).collect();
    // Any other run may have ended without a second snapshot.
    if lines.is_empty() && record.status == Status::Done {
        lines.push(("wiki", "no change".to_owned()));
    }
    lines.extend(
        broken_links
            .iter()
            .map(|link| ("broken link", format!("[[{}]] in {}", link.target, link.page))),
    );
    lines
}

fn local(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).strftime("%F %T").to_string()
}

fn provider(record: &JobRecord) -> String {
    record.spec.provider.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn task(record: &JobRecord) -> String {
    let operation = record.wiki.as_ref().and(record.spec.metadata.get("operation"));
    match operation.and_then(|it| it.as_str()) {
        Some(operation) => format!("wiki: {operation}"),
        None => record.spec.prompt.clone(),
    }
}

pub fn show(record: &JobRecord, log: &Path) -> io::Result<()> {
    let some = |text: String| Some(text).filter(|text| !text.is_empty());
    let fields = [
        ("id", some(record.id.clone())),
        ("status", some(record.status.to_string())),
        ("reason", reason(record).map(str::to_owned)),
        ("task", some(one_line(&task(record), WIDTH))),
        ("provider", some(provider(record))),
        ("role", record.spec.role.clone()),
        ("created", some(local(record.created_at))),
        ("started", record.started_at.map(local)),
        ("finished", record.finished_at.map(local)),
        ("turns", some(record.turns.to_string())),
        ("restarts", some(record.restarts.to_string())),
        ("usage", some(usage(record))),
        ("cost", some(cost(record))),
        ("sessions", some(record.sessions.join(", "))),
        ("warnings", some(record.warnings.join("\n"))),
        ("log", some(log.display().to_string())),
        ("result", record.result.clone()),
    ];
    let mut out = output::stdout();
    let given = fields.into_iter().filter_map(|(label, text)| Some((label, text?)));
    for (label, text) in given.chain(wiki_lines(record)) {
        let text = printable(&text).replace('\n', &format!("\n{:13}", ""));
        writeln!(out, "{BOLD}{label:11}{BOLD:#}  {text}")?;
    }
    out.flush()
}

pub fn table(records: &[JobRecord]) -> io::Result<()> {
    let mut out = output::stdout();
    let providers: Vec<_> = records.iter().map(|record| one_line(&provider(record), 30)).collect();
    let width = providers.iter().map(|name| name.chars().count()).max().unwrap_or_default();
    for (record, provider) in records.iter().zip(providers) {
        let (id, created, task) =
            (printable(&record.id), local(record.created_at), one_line(&task(record), 50));
        let gate = if record.cause == Some(Cause::Gate) { " (gate)" } else { "" };
        let status = format!("{}{gate}", record.status);
        writeln!(out, "{id}  {status:11}  {provider:width$}  {DIM}{created}{DIM:#}  {task}")?;
    }
    out.flush()
}
