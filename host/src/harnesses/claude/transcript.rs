use std::collections::VecDeque;

use jiff::Timestamp;
use serde_json::Value;

use super::results;
use crate::events::EventKind;
use crate::events::json::take;
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{
    Format, Keep, MAX_OPEN_CALLS, Recording, Tokens, blocks, prose, string,
};
use crate::store::session::remember;

/// The output of a command that Claude Code answers itself, such as `/model`.
const LOCAL_OUTPUT: &str = "<local-command-std";
const INTERRUPTION: &str = "[Request interrupted";
/// Text in the user's role that the user did not send to the model.
const NOT_PROMPTS: [&str; 6] = [
    "<local-command-",
    "<bash-",
    "<ide_",
    "<task-notification>",
    "<system-reminder>",
    INTERRUPTION,
];

const LINE: Keep = Keep::Only(
    "type timestamp sessionId cwd entrypoint isSidechain agentId attributionAgent requestSessionId \
     forkedFrom isMeta isCompactSummary isApiErrorMessage subtype content",
    &[
        ("message", MESSAGE),
        ("toolUseResult", Keep::AllBut("originalFile structuredPatch")),
        ("attachment", Keep::Only("type commandMode isMeta prompt", &[])),
        ("data", Keep::Only("agentId message", &[])),
    ],
);
const MESSAGE: Keep = Keep::Only(
    "id model stop_reason",
    &[
        ("content", Keep::Only("type text id name input tool_use_id is_error content", &[])),
        (
            "usage",
            Keep::Only(
                "input_tokens cache_creation_input_tokens cache_read_input_tokens output_tokens",
                &[],
            ),
        ),
    ],
);

#[derive(Default)]
pub struct Claude {
    has_begun: bool,
    /// When the file's first prompt was queued. A fork's copied history is older.
    opened: Option<Timestamp>,
    is_in_copied_reply: bool,
    /// The latest reply of each agent.
    replies: VecDeque<Reply>,
    /// A stop or a command, which only a later line shows to be one.
    held: Option<Held>,
}

/// One reply takes a line for each of its blocks.
#[derive(Default)]
struct Reply {
    agent: Option<String>,
    id: String,
    turn: u32,
    has_call: bool,
    spent: Tokens,
}

enum Held {
    /// Some versions record no `stop_reason`.
    Stop {
        message: String,
        is_stated: bool,
    },
    Command(String),
}

impl Format for Claude {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn keeps(&self) -> Keep {
        LINE
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        match text(&line, "type") {
            "queue-operation" if !self.has_begun => {
                self.opened = self.opened.or(recording.origin.time)
            }
            "progress" if !recording.has_subagent_files => {
                let agent = line["data"]["agentId"].as_str().map(str::to_owned);
                if agent.is_some() {
                    self.turn_to(agent, recording);
                    self.message(take(&mut line, "/data/message"), recording);
                }
            }
            "user" | "assistant" | "system" | "attachment" if !self.is_copy(&line, recording) => {
                self.enter(&line, recording);
                self.message(line, recording);
            }
            _ => {}
        }
    }

    fn finish(&mut self, recording: &mut Recording) {
        self.turn_to(None, recording);
        self.release(recording);
    }
}

impl Claude {
    /// Whether a fork took the line over from its parent, whose own transcript has it.
    fn is_copy(&mut self, line: &Value, recording: &Recording) -> bool {
        if line["type"] == "assistant" {
            let asked_in = line["requestSessionId"].as_str();
            self.is_in_copied_reply = asked_in.is_some_and(|id| line["sessionId"] != id);
        }
        let is_of_reply =
            line["type"] == "assistant" || line["message"]["content"][0]["type"] == "tool_result";
        let is_older = recording.origin.time.is_some_and(|time| Some(time) < self.opened);
        line["forkedFrom"].is_object()
            || (is_older && !self.has_begun)
            || (is_of_reply && self.is_in_copied_reply)
    }

    fn enter(&mut self, line: &Value, recording: &mut Recording) {
        recording.set_session(&line["sessionId"]);
        recording.set_cwd(&line["cwd"]);
        if let Some(entrypoint) = line["entrypoint"].as_str() {
            recording.origin.interactive = !entrypoint.starts_with("sdk");
        }
        let agent = (line["isSidechain"] == true)
            .then(|| line["agentId"].as_str().unwrap_or("sidechain").to_owned());
        self.turn_to(agent, recording);
        let is_subagent = recording.origin.agent.is_some();
        if let Some(role) = line["attributionAgent"].as_str().filter(|_| is_subagent) {
            recording.origin.role = Some(role.to_owned());
        }
        if !std::mem::replace(&mut self.has_begun, true) && !is_subagent {
            recording.emit(EventKind::SessionStart { source: None });
        }
    }

    /// Makes it this agent that acts, and its reply the last of `replies`.
    fn turn_to(&mut self, agent: Option<String>, recording: &mut Recording) {
        if self.replies.back().is_some_and(|reply| reply.agent == agent) {
            return;
        }
        let at = self.replies.iter().position(|reply| reply.agent == agent);
        let reply = at.and_then(|at| self.replies.remove(at));
        let reply = reply.unwrap_or_else(|| Reply { agent: agent.clone(), ..Reply::default() });
        let origin = &mut recording.origin;
        (origin.agent, origin.role) = (agent, None);
        origin.turn = Some(reply.turn).filter(|&turn| turn > 0);
        remember(&mut self.replies, reply, MAX_OPEN_CALLS);
    }

