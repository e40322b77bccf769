use std::collections::HashSet;

use serde_json::Value;

use super::{shown, tool_name};
use crate::events::EventKind;
use crate::events::json::{into_text, take};
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{Format, Recording, Tokens, blocks, prose};

/// A reply is written again, under its id, each time that one of its calls gets further.
#[derive(Default)]
pub struct Gemini {
    reply_id: String,
    calls: HashSet<String>,
    spent: Tokens,
    /// What the reply says, while it has shown no call.
    last_words: Option<String>,
}

impl Format for Gemini {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        let content = blocks(take(&mut line, "/content"));
        let calls = blocks(take(&mut line, "/toolCalls"));
        match text(&line, "type") {
            "user" => {
                let said = prose(&content);
                let is_result = content.iter().any(|part| part.get("functionResponse").is_some());
                if !is_result && !said.starts_with("<session_context>") {
                    self.finish(recording);
                    let prompt = shown::without_context(&said).to_owned();
                    recording.emit(EventKind::BeforeAgentStart { prompt });
                }
            }
            super::NAME => {
                if line["id"] != self.reply_id {
                    self.finish(recording);
                    recording.next_turn();
                    (self.reply_id, self.calls) = (text(&line, "id").to_owned(), HashSet::new());
                    self.spent = Tokens::default();
                }
                let (input, output) = (["input", "tool"], ["output", "thoughts"]);
                let tokens = Tokens::read(&line["tokens"], &input, "cached", &output);
                recording.spend_up_to(tokens, &mut self.spent);
                self.last_words = calls.is_empty().then(|| prose(&content));
                for call in calls.iter().filter(|it| self.calls.insert(text(it, "id").to_owned())) {
                    let tool = tool_name(text(call, "name"));
                    recording.call(text(call, "id"), &tool, call["args"].clone());
                }
                calls.into_iter().for_each(|call| read_result(call, recording));
            }
            "" if line.get("projectHash").is_some() => {
                recording.set_session(&line["sessionId"]);
                recording.emit(EventKind::SessionStart { source: None })
            }
            _ => {}
        }
    }

    fn finish(&mut self, recording: &mut Recording) {
        if let Some(message) = self.last_words.take() {
            recording.emit(EventKind::AgentStop { message });
        }
    }
}

fn read_result(mut call: Value, recording: &mut Recording) {
    let mut response = take(&mut call, "/result/0/functionResponse/response");
    if response.is_null() || recording.open_call(text(&call, "id")).is_none() {
        return;
    }
    let is_error = response.get("error").is_some();
    let said = into_text(take(&mut response, if is_error { "/error" } else { "/output" }));
    let (said, is_error) = shown::read_stand_in(&said).unwrap_or((said.as_str(), is_error));
    recording.result(text(&call, "id"), |result| {
        shown::complete(result, shown::without_context(said), is_error)
    });
}
