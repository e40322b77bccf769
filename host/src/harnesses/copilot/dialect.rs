use crate::events::call::ToolKind;
use crate::events::dialect::{Dialect, Field, NEUTRAL};

/// With the words of VS Code's own agent.
pub const DIALECT: Dialect = Dialect {
    tools: &[
        (ToolKind::Shell, "run_in_terminal"),
        (ToolKind::Write, "create"),
        (
            ToolKind::Edit,
            "replace_string_in_file multi_replace_string_in_file insert_edit_into_file",
        ),
        (ToolKind::Search, "rg file_search"),
        (ToolKind::Web, "fetch_webpage"),
    ],
    keys: &[(Field::OldText, "oldString"), (Field::NewText, "newString code")],
    settings: ".copilot .github/hooks .github/copilot .github/mcp.json",
    ..NEUTRAL
};
