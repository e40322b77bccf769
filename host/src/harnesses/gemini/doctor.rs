use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{Adapter, HOOKS, settings_file};
use crate::harnesses::Harness;
use crate::harnesses::doctor::{Examination, read_json_with_comments};

pub fn examine(found: &mut Examination) -> Result<()> {
    found.check_hook_files(&HOOKS)?;
    if found.sources.is_empty() {
        return Ok(());
    }
    // The project's settings win.
    let mut are_on = None;
    for path in [&found.project, &found.user].map(settings_file) {
        let settings = read_json_with_comments(&path)?;
        let config = settings.get("/hooksConfig").unwrap_or(&Value::Null);
        are_on = are_on.or(config["enabled"].as_bool());
        let is_listed =
            config["disabled"].as_array().into_iter().flatten().any(|it| it == "harness-host");
        if is_listed || are_on == Some(false) {
            found.problem(
                format!("`hooksConfig` in {} turns our hooks off", path.display()),
                "remove that",
            );
            break;
        }
    }
    if found.depends_on_project() && !is_trusted(found)? {
        found.problem(
            "Gemini CLI does not trust this folder, so it leaves our hooks out, also with --skip-trust",
            "start gemini here and trust the folder, or run `harness-host install gemini --user`",
        );
    }
    Ok(())
}

fn is_trusted(found: &Examination) -> Result<bool> {
    let settings = read_json_with_comments(&settings_file(&found.user))?;
    let saved = read_json_with_comments(&Adapter.folder(&found.user).join("trustedFolders.json"))?;
    let rules = saved.get("").and_then(Value::as_object).into_iter().flatten();
    let nearest = rules
        .filter(|(path, level)| {
            let folder = Path::new(path).ancestors().nth((*level == "TRUST_PARENT").into());
            folder.is_some_and(|folder| found.project.root().starts_with(folder))
        })
        .max_by_key(|(path, _)| path.len());
    Ok(nearest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
        || settings.get("/security/folderTrust/enabled").is_some_and(|it| it == false)
        || std::env::var_os("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|it| it == "true"))
}
