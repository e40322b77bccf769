//! The eight events that every provider's output becomes.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::record::{Cause, Status};
use crate::events::call::ToolKind;
use crate::events::{Event, EventKind};
use crate::harnesses::headless::output::Usage;

const UNAVAILABLE: &str = "unavailable";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum JobEvent {
    TextDelta {
        text: String,
    },
    Text {
        text: String,
        #[serde(flatten)]
        speaker: Speaker,
    },
    ToolUse {
        id: String,
        /// `shell`, `edit` and so on.
        kind: String,
        /// The provider's own name for it.
        tool: String,
        input: Value,
    },
    ToolResult {
        id: String,
        output: String,
        is_error: Option<bool>,
        exit_code: Option<i32>,
    },
    /// What the policies or the provider said about a call.
    ToolSummary {
        id: Option<String>,
        summary: String,
    },
    /// Of one reply.
    ContextUsage {
        usage: Usage,
    },
    Error {
        message: String,
        /// The run fails of it.
        fatal: bool,
    },
    Done {
        status: Status,
        cause: Option<Cause>,
        reason: Option<String>,
        result: Option<String>,
        turns: u32,
        usage: Given<Usage>,
        cost_usd: Given<f64>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum Speaker {
    /// The prompt that opens an attempt.
    User {
        provider: String,
        cwd: PathBuf,
        #[serde(rename = "runRole", skip_serializing_if = "Option::is_none")]
        role: Option<String>,
    },
    Assistant,
}

/// A call as its `tool_use`; a result as that and its `tool_result`.
pub fn tool_events(event: &Event) -> Vec<JobEvent> {
    let Some((tool, input)) = event.kind.tool() else { return Vec::new() };
    let id = event.id_text().unwrap_or_default();
    let mut events = vec![JobEvent::ToolUse {
        id: id.clone(),
        kind: ToolKind::of(tool).to_string(),
        tool: tool.to_owned(),
        input: input.clone(),
    }];
    if let EventKind::ToolResult(result) = &event.kind {
        let (output, exit_code) = (result.output.clone(), result.exit_code);
        events.push(JobEvent::ToolResult { id, output, is_error: result.failed(), exit_code });
    }
    events
}

/// A figure that a provider may not give, which is then written as "unavailable" and never as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Given<T>(pub Option<T>);

impl<T> Given<T> {
    pub fn show(&self, show: impl Fn(&T) -> String) -> String {
        self.0.as_ref().map_or_else(|| UNAVAILABLE.to_owned(), show)
    }
}

impl<T: Serialize> Serialize for Given<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(value) => value.serialize(serializer),
            None => UNAVAILABLE.serialize(serializer),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Given<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(T::deserialize(Value::deserialize(deserializer)?).ok()))
    }
}
