use serde_json::Value;

use super::{complete, tool_name};
use crate::events::EventKind;
use crate::events::json::take;
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{Format, Keep, Recording, Tokens, string};

/// A result without the paragraph in which it hands on a hook's context.
fn without_guidance(shown: &str) -> &str {
    let before = shown.split_once("Additional guidance from postToolUse").map(|it| it.0);
    before.and_then(|it| it.rsplit_once("\n\n")).map_or(shown, |(own, _)| own)
}

const LINE: Keep = Keep::Only("type timestamp agentId", &[("data", DATA)]);
const DATA: Keep = Keep::Only(
    "context sessionId content toolRequests arguments toolCallId toolName success error usage",
    &[("result", Keep::Only("content", &[]))],
);

pub struct Copilot;

impl Format for Copilot {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn keeps(&self) -> Keep {
        LINE
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        let mut data = take(&mut line, "/data");
        recording.origin.agent = line["agentId"].as_str().map(str::to_owned);
        let is_main = recording.origin.agent.is_none();
        match text(&line, "type") {
            kind @ ("session.start" | "session.resume") => {
                recording.set_cwd(&data["context"]["cwd"]);
                recording.set_session(&data["sessionId"]);
                let source = (kind == "session.resume").then(|| "resume".to_owned());
                recording.emit(EventKind::SessionStart { source });
            }
            "session.compaction_complete" => recording.emit(EventKind::SessionCompact),
            "session.usage_record" => {
                let (input, output) = (["inputTokens"], ["outputTokens"]);
                recording.spend(Tokens::read(&data["usage"], &input, "cacheReadTokens", &output))
            }
            "user.message" if is_main => {
                recording.emit(EventKind::BeforeAgentStart { prompt: string(&data["content"]) })
            }
            "assistant.message" => {
                recording.next_turn();
                if is_main && data["toolRequests"][0].is_null() {
                    recording.emit(EventKind::AgentStop { message: string(&data["content"]) });
                }
            }
            "tool.execution_start" => {
                let input = take(&mut data, "/arguments");
                recording.call(
                    text(&data, "toolCallId"),
                    &tool_name(text(&data, "toolName")),
                    input,
                )
            }
            "tool.execution_complete" => recording.result(text(&data, "toolCallId"), |result| {
                if data["success"] == true {
                    complete(result, without_guidance(text(&data["result"], "content")));
                } else {
                    (result.output, result.is_error) =
                        (without_guidance(text(&data["error"], "message")).to_owned(), Some(true));
                }
            }),
            _ => {}
        }
    }
}
