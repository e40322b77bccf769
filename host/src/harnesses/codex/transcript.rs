use serde_json::{Value, json};

use crate::events::json::{into_text, take};
use crate::events::{EventKind, ToolResult};
use crate::harnesses::transcript::{Format, Recording, blocks, prose, string};

#[derive(Default)]
pub struct Codex {
    /// The prompt that no reply has followed yet; some versions record each in two forms.
    fresh_prompt: Option<String>,
    replying: bool,
}

impl Format for Codex {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        let mut payload = take(&mut line, "/payload");
        let kind =
            payload["type"].as_str().or(line["type"].as_str()).unwrap_or_default().to_owned();
        let call_id = string(&payload["call_id"]);
        match kind.as_str() {
            "session_meta" => {
                recording.set_cwd(&payload["cwd"]);
                recording.emit(EventKind::SessionStart { source: None });
            }
            "turn_context" => recording.set_cwd(&payload["cwd"]),
            "compacted" => recording.emit(EventKind::SessionCompact),
            "user_message" => self.prompt(string(&payload["message"]), recording),
            "item_completed" => self.item(take(&mut payload, "/item"), recording),
            "function_call" | "custom_tool_call" => {
                self.reply(recording);
                let tool = string(&payload["name"]);
                // Code mode's script is no call of its own: those that it makes are recorded as items.
                if kind == "custom_tool_call" && tool == "exec" {
                    return;
                }
                let input = match payload["arguments"].as_str() {
                    Some(arguments) => {
                        serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into())
                    }
                    None => json!({"command": take(&mut payload, "/input")}),
                };
                recording.call(&call_id, &tool, input);
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.replying = false;
                recording.result(&call_id, |result| {
                    complete(result, into_text(take(&mut payload, "/output")))
                });
            }
            "task_complete" => {
                self.reply(recording);
                self.replying = false;
                recording
                    .emit(EventKind::AgentStop { message: string(&payload["last_agent_message"]) });
            }
            _ => {}
        }
    }
}

impl Codex {
    fn reply(&mut self, recording: &mut Recording) {
        self.fresh_prompt = None;
        if !std::mem::replace(&mut self.replying, true) {
            recording.next_turn();
        }
    }

    fn prompt(&mut self, prompt: String, recording: &mut Recording) {
        if self.fresh_prompt.replace(prompt.clone()).as_ref() != Some(&prompt) {
            recording.emit(EventKind::BeforeAgentStart { prompt });
        }
    }

    fn item(&mut self, mut item: Value, recording: &mut Recording) {
        let id = string(&item["id"]);
        let (tool, input, output) = match item["type"].as_str() {
            Some("UserMessage") => {
                return self.prompt(prose(&blocks(take(&mut item, "/content"))), recording);
            }
            Some("CommandExecution") => {
                ("exec_command", json!({"cmd": item["command"]}), "/aggregated_output")
            }
            Some("FileChange") => {
                ("apply_patch", json!({"command": as_patch(&item["changes"])}), "/stdout")
            }
            _ => return,
        };
        let exit_code = item["exit_code"].as_i64().and_then(|code| code.try_into().ok());
        if let Some(open) = recording.open_call(&id) {
            open.exit_code = exit_code;
        } else if id.starts_with("exec-") {
            recording.call(&id, tool, input);
            recording.result(&id, |result| {
                result.output = into_text(take(&mut item, output));
                result.exit_code = exit_code;
                result.is_error = Some(item["status"] != "completed");
            });
        }
    }
}

fn as_patch(changes: &Value) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    for (path, change) in changes.as_object().into_iter().flatten() {
        patch += &match change["type"].as_str() {
            Some("add") => format!(
                "*** Add File: {path}\n+{}\n",
                string(&change["content"]).trim_end().replace('\n', "\n+")
            ),
            Some("delete") => format!("*** Delete File: {path}\n"),
            _ => {
                format!("*** Update File: {path}\n{}\n", string(&change["unified_diff"]).trim_end())
            }
        };
    }
    patch + "*** End Patch\n"
}

/// Fills a result in from what the model was shown, without the header that differs on every run.
pub fn complete(result: &mut ToolResult, shown: String) {
    let older_form = serde_json::from_str::<Value>(&shown)
        .ok()
        .filter(|value| value["metadata"]["exit_code"].is_i64());
    let header = shown
        .split_once("Output:\n")
        .filter(|(header, _)| header.len() < 400 && header.contains("Wall time: "));
    let (code, output) = match (older_form, header) {
        (Some(value), _) => {
            (value["metadata"]["exit_code"].to_string().parse().ok(), string(&value["output"]))
        }
        (None, Some((header, output))) => {
            let code = |line: &str| {
                line.strip_prefix("Process exited with code ")
                    .or(line.strip_prefix("Exit code: "))?
                    .parse()
                    .ok()
            };
            (header.lines().find_map(code), output.to_owned())
        }
        (None, None) => {
            // Only a patch that was applied is shown with a status.
            if result.tool == "apply_patch" {
                result.is_error = Some(!shown.starts_with("Success"));
            }
            (None, shown)
        }
    };
    result.exit_code = result.exit_code.or(code);
    result.output = output;
}
