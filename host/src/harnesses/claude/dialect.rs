use crate::events::call::ToolKind;
use crate::events::dialect::{Dialect, Field, NEUTRAL};

pub const DIALECT: Dialect = Dialect {
    tools: &[
        (ToolKind::Shell, "Monitor"),
        (ToolKind::Read, "NotebookRead"),
        (ToolKind::Edit, "MultiEdit NotebookEdit"),
        (ToolKind::Web, "WebFetch WebSearch"),
    ],
    keys: &[
        (Field::Path, "file_path notebook_path"),
        (Field::OldText, "old_string"),
        (Field::NewText, "new_string new_source"),
    ],
    settings: ".claude .claude-plugin .claude.json",
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    ..NEUTRAL
};
