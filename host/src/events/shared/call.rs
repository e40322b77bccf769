//! Describes any harness's tool call in one form.

use std::path::PathBuf;

use serde_json::Value;

use super::dialect::Field;
use super::effects::{Change, Effects};
use super::path::{self, Base};
use super::{patch, shell};

#[derive(
    Clone, Copy, Debug, PartialEq, strum::Display, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum ToolKind {
    Read,
    Write,
    Edit,
    Search,
    Shell,
    Web,
    Mcp,
    Other,
}

#[derive(Debug)]
pub struct Call {
    pub name: String,
    pub kind: ToolKind,
    /// JSON, with keys sorted.
    pub input: String,
    pub command: Option<String>,
    pub query: Option<String>,
    pub effects: Effects,
}

/// A shell call's line, or the words that stand for one.
pub fn command_line(input: &Value) -> Option<String> {
    match Field::Command.values(input).chain([input]).find(|it| it.is_string() || it.is_array())? {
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
        Self::describe_knowing(tool, input, base, &shell::Known::default())
    }

    pub fn describe_knowing(tool: &str, input: &Value, base: Base, known: &shell::Known) -> Self {
        let mut sorted = input.clone();
        sorted.sort_all_objects();
        let mut call = Self {
            name: tool.to_owned(),
            kind: ToolKind::of(tool),
            input: if sorted.is_null() { "{}".to_owned() } else { sorted.to_string() },
            command: None,
            query: None,
            effects: Effects::default(),
        };
        let cwd = base.absolute(Field::Folder.text(input).unwrap_or("."));
        let base = Base { cwd: &cwd, ..base };
        // A model may name a file as users mention one, and some tools drop that `@`.
        let file = Field::Path.text(input).map(|file| {
            base.absolute(&path::from_file_url(file.strip_prefix('@').unwrap_or(file)))
        });
        match call.kind {
            ToolKind::Shell => {
                call.command = command_line(input);
                let line = call.command.as_deref().unwrap_or_default();
                let is_powershell = tool.eq_ignore_ascii_case("powershell");
                let read = if is_powershell { shell::read_powershell } else { shell::read };
                read(line, base, known, &mut call.effects);
            }
            ToolKind::Read => call.effects.reads.extend(file),
            ToolKind::Search | ToolKind::Web => {
                call.query = Field::Query.text(input).map(str::to_owned);
                call.effects.reads.extend(file);
            }
            ToolKind::Write | ToolKind::Edit => read_edit(input, file, base, &mut call.effects),
            ToolKind::Mcp | ToolKind::Other => {}
        }
        call.effects.drop_repeats();
        call
    }
}

fn read_edit(input: &Value, file: Option<PathBuf>, base: Base, effects: &mut Effects) {
    let Some(path) = file else {
        if let Some(text) = input.as_str().or_else(|| Field::Patch.text(input)) {
            patch::read(text, base, effects);
        }
        return;
    };
    if let Some(content) = Field::Content.text(input) {
        effects.changes.push(Change { path: path.clone(), old: None, new: content.to_owned() });
    }
    for edit in input["edits"].as_array().into_iter().flatten().chain([input]) {
        if let Some(new) = Field::NewText.text(edit) {
            let old = Field::OldText.text(edit).unwrap_or_default();
            effects.changes.push(Change {
                path: path.clone(),
                old: Some(old.to_owned()),
                new: new.to_owned(),
            });
        }
    }
    effects.writes.push(path);
}
