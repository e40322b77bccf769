//! An agent's latest calls: which are under way, which came in one reply, and which were heard twice.
//!
//! It decides what is counted, never what is allowed, so forgetting an entry lets nothing through.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::disk;
use crate::events::{Decision, Event, EventKind, Reply, Reporter};

const MAX_LINES: usize = 128;
const MAX_OPEN_INPUT: usize = 32 << 10;
/// A prompt that holds so many letters from the start of a send-back is that send-back.
const QUOTED_LETTERS: usize = 40;

pub fn digest(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() as u32
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    lines: VecDeque<Line>,
    /// The number of the model's latest reply.
    pub reply: u32,
    /// Set while that reply may bring more calls: its mark, or 0.
    reply_mark: Option<u64>,
    /// How often the harness has said that a reply is over.
    ends: u32,
    /// Times that the agent was sent back to work since the user's last prompt.
    pub send_backs: u32,
    /// The first letters of what it was last sent back with.
    sent_back_with: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    /// Digests: of the id, of the tool and its input or else the whole event, and of the occasion.
    id: Option<u32>,
    content: u32,
    occasion: u32,
    turn: Option<u32>,
    reply: u32,
    stage: Stage,
    decision: Decision,
    /// A person let it through.
    is_allowed: bool,
    /// When the call was heard.
    started_ms: Option<i64>,
    /// It is the result of a call that we refused.
    was_refused: bool,
    /// It is the result of a call that we put to the user. Known only as it is entered.
    #[serde(skip)]
    was_asked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stage {
    Open(OpenCall),
    /// We denied it, and a second hook may yet ask about it.
    Denied,
    Finished,
    /// A result that no call announced, or an event that is no call.
    Alone,
}

#[derive(Default)]
pub struct Past {
    /// When the call was heard.
    pub started_ms: Option<i64>,
    pub was_refused: bool,
    pub was_asked: bool,
}

/// A call that has no result yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenCall {
    /// Empty where the harness gives none.
    pub id: String,
    pub tool: String,
    /// JSON.
    pub input: String,
    pub cwd: Option<PathBuf>,
}

impl Ledger {
    /// `input` is a tool's, with its keys sorted.
    fn line_for(&self, event: &Event, input: &str) -> Line {
        let content = match event.kind.tool() {
            Some((tool, _)) => digest((tool, input)),
            None => digest(format!("{:?}", event.kind)),
        };
        let origin = &event.origin;
        let mark = if let Reply::Marked(mark) = origin.reply { Some(mark) } else { None };
        Line {
            id: event.id_text().map(digest),
            content,
            occasion: digest((origin.delivery, mark, self.ends)),
            turn: origin.turn,
            reply: self.reply,
            stage: Stage::Alone,
            decision: Decision::Pass,
            is_allowed: false,
            started_ms: None,
            was_refused: false,
            was_asked: false,
        }
    }

    /// What was decided, if this event has been heard before, as from a hook that is installed twice.
    pub fn earlier_decision(&self, event: &Event, input: &str) -> Option<Decision> {
        let now = Some(self.line_for(event, input))
            .filter(|now| now.id.is_some() || event.origin.may_repeat)?;
        let last = self.lines.iter().rfind(|it| (it.id, it.content) == (now.id, now.content))?;
        let same_occasion = last.occasion == now.occasion;
        let is_repeat = match (&event.kind, &last.stage) {
            (EventKind::ToolCall { .. }, Stage::Open(_)) => true,
            (EventKind::ToolCall { .. }, stage) => *stage == Stage::Denied && same_occasion,
            (_, Stage::Open(_)) => false,
            (_, Stage::Denied | Stage::Finished) => true,
            (_, Stage::Alone) => {
                now.id.is_some() || (event.origin.delivery.is_some() && same_occasion)
            }
        };
        (is_repeat && last.turn == now.turn).then_some(last.decision)
    }

