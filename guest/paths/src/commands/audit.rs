use harness_policy::{Context, Reply, Result, files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{DAY_MS, counted, old_legacy_entries, with_notices};
use crate::path;
use crate::places::Places;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// Count the folders that last changed more than this many days ago; 7 unless given.
    days: u32,
}

impl Default for Audit {
    fn default() -> Self {
        Self { days: 7 }
    }
}

#[derive(Serialize)]
struct Folder {
    path: String,
    bytes: u64,
    days: u64,
}

impl Audit {
    pub fn run(&self, cx: &Context, places: &Places) -> Result<Reply> {
        let (mut folders, mut notices) = (Vec::new(), Vec::new());
        for entry in old_legacy_entries(cx, places, self.days)? {
            let path = format!("{}/{}", places.legacy_dir, entry.name);
            if entry.is_dir()
                && entry.link_target.is_none()
                && path::below(&path, &places.root).is_none()
            {
                let days = (cx.unix_ms - entry.modified_unix_ms) / DAY_MS;
                folders.push(Folder { bytes: size_of(&path, &mut notices), path, days });
            }
        }
        let bytes: u64 = folders.iter().map(|folder| folder.bytes).sum();
        let line =
            |f: &Folder| format!("{:>9}  {:>4} days  {}\n", readable(f.bytes), f.days, f.path);
        let text = format!(
            "{}{} in {} older than {}, {} in all",
            folders.iter().map(line).collect::<String>(),
            counted(folders.len(), "evidence folder"),
            places.legacy_dir,
            counted(self.days as usize, "day"),
            readable(bytes),
        );
        let data = json!({"count": folders.len(), "bytes": bytes, "folders": folders});
        Ok(with_notices(Reply::new(text, &data)?, &notices))
    }
}

/// The bytes of the files in a folder and below it. Links are not followed.
fn size_of(folder: &str, notices: &mut Vec<String>) -> u64 {
    let (mut bytes, mut waiting) = (0, vec![folder.to_owned()]);
    while let Some(folder) = waiting.pop() {
        let entries = files::list_dir(&folder)
            .map_err(|error| notices.push(format!("not measured: {error}")));
        for entry in entries.unwrap_or_default().iter().filter(|entry| entry.link_target.is_none())
        {
            if entry.is_dir() {
                waiting.push(format!("{folder}/{}", entry.name));
            } else {
                bytes += entry.size;
            }
        }
    }
    bytes
}

fn readable(bytes: u64) -> String {
    let units = [("GB", 1_000_000_000), ("MB", 1_000_000), ("kB", 1_000)];
    let Some((unit, size)) = units.into_iter().find(|(_, size)| bytes >= *size) else {
        return format!("{bytes} B");
    };
    let tenths = (bytes + size / 20) / (size / 10);
    format!("{}.{} {unit}", tenths / 10, tenths % 10)
}
