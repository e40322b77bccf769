use harness_policy::files::{self, Entry};
use harness_policy::{Context, Reply, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{counted, old_legacy_entries};
use crate::places::Places;
use crate::run::{EVIDENCE, Run};
use crate::task::{LEGACY_SUFFIX, Task};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PruneLinks {
    /// Remove the links that were made more than this many days ago; 14 unless given.
    days: u32,
}

impl Default for PruneLinks {
    fn default() -> Self {
        Self { days: 14 }
    }
}

impl PruneLinks {
    pub fn run(&self, cx: &Context, places: &Places) -> Result<Reply> {
        let mut removed = Vec::new();
        for entry in old_legacy_entries(cx, places, self.days)? {
            if is_ours(&entry, places).unwrap_or(false) {
                let link = format!("{}/{}", places.legacy_dir, entry.name);
                files::remove(&link)?;
                removed.push(link);
            }
        }
        let text = format!(
            "{}removed {} older than {}",
            removed.iter().map(|link| format!("{link}\n")).collect::<String>(),
            counted(removed.len(), "legacy link"),
            counted(self.days as usize, "day"),
        );
        Reply::new(text, &json!({"removed": removed}))
    }
}

/// Whether this is a link named for a task that leads to a run of that task, or to its evidence.
fn is_ours(entry: &Entry, places: &Places) -> Option<bool> {
    let task = Task::exactly(entry.name.strip_suffix(LEGACY_SUFFIX)?)?;
    let target = places.in_root(entry.link_target.as_deref()?.trim_end_matches('/'))?;
    let run = Run::holding(&target, &places.root)?;
    Some(run.task == task && (target == run.folder || target == run.file(EVIDENCE)))
}