    /// Enters an event that is to be counted, and gives the number of its reply.
    pub fn enter(&mut self, event: &Event, input: &str, unix_ms: i64) -> u32 {
        let mut line = self.line_for(event, input);
        match &event.kind {
            EventKind::ToolCall { tool, .. } => {
                line.reply = self.reply_of(event, line.content);
                line.started_ms = Some(unix_ms);
                let input = match input.len() > MAX_OPEN_INPUT {
                    true => format!(r#"{{"sha256":"{}"}}"#, disk::sha256(input.as_bytes())),
                    false => input.to_owned(),
                };
                let (id, cwd) = (event.id_text().unwrap_or_default(), event.origin.cwd.clone());
                line.stage = Stage::Open(OpenCall { id, tool: tool.clone(), input, cwd });
            }
            EventKind::ToolResult(result) => {
                line.was_refused = result.reporter == Reporter::Denier;
                line.reply = match self.close(&mut line) {
                    Some(reply) if result.reporter == Reporter::Denier => {
                        line.stage = Stage::Denied;
                        reply
                    }
                    Some(reply) => {
                        line.stage = Stage::Finished;
                        reply
                    }
                    None => self.reply_of(event, line.content),
                };
                if event.origin.reply == Reply::ByOverlap {
                    self.reply_mark = None;
                }
            }
            EventKind::BeforeAgentStart { .. } => {
                (self.reply_mark, self.send_backs, self.sent_back_with) = (None, 0, None)
            }
            EventKind::AgentStop { .. } => (self.reply_mark, self.sent_back_with) = (None, None),
            _ => {}
        }
        let reply = event.origin.turn.unwrap_or(line.reply);
        super::session::remember(&mut self.lines, line, MAX_LINES);
        reply
    }

    /// What is known of the call whose result was entered last.
    pub fn last_call(&self) -> Past {
        let past = |line: &Line| Past {
            started_ms: line.started_ms.filter(|_| line.stage == Stage::Finished),
            was_refused: line.was_refused,
            was_asked: line.was_asked,
        };
        self.lines.back().map(past).unwrap_or_default()
    }

    /// Notes what came of the event that was entered last.
    pub fn decide(&mut self, decision: Decision, is_allowed: bool) {
        self.lines
            .back_mut()
            .into_iter()
            .for_each(|it| (it.decision, it.is_allowed) = (decision, is_allowed));
    }

    /// Whether this call is under way with a person's leave.
    pub fn has_allowed(&self, event: &Event, input: &str) -> bool {
        let now = self.line_for(event, input);
        let last = self.lines.iter().rfind(|it| (it.id, it.content) == (now.id, now.content));
        last.is_some_and(|it| it.is_allowed)
    }

    /// Takes out the open calls that this result ends, and gives their reply. Among calls that share
    /// an id, it ends its own if it can tell that one: an input may have been rewritten on its way.
    fn close(&mut self, result: &mut Line) -> Option<u32> {
        let is_open = |line: &Line| matches!(line.stage, Stage::Open(_)) && line.id == result.id;
        let is_own = |line: &Line| is_open(line) && line.content == result.content;
        let at = self.lines.iter().position(is_own);
        let at = at.or_else(|| self.lines.iter().position(is_open).filter(|_| result.id.is_some()));
        let own = self.lines.remove(at?)?;
        // A harness may announce one call twice, as the tool that was asked for and as the one that runs.
        let tool = |line: &Line| match &line.stage {
            Stage::Open(call) => Some(call.tool.clone()),
            _ => None,
        };
        self.lines
            .retain(|line| !(result.id.is_some() && is_open(line)) || tool(line) == tool(&own));
        result.started_ms = own.started_ms;
        result.was_refused |= own.decision > Decision::Ask;
        result.was_asked = own.decision == Decision::Ask;
        Some(own.reply)
    }

    fn reply_of(&mut self, event: &Event, content: u32) -> u32 {
        let mark = if let Reply::Marked(mark) = event.origin.reply { mark } else { 0 };
        let is_retry = self.ends == 0
            && event.origin.reply == Reply::UntilEndedOrRetried
            && self.lines.iter().any(|line| line.reply == self.reply && line.content == content);
        if self.reply_mark.replace(mark) != Some(mark) || is_retry {
            self.reply = self.reply.saturating_add(1);
        }
        self.reply
    }

    pub fn end_reply(&mut self) {
        (self.reply_mark, self.ends) = (None, self.ends.wrapping_add(1));
    }

    /// Oldest first.
    pub fn open_calls(&self) -> impl Iterator<Item = &OpenCall> {
        self.lines.iter().filter_map(|line| match &line.stage {
            Stage::Open(call) if line.decision <= Decision::Ask => Some(call),
            _ => None,
        })
    }

    pub fn send_back(&mut self, reason: &str) {
        self.send_backs += 1;
        self.sent_back_with = Some(letters(reason).take(QUOTED_LETTERS).collect());
    }

    /// Whether the harness is handing our own send-back in as a prompt, perhaps quoted or wrapped.
    pub fn is_send_back(&self, prompt: &str) -> bool {
        let ours = self.sent_back_with.as_ref().filter(|ours| !ours.is_empty());
        ours.is_some_and(|ours| letters(prompt).collect::<String>().contains(ours))
    }
}
