//! Tool calls as the host would describe them. A relative path starts at the fake workspace.

use serde_json::{Value, json};

use super::workspace::{WORKSPACE, context};
use crate::{Change, Invocation, Outcome, ToolCall, ToolResult};

/// A call of any tool, of kind `other`.
pub fn tool(name: &str, input: Value) -> ToolCall {
    ToolCall {
        id: String::new(),
        name: name.to_owned(),
        kind: "other".to_owned(),
        input: input.to_string(),
        command: None,
        invocations: Vec::new(),
        query: None,
        changes: Vec::new(),
        reads: Vec::new(),
        writes: Vec::new(),
        extra: crate::json::empty(),
    }
}

fn of_kind(kind: &str, name: &str, input: Value) -> ToolCall {
    ToolCall { kind: kind.to_owned(), ..tool(name, input) }
}

/// A shell call, split at `&&`, `||`, `|` and `;` where spaces surround them. Set `reads` and
/// `writes` yourself: only the host works those out.
pub fn shell(command: &str) -> ToolCall {
    let words = shlex::split(command).unwrap_or_default();
    let invocations = words
        .split(|word| matches!(word.as_str(), "&&" | "||" | "|" | ";"))
        .map(|argv| Invocation { argv: argv.to_vec(), cwd: WORKSPACE.to_owned() })
        .collect();
    let call = of_kind("shell", "bash", json!({"command": command}));
    ToolCall { command: Some(command.to_owned()), invocations, ..call }
}

/// The `calls` import, for the tools that this file names.
pub fn describe(name: &str, input: &str) -> ToolCall {
    let input: Value = serde_json::from_str(input).unwrap_or_default();
    let text = |key| input[key].as_str().unwrap_or_default();
    match name {
        "bash" => shell(text("command")),
        "read" => read(text("path")),
        "write" => write(text("path"), text("content")),
        "edit" => edit(text("path"), text("oldText"), text("newText")),
        _ => tool(name, input),
    }
}

/// A read of a file.
pub fn read(path: &str) -> ToolCall {
    let call = of_kind("read", "read", json!({"path": path}));
    ToolCall { reads: vec![context().absolute(path)], ..call }
}

/// A search of the workspace.
pub fn search(query: &str) -> ToolCall {
    let call = of_kind("search", "grep", json!({"pattern": query}));
    ToolCall { query: Some(query.to_owned()), ..call }
}

/// A write of a whole file.
pub fn write(path: &str, content: &str) -> ToolCall {
    changing(
        of_kind("write", "write", json!({"content": content, "path": path})),
        path,
        None,
        content,
    )
}

/// An edit that replaces `old` with `new`.
pub fn edit(path: &str, old: &str, new: &str) -> ToolCall {
    let input = json!({"newText": new, "oldText": old, "path": path});
    changing(of_kind("edit", "edit", input), path, Some(old), new)
}

fn changing(call: ToolCall, path: &str, old: Option<&str>, new: &str) -> ToolCall {
    let path = context().absolute(path);
    let change = Change { path: path.clone(), old: old.map(str::to_owned), new: new.to_owned() };
    ToolCall { changes: vec![change], writes: vec![path], ..call }
}

/// Results for tests.
impl ToolCall {
    /// This call, succeeded.
    pub fn succeeds(self, output: &str) -> ToolResult {
        self.ends(Outcome::Succeeded, output)
    }

    /// This call, failed.
    pub fn fails(self, output: &str) -> ToolResult {
        self.ends(Outcome::Failed, output)
    }

    /// This call, with any outcome.
    pub fn ends(self, outcome: Outcome, output: &str) -> ToolResult {
        ToolResult {
            call: self,
            outcome,
            exit_code: None,
            witnessed: false,
            output: output.to_owned(),
        }
    }
}
