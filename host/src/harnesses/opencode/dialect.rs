use crate::events::call::ToolKind;
use crate::events::dialect::{Dialect, Field, NEUTRAL};

pub const DIALECT: Dialect = Dialect {
    tools: &[(ToolKind::Search, "list")],
    keys: &[(Field::Patch, "patchText")],
    settings: ".opencode opencode.json opencode.jsonc .config/opencode",
    ..NEUTRAL
};
