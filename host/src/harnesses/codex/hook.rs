//! Codex's hooks. They carry no exit code, skip failed patches, MCP calls and scripts, and do not say where
//! a reply begins; its transcript has all that.

use std::path::Path;

use serde_json::{Value, json};

use super::calls::{self, PATCH_FAILURE, PATCH_TOOL, SCRIPT_CALL};
use super::{Adapter, code_mode};
use crate::Host;
use crate::events::call::Call;
use crate::events::json::{self, into_text, take};
use crate::events::path::Base;
use crate::events::{Event, EventKind, Origin, Reply, ToolResult, Verdict};
use crate::harnesses::Harness;
use crate::harnesses::hook::{
    Moment, Payload, Powers, Protocol, render, take_result, text, transcript_tail,
};
use crate::limits::MB;
use crate::store::ledger::{OpenCall, digest};

/// How much of a transcript's end is searched: first a little, then enough for a line with a long output.
const TAIL_SIZES: [usize; 2] = [64 << 10, 8 * MB];

impl Protocol for Adapter {
    fn powers(&self) -> Powers {
        Powers { title: self.title(), asks: false, halts: false }
    }

    fn read(&self, fields: Value) -> Option<Payload> {
        let mut payload = Payload::read(fields)?;
        let fields = &payload.fields;
        payload.origin.interactive = fields["permission_mode"] != "bypassPermissions";
        // A patch sent through the shell is reported a second time, under a new id.
        if let Some(shell_call) = fields["parent_tool_use_id"].as_str()
            && fields["tool_name"] == PATCH_TOOL
        {
            payload.call_id = shell_call.to_owned();
        }
        payload.origin.can_rewrite = payload.moment == Moment::PostToolUse;
        if payload.moment == Moment::PreToolUse {
            payload.origin.reply = reply_of(&payload).unwrap_or_default();
        }
        Some(payload)
    }

    fn take_event(&self, payload: &mut Payload) -> Option<Event> {
        let kind = payload.take_plain().or_else(|| {
            let mut result = take_result(&mut payload.fields, "/tool_response", complete);
            result.exit_code = result.exit_code.or_else(|| exit_code(&payload.fields));
            (payload.moment == Moment::PostToolUse).then_some(EventKind::ToolResult(result))
        })?;
        Some(payload.event(kind))
    }

    fn unreported_results(&self, host: &Host, payload: &mut Payload) -> Vec<Event> {
        match payload.moment {
            Moment::PreToolUse | Moment::Stop | Moment::UserPromptSubmit => {
                let mut results = settled(payload, host.unfinished_calls(&payload.origin));
                results.extend(failed_scripts(payload));
                results
            }
            _ => Vec::new(),
        }
    }

    fn reply(&self, _: &Host, payload: &Payload, verdict: Verdict) -> Option<Value> {
        let reply = render(self.powers(), payload.moment, &verdict);
        let Some(output) = verdict.output else { return reply };
        // Only a block replaces an output, and it takes the line with the exit code along.
        let status = exit_code(&payload.fields).map(|code| format!("Exit code: {code}"));
        let mut reply = reply.unwrap_or(json!({}));
        let halt = reply["reason"].as_str().map(str::to_owned);
        let parts: Vec<String> = [status, Some(output), halt].into_iter().flatten().collect();
        (reply["decision"], reply["reason"]) = ("block".into(), parts.join("\n").into());
        Some(reply)
    }
}

