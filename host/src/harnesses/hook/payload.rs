//! What the hooks of several harnesses have in common. A field that is missing or of another type reads as empty.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::events::json::{into_text, take};
use crate::events::{Event, EventKind, Origin, ToolResult};
use crate::store::ledger::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
pub enum Moment {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PermissionRequest,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Stop,
    SessionEnd,
}

pub struct Payload {
    pub moment: Moment,
    pub origin: Origin,
    /// A folder in the session's project, where the harness names one.
    pub project: Option<PathBuf>,
    /// Empty where there is none.
    pub call_id: String,
    pub fields: Value,
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

impl Payload {
    /// `None` for an event that no policy hears of.
    pub fn read(fields: Value) -> Option<Self> {
        Some(Self::at(text(&fields, "hook_event_name").parse().ok()?, fields))
    }

    /// For a harness with names of its own for the moments.
    pub fn at(moment: Moment, fields: Value) -> Self {
        let present = |key| Some(text(&fields, key).to_owned()).filter(|value| !value.is_empty());
        let origin = Origin {
            session: present("session_id"),
            agent: present("agent_id"),
            role: present("agent_type"),
            cwd: present("cwd").map(Into::into),
            transcript: present("transcript_path").map(Into::into),
            may_repeat: true,
            delivery: fields.get("timestamp").map(digest),
            ..Origin::default()
        };
        let call_id = text(&fields, "tool_use_id").to_owned();
        Self { moment, origin, project: None, call_id, fields }
    }

    /// The payload's event, unless that is a result: each harness has its own form of those.
    pub fn take_plain(&mut self) -> Option<EventKind> {
        let fields = &mut self.fields;
        Some(match self.moment {
            Moment::SessionStart => match text(fields, "source") {
                "compact" => EventKind::SessionCompact,
                source => EventKind::SessionStart {
                    source: (source == "resume").then(|| source.to_owned()),
                },
            },
            // A terminal may send `/harness` on only after a space.
            Moment::UserPromptSubmit => EventKind::BeforeAgentStart {
                prompt: text(fields, "prompt").trim_start().to_owned(),
            },
            Moment::PreToolUse => EventKind::ToolCall {
                tool: text(fields, "tool_name").to_owned(),
                input: fields["tool_input"].clone(),
            },
            Moment::PermissionRequest
            | Moment::PostToolUse
            | Moment::PostToolUseFailure
            | Moment::PostToolBatch => {
                return None;
            }
            Moment::Stop => {
                EventKind::AgentStop { message: into_text(take(fields, "/last_assistant_message")) }
            }
            Moment::SessionEnd => EventKind::SessionShutdown,
        })
    }

    pub fn event(&self, kind: EventKind) -> Event {
        Event::new(kind, self.origin.clone()).with_id(&self.call_id)
    }
}

/// The result of the call that `call` describes, filled in from the response at `pointer`.
pub fn take_result(
    call: &mut Value,
    pointer: &str,
    complete: fn(&mut ToolResult, Value),
) -> ToolResult {
    let mut result = ToolResult {
        tool: text(call, "tool_name").to_owned(),
        input: take(call, "/tool_input"),
        ..ToolResult::default()
    };
    complete(&mut result, take(call, pointer));
    result
}

/// The last bytes of the transcript that a payload names.
pub fn transcript_tail(fields: &Value, size: usize) -> Option<String> {
    let path = fields["transcript_path"].as_str()?;
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let start = length.saturating_sub(size as u64);
    let mut bytes = vec![0; (length - start) as usize];
    File::open(path).ok()?.read_exact_at(&mut bytes, start).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
