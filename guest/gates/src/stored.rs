//! The versioned JSON files that the policy keeps in the harness folder.

use harness_policy::files::{self, Entry};
use harness_policy::{Context, Result};
use policy_common::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;

/// Fields that a later release added, which a rewrite must keep.
pub type Unrecognized = serde_json::Map<String, serde_json::Value>;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

pub fn load<T: DeserializeOwned>(cx: &Context, path: &str) -> Result<Option<T>> {
    let bytes = match files::read(path) {
        Err(error) if error.is_not_found() => return Ok(None),
        read => read?,
    };
    let path = cx.relative(path);
    let text = text::decode(&bytes).map_err(|cause| format!("{path}: {cause}"))?;
    let json = text::without_bom(text);
    let damaged = |error: serde_json::Error| {
        if json.contains("\n<<<<<<< ") || json.starts_with("<<<<<<< ") {
            format!("{path} has an unresolved merge conflict")
        } else {
            format!("{path} cannot be read: {error}")
        }
    };
    let Versioned { version } = serde_json::from_str(json).map_err(damaged)?;
    if version > VERSION {
        let advice = format!("this harness-host reads version {VERSION}, so update it");
        return Err(format!("{path} has version {version}; {advice}").into());
    }
    Ok(Some(serde_json::from_str(json).map_err(damaged)?))
}

pub fn is_of_later_release(path: &str) -> bool {
    let bytes = files::read(path).unwrap_or_default();
    let json = text::without_bom(text::decode(&bytes).unwrap_or_default());
    serde_json::from_str(json).is_ok_and(|Versioned { version }| version > VERSION)
}

/// One field a line, so that changes to different fields merge.
pub fn save(path: &str, value: &impl Serialize) -> Result<()> {
    Ok(files::write(path, serde_json::to_string_pretty(value)? + "\n")?)
}

/// A folder's entries; none where it has not been made yet.
pub fn entries(folder: &str) -> Result<Vec<Entry>> {
    match files::list_dir(folder) {
        Err(error) if error.is_not_found() => Ok(Vec::new()),
        listed => Ok(listed?),
    }
}
