//! A transcript's calls and results, in the form that hooks give them.

use serde_json::{Value, json};

use crate::events::ToolResult;
use crate::events::call::command_line;
use crate::events::json::{into_text, take};
use crate::events::path::from_file_url;
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{Recording, string};

pub const SHELL_TOOL: &str = "Bash";
pub const PATCH_TOOL: &str = "apply_patch";
pub const PATCH_FAILURE: &str = "apply_patch verification failed";
pub const DENIAL: &str = " blocked by PreToolUse hook: ";
/// The ids of calls that a script makes begin so.
pub const SCRIPT_CALL: &str = "exec-";

#[derive(Clone)]
pub struct Call {
    pub tool: String,
    pub input: Value,
    pub folder: Option<String>,
}

impl Call {
    /// From the name and the arguments that the model gave.
    pub fn new(name: &str, mut arguments: Value) -> Self {
        let is_shell =
            matches!(name, "exec_command" | "shell" | "shell_command" | "container.exec");
        if let Some(line) = is_shell.then(|| command_line(&arguments)).flatten() {
            let folder =
                ["workdir", "working_directory"].iter().find_map(|it| arguments[it].as_str());
            let (tool, input) = (SHELL_TOOL.to_owned(), json!({"command": line}));
            return Self { tool, input, folder: folder.map(from_file_url) };
        }
        if name == PATCH_TOOL && arguments["input"].is_string() {
            arguments = take(&mut arguments, "/input");
        }
        if arguments.is_string() {
            arguments = Value::from_iter([("command", arguments)]);
        }
        Self { tool: name.to_owned(), input: arguments, folder: None }
    }

    /// The call that a completed item tells of, if it tells of one.
    pub fn of_item(item: &Value) -> Option<Self> {
        Some(match text(item, "type") {
            "CommandExecution" => {
                Self::new("shell", json!({"command": item["command"], "workdir": item["cwd"]}))
            }
            "FileChange" => Self::new(PATCH_TOOL, as_patch(&item["changes"]).into()),
            "McpToolCall" => {
                let name = format!("mcp__{}__{}", text(item, "server"), text(item, "tool"));
                Self::new(&name.replace('-', "_"), item["arguments"].clone())
            }
            _ => return None,
        })
    }

    /// The patch that it sends, by its own tool or through the shell.
    pub fn patch(&self) -> Option<&str> {
        self.input["command"].as_str().filter(|it| it.contains("*** Begin Patch"))
    }

    pub fn record(self, id: &str, recording: &mut Recording) {
        recording.call_in(self.folder.as_deref(), id, &self.tool, self.input);
    }
}

fn as_patch(changes: &Value) -> String {
    let mut patch = String::from("*** Begin Patch\n");
    for (path, change) in changes.as_object().into_iter().flatten() {
        patch += &match change["type"].as_str() {
            Some("add") => format!(
                "*** Add File: {path}\n+{}\n",
                text(change, "content").trim_end().replace('\n', "\n+")
            ),
            Some("delete") => format!("*** Delete File: {path}\n"),
            _ => {
                let moved = change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n"));
                let (moved, diff) = (moved.unwrap_or_default(), text(change, "unified_diff"));
                format!("*** Update File: {path}\n{moved}{}\n", diff.trim_end())
            }
        };
    }
    patch + "*** End Patch\n"
}

/// Fills a result in from the item that Codex writes when a call ends.
pub fn complete_from_item(result: &mut ToolResult, mut item: Value) {
    let has_failed = item["status"] != "completed" || item["result"]["isError"] == true;
    let parts = ["/aggregated_output", "/stdout", "/stderr", "/result/content", "/error/message"];
    let mut parts = parts.into_iter().map(|pointer| into_text(take(&mut item, pointer)));
    result.output = parts.find(|part| !part.is_empty()).unwrap_or_default();
    result.exit_code = match text(&item, "type") {
        "FileChange" => Some(has_failed.into()),
        _ => item["exit_code"].as_i64().and_then(|code| code.try_into().ok()),
    };
    result.is_error = result.exit_code.is_none().then_some(has_failed);
}

/// The header that differs on every run, and the rest.
pub fn split_header(shown: &str) -> Option<(&str, &str)> {
    let header = &shown[..shown.floor_char_boundary(400)];
    let (header, _) = header.split_once("Output:\n").filter(|it| it.0.contains("Wall time"))?;
    Some((header, &shown[header.len() + "Output:\n".len()..]))
}

/// The reason that a hook gave for denying the call.
pub fn denial(shown: &str) -> Option<&str> {
    let rest = ["Command", "Tool call"].iter().find_map(|start| shown.strip_prefix(start))?;
    let reason = rest.strip_prefix(DENIAL)?;
    let end = [". Command: ", ". Tool: "].iter().find_map(|end| reason.find(end));
    Some(&reason[..end.unwrap_or(reason.len())])
}

/// Fills a result in from what the model was shown. Where that is a hook's words in place of the output, what an
/// item has told stands.
pub fn complete(result: &mut ToolResult, mut shown: String) {
    let code = |line: &str| {
        let code =
            line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
        code?.parse::<i32>().ok()
    };
    let older_form = shown.starts_with("{\"").then(|| serde_json::from_str::<Value>(&shown).ok());
    let older_form = older_form.flatten().filter(|value| value["metadata"]["exit_code"].is_i64());
    if let Some(value) = older_form {
        result.exit_code = value["metadata"]["exit_code"].to_string().parse().ok();
        result.output = string(&value["output"]);
    } else if split_header(&shown).is_some() {
        // A patch sent through the shell has the header of each.
        for _ in 0..if shown.starts_with("Wall time") { 2 } else { 1 } {
            let Some((header, output)) = split_header(&shown) else { break };
            result.exit_code = result.exit_code.or(header.lines().find_map(code));
            let start = shown.len() - output.len();
            shown.drain(..start);
        }
        result.output = shown;
    } else if let Some(reason) = denial(&shown) {
        (result.output, result.is_error) = (reason.to_owned(), Some(true));
    } else if result.failed().is_none() {
        // Only a patch that was applied is shown with a status.
        if result.tool == PATCH_TOOL || shown.starts_with(PATCH_FAILURE) {
            result.is_error = Some(!shown.starts_with("Success"));
        }
        result.output = shown;
    }
}
