use std::collections::VecDeque;

use serde_json::Value;

use super::calls::{self, Call, SCRIPT_CALL};
use super::code_mode::Scripts;
use super::fork::Fork;
use crate::events::EventKind;
use crate::events::json::{into_text, take};
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{
    Format, Keep, MAX_OPEN_CALLS, Recording, Tokens, blocks, prose, string, time_of,
};
use crate::store::session::remember;

/// Calls that the model's provider or Codex itself answers, and that no hook hears of.
const HOOKLESS: [&str; 3] = ["web_search_call", "tool_search_call", "image_generation_call"];

const LINE: Keep = Keep::Only("type timestamp ordinal", &[("payload", PAYLOAD)]);
const PAYLOAD: Keep = Keep::Only(
    "type id call_id session_id cwd history_mode source approval_policy message result arguments \
     input namespace name action output last_agent_message subagent_history_start_ordinal turn_id \
     started_at",
    &[
        ("item", Keep::AllBut("formatted_output parsed_cmd duration")),
        ("usage", USAGE),
        ("info", Keep::Only("", &[("last_token_usage", USAGE), ("total_token_usage", USAGE)])),
    ],
);
const USAGE: Keep = Keep::Only("input_tokens cached_input_tokens output_tokens", &[]);

fn tokens(usage: &Value) -> Tokens {
    Tokens::read(usage, &["input_tokens"], "cached_input_tokens", &["output_tokens"])
}

#[derive(Default)]
pub struct Codex {
    /// This version records each reply's tokens, and then tells of them again.
    has_usage_records: bool,
    /// The last running total. Codex repeats a count, with this unchanged.
    counted: Tokens,
    has_begun: bool,
    /// The prompt that no reply has followed yet; some versions record each in two forms.
    fresh_prompt: Option<String>,
    replying: bool,
    last_words: String,
    fork: Fork,
    scripts: Scripts,
    /// The commands and scripts that outlived their call: the handle of each, and that call's id.
    running: VecDeque<(String, String)>,
    /// The calls that only fetch more of such output, and so have no hook: the id of each, and of the call that it polls.
    polls: VecDeque<(String, Option<String>)>,
}

impl Format for Codex {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn keeps(&self) -> Keep {
        LINE
    }

    fn read(&mut self, line: Value, recording: &mut Recording) {
        let lines = self.fork.own_lines(line);
        self.read_own(lines, recording);
    }

    fn finish(&mut self, recording: &mut Recording) {
        let lines = self.fork.finish();
        self.read_own(lines, recording);
        self.scripts.end_all(recording);
    }
}

fn take_entry<T>(entries: &mut VecDeque<(String, T)>, key: &str) -> Option<T> {
    let at = entries.iter().position(|(found, _)| found == key)?;
    entries.remove(at).map(|(_, value)| value)
}

impl Codex {
    fn read_own(&mut self, lines: Vec<Value>, recording: &mut Recording) {
        let were_held = lines.len() > 1;
        for mut line in lines {
            if were_held {
                recording.origin.time = time_of(&line);
            }
            let payload = take(&mut line, "/payload");
            let kind = payload["type"].as_str().unwrap_or(text(&line, "type")).to_owned();
            self.record(&kind, payload, recording);
        }
    }

    fn record(&mut self, kind: &str, mut payload: Value, recording: &mut Recording) {
        let id =
            string(payload.get("call_id").filter(|it| it.is_string()).unwrap_or(&payload["id"]));
        match kind {
            "session_meta" => self.begin(&payload, recording),
            "turn_context" => {
                recording.set_cwd(&payload["cwd"]);
                let approval = &payload["approval_policy"];
                recording.origin.interactive = !approval.is_null() && approval != "never";
            }
            "token_usage_record" => {
                self.has_usage_records = true;
                recording.spend(tokens(&payload["usage"]));
            }
            "token_count" if !self.has_usage_records && payload["info"].is_object() => {
                let total = tokens(&payload["info"]["total_token_usage"]);
                if std::mem::replace(&mut self.counted, total) != total {
                    recording.spend(tokens(&payload["info"]["last_token_usage"]));
                }
            }
            "compacted" => recording.emit(EventKind::SessionCompact),
            "user_message" => self.prompt(text(&payload, "message"), recording),
            "item_completed" => self.item(take(&mut payload, "/item"), recording),
            "mcp_tool_call_end" => {
                let ended = &payload["result"];
                if let Some(open) = recording.open_call(&id) {
                    open.is_error = Some(ended["Ok"].is_null() || ended["Ok"]["isError"] == true);
                    open.output =
                        into_text(ended["Ok"].get("content").unwrap_or(&ended["Err"]).clone());
                }
            }
            "function_call" | "custom_tool_call" => {
                self.reply(recording);
                self.call(id, payload, recording);
            }
            "local_shell_call" => {
                self.reply(recording);
                Call::new("shell", take(&mut payload, "/action")).record(&id, recording);
            }
            "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" => {
                self.replying = false;
                self.output(id, take(&mut payload, "/output"), recording);
            }
            "task_complete" | "turn_complete" => {
                self.stop(string(&payload["last_agent_message"]), recording)
            }
            "turn_aborted" => self.end_turn(recording),
            _ if kind.ends_with("_call") && !HOOKLESS.contains(&kind) => {
                recording.unread();
                remember(&mut self.polls, (id, None), MAX_OPEN_CALLS);
            }
            _ => {}
        }
    }

