//! What a provider's output is translated into.

use std::ops::Add;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::events::Event;
use crate::harnesses::transcript::Reader;

pub enum Output {
    Session(String),
    /// The model begins a reply.
    Reply,
    TextDelta(String),
    Text(String),
    /// A call, or its result.
    Tool(Box<Event>),
    ToolSummary(String),
    /// One that the program goes on from.
    Error(String),
    /// In place of what was told of this reply before.
    ReplyUsage(Usage),
    TotalUsage(Usage),
    /// In dollars, since the program started.
    Cost(f64),
    /// The program does not know what the model costs.
    Unpriced,
    /// The program stopped itself at the limit on cost.
    OverBudget,
    /// The result, where it is other than the last text.
    Answer(String),
    /// The program has finished, or failed, unless it goes on to say otherwise.
    Ended(Result<(), String>),
}

pub trait Translator {
    /// One line of the program's stdout. What is not known gives nothing.
    fn read(&mut self, line: Value) -> Vec<Output>;

    /// What the program has since written elsewhere.
    fn elsewhere(&mut self) -> io::Result<Vec<Output>> {
        Ok(Vec::new())
    }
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

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub fn text(text: String) -> Option<Output> {
    (!text.trim().is_empty()).then_some(Output::Text(text))
}

/// The calls and results in a line that has the form of the program's transcript.
pub fn calls_in(transcript: &mut Reader, line: Value) -> Vec<Output> {
    transcript
        .read(line)
        .unwrap_or_default()
        .into_iter()
        .map(|event| Output::Tool(event.into()))
        .collect()
}
