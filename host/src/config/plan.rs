//! The outcome of configuration: which policies run, and how.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Level, Mode, OnFailure};
use crate::model::Model;
use crate::sandbox::grants::Grants;
use crate::sandbox::{Source, wit};
use crate::store::disk::FileStamp;
pub(super) use crate::store::disk::file_stamp;

/// All that an event needs to be routed, small enough for a hook to read at once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub policies: Vec<Policy>,
    /// What is wrong with the configuration. A file at fault gives way to its last good version, or loses the parts at fault.
    pub errors: Vec<String>,
    /// A part at fault has `"onFailure": "block"`.
    pub errors_block: bool,
    /// What waits until the project is trusted.
    pub untrusted: Option<String>,
    /// The policies among that.
    pub waiting_policies: Vec<String>,
    /// Each path at which a component was sought, and what was there.
    pub components: Vec<(PathBuf, Option<FileStamp>)>,
    pub model: Option<Model>,
    /// The words that a tracker's command begins with.
    pub ready_command: Vec<String>,
    pub wrappers: Vec<String>,
    /// What the rules were read from, as named and with links resolved.
    pub files: std::collections::BTreeSet<PathBuf>,
    /// A digest, for `lost_rules`.
    pub rules_in_force: u32,
}

impl Plan {
    pub fn has_current_components(&self) -> bool {
        self.components.iter().all(|(path, stamp)| file_stamp(path) == *stamp)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    pub name: String,
    pub mode: Mode,
    pub on_failure: OnFailure,
    pub source: Source,
    /// Why the component cannot be used.
    pub broken: Option<String>,
    /// JSON.
    pub settings: String,
    /// What a report tries a policy with that is off: JSON, and not validated.
    pub settings_if_on: Option<String>,
    /// Its setting of the format `wiki-folder`, where that is set.
    pub wiki_folder: Option<String>,
    pub grants: Grants,
    pub rules: BTreeMap<String, Level>,
    pub ignore: Vec<(String, Vec<String>)>,
    pub routes: Routes,
}

impl Policy {
    pub fn fails_closed(&self) -> bool {
        self.on_failure == OnFailure::Block
    }
}

/// The part of a manifest that decides whether a component is started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Routes {
    /// With their `mentions` in lower case.
    pub events: Vec<wit::Subscription>,
    pub active_when: Vec<String>,
    pub checks: Vec<String>,
    pub tools: Vec<String>,
    pub commands_for_people: Vec<String>,
    /// A person may let a call that it refused through.
    pub allows_once: bool,
}

impl From<&wit::Manifest> for Routes {
    fn from(manifest: &wit::Manifest) -> Self {
        let commands = |for_people| {
            manifest.commands.iter().filter(move |command| command.for_people == for_people)
        };
        let mut events = manifest.events.clone();
        events
            .iter_mut()
            .flat_map(|it| &mut it.mentions)
            .for_each(|word| *word = word.to_lowercase());
        Self {
            events,
            allows_once: wit::has_flag(manifest, "allowOnce"),
            active_when: manifest.active_when.clone(),
            checks: manifest.checks.clone(),
            tools: commands(false).filter_map(|command| command.tool.clone()).collect(),
            commands_for_people: commands(true).map(|command| command.name.clone()).collect(),
        }
    }
}