    fn begin(&mut self, session: &Value, recording: &mut Recording) {
        recording.set_session(session.get("session_id").unwrap_or(&session["id"]));
        recording.set_cwd(&session["cwd"]);
        self.scripts.commands_have_items |= session["history_mode"] == "paginated";
        let spawned = &session["source"]["subagent"]["thread_spawn"];
        let is_resumed = std::mem::replace(&mut self.has_begun, true);
        if spawned.is_object() {
            recording.origin.agent = Some(string(&session["id"]));
            recording.origin.role =
                Some(spawned["agent_role"].as_str().unwrap_or("default").into());
        } else {
            recording.emit(EventKind::SessionStart { source: is_resumed.then(|| "resume".into()) });
        }
    }

    fn reply(&mut self, recording: &mut Recording) {
        self.fresh_prompt = None;
        if !std::mem::replace(&mut self.replying, true) {
            recording.next_turn();
        }
    }

    fn prompt(&mut self, prompt: &str, recording: &mut Recording) {
        let prompt = prompt.trim_start().to_owned();
        if self.fresh_prompt.replace(prompt.clone()).as_ref() != Some(&prompt) {
            recording.emit(EventKind::BeforeAgentStart { prompt });
        }
    }

    fn stop(&mut self, message: String, recording: &mut Recording) {
        self.end_turn(recording);
        self.reply(recording);
        self.replying = false;
        // No hook reports a subagent's stop to the policies.
        if recording.origin.agent.is_none() {
            recording.emit(EventKind::AgentStop { message });
        }
    }

    /// What is still running ends with an unknown outcome, as it does live.
    fn end_turn(&mut self, recording: &mut Recording) {
        self.scripts.end_all(recording);
        recording.end_open_calls();
        self.running.clear();
        (self.replying, self.fresh_prompt) = (false, None);
    }

    fn call(&mut self, id: String, mut payload: Value, recording: &mut Recording) {
        let arguments = match take(&mut payload, "/arguments") {
            Value::String(json) => serde_json::from_str(&json).unwrap_or(Value::String(json)),
            Value::Null => take(&mut payload, "/input"),
            arguments => arguments,
        };
        let (namespace, name) = (text(&payload, "namespace"), text(&payload, "name"));
        let handle = match name {
            _ if namespace.starts_with("mcp__") => {
                let name = format!("{}__{name}", namespace.trim_end_matches('_'));
                return Call::new(&name, arguments).record(&id, recording);
            }
            "exec" if arguments.is_string() => {
                return self.scripts.begin(id, into_text(arguments));
            }
            "write_stdin" => format!("session ID {}", into_text(arguments["session_id"].clone())),
            "wait" if arguments.get("cell_id").is_some() => {
                format!("cell ID {}", into_text(arguments["cell_id"].clone()))
            }
            _ => {
                let namespace = if namespace == "functions" { "" } else { namespace };
                return Call::new(&format!("{namespace}{name}"), arguments).record(&id, recording);
            }
        };
        let polled = self.running.iter().find(|(it, _)| *it == handle).map(|(_, id)| id.clone());
        remember(&mut self.polls, (id, polled), MAX_OPEN_CALLS);
    }

    fn output(&mut self, id: String, output: Value, recording: &mut Recording) {
        let (id, is_poll) = match take_entry(&mut self.polls, &id) {
            Some(Some(polled)) => (polled, true),
            Some(None) => return,
            None => (id, false),
        };
        let start = output.as_str().unwrap_or(text(&output[0], "text"));
        let header = calls::split_header(start).map_or("", |(header, _)| header);
        let handle = header.lines().find_map(|line| line.split_once(" running with "));
        let handle = handle.map(|(_, handle)| handle.trim().to_owned());
        let is_running = handle.is_some();
        if !is_poll || !is_running {
            self.running.retain(|(_, running)| *running != id);
            if let Some(handle) = handle {
                remember(&mut self.running, (handle, id.clone()), MAX_OPEN_CALLS);
            }
        }
        if self.scripts.has(&id) {
            self.scripts.printed(&id, output, is_running, recording);
        } else if let Some(open) = recording.open_call(&id).filter(|_| is_running) {
            if !is_poll {
                calls::complete(open, into_text(output));
            }
        } else if !is_poll || recording.open_call(&id).is_some() {
            recording.result(&id, |result| calls::complete(result, into_text(output)));
        }
    }

    fn item(&mut self, mut item: Value, recording: &mut Recording) {
        let id = string(&item["id"]);
        if item["type"] == "UserMessage" {
            self.prompt(&prose(&blocks(take(&mut item, "/content"))), recording);
        } else if item["type"] == "AgentMessage" {
            self.last_words = prose(&blocks(take(&mut item, "/content")));
        } else if item["type"] == "HookPrompt" {
            // A stop that a hook sends back completes no task.
            let message = std::mem::take(&mut self.last_words);
            self.stop(message, recording);
        } else if id.starts_with(SCRIPT_CALL) {
            self.scripts.item(&id, item, recording);
        } else if let Some(open) = recording.open_call(&id)
            && matches!(text(&item, "type"), "CommandExecution" | "FileChange" | "McpToolCall")
            // A command that is left running has no outcome for a hook until it is polled.
            && self.running.iter().all(|(_, running)| *running != id)
        {
            calls::complete_from_item(open, item);
        }
    }
}
