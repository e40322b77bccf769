//! How a person is told which of a session's calls is meant.

use std::borrow::Cow;
use std::collections::VecDeque;

use serde_json::Value;

use super::MAX_OPEN_CALLS;
use crate::events::call::command_line;
use crate::events::dialect::Field;
use crate::events::{Event, EventKind};
use crate::store::session::remember;
use crate::text::one_line;

/// Numbers a session's calls from 1, so that a call and its result share one.
#[derive(Default)]
pub struct Calls {
    pub count: usize,
    /// The ids and numbers of those that await a result.
    open: VecDeque<(Option<String>, usize)>,
}

impl Calls {
    /// `None` for an event that is no call and no result.
    pub fn number(&mut self, event: &Event) -> Option<usize> {
        event.kind.tool()?;
        let id = event.id_text();
        if let EventKind::ToolCall { .. } = event.kind {
            self.count += 1;
            remember(&mut self.open, (id, self.count), MAX_OPEN_CALLS);
            return Some(self.count);
        }
        let at = self.open.iter().rposition(|(open, _)| *open == id);
        let opened = at.and_then(|at| self.open.remove(at)).map(|(_, number)| number);
        self.count += usize::from(opened.is_none());
        Some(opened.unwrap_or(self.count))
    }
}

/// Where the event stands.
pub fn label(event: &Event, number: Option<usize>) -> String {
    match (&event.kind, number) {
        (_, Some(number)) => format!("call {number}"),
        (EventKind::BeforeAgentStart { .. }, _) => "prompt".to_owned(),
        (EventKind::AgentStop { .. }, _) => "stop".to_owned(),
        (kind, _) => one_line(kind.name().trim_start_matches("session_"), 20),
    }
}

/// What the event says, or what its call is about. It is whole, and may hold a secret.
pub fn words(event: &Event) -> Cow<'_, str> {
    match &event.kind {
        EventKind::BeforeAgentStart { prompt: text } | EventKind::AgentStop { message: text } => {
            text.into()
        }
        EventKind::McReady { task, .. } => format!("task {task}").into(),
        kind => kind.tool().map(|(_, input)| about(input)).unwrap_or_default(),
    }
}

fn about(input: &Value) -> Cow<'_, str> {
    let named = Field::Path.text(input).or(Field::Query.text(input)).map(Cow::from);
    named.unwrap_or_else(|| command_line(input).unwrap_or_else(|| input.to_string()).into())
}
