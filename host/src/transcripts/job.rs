//! The log of a supervised run. Each attempt is a session, as it was for the policies.

use serde_json::Value;

use super::{Format, Session, string};
use crate::events::EventKind;
use crate::events::json::take;

const FORMAT_VERSION: u64 = 1;

#[derive(Default)]
pub struct Job {
    harness: Option<&'static str>,
}

pub fn is_entry(line: &Value) -> bool {
    line["run"].is_string() && line["attempt"].is_u64() && line["version"].is_u64()
}

pub fn is_too_new(line: &Value) -> bool {
    is_entry(line) && line["version"].as_u64() > Some(FORMAT_VERSION)
}

impl Format for Job {
    fn harness(&self) -> &'static str {
        self.harness.unwrap_or("unknown")
    }

    fn read(&mut self, mut line: Value, session: &mut Session) {
        session.origin.session = Some(format!("{}/{}", string(&line["run"]), line["attempt"]));
        session.origin.turn = line["turn"].as_u64().and_then(|turn| turn.try_into().ok());
        let id = string(&line["id"]);
        match string(&line["type"]).as_str() {
            "text" if line["role"] == "user" => {
                self.harness =
                    ["claude", "codex", "pi"].into_iter().find(|it| line["provider"] == *it);
                session.set_cwd(&line["cwd"]);
                session.origin.role = line["runRole"].as_str().map(str::to_owned);
                session.emit(EventKind::SessionStart { source: None });
                session.emit(EventKind::BeforeAgentStart { prompt: string(&line["text"]) });
            }
            "tool_use" => session.call(&id, &string(&line["tool"]), take(&mut line, "/input")),
            "tool_result" => session.result(&id, |result| {
                result.output = string(&line["output"]);
                result.is_error = line["isError"].as_bool();
                result.exit_code = line["exitCode"].as_i64().and_then(|code| code.try_into().ok());
            }),
            "done" if line["status"] == "done" && line["cause"].is_null() => {
                session.emit(EventKind::AgentStop { message: string(&line["result"]) })
            }
            _ => {}
        }
    }
}
