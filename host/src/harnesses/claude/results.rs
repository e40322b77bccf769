//! How a call ended, read alike from a hook and from a transcript.

use serde_json::Value;

use crate::events::ToolResult;
use crate::events::json::{into_text, replace_text, take};
use crate::harnesses::hook::text;
use crate::text::count;

const NO_FILES: &str = "No files found";

/// Fills a result in from a tool's response, which has a shape for each tool.
pub fn succeeded(result: &mut ToolResult, mut response: Value) {
    let is_unfinished =
        response["interrupted"] == true || response.get("backgroundTaskId").is_some();
    result.is_error = (!is_unfinished).then_some(false);
    result.output = if response.get("stdout").is_some() {
        // A status such as grep's 1 counts as a success, and is not given.
        let is_excused =
            ["exitMeaning", "returnCodeInterpretation"].iter().any(|key| response[key].is_string());
        result.exit_code = (!is_unfinished && !is_excused).then_some(0);
        let mut output = into_text(take(&mut response, "/stdout"));
        let errors = text(&response, "stderr");
        output.extend([if output.is_empty() || errors.is_empty() { "" } else { "\n" }, errors]);
        output
    } else if response.get("structuredPatch").is_some() {
        // The response to an edit is the file, which the model is not shown.
        String::new()
    } else if response["filenames"].is_array() {
        found(response)
    } else {
        let pointer = shown_part(&response);
        without_saved_file(into_text(take(&mut response, pointer)))
    };
}

/// Where a response has the text that the model is shown, as a JSON pointer.
fn shown_part(response: &Value) -> &'static str {
    let parts = ["/stdout", "/file/content", "/content", "/result"];
    parts.into_iter().find(|pointer| response.pointer(pointer).is_some()).unwrap_or_default()
}

/// A list of files has no place for another text.
pub fn takes_output(response: &Value) -> bool {
    !response["filenames"].is_array() || response.get("content").is_some()
}

/// Claude Code drops a new output of any other shape, and shows the old one.
pub fn with_output(mut response: Value, output: String) -> Value {
    if response.get("stdout").is_some() {
        response["stderr"] = "".into();
    }
    let pointer = shown_part(&response);
    if let Some(part) = response.pointer_mut(pointer) {
        replace_text(part, output);
    }
    response
}

/// What Grep or Glob found, in the words that the model is shown.
fn found(mut response: Value) -> String {
    let files = response["filenames"].as_array().map_or(0, Vec::len);
    let [lines, names] = ["/content", "/filenames"].map(|it| into_text(take(&mut response, it)));
    match response["mode"].as_str() {
        _ if !lines.is_empty() => lines,
        Some("content" | "count") => "No matches found".to_owned(),
        _ if files == 0 => NO_FILES.to_owned(),
        Some(_) => format!("Found {}\n{names}", count(files, "file")),
        None => names,
    }
}

pub fn failed(result: &mut ToolResult, error: Value) {
    let mut error = into_text(error);
    // The reason for a denial is the result, as it is when we deny a call.
    if let Some((_, reason)) =
        error.strip_prefix("PreToolUse:").and_then(|rest| rest.split_once(" hook error: "))
    {
        error = reason.to_owned();
    }
    let status = error.strip_prefix("Exit code ").and_then(|rest| rest.lines().next());
    result.exit_code = status.and_then(|code| code.parse().ok());
    result.is_error = Some(true);
    result.output = without_saved_file(error);
}

/// Fills in a success from what the model was shown, where a transcript lacks the tool's response.
pub fn shown(result: &mut ToolResult, content: Value) {
    let mut shown = into_text(content);
    if shown.trim_end().ends_with("</system-reminder>") {
        shown.truncate(shown.find("\n\n<system-reminder>").unwrap_or(shown.len()));
    }
    result.is_error = Some(false);
    result.output = match result.tool.as_str() {
        "Bash" if shown.starts_with("Command running in background") => {
            result.is_error = None;
            String::new()
        }
        "Bash" => {
            result.exit_code = Some(0);
            let is_empty = shown == "(Bash completed with no output)";
            if is_empty { String::new() } else { without_saved_file(shown) }
        }
        "Edit" | "MultiEdit" | "Write" => String::new(),
        "Read" => shown.split_inclusive('\n').map(without_line_number).collect(),
        _ => without_saved_file(shown),
    };
}

fn without_line_number(line: &str) -> &str {
    let numbered = line.split_once(['\t', '→']);
    numbered.filter(|(number, _)| number.trim().parse::<u32>().is_ok()).map_or(line, |it| it.1)
}

/// A large output is saved under a random name, which would make each one news. Its preview and size are left.
fn without_saved_file(output: String) -> String {
    let preview = || {
        let (before, saved) = output.split_once("<persisted-output>\n")?;
        let (notice, rest) = saved.split_once('\n').filter(|_| before.lines().count() <= 1)?;
        let (_, preview) = rest.trim_start().strip_prefix("Preview")?.split_once('\n')?;
        let (preview, _) = preview.rsplit_once("</persisted-output>")?;
        let size = notice.split(['(', ')']).nth(1).unwrap_or("more");
        Some(format!("{before}{preview}({size} in all)"))
    };
    preview().unwrap_or(output)
}
