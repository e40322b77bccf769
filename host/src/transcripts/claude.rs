use serde_json::Value;

use super::{Format, Session, blocks, prose, string};
use crate::events::EventKind;
use crate::events::json::{into_text, take};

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
        "claude"
    }

    fn read(&mut self, mut line: Value, session: &mut Session) {
        session.set_cwd(&line["cwd"]);
        session.origin.agent = (line["isSidechain"] == true)
            .then(|| line["agentId"].as_str().unwrap_or("sidechain").to_owned());
        let mut blocks = blocks(take(&mut line, "/message/content"));
        match line["type"].as_str() {
            Some("system") if line["subtype"] == "compact_boundary" => {
                session.emit(EventKind::SessionCompact)
            }
            Some("assistant") => {
                let reply_id = string(&line["message"]["id"]);
                if reply_id.is_empty() || reply_id != self.reply_id {
                    session.next_turn();
                }
                self.reply_id = reply_id;
                for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
                    session.call(
                        &string(&block["id"]),
                        &string(&block["name"]),
                        take(block, "/input"),
                    );
                }
                let message = prose(&blocks);
                if line["message"]["stop_reason"] == "end_turn" && !message.is_empty() {
                    session.emit(EventKind::AgentStop { message });
                }
            }
            Some("user") if blocks.iter().any(|block| block["type"] == "tool_result") => {
                for block in &mut blocks {
                    session.result(&string(&block["tool_use_id"]), |result| {
                        result.output = into_text(take(block, "/content"));
                        result.is_error = Some(block["is_error"] == true);
                        let status = result
                            .output
                            .strip_prefix("Exit code ")
                            .filter(|_| block["is_error"] == true);
                        result.exit_code =
                            status.and_then(|rest| rest.lines().next()?.parse().ok());
                    });
                }
            }
            Some("user") if line["isMeta"] != true && line["isCompactSummary"] != true => {
                let prompt = prose(&blocks);
                if !blocks.is_empty() && !NOT_PROMPTS.iter().any(|start| prompt.starts_with(start))
                {
                    session.emit(EventKind::BeforeAgentStart { prompt });
                }
            }
            _ => {}
        }
    }
}
