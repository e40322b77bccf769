use serde_json::Value;

use crate::events::EventKind;
use crate::events::json::{into_text, take};
use crate::harnesses::transcript::{Format, Recording, blocks, prose, string};

/// Lines in the user's role that the user did not send to the model.
const NOT_PROMPTS: [&str; 5] = [
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<system-reminder>",
    "[Request interrupted",
];

#[derive(Default)]
pub struct Claude {
    /// One reply takes a line for each of its blocks.
    reply_id: String,
}

impl Format for Claude {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        recording.set_cwd(&line["cwd"]);
        recording.origin.agent = (line["isSidechain"] == true)
            .then(|| line["agentId"].as_str().unwrap_or("sidechain").to_owned());
        let mut blocks = blocks(take(&mut line, "/message/content"));
        match line["type"].as_str() {
            Some("system") if line["subtype"] == "compact_boundary" => {
                recording.emit(EventKind::SessionCompact)
            }
            Some("assistant") => {
                let reply_id = string(&line["message"]["id"]);
                if reply_id.is_empty() || reply_id != self.reply_id {
                    recording.next_turn();
                }
                self.reply_id = reply_id;
                for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
                    recording.call(
                        &string(&block["id"]),
                        &string(&block["name"]),
                        take(block, "/input"),
                    );
                }
                let message = prose(&blocks);
                if line["message"]["stop_reason"] == "end_turn" && !message.is_empty() {
                    recording.emit(EventKind::AgentStop { message });
                }
            }
            Some("user") if blocks.iter().any(|block| block["type"] == "tool_result") => {
                for block in &mut blocks {
                    recording.result(&string(&block["tool_use_id"]), |result| {
                        result.output = into_text(take(block, "/content"));
                        result.is_error = Some(block["is_error"] == true);
                        result.exit_code =
                            super::exit_code(&result.output).filter(|_| block["is_error"] == true);
                    });
                }
            }
            Some("user") if line["isMeta"] != true && line["isCompactSummary"] != true => {
                let prompt = prose(&blocks);
                if !blocks.is_empty() && !NOT_PROMPTS.iter().any(|start| prompt.starts_with(start))
                {
                    recording.emit(EventKind::BeforeAgentStart { prompt });
                }
            }
            _ => {}
        }
    }
}
