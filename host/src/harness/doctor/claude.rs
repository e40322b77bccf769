use anyhow::Result;
use serde_json::Value;

use super::{Examination, read_json};
use crate::harness::Harness;
use crate::harness::wiring::Hooked;

pub fn examine(found: &mut Examination) -> Result<()> {
    found.check_hook_files(Hooked::Claude)?;

    // The first file to set a key wins.
    let local = found.project.folder(Harness::Claude).join("settings.local.json");
    let paths =
        [local, found.project.hooks_file(Hooked::Claude), found.user.hooks_file(Hooked::Claude)];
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
    Ok(())
}
