//! Describes any harness's tool call in one form.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value;

use super::path::{self, Base};
use super::{patch, shell};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Read,
    Write,
    Edit,
    Search,
    Shell,
    Web,
    Mcp,
    Other,
}

impl Kind {
    pub const NAMES: [&str; 8] =
        ["read", "write", "edit", "search", "shell", "web", "mcp", "other"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn of(tool: &str) -> Self {
        if tool.starts_with("mcp__") {
            return Self::Mcp;
        }
        match tool.to_lowercase().replace(['_', '-'], "").as_str() {
            "bash" | "sh" | "shell" | "shellcommand" | "localshell" | "exec" | "execcommand"
            | "runshellcommand" => Self::Shell,
            "read" | "readfile" | "view" | "viewimage" | "notebookread" => Self::Read,
            "write" | "writefile" | "createfile" => Self::Write,
            "edit" | "editfile" | "multiedit" | "notebookedit" | "applypatch" | "replace"
            | "strreplace" => Self::Edit,
            "grep" | "grepfiles" | "glob" | "find" | "ls" | "listdir" | "search" => Self::Search,
            "webfetch" | "websearch" | "fetch" => Self::Web,
            _ => Self::Other,
        }
    }
}

/// Without `old`, `new` is the whole file.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
}

impl Invocation {
    pub fn program(&self) -> &str {
        self.argv.first().map_or("", |word| shell::program_name(word))
    }
}

/// What a call does, as far as its input tells.
#[derive(Debug, Default)]
pub struct Effects {
    pub invocations: Vec<Invocation>,
    pub changes: Vec<Change>,
    pub reads: Vec<PathBuf>,
    pub writes: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Call {
    pub name: String,
    pub kind: Kind,
    /// JSON, with keys sorted.
    pub input: String,
    pub command: Option<String>,
    pub query: Option<String>,
    pub effects: Effects,
}

const PATH_KEYS: [&str; 6] =
    ["path", "file_path", "filePath", "notebook_path", "absolute_path", "dir_path"];

fn first<'a>(input: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| input[key].as_str())
}

/// A shell call's line, or the words that stand for one.
pub fn command_line(input: &Value) -> Option<String> {
    match [&input["command"], &input["cmd"], input]
        .into_iter()
        .find(|value| value.is_string() || value.is_array())?
    {
        Value::Array(words) => {
            let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
            Some(match words[..] {
                [_, "-c" | "-lc", line] if shell::is_shell(words[0]) => line.to_owned(),
                _ => shell::join(words),
            })
        }
        line => line.as_str().map(str::to_owned),
    }
}

impl Call {
    pub fn describe(tool: &str, input: &Value, base: Base) -> Self {
        let mut sorted = input.clone();
        sorted.sort_all_objects();
        let mut call = Self {
            name: tool.to_owned(),
            kind: Kind::of(tool),
            input: if sorted.is_null() { "{}".to_owned() } else { sorted.to_string() },
            command: None,
            query: None,
            effects: Effects::default(),
        };
        let cwd = base.absolute(first(input, &["workdir", "cwd"]).unwrap_or("."));
        let base = Base { cwd: &cwd, ..base };
        // pi drops a leading `@`.
        let file = first(input, &PATH_KEYS).map(|file| {
            base.absolute(&path::from_file_url(file.strip_prefix('@').unwrap_or(file)))
        });
        match call.kind {
            Kind::Shell => {
                call.command = command_line(input);
                shell::read(call.command.as_deref().unwrap_or_default(), base, &mut call.effects);
            }
            Kind::Read => call.effects.reads.extend(file),
            Kind::Search | Kind::Web => {
                call.query = first(input, &["pattern", "query"]).map(str::to_owned);
                call.effects.reads.extend(file);
            }
            Kind::Write | Kind::Edit => read_edit(input, file, base, &mut call.effects),
            Kind::Mcp | Kind::Other => {}
        }
        for paths in [&mut call.effects.reads, &mut call.effects.writes] {
            let mut seen = HashSet::new();
            paths.retain(|path| seen.insert(path.clone()));
        }
        call
    }
}

fn read_edit(input: &Value, file: Option<PathBuf>, base: Base, effects: &mut Effects) {
    let Some(path) = file else {
        if let Some(text) = input.as_str().or_else(|| first(input, &["command", "input", "patch"]))
        {
            patch::read(text, base, effects);
        }
        return;
    };
    if let Some(content) = first(input, &["content", "file_text"]) {
        effects.changes.push(Change { path: path.clone(), old: None, new: content.to_owned() });
    }
    for edit in input["edits"].as_array().into_iter().flatten().chain([input]) {
        if let Some(new) = first(edit, &["newText", "new_string", "new_str", "new_source"]) {
            let old = first(edit, &["oldText", "old_string", "old_str"]).unwrap_or_default();
            effects.changes.push(Change {
                path: path.clone(),
                old: Some(old.to_owned()),
                new: new.to_owned(),
            });
        }
    }
    effects.writes.push(path);
}

#[cfg(test)]
mod tests;