    fn message(&mut self, mut line: Value, recording: &mut Recording) {
        let blocks = blocks(take(&mut line, "/message/content"));
        match text(&line, "type") {
            "assistant" => self.reply(&line, blocks, recording),
            "user" if blocks.iter().any(|block| block["type"] == "tool_result") => {
                read_results(blocks, take(&mut line, "/toolUseResult"), recording)
            }
            "system" if line["subtype"] == "compact_boundary" => {
                self.release(recording);
                recording.emit(EventKind::SessionCompact)
            }
            // No hook reports a subagent's task as a prompt.
            _ if recording.origin.agent.is_some() => {}
            "system" => match text(&line, "subtype") {
                "stop_hook_summary" | "turn_duration" => self.release(recording),
                _ => self.withdraw_if_told(text(&line, "content")),
            },
            "user" => {
                self.withdraw_if_told(blocks.first().map_or("", |block| text(block, "text")));
                self.release(recording);
                if line["isMeta"] != true && line["isCompactSummary"] != true {
                    self.prompt(blocks, recording);
                }
            }
            // A prompt that was typed while the agent worked.
            "attachment" if line["attachment"]["type"] == "queued_command" => {
                let mut queued = take(&mut line, "/attachment");
                let mode = queued["commandMode"].as_str().unwrap_or("prompt");
                if mode == "prompt" && queued["isMeta"] != true {
                    self.release(recording);
                    self.prompt(self::blocks(take(&mut queued, "/prompt")), recording);
                }
            }
            _ => {}
        }
    }

    fn reply(&mut self, line: &Value, mut blocks: Vec<Value>, recording: &mut Recording) {
        let (message, is_main) = (&line["message"], recording.origin.agent.is_none());
        // Claude Code words its own errors as a reply.
        if message["model"] == "<synthetic>" || line["isApiErrorMessage"] == true {
            return;
        }
        let Some(mut reply) = self.replies.pop_back() else { return };
        let id = text(message, "id");
        if id.is_empty() || id != reply.id {
            if is_main {
                // The model went on unasked, so it had not stopped.
                self.held.take_if(|held| matches!(held, Held::Stop { is_stated: false, .. }));
                self.release(recording);
            }
            recording.next_turn();
            let turn = recording.origin.turn.unwrap_or_default();
            reply = Reply { agent: reply.agent, id: id.to_owned(), turn, ..Reply::default() };
        }
        let cached = "cache_read_input_tokens";
        let input = ["input_tokens", "cache_creation_input_tokens", cached];
        let tokens = Tokens::read(&message["usage"], &input, cached, &["output_tokens"]);
        recording.spend_up_to(tokens, &mut reply.spent);
        for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
            reply.has_call = true;
            recording.call(&string(&block["id"]), &string(&block["name"]), take(block, "/input"));
        }
        if is_main {
            let (reason, mut said) = (message["stop_reason"].as_str(), prose(&blocks));
            if let Some(Held::Stop { message, .. }) = self.held.take().filter(|_| said.is_empty()) {
                said = message;
            }
            let ends = match reason {
                Some(reason) => matches!(reason, "end_turn" | "stop_sequence" | "refusal"),
                None => !said.is_empty(),
            };
            self.held = (ends && !reply.has_call)
                .then_some(Held::Stop { message: said, is_stated: reason.is_some() });
        }
        self.replies.push_back(reply);
    }

    fn prompt(&mut self, mut blocks: Vec<Value>, recording: &mut Recording) {
        blocks.retain(|block| !NOT_PROMPTS.iter().any(|it| text(block, "text").starts_with(it)));
        if blocks.is_empty() {
            return;
        }
        let prompt = prose(&blocks);
        match typed_command(&prompt) {
            Some(command) => self.held = Some(Held::Command(command)),
            None => emit_prompt(&prompt, recording),
        }
    }

    /// No hook hears of a reply that was interrupted, or of a command that never reached the model.
    fn withdraw_if_told(&mut self, next: &str) {
        self.held.take_if(|held| match held {
            Held::Stop { is_stated, .. } => !*is_stated && next.starts_with(INTERRUPTION),
            Held::Command(_) => next.starts_with(LOCAL_OUTPUT),
        });
    }

    fn release(&mut self, recording: &mut Recording) {
        match self.held.take_if(|_| recording.origin.agent.is_none()) {
            Some(Held::Stop { message, .. }) => recording.emit(EventKind::AgentStop { message }),
            Some(Held::Command(command)) => emit_prompt(&command, recording),
            None => {}
        }
    }
}

fn emit_prompt(prompt: &str, recording: &mut Recording) {
    let prompt = super::plain_prompt(prompt.trim_start().to_owned());
    recording.emit(EventKind::BeforeAgentStart { prompt });
}

/// A slash command is stored in tags, and hooks get it as it was typed.
fn typed_command(stored: &str) -> Option<String> {
    let tagged = |tag: &str| {
        let (_, rest) = stored.split_once(&format!("<command-{tag}>"))?;
        Some(rest.rsplit_once(&format!("</command-{tag}>"))?.0)
    };
    let name = stored.trim_start().strip_prefix("<command-").and_then(|_| tagged("name"))?;
    let typed = format!("/{} {}", name.trim_start_matches('/'), tagged("args").unwrap_or_default());
    Some(typed.trim_end().to_owned())
}

/// `response` is what the hook was given, where the line has that.
fn read_results(mut blocks: Vec<Value>, mut response: Value, recording: &mut Recording) {
    blocks.retain(|block| block["type"] == "tool_result");
    let has_response = blocks.len() == 1 && (response.is_object() || response.is_array());
    for mut block in blocks {
        let content = take(&mut block, "/content");
        recording.result(text(&block, "tool_use_id"), |result| {
            if block["is_error"] == true {
                results::failed(result, content)
            } else if has_response {
                results::succeeded(result, response.take())
            } else {
                results::shown(result, content)
            }
        });
    }
}
