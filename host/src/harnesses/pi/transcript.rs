use serde_json::Value;

use crate::events::EventKind;
use crate::events::json::{into_text, take};
use crate::harnesses::transcript::{Format, Recording, blocks, prose, string};

pub struct Pi;

impl Format for Pi {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        let content = take(&mut line, "/message/content");
        let message = &line["message"];
        match (line["type"].as_str(), message["role"].as_str()) {
            (Some("session"), _) => {
                recording.set_cwd(&line["cwd"]);
                recording.emit(EventKind::SessionStart { source: None });
            }
            (Some("compaction"), _) => recording.emit(EventKind::SessionCompact),
            (Some("message"), Some("user")) => {
                recording.emit(EventKind::BeforeAgentStart { prompt: prose(&blocks(content)) })
            }
            (Some("message"), Some("assistant")) => {
                recording.next_turn();
                let mut blocks = blocks(content);
                for block in blocks.iter_mut().filter(|block| block["type"] == "toolCall") {
                    recording.call(
                        &string(&block["id"]),
                        &string(&block["name"]),
                        take(block, "/arguments"),
                    );
                }
                if message["stopReason"] == "stop" {
                    recording.emit(EventKind::AgentStop { message: prose(&blocks) });
                }
            }
            (Some("message"), Some("toolResult")) => {
                recording.result(&string(&message["toolCallId"]), |result| {
                    result.output = into_text(content);
                    result.is_error = message["isError"].as_bool();
                    if result.is_error == Some(true) {
                        let status = result.output.rsplit_once("Command exited with code ");
                        result.exit_code = status.and_then(|(_, code)| code.trim().parse().ok());
                    }
                })
            }
            _ => {}
        }
    }
}
