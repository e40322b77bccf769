//! Turns the lines of a recorded session into events, whichever program wrote them.

pub mod calls;
mod compressed;
pub mod files;
mod job_log;
mod keep;
mod lines;
pub mod replay;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::VecDeque;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

pub use self::keep::Keep;
use self::keep::Parser;
pub use self::tokens::Tokens;
use crate::events::{Event, EventKind, Origin, ToolResult};
use crate::store::ledger::digest;
use crate::store::session::remember;

/// One program's transcript format. It gives the events that the program's hooks would have, with the
/// same tool names, inputs and outputs. Lines that it does not know give no event.
pub trait Format {
    fn harness(&self) -> &'static str;
    /// The parts of a line that `read` looks at, with `timestamp`. A replay parses no others.
    fn keeps(&self) -> Keep {
        Keep::All
    }
    fn read(&mut self, line: Value, recording: &mut Recording);
    /// The file is at its end, so what waited for a later line is given now.
    fn finish(&mut self, _recording: &mut Recording) {}
}

/// Reads neutral events until a line shows that the file is a transcript.
#[derive(Default)]
pub struct Reader {
    format: Option<Box<dyn Format>>,
    /// For the lines that follow.
    parser: Parser,
    recording: Recording,
}

impl Reader {
    /// The harness whose transcript this is.
    pub fn harness(&self) -> Option<&'static str> {
        self.format.as_ref().map(|format| format.harness())
    }

    /// The folder in which the transcript's session began.
    pub fn first_cwd(&self) -> Option<&Path> {
        self.recording.first_cwd.as_deref()
    }

    /// The events that were held back for a line that will not come.
    pub fn finish(&mut self) -> Vec<Event> {
        self.recording.spent_at.clear();
        self.format.iter_mut().for_each(|format| format.finish(&mut self.recording));
        std::mem::take(&mut self.recording.events)
    }

    pub fn read(&mut self, line: Value) -> Result<Vec<Event>> {
        anyhow::ensure!(
            !job_log::is_too_new(&line),
            "this log is from a later harness-host; upgrade to read it"
        );
        if self.format.is_none() {
            self.format = recognise(&line);
            self.parser = self.format.as_ref().map_or(Keep::All, |format| format.keeps()).into();
        }
        self.recording.spent_at.clear();
        let Some(format) = &mut self.format else {
            // A transcript may open with bookkeeping of ever new types.
            let is_bookkeeping =
                ["sessionId", "leafUuid", "messageId"].iter().any(|key| line.get(key).is_some());
            let event = Event::read(line)?;
            match &event.kind {
                EventKind::Unknown(_) if is_bookkeeping => return Ok(Vec::new()),
                EventKind::Unknown(name) if name.ends_with("call") => self.recording.unread(),
                _ => {}
            }
            return Ok(vec![event]);
        };
        anyhow::ensure!(line.is_object(), "not a JSON object");
        self.recording.origin.time = time_of(&line);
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
pub const MAX_OPEN_CALLS: usize = 256;

/// What the formats share: who is acting, and the calls that await their results.
#[derive(Default)]
pub struct Recording {
    pub origin: Origin,
    /// Its subagents have transcripts of their own, which are replayed with it.
    pub has_subagent_files: bool,
    first_cwd: Option<PathBuf>,
    open: VecDeque<OpenCall>,
    events: Vec<Event>,
    unread_calls: usize,
    spent: Tokens,
    /// What had been spent at each of the last line's events.
    spent_at: Vec<Tokens>,
}

struct OpenCall {
    id: String,
    result: ToolResult,
    /// Set where the result does not take the recording's.
    origin: Option<Origin>,
}

impl Recording {
    pub fn emit(&mut self, kind: EventKind) {
        self.push(Event::new(kind, self.origin.clone()));
    }

    fn push(&mut self, event: Event) {
        self.events.push(event);
        self.spent_at.push(self.spent);
    }

    pub fn spend(&mut self, tokens: Tokens) {
        self.spent = self.spent + tokens;
    }

    /// For a reply that is recorded several times, each with its tokens so far. `told` is what it has spent.
    pub fn spend_up_to(&mut self, tokens: Tokens, told: &mut Tokens) {
        let more = tokens - *told;
        *told = *told + more;
        self.spend(more);
    }

    pub fn set_cwd(&mut self, cwd: &Value) {
        let is_new =
            |cwd: &&str| self.origin.cwd.as_ref().is_none_or(|old| old.as_os_str() != *cwd);
        if let Some(cwd) = cwd.as_str().filter(is_new) {
            self.first_cwd.get_or_insert_with(|| cwd.into());
            self.origin.cwd = Some(cwd.into());
        }
    }

    /// A policy may keep files that belong to one session, and must not take another for it.
    pub fn set_session(&mut self, id: &Value) {
        if let Some(id) = id.as_str().filter(|id| self.origin.session.as_deref() != Some(id)) {
            self.origin.session = Some(id.to_owned());
        }
    }

    pub fn next_turn(&mut self) {
        self.origin.turn = Some(self.origin.turn.unwrap_or(0).saturating_add(1));
    }

    /// The file holds a call that cannot be turned into events. The user is told how many.
    pub fn unread(&mut self) {
        self.unread_calls += 1;
    }

    pub fn call(&mut self, id: &str, tool: &str, input: Value) {
        self.open(id, tool, input, None);
    }

    /// A call that runs in a folder of its own, and whose result may come after later replies.
    pub fn call_in(&mut self, folder: Option<&str>, id: &str, tool: &str, input: Value) {
        let mut origin = self.origin.clone();
        if let Some(folder) = folder {
            origin.cwd = Some(origin.cwd.unwrap_or_default().join(folder));
        }
        self.open(id, tool, input, Some(origin));
    }

    fn open(&mut self, id: &str, tool: &str, input: Value, origin: Option<Origin>) {
        let call = EventKind::ToolCall { tool: tool.to_owned(), input: input.clone() };
        self.push(Event::new(call, origin.as_ref().unwrap_or(&self.origin).clone()).with_id(id));
        let result = ToolResult { tool: tool.to_owned(), input, ..ToolResult::default() };
        remember(&mut self.open, OpenCall { id: id.to_owned(), result, origin }, MAX_OPEN_CALLS);
    }

    pub fn open_call(&mut self, id: &str) -> Option<&mut ToolResult> {
        self.open.iter_mut().find(|open| open.id == id).map(|open| &mut open.result)
    }

    /// Emits the result of an open call, once `complete` has filled it in. Without one, the call counts as unread.
    pub fn result(&mut self, id: &str, complete: impl FnOnce(&mut ToolResult)) {
        let at = self.open.iter().position(|open| open.id == id);
        let Some(mut call) = at.and_then(|at| self.open.remove(at)) else { return self.unread() };
        complete(&mut call.result);
        self.close(call);
    }

    /// Ends each open call with what is known of it so far.
    pub fn end_open_calls(&mut self) {
        std::mem::take(&mut self.open).into_iter().for_each(|call| self.close(call));
    }

    fn close(&mut self, call: OpenCall) {
        let origin = call.origin.unwrap_or_else(|| self.origin.clone());
        let origin = Origin { time: self.origin.time, ..origin };
        self.push(Event::new(EventKind::ToolResult(call.result), origin).with_id(&call.id));
    }
}

/// Stands for the output of one of a script's calls, where only what the whole script printed is known. It is the same
/// just when the call and that text are, so a loop shows and different calls do not look alike.
pub fn unrecorded_output(input: &Value, printed: impl Hash) -> String {
    // Letters, as a policy may overlook numbers.
    let digits = digest((input.to_string(), printed)).to_string();
    let mark: String = digits.bytes().map(|digit| char::from(digit - b'0' + b'k')).collect();
    format!("(output not recorded: {mark})")
}

pub fn time_of(line: &Value) -> Option<jiff::Timestamp> {
    line["timestamp"].as_str()?.parse().ok()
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
