//! The journal entry by entry.

use std::collections::HashMap;
use std::io::{self, Write};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::selection::{Readers, Selection};
use super::{call_name, cause_names, local, say_nothing_found};
use crate::cli::output::{self, BOLD, DIM, severity_style};
use crate::events::Decision;
use crate::store::journal::{CallMade, Entry, Record, Way};
use crate::text::{count, one_line, printable, printable_path};

const POLL: Duration = Duration::from_millis(200);
/// Enough for `--session` to tell apart ids that begin with their time.
const ID_LENGTH: usize = 13;
const MAX_NAME: usize = 60;
const MAX_CALL: usize = 300;

struct Item {
    time: Timestamp,
    project: String,
    entry: Rc<Entry>,
    form: Form,
}

enum Form {
    Json(Vec<u8>),
    Text,
    Allowed(&'static str),
}

/// What the journal's counts tell of a session.
struct Session {
    begun: Timestamp,
    calls: usize,
}

pub fn print(selection: &Selection, json: bool, follow: bool) -> Result<()> {
    let mut out: Box<dyn Write> =
        if json { Box::new(io::BufWriter::new(io::stdout())) } else { Box::new(output::stdout()) };
    let (mut readers, mut sessions) = (Readers::new(), HashMap::new());
    let mut last: Option<Rc<Entry>> = None;
    loop {
        let mut items = Vec::new();
        selection.read(&mut readers, |journal, record, _| {
            let mut add = |time, entry: Rc<Entry>, form| {
                if selection.has_at(&entry, time) {
                    items.push(Item { time, project: journal.project(Some(&entry)), entry, form });
                }
            };
            match record {
                Record::Entry(entry, line) if json => {
                    add(entry.time, entry, Form::Json(line.into()))
                }
                Record::Entry(entry, _) => add(entry.time, entry, Form::Text),
                Record::Leave(leave, refusals) if !json => {
                    let how = match leave.by {
                        Way::Allow { .. } => "with `allow`",
                        Way::Ask { .. } => "when asked",
                    };
                    refusals.into_iter().for_each(|it| add(leave.time, it, Form::Allowed(how)));
                }
                Record::Call(CallMade { session: Some(id), time, .. }) => {
                    sessions.entry(id).or_insert(Session { begun: time, calls: 0 }).calls += 1;
                }
                _ => {}
            }
            Ok(())
        })?;
        items.sort_by_key(|item| item.time);
        for item in items {
            if !json && last.as_ref().is_none_or(|last| !is_same_place(last, &item.entry)) {
                let session = item.entry.session.as_ref().and_then(|id| sessions.get(id));
                write!(out, "{}", if last.is_some() { "\n" } else { "" })?;
                heading(&mut out, &item, session)?;
            }
            match &item.form {
                Form::Json(line) => out.write_all(line).and_then(|()| writeln!(out))?,
                Form::Text => show(&mut out, &item.entry)?,
                Form::Allowed(how) => show_leave(&mut out, &item, how)?,
            }
            last = Some(item.entry);
        }
        out.flush()?;
        if !follow {
            break;
        }
        std::thread::sleep(POLL);
    }
    if last.is_none() && !json {
        say_nothing_found();
    }
    Ok(())
}

fn is_same_place(one: &Entry, other: &Entry) -> bool {
    (&one.harness, &one.session, &one.workspace, &one.branch)
        == (&other.harness, &other.session, &other.workspace, &other.branch)
}

fn heading(out: &mut impl Write, item: &Item, session: Option<&Session>) -> io::Result<()> {
    let (entry, name) = (&item.entry, |text: &str| one_line(text, MAX_NAME));
    write!(out, "{BOLD}{} in {}", name(&entry.harness), name(&item.project))?;
    if let Some(branch) = &entry.branch {
        write!(out, " on {}", name(branch))?;
    }
    write!(out, "{BOLD:#}")?;
    if let Some(Session { begun, calls }) = session {
        write!(out, ", {} since {}", count(*calls, "call"), local(*begun, "%F %R"))?;
    }
    if let Some(id) = &entry.session {
        let start: String = id.chars().take(ID_LENGTH).collect();
        write!(out, " {DIM}(session {}){DIM:#}", name(&start))?;
    }
    writeln!(out)?;
    let mut transcript = entry.transcript.iter().map(|file| printable_path(file));
    transcript.try_for_each(|file| writeln!(out, "{DIM}transcript: {file}{DIM:#}"))
}

fn show(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    let agent = entry.agent.as_ref().map(|agent| format!("(subagent {agent})"));
    let what = [Some(&entry.event), entry.tool.as_ref(), agent.as_ref()];
    let what: Vec<_> = what.into_iter().flatten().map(|part| one_line(part, MAX_NAME)).collect();
    let decision = match (entry.decision, entry.observed) {
        (Decision::Pass, false) => String::new(),
        (Decision::Pass, true) => " (observed)".to_owned(),
        (decision, false) => format!(" → {decision}"),
        (decision, true) => format!(" (observed: would {decision})"),
    };
    let (time, policy) = (local(entry.time, "%F %T"), one_line(&entry.policy, MAX_NAME));
    writeln!(out, "{DIM}{time}{DIM:#} {}: {policy}{BOLD}{decision}{BOLD:#}", what.join(" "))?;
    if entry.command.is_some() || entry.file.is_some() {
        writeln!(out, "  > {}", one_line(&call_name(entry), MAX_CALL))?;
    }
    for finding in &entry.findings {
        let style = severity_style(finding.severity);
        let file = finding
            .path
            .as_ref()
            .map(|file| file.strip_prefix(&entry.workspace).unwrap_or(file).display());
        let place =
            file.map(|file| format!("{file}:{}: ", finding.line.unwrap_or(1))).unwrap_or_default();
        writeln!(
            out,
            "  {style}{}{style:#} {}",
            finding.severity,
            printable(&format!("{}: {place}{}", finding.rule, finding.message))
        )?;
    }
    Ok(())
}

fn show_leave(out: &mut impl Write, item: &Item, how: &str) -> io::Result<()> {
    let rules = one_line(&cause_names(&item.entry).collect::<Vec<_>>().join(", "), MAX_CALL);
    let time = local(item.time, "%F %T");
    writeln!(out, "{DIM}{time}{DIM:#} {BOLD}a person allowed it{BOLD:#} {how}: {rules}")?;
    writeln!(out, "  > {}", one_line(&call_name(&item.entry), MAX_CALL))
}
