//! What `opencode export` prints: a whole session as one value.

use jiff::Timestamp;
use serde_json::Value;

use crate::events::json::take;
use crate::events::{EventKind, ToolResult};
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{Format, Recording, Tokens, blocks, prose};

/// Begins what the plugin adds to a result.
const ADDED: &str = "\n\n<harness-host>";

pub struct Export;

impl Format for Export {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn read(&mut self, mut session: Value, recording: &mut Recording) {
        recording.set_session(&session["info"]["id"]);
        recording.set_cwd(&session["info"]["directory"]);
        recording.origin.time = time(&session["info"]["time"]["created"]);
        recording.emit(EventKind::SessionStart { source: None });
        for mut message in blocks(take(&mut session, "/messages")) {
            let (parts, info) = (blocks(take(&mut message, "/parts")), &message["info"]);
            let (calls, mut texts): (Vec<_>, _) =
                parts.into_iter().partition(|it| it["type"] == "tool");
            texts.retain(|part| part["type"] == "text" && part["synthetic"] != true);
            recording.origin.time = time(&info["time"]["created"]);
            let used = &info["tokens"];
            recording.spend(Tokens::read(used, &["input"], "", &["output", "reasoning"]));
            recording.spend(Tokens::read(&used["cache"], &["read", "write"], "read", &[]));
            if info["summary"] == true {
                recording.emit(EventKind::SessionCompact);
            } else if info["role"] == "assistant" {
                recording.next_turn();
                read_calls(&calls, recording);
                if calls.is_empty() && info["finish"] == "stop" {
                    recording.emit(EventKind::AgentStop { message: prose(&texts) });
                }
            } else if !texts.is_empty() {
                recording.emit(EventKind::BeforeAgentStart { prompt: unquoted(&prose(&texts)) });
            }
        }
    }
}

fn time(milliseconds: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds.as_i64()?).ok()
}

/// `opencode run` puts quotation marks around a prompt that has spaces.
fn unquoted(prompt: &str) -> String {
    let inner = prompt.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| prompt.to_owned(), |inner| inner.replace("\\\"", "\""))
}

fn read_calls(calls: &[Value], recording: &mut Recording) {
    for call in calls {
        recording.call(text(call, "callID"), text(call, "tool"), call["state"]["input"].clone());
    }
    for call in
        calls.iter().filter(|it| matches!(text(&it["state"], "status"), "completed" | "error"))
    {
        recording.origin.time = time(&call["state"]["time"]["end"]);
        recording.result(text(call, "callID"), |result| complete(result, &call["state"]));
    }
}

fn complete(result: &mut ToolResult, state: &Value) {
    let has_failed = state["status"] == "error";
    let shown = text(state, if has_failed { "error" } else { "output" });
    result.output = shown.rsplit_once(ADDED).map_or(shown, |(own, _)| own).to_owned();
    result.exit_code = state["metadata"]["exit"].as_i64().and_then(|code| code.try_into().ok());
    result.is_error = match state["metadata"].get("exit") {
        Some(_) => result.exit_code.map(|code| code != 0),
        None => Some(has_failed || result.tool == "invalid"),
    };
}
