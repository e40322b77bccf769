//! Turns the lines of a recorded session into events, whichever program wrote them.

pub mod files;
mod job_log;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use anyhow::Result;
use serde_json::Value;

use crate::events::{Event, EventKind, Origin, ToolResult};

/// One program's transcript format. Lines that it does not know give no event.
pub trait Format {
    fn harness(&self) -> &'static str;
    fn read(&mut self, line: Value, recording: &mut Recording);
}

/// Reads neutral events until a line shows that the file is a transcript.
#[derive(Default)]
pub struct Reader {
    format: Option<Box<dyn Format>>,
    recording: Recording,
}

impl Reader {
    /// The harness whose transcript this is.
    pub fn harness(&self) -> Option<&'static str> {
        self.format.as_ref().map(|format| format.harness())
    }

    pub fn read(&mut self, line: Value) -> Result<Vec<Event>> {
        anyhow::ensure!(
            !job_log::is_too_new(&line),
            "this log is from a later harness-host; upgrade to read it"
        );
        if self.format.is_none() {
            self.format = recognise(&line);
        }
        let Some(format) = &mut self.format else {
            // A transcript may open with bookkeeping of ever new types.
            let is_bookkeeping =
                ["sessionId", "leafUuid", "messageId"].iter().any(|key| line.get(key).is_some());
            let event = Event::read(line)?;
            return Ok(if is_bookkeeping && matches!(event.kind, EventKind::Unknown(_)) {
                Vec::new()
            } else {
                vec![event]
            });
        };
        anyhow::ensure!(line.is_object(), "not a JSON object");
        self.recording.origin.time = line["timestamp"].as_str().and_then(|time| time.parse().ok());
        format.read(line, &mut self.recording);
        Ok(std::mem::take(&mut self.recording.events))
    }
}

fn recognise(line: &Value) -> Option<Box<dyn Format>> {
    if job_log::is_entry(line) {
        return Some(Box::<job_log::Job>::default());
    }
    super::ALL.iter().find_map(|harness| harness.transcript_format(line))
}

/// Calls that an interrupted session never answers must not pile up.
const MAX_OPEN_CALLS: usize = 256;

/// What the formats share: who is acting, and the calls that await their results.
#[derive(Default)]
pub struct Recording {
    pub origin: Origin,
    open: VecDeque<(String, ToolResult)>,
    events: Vec<Event>,
}

impl Recording {
    pub fn emit(&mut self, kind: EventKind) {
        self.events.push(Event::new(kind, self.origin.clone()));
    }

    pub fn set_cwd(&mut self, cwd: &Value) {
        if let Some(cwd) = cwd.as_str() {
            self.origin.cwd = Some(cwd.into());
        }
    }

    pub fn next_turn(&mut self) {
        self.origin.turn = Some(self.origin.turn.unwrap_or(0).saturating_add(1));
    }

    pub fn call(&mut self, id: &str, tool: &str, input: Value) {
        if self.open.len() == MAX_OPEN_CALLS {
            self.open.pop_front();
        }
        let tool = tool.to_owned();
        self.open.push_back((
            id.to_owned(),
            ToolResult { tool: tool.clone(), input: input.clone(), ..ToolResult::default() },
        ));
        self.events
            .push(Event::new(EventKind::ToolCall { tool, input }, self.origin.clone()).with_id(id));
    }

    pub fn open_call(&mut self, id: &str) -> Option<&mut ToolResult> {
        self.open.iter_mut().find(|(open, _)| open == id).map(|(_, result)| result)
    }

    /// Emits the result of an open call, once `complete` has filled it in.
    pub fn result(&mut self, id: &str, complete: impl FnOnce(&mut ToolResult)) {
        let at = self.open.iter().position(|(open, _)| open == id);
        let Some((_, mut result)) = at.and_then(|at| self.open.remove(at)) else { return };
        complete(&mut result);
        self.events
            .push(Event::new(EventKind::ToolResult(result), self.origin.clone()).with_id(id));
    }
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A message's content as blocks; a string is one block of text.
pub fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(text) => vec![serde_json::json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

/// What the blocks say, without images, thoughts or calls.
pub fn prose(blocks: &[Value]) -> String {
    blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
}
