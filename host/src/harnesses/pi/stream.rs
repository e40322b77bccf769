use serde_json::{Value, json};

use crate::events::json::take;
use crate::harnesses::headless::output::{self, Output, Translator, Usage, number};
use crate::harnesses::transcript::{Reader, string};

#[derive(Default)]
pub struct Stream {
    transcript: Reader,
    /// A request that fails is a message too, so a reply begins only with its content.
    is_replying: bool,
    cost: f64,
}

impl Translator for Stream {
    fn read(&mut self, mut line: Value) -> Vec<Output> {
        match line["type"].as_str().unwrap_or_default() {
            "session" => vec![Output::Session(string(&line["id"]))],
            "message_update" => {
                let update = &line["assistantMessageEvent"];
                let is_text = update["type"] == "text_delta";
                let delta = is_text.then(|| Output::TextDelta(string(&update["delta"])));
                self.begin().into_iter().chain(delta).collect()
            }
            "message_end" => {
                let message = take(&mut line, "/message");
                let is_reply = message["role"] == "assistant";
                let mut outputs = if is_reply { self.finish(&message) } else { Vec::new() };
                let entry = json!({"type": "message", "message": message});
                outputs.extend(output::calls_in(&mut self.transcript, entry));
                outputs
            }
            "auto_retry_start" => {
                let cause = string(&line["errorMessage"]);
                vec![Output::Error(format!("the request is tried again: {cause}"))]
            }
            _ => Vec::new(),
        }
    }
}

impl Stream {
    fn begin(&mut self) -> Option<Output> {
        (!std::mem::replace(&mut self.is_replying, true)).then_some(Output::Reply)
    }

    /// pi exits with 0 whatever happened, so its last reply tells how it ended.
    fn finish(&mut self, message: &Value) -> Vec<Output> {
        let stop = message["stopReason"].as_str().unwrap_or_default();
        let has_failed = matches!(stop, "error" | "aborted");
        let mut outputs: Vec<Output> =
            if has_failed { None } else { self.begin() }.into_iter().collect();
        self.is_replying = false;
        let blocks = message["content"].as_array().into_iter().flatten();
        outputs.extend(blocks.filter_map(|block| output::text(string(&block["text"]))));
        outputs.extend(self.account(&message["usage"]));
        outputs.push(Output::Ended(match stop {
            _ if has_failed => Err(message["errorMessage"].as_str().unwrap_or(stop).to_owned()),
            "toolUse" => Err("it ended in the middle of its work".to_owned()),
            "length" => Err("the model's last reply was cut off".to_owned()),
            _ => Ok(()),
        }));
        outputs
    }

    fn account(&mut self, used: &Value) -> Vec<Output> {
        let inputs = ["input", "cacheRead", "cacheWrite"].map(|key| number(&used[key]));
        let usage = Usage {
            input_tokens: inputs.into_iter().fold(0, u64::saturating_add),
            cached_input_tokens: inputs[1],
            output_tokens: number(&used["output"]),
        };
        if usage == Usage::default() {
            return Vec::new();
        }
        // A model without prices is given a cost of 0.
        let cost = used["cost"]["total"].as_f64().filter(|&cost| cost > 0.0);
        self.cost += cost.unwrap_or_default();
        vec![Output::ReplyUsage(usage), cost.map_or(Output::Unpriced, |_| Output::Cost(self.cost))]
    }
}
