//! Tells which program really runs a hook.

use serde_json::Value;

use super::{Protocol, text};
use crate::engine::rules::{HOST, UNKNOWN_CALLER};
use crate::events::{Event, EventKind, Finding, Origin, Severity};
use crate::harnesses::{ALL, AnyHarness};
use crate::text::one_line;
use crate::{Host, Options};

/// A program that also runs hooks which were installed for another.
pub struct Borrower {
    /// What policies and the journal know it by.
    pub name: &'static str,
    /// Whether a payload can only be its own.
    pub sent: fn(&Value) -> bool,
    pub protocol: &'static dyn Protocol,
}

pub fn identify(
    named: AnyHarness,
    fields: &Value,
) -> Option<(&'static str, &'static dyn Protocol)> {
    if let Some(protocol) = named.protocol().filter(|protocol| protocol.is_sender(fields)) {
        return Some((named.name(), protocol));
    }
    let mut borrowers = ALL.iter().flat_map(|harness| harness.borrowers());
    borrowers.find(|it| (it.sent)(fields)).map(|it| (it.name, it.protocol))
}

/// Journals it once a session. A reply or an error could be taken for a denial.
pub fn note_unknown(named: AnyHarness, fields: &Value, options: Options) {
    let Ok(host) = Host::open(options) else { return };
    let session = ["session_id", "sessionId"].iter().find_map(|key| fields[key].as_str());
    let origin = Origin { session: Some(session.unwrap_or("unnamed").into()), ..Origin::default() };
    let kind = EventKind::Unknown(one_line(text(fields, "hook_event_name"), 40));
    let message = format!(
        "an unknown program runs the hooks of {}, and no policy applies to it",
        named.title()
    );
    let finding = Finding::new(HOST, UNKNOWN_CALLER, Severity::Warning, message);
    host.journal_once(&Event::new(kind, origin), finding);
}
