use std::fmt;

use crate::{Subscription, ToolCall};

/// What a tool does, whatever its harness calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ToolKind {
    /// Reads a file.
    Read,
    /// Writes a whole file.
    Write,
    /// Changes part of a file, or applies a patch.
    Edit,
    /// Searches or lists files.
    Search,
    /// Runs a shell line.
    Shell,
    /// Fetches a page or searches the web.
    Web,
    /// A tool of an MCP server.
    Mcp,
    /// Any other tool.
    Other,
}

impl ToolKind {
    /// Every kind that this SDK knows.
    pub const ALL: &[Self] = &[
        Self::Read,
        Self::Write,
        Self::Edit,
        Self::Search,
        Self::Shell,
        Self::Web,
        Self::Mcp,
        Self::Other,
    ];

    /// Its name in the contract, as in the field `kind` of a [`ToolCall`].
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Edit => "edit",
            Self::Search => "search",
            Self::Shell => "shell",
            Self::Web => "web",
            Self::Mcp => "mcp",
            Self::Other => "other",
        }
    }
}

impl ToolCall {
    /// The field `kind` as a type. A kind that a later host adds is [`ToolKind::Other`].
    pub fn kind(&self) -> ToolKind {
        let known = ToolKind::ALL.iter().find(|kind| kind.name() == self.kind);
        known.copied().unwrap_or(ToolKind::Other)
    }
}

/// What a policy can [subscribe](crate::Manifest::on) to. It displays as its name in the contract.
///
/// ```
/// # use harness_policy::{Event, Manifest, ToolKind};
/// Manifest::new("pushes", "1.0.0", "Watches pushes")
///     .on(Event::AgentStop)
///     .on(Event::ToolCall(ToolKind::Shell).mentioning(["push"]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Event {
    /// A session begins or is resumed.
    SessionStart,
    /// The model's context is compacted.
    SessionCompact,
    /// A session ends.
    SessionShutdown,
    /// The user sent a prompt.
    BeforeAgentStart,
    /// Any tool is about to run.
    AnyToolCall,
    /// A tool of this kind is about to run.
    ToolCall(ToolKind),
    /// Any tool has run.
    AnyToolResult,
    /// A tool of this kind has run.
    ToolResult(ToolKind),
    /// A task is handed in for review.
    McReady,
    /// The agent is about to stop.
    AgentStop,
}

impl Event {
    /// As [`Subscription::mentioning`].
    pub fn mentioning(self, words: impl IntoIterator<Item = impl Into<String>>) -> Subscription {
        Subscription::from(self).mentioning(words)
    }

    /// As [`Subscription::while_exists`].
    pub fn while_exists(self, globs: impl IntoIterator<Item = impl Into<String>>) -> Subscription {
        Subscription::from(self).while_exists(globs)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SessionStart => "session_start",
            Self::SessionCompact => "session_compact",
            Self::SessionShutdown => "session_shutdown",
            Self::BeforeAgentStart => "before_agent_start",
            Self::AnyToolCall | Self::ToolCall(_) => "tool_call",
            Self::AnyToolResult | Self::ToolResult(_) => "tool_result",
            Self::McReady => "mc-ready",
            Self::AgentStop => "agent_stop",
        })?;
        match self {
            Self::ToolCall(kind) | Self::ToolResult(kind) => write!(f, ":{}", kind.name()),
            _ => Ok(()),
        }
    }
}

impl From<Event> for Subscription {
    fn from(event: Event) -> Self {
        Self::to(&event.to_string())
    }
}
