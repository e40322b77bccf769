//! What a provider's output is translated into.

use std::io;

use serde_json::Value;

use crate::events::call::Kind;
use crate::events::{Event, EventKind};
use crate::jobs::event::{RunEvent, Speaker, Usage};

pub enum Output {
    Session(String),
    /// The model begins a reply.
    Reply,
    Event(RunEvent),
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

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub fn text(text: String) -> Option<Output> {
    let is_said = !text.trim().is_empty();
    is_said.then_some(Output::Event(RunEvent::Text { text, speaker: Speaker::Assistant }))
}

pub fn delta(text: String) -> Output {
    Output::Event(RunEvent::TextDelta { text })
}

pub fn error(message: String) -> Output {
    Output::Event(RunEvent::Error { message, fatal: false })
}

/// A call as its `tool_use`; a result as that and its `tool_result`.
pub fn tool_events(event: &Event) -> Vec<RunEvent> {
    let Some((tool, input)) = event.kind.tool() else { return Vec::new() };
    let id = event.id_text().unwrap_or_default();
    let mut events = vec![RunEvent::ToolUse {
        id: id.clone(),
        kind: Kind::of(tool).name().to_owned(),
        tool: tool.to_owned(),
        input: input.clone(),
    }];
    if let EventKind::ToolResult(result) = &event.kind {
        let (output, exit_code) = (result.output.clone(), result.exit_code);
        events.push(RunEvent::ToolResult { id, output, is_error: result.failed(), exit_code });
    }
    events
}

/// The calls and results in a line that has the form of the program's transcript.
pub fn calls_in(transcript: &mut crate::transcripts::Reader, line: Value) -> Vec<Output> {
    let events = transcript.read(line).unwrap_or_default();
    events.iter().flat_map(tool_events).map(Output::Event).collect()
}
