//! `log`: the journal, listed, added up or exported.

mod listing;
mod otlp;
mod selection;
mod summary;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use self::selection::Selection;
use super::{Global, output, since};
use crate::store::journal::{Entry, Noted};

/// Show what the policies found and decided in this project, oldest first
#[derive(clap::Args)]
pub struct Log {
    /// Only the sessions whose id begins with this, in any project
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this policy
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Only from then on: 36h, 7d, yesterday, 2026-05-01
    #[arg(long, value_name = "WHEN", value_parser = since::parse)]
    since: Option<Timestamp>,
    /// Every project
    #[arg(long)]
    all: bool,
    /// Keep printing entries as they come
    #[arg(long, short, conflicts_with_all = ["summary", "otlp"])]
    follow: bool,
    /// Print one entry a line, or the summary as one object
    #[arg(long)]
    json: bool,
    /// Add it up: what was blocked, how often, and what a person then allowed
    #[arg(long)]
    summary: bool,
    /// Print OpenTelemetry log records, or post those that are new to the collector at URL
    ///
    /// For URL, `env` stands for the address in OTEL_EXPORTER_OTLP_ENDPOINT. The other
    /// OTEL_EXPORTER_OTLP_* variables apply either way.
    #[arg(long, value_name = "URL", conflicts_with_all = ["summary", "json"])]
    otlp: Option<Option<String>>,
    /// Put commands, findings' messages and paths into the records too
    #[arg(long, requires = "otlp")]
    with_commands: bool,
}

impl Log {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let Self { session, policy, since, all, .. } = self;
        let selection = Selection::new(global.folders()?, all, session, policy, since);
        let is_complete = match self.otlp {
            Some(Some(address)) => {
                ensure!(
                    selection.session.is_none() && selection.policy.is_none(),
                    "a collector is sent all that is new, so --session and --policy cannot go with its address"
                );
                otlp::post(&selection, &address, self.with_commands)?
            }
            Some(None) => otlp::print(&selection, self.with_commands).map(|()| true)?,
            None if self.summary => summary::print(&selection, self.json).map(|()| true)?,
            None => listing::print(&selection, self.json, self.follow).map(|()| true)?,
        };
        Ok(super::exit_code(is_complete))
    }
}

fn say_nothing_found() {
    output::say("the journal holds nothing for this; `--all` shows every project");
}

fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

/// `policy/rule`, or the policy alone where it gave no finding.
fn rule_name(policy: &str, rule: Option<&str>) -> String {
    rule.map_or_else(|| policy.to_owned(), |rule| format!("{policy}/{rule}"))
}

/// Each rule's gravest finding, or one `None` for an entry without findings.
fn by_rule(entry: &Entry) -> Vec<Option<&Noted>> {
    let mut findings: Vec<&Noted> = entry.findings.iter().collect();
    findings.sort_by_key(|&it| (&it.rule, std::cmp::Reverse(it.severity)));
    findings.dedup_by(|one, other| one.rule == other.rule);
    if findings.is_empty() { vec![None] } else { findings.into_iter().map(Some).collect() }
}

/// The findings that the entry's decision is for.
fn causes(entry: &Entry) -> impl Iterator<Item = Option<&Noted>> {
    by_rule(entry).into_iter().filter(|it| it.is_none_or(|it| entry.is_for(it)))
}

fn cause_names(entry: &Entry) -> impl Iterator<Item = String> {
    causes(entry).map(|it| rule_name(&entry.policy, it.map(|it| it.rule.as_str())))
}

/// A refused call in a few words.
fn call_name(entry: &Entry) -> String {
    let tool = entry.tool.as_ref().unwrap_or(&entry.event);
    let inside = format!("{}/", entry.workspace.display());
    match (&entry.command, &entry.file) {
        (Some(command), _) => command.clone(),
        (_, Some(file)) => format!("{tool} {}", file.strip_prefix(&inside).unwrap_or(file)),
        _ => tool.clone(),
    }
}