/// The outputs of a reply's calls are written after the last of those calls, so the output before a
/// call marks its reply.
fn reply_of(payload: &Payload) -> Option<Reply> {
    TAIL_SIZES.into_iter().find_map(|size| {
        let tail = transcript_tail(&payload.fields, size)?;
        let own_line = match payload.call_id.starts_with(SCRIPT_CALL) {
            true => tail.rfind(r#""type":"custom_tool_call""#),
            false => tail.rfind(&format!("\"{}\"", payload.call_id)),
        };
        let before = own_line.map_or(&*tail, |at| &tail[..at]);
        let is_start =
            |line: &&str| line.contains("_call_output\"") || line.contains("\"turn_context\"");
        Some(Reply::Marked(digest(before.lines().rfind(is_start)?).into()))
    })
}

fn complete(result: &mut ToolResult, mut response: Value) {
    if response.get("content").is_some() {
        result.is_error = Some(response["isError"] == true);
        result.output = into_text(take(&mut response, "/content"));
    } else if result.tool == PATCH_TOOL {
        calls::complete(result, into_text(response));
        // A patch that is refused fires no result hook, so one that does was applied unless it says otherwise.
        result.is_error = result.exit_code.is_none().then(|| result.output.contains(PATCH_FAILURE));
    } else {
        result.output = into_text(response);
    }
}

/// A shell call's exit code, if the transcript has it yet.
fn exit_code(fields: &Value) -> Option<i32> {
    let id = fields["tool_use_id"].as_str().filter(|_| fields["tool_name"] == "Bash")?;
    let record = TAIL_SIZES.into_iter().find_map(|size| {
        last_record(&transcript_tail(fields, size)?, id, |record| {
            record["item"]["id"] == id || record["call_id"] == id
        })
    })?;
    record["item"]["exit_code"].as_i64()?.try_into().ok()
}

/// Results for earlier calls that ended with no hook. Calls overlap, so one is over only when the transcript
/// shows its end, the agent tries it again, or the agent stops.
fn settled(payload: &Payload, mut unfinished: Vec<OpenCall>) -> Vec<Event> {
    unfinished.retain(|call| call.id != payload.call_id);
    if unfinished.is_empty() {
        return Vec::new();
    }
    let has_stopped = payload.moment != Moment::PreToolUse;
    let tail =
        transcript_tail(&payload.fields, TAIL_SIZES[usize::from(has_stopped)]).unwrap_or_default();
    let settle = |call: OpenCall| {
        let input = json::parse(&call.input).unwrap_or_default();
        let mut result = ToolResult { tool: call.tool.clone(), input, ..ToolResult::default() };
        let mut is_over = has_stopped;
        let failed_item = last_record(&tail, &call.id, |record| {
            let item = &record["item"];
            item["id"] == call.id && item["type"] == "McpToolCall" && item["status"] == "failed"
        });
        match shown_output(&tail, &call) {
            _ if failed_item.is_some() => calls::complete_from_item(
                &mut result,
                take(&mut failed_item.unwrap_or_default(), "/item"),
            ),
            Some(shown) if shown.contains(PATCH_FAILURE) => {
                (result.output, result.is_error) = (shown, Some(true))
            }
            Some(shown) => calls::complete(&mut result, shown),
            None => {
                let may_be_running = tail.contains(&call.id)
                    || (call.id.starts_with(SCRIPT_CALL) && !tail.is_empty());
                is_over |= !may_be_running && is_retry(&payload.fields, &result);
                result.is_error = (is_over && call.tool == PATCH_TOOL).then_some(true);
            }
        }
        let origin = Origin { cwd: call.cwd, ..payload.origin.clone() };
        (is_over || result.failed().is_some())
            .then(|| Event::new(EventKind::ToolResult(result), origin).with_id(&call.id))
    };
    unfinished.into_iter().filter_map(settle).collect()
}

/// The scripts that have failed by themselves since a script's call last ran. The ledger counts each once.
fn failed_scripts(payload: &Payload) -> Vec<Event> {
    let may_follow_one = payload.moment == Moment::Stop || payload.call_id.starts_with(SCRIPT_CALL);
    let tail = may_follow_one.then(|| transcript_tail(&payload.fields, TAIL_SIZES[0])).flatten();
    let tail = tail.unwrap_or_default();
    let marks = [format!("\"id\":\"{SCRIPT_CALL}"), "\"task_started\"".to_owned()];
    let since = marks.iter().filter_map(|mark| tail.rfind(mark)).max().unwrap_or(0);
    let failure = |line: &str| {
        let mut record = take(&mut json::parse(line).ok()?, "/payload");
        let (output, id) = (into_text(take(&mut record, "/output")), text(&record, "call_id"));
        let script = || last_record(&tail, id, |it| it["call_id"] == id && it["input"].is_string());
        let result =
            code_mode::own_failure(&output, || take(&mut script().unwrap_or_default(), "/input"))?;
        let origin = Origin { reply: Reply::Marked(digest(id).into()), ..payload.origin.clone() };
        Some(Event::new(EventKind::ToolResult(result), origin).with_id(id))
    };
    tail[since..]
        .lines()
        .filter(|line| line.contains("Script failed"))
        .filter_map(failure)
        .collect()
}

/// Whether the call at hand repeats an earlier one, or patches a file that it patched. An ephemeral session has no
/// transcript, and nothing else tells that the earlier one is over.
fn is_retry(fields: &Value, earlier: &ToolResult) -> bool {
    let patched = |input: &Value| {
        let base = Base { cwd: Path::new("/"), home: Path::new("/") };
        Call::describe(PATCH_TOOL, input, base).effects.writes
    };
    let input = &fields["tool_input"];
    let shares_a_file = || {
        let files = patched(input);
        patched(&earlier.input).iter().any(|file| files.contains(file))
    };
    fields["tool_name"] == earlier.tool
        && (*input == earlier.input || (earlier.tool == PATCH_TOOL && shares_a_file()))
}

/// What the model was shown for a call.
fn shown_output(tail: &str, call: &OpenCall) -> Option<String> {
    let is_output = |record: &Value| text(record, "type").ends_with("_call_output");
    let output = |mut record: Value| into_text(take(&mut record, "/output"));
    if !call.id.starts_with(SCRIPT_CALL) {
        return last_record(tail, &call.id, |record| {
            is_output(record) && record["call_id"] == call.id
        })
        .map(output);
    }
    let is_patch = call.tool == PATCH_TOOL || call.input.contains("*** Begin Patch");
    let script_output = last_record(tail, "_call_output", is_output)
        .map(output)
        .filter(|_| is_patch && !tail.contains(&call.id))?;
    script_output.find(PATCH_FAILURE).map(|start| script_output[start..].to_owned())
}

/// `needle` spares parsing the lines that cannot match.
fn last_record(tail: &str, needle: &str, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    let lines = tail.lines().rev().filter(|line| line.contains(needle));
    lines
        .filter_map(|line| json::parse(line).ok())
        .map(|mut line| take(&mut line, "/payload"))
        .find(is_wanted)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::events::mutation::{mutated, mutations, seeded};
    use crate::harnesses::hook::tests::{captured, result_of};

    #[test]
    fn a_patch_with_a_result_hook_failed_only_if_it_says_so() {
        for (response, failed) in [
            (json!("Done!"), false),
            (json!(null), false),
            (json!("Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."), false),
            (json!("Exit code: 1\nWall time: 0 seconds\nOutput:\nFailed to write file"), true),
            (json!("apply_patch verification failed: no such lines"), true),
        ] {
            assert_eq!(result_of(&Adapter, "apply_patch", response).failed(), Some(failed));
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn each_other_open_call_is_settled_at_most_once_and_all_at_a_stop(
            earlier in prop::collection::vec((captured(), mutations()), 1..4),
            (_, sample) in captured(),
            mutations in mutations(),
        ) {
            let Some(payload) = Adapter.read(mutated(sample, &mutations)) else { return Ok(()) };
            let mut open: Vec<OpenCall> = Vec::new();
            for ((_, call), mutations) in earlier {
                let id = text(&call, "tool_use_id").to_owned();
                if !id.is_empty() && open.iter().all(|call| call.id != id) {
                    let input = mutated(call["tool_input"].clone(), &mutations).to_string();
                    open.push(OpenCall { id, tool: text(&call, "tool_name").to_owned(), input, cwd: None });
                }
            }
            let mut others: Vec<String> = open.iter().map(|call| call.id.clone()).filter(|id| *id != payload.call_id).collect();
            for result in settled(&payload, open) {
                let at = others.iter().position(|id| Some(id) == result.id_text().as_ref());
                prop_assert!(at.is_some(), "{:?}", result);
                others.remove(at.unwrap());
            }
            prop_assert!(payload.moment != Moment::Stop || others.is_empty());
        }
    }
}
