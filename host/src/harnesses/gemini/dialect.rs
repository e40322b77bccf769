use crate::events::call::ToolKind;
use crate::events::dialect::{Dialect, NEUTRAL};

pub const DIALECT: Dialect = Dialect {
    tools: &[
        (ToolKind::Search, "grep_search list_directory"),
        (ToolKind::Web, "google_web_search"),
    ],
    keys: &[],
    settings: ".gemini",
    ..NEUTRAL
};
