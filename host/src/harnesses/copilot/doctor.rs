use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{Adapter, HOOKS};
use crate::harnesses::Harness;
use crate::harnesses::doctor::{Examination, read_json_with_comments};

pub fn examine(found: &mut Examination) -> Result<()> {
    found.check_hook_files(&HOOKS)?;
    if found.depends_on_project() && !is_trusted(found)? {
        found.problem(
            "Copilot CLI does not trust this folder, so it skips our hooks without a word",
            "start copilot here and trust the folder, or pass it --trust-folder, or run `harness-host install copilot --user`",
        );
    }
    Ok(())
}

fn is_trusted(found: &Examination) -> Result<bool> {
    let config = read_json_with_comments(&Adapter.folder(&found.user).join("config.json"))?;
    let folders = config.get("/trustedFolders").and_then(Value::as_array).into_iter().flatten();
    let mut folders = folders.filter_map(|it| Path::new(it.as_str()?).canonicalize().ok());
    Ok(folders.any(|folder| found.project.root().starts_with(folder))
        || std::env::var_os("COPILOT_ALLOW_ALL").is_some_and(|it| it == "true"))
}
