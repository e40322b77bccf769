//! The report in a terminal.

use std::io::{self, Write};

use crate::cli::output::{self, BOLD, DIM};
use crate::report::quote::Quoter;
use crate::report::summary::{Rule, Summary, Unreadable};
use crate::report::wording::{UNSURE, WOULD_HAVE, counted, number};
use crate::text::{one_line, printable};

const WORST: usize = 3;
const MAX_NAMED: usize = 20;
const WIDTH: usize = 80;

/// What this process was given, to be typed again. A glob's many files would fill the screen.
pub fn same_arguments() -> String {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    let line = shlex::try_join(arguments.iter().map(String::as_str)).ok();
    let line = line.filter(|line| line.len() < 2 * WIDTH && !line.contains(char::is_control));
    line.unwrap_or_else(|| "report PATH…".to_owned())
}

pub fn show(
    out: &mut impl Write,
    summary: &Summary,
    quoter: &Quoter,
    next: &[(String, &str)],
) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}\n{DIM}{}{DIM:#}\n", summary.headline(), summary.extent())?;
    for figure in summary.figures() {
        let mark = if figure.would_have { "*" } else { "" };
        let details = figure.details.join(&format!("\n{:25}", ""));
        let line =
            format!("{:<16}{BOLD}{:>6}{BOLD:#}{mark:<3}{details}", figure.title, figure.count);
        writeln!(out, "{}", line.trim_end())?;
    }
    if summary.findings > 0 {
        rules(out, summary)?;
    }
    if summary.findings + summary.stops.unchecked > 0 {
        worst(out, summary, quoter)?;
    }
    let has = |is_marked: fn(&Rule) -> bool| summary.rules.iter().any(is_marked);
    let mut notes = Vec::new();
    notes.extend(has(|rule| rule.would_have).then(|| format!("* would have: {WOULD_HAVE}")));
    notes.extend(has(|rule| rule.unsure > 0).then(|| format!("unsure: {UNSURE}")));
    notes.extend(summary.caveats.iter().cloned());
    if !summary.unreadable.is_empty() {
        notes.push(format!(
            "{} could not be read in full.",
            counted(summary.unreadable.len(), "path")
        ));
    }
    if !notes.is_empty() {
        writeln!(out, "\n{DIM}{}{DIM:#}", printable(&notes.join("\n")))?;
    }
    writeln!(out, "\n{BOLD}Next{BOLD:#}")?;
    let width = next
        .iter()
        .map(|(command, _)| command.len())
        .filter(|&it| it < WIDTH / 2)
        .max()
        .unwrap_or(0);
    next.iter()
        .try_for_each(|(command, why)| writeln!(out, "  {command:<width$}  {DIM}# {why}{DIM:#}"))
}

fn rules(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let width =
        summary.rules.iter().map(|rule| rule.id().chars().count()).max().unwrap_or(0).max(4);
    writeln!(out, "\n{BOLD}{:<width$}    Findings  Sessions{BOLD:#}", "Rule")?;
    for rule in &summary.rules {
        let marks = [
            rule.would_have.then(|| "would have".to_owned()),
            (rule.unsure > 0).then(|| format!("{} unsure", number(rule.unsure))),
        ];
        let marks = marks.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let (findings, sessions) = (number(rule.findings), number(rule.sessions));
        let line = format!("  {:<width$}  {findings:>8}  {sessions:>8}  {marks}", rule.id());
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn worst(out: &mut impl Write, summary: &Summary, quoter: &Quoter) -> io::Result<()> {
    writeln!(out, "\n{BOLD}Worst sessions{BOLD:#}")?;
    for session in summary.by_session.iter().take(WORST).filter(|it| it.report.is_worth_a_look()) {
        let day = session.day.map(|day| day.to_string()).unwrap_or_default();
        let mut line = match session.findings {
            0 => format!("{day} {}", counted(session.unchecked_stops, "unchecked stop")),
            findings => format!("{day} {}", counted(findings, "finding")),
        };
        if session.calls_in_loops > 0 {
            line += &format!(", {} in loops", counted(session.calls_in_loops, "call"));
        }
        line.extend(session.title.iter().map(|title| format!(": {title}")));
        let file = quoter.path(&session.report.file);
        writeln!(out, "  {}\n    {DIM}{file}{DIM:#}", one_line(&line, WIDTH - 2))?;
    }
    Ok(())
}

pub fn name_unreadable(unreadable: &[Unreadable]) {
    for Unreadable { lines, error, .. } in unreadable.iter().take(MAX_NAMED) {
        let more = (*lines > 1).then(|| format!(" (and {})", counted(lines - 1, "more line")));
        output::error(&format!("{error}{}", more.unwrap_or_default()));
    }
    if unreadable.len() > MAX_NAMED {
        let others = counted(unreadable.len() - MAX_NAMED, "other path");
        output::error(&format!("{others} cannot be read either; `--json` names them all"));
    }
}
