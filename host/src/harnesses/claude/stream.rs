use serde_json::Value;

use crate::events::json::into_text;
use crate::harnesses::headless::output::{self, Output, Translator, Usage, number};
use crate::harnesses::transcript::{Reader, string};

#[derive(Default)]
pub struct Stream {
    transcript: Reader,
    /// The id of the reply under way, which comes as one message for each block.
    reply: Option<String>,
    usage: Usage,
    has_session: bool,
}

fn usage(usage: &Value) -> Usage {
    let cached = number(&usage["cache_read_input_tokens"]);
    let fresh = number(&usage["input_tokens"])
        .saturating_add(number(&usage["cache_creation_input_tokens"]));
    Usage {
        input_tokens: fresh.saturating_add(cached),
        cached_input_tokens: cached,
        output_tokens: number(&usage["output_tokens"]),
    }
}

impl Translator for Stream {
    fn read(&mut self, line: Value) -> Vec<Output> {
        // A subagent's work is the call that started it.
        if line["parent_tool_use_id"].is_string() {
            return Vec::new();
        }
        match (line["type"].as_str().unwrap_or_default(), line["subtype"].as_str()) {
            ("system", Some("init")) if !std::mem::replace(&mut self.has_session, true) => {
                vec![Output::Session(string(&line["session_id"]))]
            }
            ("system", Some("api_retry")) => {
                let (error, status) = (into_text(line["error"].clone()), &line["error_status"]);
                vec![Output::Error(format!(
                    "the request is tried again: {error} (status {status})"
                ))]
            }
            ("stream_event", _) => self.partial(&line["event"]),
            // Claude Code words its own errors as a reply, and repeats them in the result.
            ("assistant", _) if line["message"]["model"] != "<synthetic>" => {
                let mut outputs = self.begin(&line["message"]);
                let blocks = line["message"]["content"].as_array().into_iter().flatten();
                outputs.extend(blocks.filter_map(|block| output::text(string(&block["text"]))));
                outputs.extend(output::calls_in(&mut self.transcript, line));
                outputs
            }
            ("user", _) => output::calls_in(&mut self.transcript, line),
            ("tool_use_summary", _) => vec![Output::ToolSummary(string(&line["summary"]))],
            ("result", _) => result(&line),
            _ => Vec::new(),
        }
    }
}

impl Stream {
    fn begin(&mut self, message: &Value) -> Vec<Output> {
        let id = Some(string(&message["id"]));
        if id == self.reply {
            return Vec::new();
        }
        (self.reply, self.usage) = (id, usage(&message["usage"]));
        let usage = message["usage"].is_object().then_some(Output::ReplyUsage(self.usage));
        [Output::Reply].into_iter().chain(usage).collect()
    }

    fn partial(&mut self, event: &Value) -> Vec<Output> {
        match event["type"].as_str() {
            Some("message_start") => self.begin(&event["message"]),
            Some("content_block_delta") if event["delta"]["type"] == "text_delta" => {
                vec![Output::TextDelta(string(&event["delta"]["text"]))]
            }
            Some("message_delta") => {
                let last = usage(&event["usage"]);
                let inputs = if last.input_tokens > 0 { last } else { self.usage };
                vec![Output::ReplyUsage(Usage { output_tokens: last.output_tokens, ..inputs })]
            }
            _ => Vec::new(),
        }
    }
}

fn result(line: &Value) -> Vec<Output> {
    let mut outputs = Vec::new();
    outputs.extend(line["usage"].is_object().then(|| Output::TotalUsage(usage(&line["usage"]))));
    outputs.extend(line["total_cost_usd"].as_f64().map(Output::Cost));
    outputs.extend(line.get("structured_output").map(|value| Output::Answer(value.to_string())));
    outputs.push(if line["subtype"] == "error_max_budget_usd" {
        Output::OverBudget
    } else if line["is_error"] == true {
        let told = ["result", "errors", "subtype"].map(|key| into_text(line[key].clone()));
        Output::Ended(Err(told.into_iter().find(|text| !text.is_empty()).unwrap_or_default()))
    } else if line["terminal_reason"] == "hook_stopped" {
        Output::Ended(Err("one of its own hooks stopped it".to_owned()))
    } else {
        Output::Ended(Ok(()))
    });
    outputs
}
