//! The model that policies may put questions to. No event waits for it.

mod client;
mod command;
mod request;

use std::time::Duration;

pub use request::{ModelRequest, collect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// While this variable is set, hooks do nothing: a harness that answers as the model must not call us back.
pub const DISABLE_VARIABLE: &str = "HARNESS_HOST_DISABLE";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Model {
    /// `command` where one is given, else `anthropic`.
    api: Option<Api>,
    /// The server's base address.
    url: Option<String>,
    /// The model's name; Haiku 4.5 for `anthropic`.
    name: Option<String>,
    /// The environment variable that holds the key; `ANTHROPIC_API_KEY` for `anthropic`.
    key_env: Option<String>,
    /// A program and its arguments. It gets the prompt on stdin and prints the answer.
    command: Vec<String>,
    #[schemars(range(min = 1))]
    timeout_seconds: u16,
    /// The most questions in one agent's session.
    pub max_calls: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Api {
    Anthropic,
    OpenAi,
    Command,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            api: None,
            url: None,
            name: None,
            key_env: None,
            command: Vec::new(),
            timeout_seconds: 30,
            max_calls: 40,
        }
    }
}

impl Model {
    fn api(&self) -> Api {
        self.api.unwrap_or(if self.command.is_empty() { Api::Anthropic } else { Api::Command })
    }

    fn ask(&self, prompt: &str) -> anyhow::Result<String> {
        match self.api() {
            Api::Command => command::ask(self, prompt),
            Api::Anthropic | Api::OpenAi => client::ask(self, prompt),
        }
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }

    /// What makes these settings unusable.
    pub fn fault(&self) -> Option<&'static str> {
        match self.api() {
            Api::Command if self.command.is_empty() => {
                Some("a model of api `command` needs a `command`")
            }
            Api::OpenAi if self.url.is_none() || self.name.is_none() => {
                Some("a model of api `openai` needs a `url` and a `name`")
            }
            _ if self.timeout_seconds == 0 => Some("`timeoutSeconds` must be at least 1"),
            _ => None,
        }
    }

    /// When a question put now must have been answered, unless its request was killed.
    pub fn give_up_unix_ms(&self) -> i64 {
        jiff::Timestamp::now().as_millisecond() + (i64::from(self.timeout_seconds) + 10) * 1000
    }

    /// Where questions go, for a person who reviews the configuration.
    pub fn destination(&self) -> String {
        match self.api() {
            Api::Command => format!("the command {}", self.command.join(" ")),
            _ => format!(
                "{}, with the key in {}",
                client::endpoint(self),
                client::key_variable(self).unwrap_or("no variable")
            ),
        }
    }
}
