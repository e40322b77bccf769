use crate::events::call::ToolKind;
use crate::events::dialect::{Dialect, Field, NEUTRAL};

pub const DIALECT: Dialect = Dialect {
    tools: &[
        (ToolKind::Shell, "shell_command local_shell exec_command"),
        (ToolKind::Read, "view_image"),
        (ToolKind::Edit, "apply_patch"),
        (ToolKind::Search, "grep_files list_dir"),
    ],
    keys: &[(Field::Command, "cmd"), (Field::Folder, "workdir dir_path")],
    settings: ".codex",
    ..NEUTRAL
};
