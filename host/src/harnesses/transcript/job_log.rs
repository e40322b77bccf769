//! The log of a supervised run. Each attempt is a session, as it was for the policies.

use serde_json::Value;

use super::{Format, Recording, string};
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

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        recording.origin.session = Some(format!("{}/{}", string(&line["run"]), line["attempt"]));
        recording.origin.turn = line["turn"].as_u64().and_then(|turn| turn.try_into().ok());
        let id = string(&line["id"]);
        match string(&line["type"]).as_str() {
            "text" if line["role"] == "user" => {
                self.harness =
                    crate::harnesses::named(&string(&line["provider"])).map(|it| it.name());
                recording.set_cwd(&line["cwd"]);
                recording.origin.role = line["runRole"].as_str().map(str::to_owned);
                recording.emit(EventKind::SessionStart { source: None });
                recording.emit(EventKind::BeforeAgentStart { prompt: string(&line["text"]) });
            }
            "tool_use" => recording.call(&id, &string(&line["tool"]), take(&mut line, "/input")),
            "tool_result" => recording.result(&id, |result| {
                result.output = string(&line["output"]);
                result.is_error = line["isError"].as_bool();
                result.exit_code = line["exitCode"].as_i64().and_then(|code| code.try_into().ok());
            }),
            "done" if line["status"] == "done" && line["cause"].is_null() => {
                recording.emit(EventKind::AgentStop { message: string(&line["result"]) })
            }
            _ => {}
        }
    }
}
