//! Turns the journal's lines into log records.

use std::collections::BTreeMap;

use jiff::Timestamp;
use prost::Message;

use super::proto::{KeyValue, LogRecord, Value};
use crate::cli::log::selection::Selection;
use crate::cli::log::{by_rule, causes, rule_name};
use crate::events::{Decision, Severity};
use crate::store::disk;
use crate::store::journal::{Entry, Journal, Noted, Position, Record};
use crate::text::count;

/// Half of what a proxy commonly lets through.
const MAX_BYTES: usize = 512 << 10;
/// About the most that a count of calls takes.
const COUNT_BYTES: usize = 512;
const MAX_TEXT: usize = 8 << 10;

/// Calls are added up for each project, harness, session and hour.
type CallGroup = (String, String, Option<String>, i64);

struct Calls {
    first: Timestamp,
    position: Position,
    number: usize,
}

/// The records of one request.
pub struct Batch<'a> {
    selection: &'a Selection,
    with_commands: bool,
    max_records: usize,
    records: Vec<LogRecord>,
    calls: BTreeMap<CallGroup, Calls>,
    bytes: usize,
}

fn text(text: &str) -> Value {
    Value::Text(text[..text.floor_char_boundary(MAX_TEXT)].to_owned())
}

fn texts<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Vec<KeyValue> {
    pairs.into_iter().filter_map(|(key, value)| Some(KeyValue::new(key, text(value?)))).collect()
}

/// `origin` tells the record from all others, so that a store can drop one that it gets twice.
fn record(
    event: &str,
    time: Timestamp,
    severity: Severity,
    body: &str,
    origin: (Position, &str),
    mut attributes: Vec<KeyValue>,
) -> LogRecord {
    let (severity_number, severity_text) = match severity {
        Severity::Note => (9, "INFO"),
        Severity::Warning => (13, "WARN"),
        Severity::Error => (17, "ERROR"),
    };
    let (event_name, (Position { file, offset }, which)) =
        (format!("harness_host.{event}"), origin);
    let uid = disk::key([format!("{time} {file} {offset} {which}").as_bytes()]);
    // Stores from before records had a name of their own know it only as an attribute.
    attributes.extend(texts([("event.name", Some(&*event_name)), ("log.record.uid", Some(&*uid))]));
    let nanoseconds = time.as_nanosecond().try_into().unwrap_or(0);
    LogRecord {
        time_unix_nano: nanoseconds,
        observed_time_unix_nano: nanoseconds,
        severity_number,
        severity_text: severity_text.to_owned(),
        event_name,
        body: text(body).into(),
        attributes,
    }
}

impl<'a> Batch<'a> {
    pub fn new(selection: &'a Selection, with_commands: bool, max_records: usize) -> Self {
        let (records, calls) = Default::default();
        Self { selection, with_commands, max_records, records, calls, bytes: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.records.len() + self.calls.len() >= self.max_records
            || self.bytes + self.calls.len() * COUNT_BYTES >= MAX_BYTES
    }

    /// False where the line is not among those selected.
    pub fn add(&mut self, journal: &Journal, line: Record, position: Position) -> bool {
        let before = self.records.len();
        match line {
            Record::Call(call) if self.selection.has_call(&call) => {
                let hour = call.time.as_second() / 3600;
                let group = (journal.project(None), call.harness, call.session, hour);
                let new = Calls { first: call.time, position, number: 0 };
                self.calls.entry(group).or_insert(new).number += 1;
                return true;
            }
            Record::Entry(entry, _) if self.selection.has(&entry) => {
                for finding in by_rule(&entry) {
                    let (name, decision, attributes) = self.describe(journal, &entry, finding);
                    let would = if entry.observed { "would " } else { "" };
                    let body = format!("{name}: {would}{decision}");
                    let severity = finding.map_or(Severity::Warning, |it| it.severity);
                    let origin = (position, name.as_str());
                    self.push(record("finding", entry.time, severity, &body, origin, attributes));
                }
            }
            Record::Leave(_, refusals) if refusals.is_empty() => return true,
            Record::Leave(leave, mut refusals) => {
                refusals.retain(|entry| self.selection.has_at(entry, leave.time));
                for (entry, finding) in
                    refusals.iter().flat_map(|it| causes(it).map(move |cause| (it, cause)))
                {
                    let (name, _, mut attributes) = self.describe(journal, entry, finding);
                    attributes.push(KeyValue::new("harness_host.by", text(&leave.by.to_string())));
                    let (body, origin) =
                        (format!("{name}: a person allowed it"), (position, name.as_str()));
                    self.push(record(
                        "allowed",
                        leave.time,
                        Severity::Note,
                        &body,
                        origin,
                        attributes,
                    ));
                }
            }
            _ => {}
        }
        self.records.len() > before
    }

    fn push(&mut self, record: LogRecord) {
        self.bytes += record.encoded_len();
        self.records.push(record);
    }

    /// The rule's name, its own share of the entry's decision, and the attributes.
    fn describe(
        &self,
        journal: &Journal,
        entry: &Entry,
        finding: Option<&Noted>,
    ) -> (String, Decision, Vec<KeyValue>) {
        let is_cause = finding.is_none_or(|it| entry.is_for(it));
        let decision = if is_cause { entry.decision } else { Decision::Pass };
        let rule = finding.map(|it| it.rule.as_str());
        let mut attributes = texts([
            ("harness_host.project", Some(&*journal.project(Some(entry)))),
            ("harness_host.harness", Some(&*entry.harness)),
            ("harness_host.event", Some(&*entry.event)),
            ("harness_host.policy", Some(&*entry.policy)),
            ("harness_host.rule", rule),
            ("harness_host.decision", Some(&*decision.to_string())),
            ("session.id", entry.session.as_deref()),
            ("gen_ai.agent.id", entry.agent.as_deref()),
            ("gen_ai.tool.name", entry.tool.as_deref()),
            ("gen_ai.tool.call.id", entry.id.as_deref()),
            ("vcs.ref.head.name", entry.branch.as_deref()),
        ]);
        attributes.push(KeyValue::new("harness_host.observed", Value::Bool(entry.observed)));
        if self.with_commands {
            // Release 1 stored messages as the policies wrote them.
            let message = finding.map(|it| crate::secrets::mask(&it.message));
            let file = finding.and_then(|it| it.path.as_ref()?.to_str()).or(entry.file.as_deref());
            attributes.extend(texts([
                ("harness_host.command", entry.command.as_deref()),
                ("harness_host.message", message.as_deref()),
                ("harness_host.workspace", entry.workspace.to_str()),
                ("harness_host.transcript", entry.transcript.as_ref().and_then(|it| it.to_str())),
                ("file.path", file),
            ]));
        }
        (rule_name(&entry.policy, rule), decision, attributes)
    }

    /// Empties the batch.
    pub fn take(&mut self) -> Vec<LogRecord> {
        for ((project, harness, session, _), calls) in std::mem::take(&mut self.calls) {
            let mut attributes = texts([
                ("harness_host.project", Some(&*project)),
                ("harness_host.harness", Some(&*harness)),
                ("session.id", session.as_deref()),
            ]);
            attributes
                .push(KeyValue::new("harness_host.calls", Value::Number(calls.number as i64)));
            let (body, origin) = (count(calls.number, "call"), (calls.position, project.as_str()));
            self.push(record("calls", calls.first, Severity::Note, &body, origin, attributes));
        }
        self.bytes = 0;
        std::mem::take(&mut self.records)
    }
}
