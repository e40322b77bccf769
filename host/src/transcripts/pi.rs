use serde_json::Value;

use super::{Format, Session, blocks, prose, string};
use crate::events::EventKind;
use crate::events::json::{into_text, take};

pub struct Pi;

impl Format for Pi {
    fn harness(&self) -> &'static str {
        "pi"
    }

    fn read(&mut self, mut line: Value, session: &mut Session) {
        let content = take(&mut line, "/message/content");
        let message = &line["message"];
        match (line["type"].as_str(), message["role"].as_str()) {
            (Some("session"), _) => {
                session.set_cwd(&line["cwd"]);
                session.emit(EventKind::SessionStart { source: None });
            }
            (Some("compaction"), _) => session.emit(EventKind::SessionCompact),
            (Some("message"), Some("user")) => {
                session.emit(EventKind::BeforeAgentStart { prompt: prose(&blocks(content)) })
            }
            (Some("message"), Some("assistant")) => {
                session.next_turn();
                let mut blocks = blocks(content);
                for block in blocks.iter_mut().filter(|block| block["type"] == "toolCall") {
                    session.call(
                        &string(&block["id"]),
                        &string(&block["name"]),
                        take(block, "/arguments"),
                    );
                }
                if message["stopReason"] == "stop" {
                    session.emit(EventKind::AgentStop { message: prose(&blocks) });
                }
            }
            (Some("message"), Some("toolResult")) => {
                session.result(&string(&message["toolCallId"]), |result| {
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
