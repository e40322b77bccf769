//! The words that a harness has for its tools and their inputs. An event may use any harness's.

use serde_json::Value;

use super::call::ToolKind;

/// What a key of a tool's input holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Path,
    /// Where the call's relative paths start.
    Folder,
    Command,
    Query,
    /// A whole file.
    Content,
    OldText,
    NewText,
    Patch,
}

/// Names stand in one string, with spaces between.
pub struct Dialect {
    /// Matched in any letter case, and with or without `_` and `-`.
    pub tools: &'static [(ToolKind, &'static str)],
    pub keys: &'static [(Field, &'static str)],
    /// The files and folders that the harness runs, or takes its permissions from, in lower case.
    pub settings: &'static str,
    /// A folder of the harness's that holds our files in place of `.harness`, where it exists.
    pub harness_dir: Option<&'static str>,
    /// The variable in which it gives its project's folder.
    pub project_variable: Option<&'static str>,
}

/// The wire format's own words, and common ones that belong to no harness in particular.
pub const NEUTRAL: Dialect = Dialect {
    tools: &[
        (ToolKind::Shell, "bash sh powershell shell exec run_shell_command"),
        (ToolKind::Read, "read read_file view"),
        (ToolKind::Write, "write write_file create_file"),
        (ToolKind::Edit, "edit edit_file replace str_replace"),
        (ToolKind::Search, "grep glob search"),
        (ToolKind::Web, "fetch"),
    ],
    keys: &[
        (Field::Path, "path filePath absolute_path"),
        (Field::Folder, "cwd"),
        (Field::Command, "command"),
        (Field::Query, "pattern query"),
        (Field::Content, "content file_text"),
        (Field::OldText, "old_str"),
        (Field::NewText, "new_str"),
        (Field::Patch, "command input patch"),
    ],
    settings: ".mcp.json",
    harness_dir: None,
    project_variable: None,
};

pub fn all() -> impl Iterator<Item = &'static Dialect> {
    [&NEUTRAL].into_iter().chain(crate::DIALECTS)
}

impl ToolKind {
    pub fn of(tool: &str) -> Self {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        let mut known = all().flat_map(|dialect| dialect.tools);
        let found =
            known.find(|(_, names)| names.split(' ').any(|it| letters(it).eq(letters(tool))));
        found.map_or(if tool.starts_with("mcp__") { Self::Mcp } else { Self::Other }, |it| it.0)
    }
}

impl Field {
    /// What the input holds under each of this field's keys.
    pub fn values(self, input: &Value) -> impl Iterator<Item = &Value> {
        let known = all().flat_map(|dialect| dialect.keys).filter(move |(field, _)| *field == self);
        known.flat_map(|(_, keys)| keys.split(' ')).filter_map(|key| input.get(key))
    }

    pub fn text(self, input: &Value) -> Option<&str> {
        self.values(input).find_map(Value::as_str)
    }
}
