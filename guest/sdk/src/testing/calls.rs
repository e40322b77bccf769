//! Tool calls, described by the host's own code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::fake_host::WORLD;
use super::workspace::context;
use crate::events::call::Call;
use crate::events::dialect;
use crate::events::path::{Base, text};
use crate::events::shell::Known;
use crate::{Change, Context, Invocation, Outcome, ToolCall, ToolResult, repo};

/// A call of any tool, by any harness's name for it and its inputs.
///
/// A relative path starts at the fake workspace. When the call is raised as it was made here, it
/// is read again from the context's `cwd`, and through links. A call that you change stays as it is.
pub fn tool(name: &str, input: Value) -> ToolCall {
    to_contract(read_call(&context(), name, &input), Past::default())
}

/// The `calls` import.
pub fn describe(name: &str, input: &str) -> ToolCall {
    tool(name, serde_json::from_str(input).unwrap_or_default())
}

/// A shell line, with the programs that it runs and the files that it reads, writes and removes.
pub fn shell(command: &str) -> ToolCall {
    tool("bash", json!({"command": command}))
}

/// A read of a file.
pub fn read(path: &str) -> ToolCall {
    tool("read", json!({"path": path}))
}

/// A search of the workspace.
pub fn search(query: &str) -> ToolCall {
    tool("grep", json!({"pattern": query}))
}

/// A write of a whole file.
pub fn write(path: &str, content: &str) -> ToolCall {
    tool("write", json!({"content": content, "path": path}))
}

/// An edit that replaces `old` with `new`.
pub fn edit(path: &str, old: &str, new: &str) -> ToolCall {
    tool("edit", json!({"newText": new, "oldText": old, "path": path}))
}

/// What the session so far tells of a call.
#[derive(Clone, Copy, Default)]
pub(super) struct Past {
    pub reply: Option<u32>,
    pub started_ms: Option<u64>,
    pub was_refused: bool,
}

/// The call as the host would hand it over now, unless the test has changed more than its id.
pub(super) fn raised(call: ToolCall, cx: &Context, past: Past) -> ToolCall {
    let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
    if call != (ToolCall { id: call.id.clone(), ..tool(&call.name, input.clone()) }) {
        return call;
    }
    let mut read = read_call(cx, &call.name, &input);
    WORLD.with_borrow(|world| {
        let resolve = |path: &Path, follows_last: bool| {
            let path = text(path);
            Some(if follows_last { world.follow(&path) } else { world.follow_parent(&path) }.into())
        };
        read.effects.follow_links(resolve, |path| path.starts_with(&cx.workspace));
    });
    ToolCall { id: call.id, ..to_contract(read, past) }
}

fn read_call(cx: &Context, name: &str, input: &Value) -> Call {
    let names = dialect::all().filter_map(|dialect| dialect.project_variable);
    let known = Known {
        variables: names.map(|name| (name.to_owned(), cx.workspace.clone())).collect(),
        wrappers: Vec::new(),
        git_root: |folder| Some(repo::head(&text(folder)).ok()?.root.into()),
    };
    let base = Base { cwd: Path::new(&cx.cwd), home: Path::new(&cx.home) };
    Call::describe_knowing(name, input, base, &known)
}

fn to_contract(Call { name, kind, input, command, query, effects }: Call, past: Past) -> ToolCall {
    let texts = |paths: Vec<PathBuf>| paths.iter().map(|path| text(path)).collect::<Vec<_>>();
    let (mut invocations, mut details, mut changes) = (Vec::new(), Vec::new(), Vec::new());
    for run in effects.invocations {
        invocations.push(Invocation { argv: run.argv, cwd: text(&run.cwd) });
        details.push(run.details);
    }
    for change in effects.changes {
        changes.push(Change { path: text(&change.path), old: change.old, new: change.new });
    }
    let extra = json!({
        "removes": texts(effects.removes),
        "unread": effects.unread,
        "reply": past.reply,
        "startedUnixMs": past.started_ms,
        "refused": past.was_refused,
        "statusHidden": effects.status_hidden,
        "details": details,
    });
    ToolCall {
        id: String::new(),
        name,
        kind: kind.to_string(),
        input,
        command,
        invocations,
        query,
        changes,
        reads: texts(effects.reads),
        writes: texts(effects.writes),
        extra: extra.to_string(),
    }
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
