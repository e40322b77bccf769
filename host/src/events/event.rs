use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Result, bail};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::json::{self, Fields};

/// Something that happened in an agent's session. Made by parsing a line of the wire format, or
/// from the same JSON as a value.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(
    description = "Something that happened in an agent's session. Unknown keys are ignored."
)]
pub struct Event {
    #[serde(flatten)]
    pub(crate) kind: EventKind,
    /// The tool call's id. An event that comes twice under one id is counted once; a result frees the id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<Value>,
    #[serde(flatten)]
    pub(crate) origin: Origin,
}

/// Who acts, where and when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Origin {
    /// Without one, state lasts only as long as the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The subagent that acts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The subagent's type, or a supervised run's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Where relative paths start; the workspace by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// The file in which the harness records the session, for the journal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<PathBuf>,
    /// RFC 3339; now by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Model replies so far. By default, calls that overlap are taken for one reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// Whether a person can answer a question now.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interactive: bool,
    /// Whether the model will get a verdict's `output` in place of this result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub can_rewrite: bool,
    #[serde(skip)]
    pub reply: Reply,
    /// It comes from a hook, which may be installed twice.
    #[serde(skip)]
    pub may_repeat: bool,
    /// A digest that two hooks for one event share, such as that of a timestamp.
    #[serde(skip)]
    pub delivery: Option<u32>,
}

/// How to tell which model reply a call came in, where the event has no `turn`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reply {
    /// Calls that overlap are of one reply.
    #[default]
    ByOverlap,
    /// Calls with one mark are of one reply.
    Marked(u64),
    /// The harness says when a reply's calls are over.
    UntilEnded,
    /// It may say so. Until it first has, a call that is made again begins a new reply.
    UntilEndedOrRetried,
}

/// Who says how a call ended. No line of input can claim to be the host.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reporter {
    #[default]
    Harness,
    /// The host ran the command itself.
    Witness,
    /// The host denied the call, and the harness will not report that.
    Denier,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    SessionStart {
        /// `resume` for a session that goes on.
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<String>,
    },
    BeforeAgentStart {
        #[serde(default)]
        prompt: String,
    },
    ToolCall {
        tool: String,
        #[serde(default)]
        input: Value,
    },
    ToolResult(ToolResult),
    #[serde(rename = "mc-ready")]
    McReady {
        task: String,
        #[serde(default)]
        outcome: String,
        #[serde(default)]
        evidence: Vec<String>,
    },
    AgentStop {
        #[serde(default)]
        message: String,
    },
    SessionCompact,
    SessionShutdown,
    /// A type that this release does not know; it passes.
    #[serde(skip)]
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct ToolResult {
    pub tool: String,
    #[serde(default)]
    pub input: Value,
    #[serde(default)]
    pub output: String,
    /// Without this or `exit_code`, the outcome is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_error: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip)]
    pub reporter: Reporter,
}

impl ToolResult {
    pub fn is_witnessed(&self) -> bool {
        self.reporter == Reporter::Witness
    }

    pub fn failed(&self) -> Option<bool> {
        self.is_error.or(self.exit_code.map(|code| code != 0))
    }
}

impl EventKind {
    pub fn name(&self) -> &str {
        match self {
            Self::SessionStart { .. } => "session_start",
            Self::BeforeAgentStart { .. } => "before_agent_start",
            Self::ToolCall { .. } => "tool_call",
            Self::ToolResult(_) => "tool_result",
            Self::McReady { .. } => "mc-ready",
            Self::AgentStop { .. } => "agent_stop",
            Self::SessionCompact => "session_compact",
            Self::SessionShutdown => "session_shutdown",
            Self::Unknown(name) => name,
        }
    }

    /// The tool's name and input, for a call or a result.
    pub fn tool(&self) -> Option<(&str, &Value)> {
        match self {
            Self::ToolCall { tool, input } | Self::ToolResult(ToolResult { tool, input, .. }) => {
                Some((tool, input))
            }
            _ => None,
        }
    }

    fn read(fields: &mut Fields) -> Result<Self> {
        let name: String = fields.required("type")?;
        Ok(match name.as_str() {
            "session_start" => Self::SessionStart { source: fields.optional("source")? },
            "before_agent_start" => Self::BeforeAgentStart { prompt: fields.or_default("prompt")? },
            "tool_call" => Self::ToolCall {
                tool: fields.required("tool")?,
                input: fields.or_default("input")?,
            },
            "tool_result" => Self::ToolResult(ToolResult {
                tool: fields.required("tool")?,
                input: fields.or_default("input")?,
                output: json::into_text(fields.or_default("output")?),
                is_error: fields.optional("is_error")?,
                exit_code: fields.optional("exit_code")?,
                reporter: Reporter::Harness,
            }),
            "mc-ready" => Self::McReady {
                task: match fields.required("task")? {
                    task @ (Value::String(_) | Value::Number(_)) => json::into_text(task),
                    _ => bail!("`task` must be a string"),
                },
                outcome: fields.or_default("outcome")?,
                evidence: fields.or_default("evidence")?,
            },
            "agent_stop" => Self::AgentStop { message: fields.or_default("message")? },
            "session_compact" => Self::SessionCompact,
            "session_shutdown" => Self::SessionShutdown,
            _ => Self::Unknown(name),
        })
    }
}

impl Origin {
    pub fn read(fields: &mut Fields) -> Result<Self> {
        let mut name =
            |key| anyhow::Ok(fields.optional::<String>(key)?.filter(|name| !name.is_empty()));
        Ok(Self {
            session: name("session")?,
            agent: name("agent")?,
            role: name("role")?,
            cwd: name("cwd")?.map(PathBuf::from),
            // Release 1 ignored this key, whatever it held.
            transcript: name("transcript").ok().flatten().map(PathBuf::from),
            time: fields.optional("time")?,
            turn: fields.optional("turn")?,
            interactive: fields.or_default("interactive")?,
            can_rewrite: fields.or_default("can_rewrite")?,
            ..Self::default()
        })
    }
}

impl Event {
    pub(crate) fn new(kind: EventKind, origin: Origin) -> Self {
        Self { kind, id: None, origin }
    }

    pub(crate) fn with_id(self, id: &str) -> Self {
        Self { id: (!id.is_empty()).then(|| id.into()), ..self }
    }

    pub(crate) fn id_text(&self) -> Option<String> {
        self.id.clone().map(json::into_text).filter(|id| !id.is_empty())
    }

    pub(crate) fn read(value: Value) -> Result<Self> {
        let mut fields = Fields::new(value)?;
        let kind = EventKind::read(&mut fields)?;
        let id = fields.optional("id")?;
        // Whatever else an unknown type holds may mean something else.
        let origin = if let EventKind::Unknown(_) = kind {
            Origin::default()
        } else {
            Origin::read(&mut fields)?
        };
        Ok(Self { kind, id, origin })
    }
}

impl TryFrom<Value> for Event {
    type Error = crate::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        Self::read(value).map_err(crate::Error)
    }
}

impl FromStr for Event {
    type Err = crate::Error;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        json::parse(line).and_then(Self::read).map_err(crate::Error)
    }
}
