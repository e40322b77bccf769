use crate::events::call::ToolKind;
use crate::events::dialect::{Dialect, Field, NEUTRAL};

pub const DIALECT: Dialect = Dialect {
    tools: &[(ToolKind::Search, "find ls")],
    keys: &[(Field::OldText, "oldText"), (Field::NewText, "newText")],
    settings: ".pi",
    harness_dir: Some(".pi/harness"),
    ..NEUTRAL
};
