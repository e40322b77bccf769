use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Command, Reply, Result, json};

impl Command {
    /// A subcommand whose flags are the fields of `A`, with their doc comments as help.
    ///
    /// On the command line, a string marked `#[schemars(extend("format" = "text-file"))]` takes a
    /// file or `-` and arrives as its text. One of format `path` arrives absolute and may be read.
    pub fn new<A: JsonSchema>(name: &str, summary: &str) -> Self {
        Self {
            name: name.to_owned(),
            summary: summary.to_owned(),
            parameters: json::schema::<A>(),
            positional: Vec::new(),
            tool: None,
            for_people: false,
            extra: json::empty(),
        }
    }

    /// Takes the next field by position instead of as a flag.
    #[must_use]
    pub fn positional(mut self, field: &str) -> Self {
        self.positional.push(field.to_owned());
        self
    }

    /// Offers the command to agents as a tool of this name.
    #[must_use]
    pub fn tool(self, name: &str) -> Self {
        Self { tool: Some(name.to_owned()), ..self }
    }

    /// Leaves the tool out of the list that every request pays for. It still answers to its name.
    #[must_use]
    pub fn unlisted(self) -> Self {
        Self { extra: json::with(&self.extra, "unlisted", true), ..self }
    }

    /// Has the host block an agent that would run the command.
    #[must_use]
    pub fn for_people(self) -> Self {
        Self { for_people: true, ..self }
    }
}

/// A command's arguments.
#[derive(Debug)]
pub struct Arguments(pub(crate) String);

impl Arguments {
    /// The arguments as the type that the command was declared with.
    pub fn parse<A: DeserializeOwned>(&self) -> Result<A> {
        Ok(json::parse(&self.0)?)
    }
}

impl Reply {
    /// `text` is printed, or `data` under `--json`. An agent's tool call gets `text`.
    pub fn new(text: impl Into<String>, data: &impl Serialize) -> Result<Self> {
        Ok(Self {
            text: text.into(),
            data: serde_json::to_string(data)?,
            notice: None,
            exit_code: 0,
        })
    }

    /// Text for stderr.
    #[must_use]
    pub fn notice(self, text: impl Into<String>) -> Self {
        Self { notice: Some(text.into()), ..self }
    }

    /// 1 for a failure; a policy's own codes begin at 3. Staged changes are still made.
    #[must_use]
    pub fn exit_code(self, exit_code: u8) -> Self {
        Self { exit_code, ..self }
    }
}
