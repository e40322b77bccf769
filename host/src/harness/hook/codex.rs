//! What only Codex does. Its hooks carry no exit code and skip failed patches; its transcript has both.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde_json::Value;

use super::payload::{Moment, Payload, text};
use crate::events::call::Call;
use crate::events::json::{self, into_text, take};
use crate::events::path::Base;
use crate::events::{Event, EventKind, Origin, ToolResult};
use crate::limits::MB;
use crate::store::session::OpenCall;
use crate::transcripts;

/// How much of a transcript's end is searched: first a little, then enough for a line with a long output.
const TAIL_SIZES: [usize; 2] = [64 << 10, 8 * MB];
const PATCH_TOOL: &str = "apply_patch";
const PATCH_FAILURE: &str = "apply_patch verification failed";
/// The ids of calls that a script makes begin so. The transcript has the script's output, and not theirs.
const SCRIPT_CALL: &str = "exec-";

pub fn complete(result: &mut ToolResult, mut response: Value) {
    if response.get("content").is_some() {
        result.is_error = Some(response["isError"] == true);
        result.output = into_text(take(&mut response, "/content"));
    } else if result.tool == PATCH_TOOL {
        transcripts::codex::complete(result, into_text(response));
        // A patch that is refused fires no result hook, so one that does was applied unless it says otherwise.
        result.is_error = result.exit_code.is_none().then(|| result.output.contains(PATCH_FAILURE));
    } else {
        result.output = into_text(response);
    }
}

/// A shell call's exit code, if the transcript has it yet.
pub fn exit_code(fields: &Value) -> Option<i32> {
    let id = fields["tool_use_id"].as_str().filter(|_| fields["tool_name"] == "Bash")?;
    let record = TAIL_SIZES.into_iter().find_map(|size| {
        last_record(&tail(fields, size)?, id, |record| {
            record["item"]["id"] == id || record["call_id"] == id
        })
    })?;
    record["item"]["exit_code"].as_i64()?.try_into().ok()
}

/// Results for earlier calls that ended with no hook. Calls overlap, so one is over only when the transcript
/// shows its end, the agent tries it again, or the agent stops.
pub fn unreported_results(payload: &Payload, mut unfinished: Vec<OpenCall>) -> Vec<Event> {
    unfinished.retain(|call| call.id != payload.call_id());
    if unfinished.is_empty() {
        return Vec::new();
    }
    let has_stopped = payload.moment != Moment::PreToolUse;
    let tail = tail(&payload.fields, TAIL_SIZES[usize::from(has_stopped)]).unwrap_or_default();
    let settle = |call: OpenCall| {
        let input = json::parse(&call.input).unwrap_or_default();
        let mut result = ToolResult { tool: call.tool.clone(), input, ..ToolResult::default() };
        let mut is_over = has_stopped;
        match shown_output(&tail, &call) {
            Some(shown) if shown.contains(PATCH_FAILURE) => {
                (result.output, result.is_error) = (shown, Some(true))
            }
            Some(shown) => transcripts::codex::complete(&mut result, shown),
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

fn tail(fields: &Value, size: usize) -> Option<String> {
    let path = fields["transcript_path"].as_str()?;
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let start = length.saturating_sub(size as u64);
    let mut bytes = vec![0; (length - start) as usize];
    File::open(path).ok()?.read_exact_at(&mut bytes, start).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
