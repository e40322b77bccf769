//! The outcome of configuration: which policies run, and how.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::shared::Pinned;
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
    /// All that waits for the user to act, a line each: what lacks trust, and `unmet`.
    pub untrusted: Option<String>,
    /// Part of the project's own files waits for `trust`.
    pub project_waits: bool,
    /// The policies that wait for trust.
    pub waiting_policies: Vec<String>,
    /// What the configuration needs and this machine lacks, such as a shared set or a later host. It stops nobody.
    pub unmet: Vec<String>,
    /// What has no effect, since it would loosen the managed layer.
    pub overruled: Option<String>,
    /// Each path at which a component or a shared set was sought, and what was there.
    pub components: Vec<(PathBuf, Option<FileStamp>)>,
    pub model: Option<Model>,
    /// The words that a tracker's command begins with.
    pub ready_command: Vec<String>,
    pub wrappers: Vec<String>,
    /// `wiki.folder`, from the uppermost layer that is trusted.
    pub wiki_folder: Option<String>,
    /// What the rules were read from, as named and with links resolved.
    pub files: BTreeSet<PathBuf>,
    /// A digest, for `lost_rules`.
    pub rules_in_force: u32,
}

impl Plan {
    /// How the user's own tokens begin, which the journal and reports mask.
    pub fn token_prefixes(&self) -> Vec<String> {
        self.policies.iter().flat_map(|policy| policy.token_prefixes.clone()).collect()
    }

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
    /// Its settings of the format `token-prefixes`, whether or not it is on.
    pub token_prefixes: Vec<String>,
    pub grants: Grants,
    pub rules: BTreeMap<String, Level>,
    pub ignore: Vec<(String, Vec<String>)>,
    pub routes: Routes,
    /// What each layer says of it, from the lowest.
    pub origins: Vec<Origin>,
    pub managed: Option<Managed>,
}

/// One layer's part in a policy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    /// Its owner's name.
    pub layer: String,
    /// The folder of its files, unless it is a shared set.
    pub folder: Option<String>,
    pub shared: Option<Pinned>,
    /// The rules that it adds.
    pub rules: Vec<String>,
    /// The other keys that it sets.
    pub keys: Vec<String>,
}

/// The managed layer has turned the policy on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Managed {
    /// The rules that weaker layers have added, which remain theirs to lift.
    pub open: BTreeSet<String>,
    /// The policy without the weaker layers, for when what they add makes it fail.
    pub alone: Option<Box<Policy>>,
}

impl Policy {
    pub fn fails_closed(&self) -> bool {
        self.on_failure == OnFailure::Block
    }

    /// Whether neither a person nor a comment in a file can lift the rule.
    pub fn is_managed(&self, rule: &str) -> bool {
        self.managed.as_ref().is_some_and(|managed| !managed.open.contains(rule))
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
    /// One instance may serve many calls.
    pub is_reusable: bool,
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
            is_reusable: wit::has_flag(manifest, "reusable"),
            active_when: manifest.active_when.clone(),
            checks: manifest.checks.clone(),
            tools: commands(false).filter_map(|command| command.tool.clone()).collect(),
            commands_for_people: commands(true).map(|command| command.name.clone()).collect(),
        }
    }
}
