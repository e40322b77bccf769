use anyhow::Result;
use serde_json::Value;

use super::{HOOKS, settings_file};
use crate::harnesses::doctor::{Examination, read_json};

pub fn examine(found: &mut Examination) -> Result<()> {
    found.check_hook_files(&HOOKS)?;

    // The first file to set a key wins.
    let paths = [&found.local(), &found.project, &found.user].map(settings_file);
    let layers =
        paths.iter().map(|path| Ok((path, read_json(path)?))).collect::<Result<Vec<_>>>()?;
    let turned_on_in = |pointer: &str| {
        let (path, value) =
            layers.iter().find_map(|(path, settings)| Some((path, settings.get(pointer)?)))?;
        (*value == Value::Bool(true)).then(|| path.display())
    };

    if turned_on_in("/enabledPlugins/harness-host@harness-host").is_some() {
        found.found_plugin();
    }
    if let Some(path) = turned_on_in("/disableAllHooks").filter(|_| !found.sources.is_empty()) {
        found.problem(format!("`disableAllHooks` is set in {path}"), "remove it");
    }
    found.check_start_folder();
    Ok(())
}
