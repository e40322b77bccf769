//! The eight events that every provider's output becomes.

use std::fmt;
use std::ops::Add;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::record::{Cause, Status};

const UNAVAILABLE: &str = "unavailable";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum RunEvent {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// The cached ones too.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            cached_input_tokens: self.cached_input_tokens.saturating_add(other.cached_input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { input_tokens, cached_input_tokens, output_tokens } = self;
        write!(f, "{input_tokens} tokens in ({cached_input_tokens} cached), {output_tokens} out")
    }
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
