use jiff::Timestamp;
use serde_json::Value;

use crate::events::json::take;
use crate::events::{EventKind, ToolResult};
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{
    Format, Keep, Recording, Tokens, blocks, prose, string, unrecorded_output,
};

/// pi's own tools, which give one block of text.
const ONE_BLOCK_TOOLS: [&str; 7] = ["bash", "read", "edit", "write", "grep", "find", "ls"];

const LINE: Keep = Keep::Only("type timestamp id cwd parentSession", &[("message", MESSAGE)]);
const MESSAGE: Keep = Keep::Only(
    "role stopReason toolCallId isError nestedCalls",
    &[
        ("content", Keep::Only("type text id name arguments harnessHost", &[])),
        ("usage", Keep::Only("input cacheRead cacheWrite output", &[])),
    ],
);

#[derive(Default)]
pub struct Pi {
    /// When the session was forked, until its own entries begin. Older ones are its parent's.
    forked: Option<Timestamp>,
}

impl Format for Pi {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn keeps(&self) -> Keep {
        LINE
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        if recording.origin.time.is_some_and(|time| Some(time) < self.forked) {
            return;
        }
        let mut message = take(&mut line, "/message");
        let mut blocks = blocks(take(&mut message, "/content"));
        match (text(&line, "type"), text(&message, "role")) {
            ("session", _) => {
                self.forked = recording.origin.time.filter(|_| line["parentSession"].is_string());
                recording.set_session(&line["id"]);
                recording.set_cwd(&line["cwd"]);
                recording.emit(EventKind::SessionStart { source: None });
            }
            ("compaction", _) => recording.emit(EventKind::SessionCompact),
            ("message", "user") => {
                self.forked = None;
                let prompt = prose(&blocks).trim_start().to_owned();
                recording.emit(EventKind::BeforeAgentStart { prompt })
            }
            ("message", "assistant") => {
                recording.next_turn();
                let input = ["input", "cacheRead", "cacheWrite"];
                recording.spend(Tokens::read(&message["usage"], &input, "cacheRead", &["output"]));
                let stop = text(&message, "stopReason");
                // The calls of a reply that broke off are never made.
                blocks.retain(|_| !matches!(stop, "aborted" | "error"));
                let mut has_call = false;
                for block in blocks.iter_mut().filter(|block| block["type"] == "toolCall") {
                    has_call = true;
                    let input = take(block, "/arguments");
                    recording.call(text(block, "id"), text(block, "name"), input);
                }
                if stop == "stop" && !has_call {
                    recording.emit(EventKind::AgentStop { message: prose(&blocks) });
                }
            }
            ("message", "toolResult") => {
                let id = string(&message["toolCallId"]);
                let tool = recording.open_call(&id).map_or("", |call| call.tool.as_str());
                let output = own_output(tool, blocks);
                nested_calls(take(&mut message, "/nestedCalls"), &output, recording);
                recording
                    .result(&id, |result| complete(result, output, message["isError"].as_bool()))
            }
            _ => {}
        }
    }
}

/// A result's text, without what we added for the model. Release 1 did not mark its block.
fn own_output(tool: &str, mut blocks: Vec<Value>) -> String {
    blocks.retain(|block| block["text"].is_string());
    let is_finding = |added: &str| {
        let name = added.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        added.starts_with("Drift: ") || name.is_some_and(|(name, _)| name.split('/').count() == 2)
    };
    if let Some(at) = blocks.iter().position(|block| block["harnessHost"] == true) {
        blocks.truncate(at);
    } else if ONE_BLOCK_TOOLS.contains(&tool) {
        blocks.truncate(1);
    } else if blocks.len() > 1 {
        blocks.pop_if(|last| is_finding(text(last, "text")));
    }
    match &mut blocks[..] {
        [only] => crate::events::json::into_text(only.take()),
        several => prose(several),
    }
}

fn complete(result: &mut ToolResult, output: String, is_error: Option<bool>) {
    result.exit_code = match is_error {
        Some(true) => {
            let status = output.rsplit_once("Command exited with code ");
            status.and_then(|(_, code)| code.trim().parse().ok())
        }
        Some(false) if result.tool == "bash" => Some(0),
        _ => None,
    };
    (result.output, result.is_error) = (output, is_error);
}

/// The calls that a tool made, such as a script's. pi keeps their errors and not their outputs.
fn nested_calls(mut record: Value, printed: &str, recording: &mut Recording) {
    let Value::Array(calls) = take(&mut record, "/calls") else { return };
    let explains_loss =
        |call: &Value| call["arguments"].is_null() || call["status"] == "unfinished";
    if record["complete"] == false && !calls.iter().any(explains_loss) {
        recording.unread();
    }
    // A script's header has the time that it took.
    let header = printed.starts_with("Script ").then(|| printed.split_once("Output:\n")).flatten();
    let printed = header.map_or(printed, |(_, rest)| rest);
    for mut call in calls {
        let input = take(&mut call, "/arguments");
        if input.is_null() {
            recording.unread();
            continue;
        }
        let (output, is_error) = match text(&call, "status") {
            "error" => (string(&call["error"]), Some(true)),
            status => (unrecorded_output(&input, printed), (status == "ok").then_some(false)),
        };
        recording.call(text(&call, "id"), text(&call, "name"), input);
        recording.result(text(&call, "id"), |result| complete(result, output, is_error));
    }
}
