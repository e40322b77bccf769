use crate::events::dialect::{Dialect, Field, NEUTRAL};

pub const DIALECT: Dialect = Dialect {
    tools: &[],
    keys: &[(Field::Folder, "working_directory"), (Field::Content, "contents")],
    settings: ".cursor",
    ..NEUTRAL
};
