//! The outcome of configuration, and the inputs that it is cached by.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ConfigFile;
use super::{Level, Mode, OnFailure, resolve, trust};
use crate::assets;
use crate::events::path::Base;
use crate::model::Model;
use crate::runtime::grants::Grants;
use crate::runtime::{self, Runtime, Source, wit};
use crate::store::Place;

/// All that an event needs to be routed, small enough for a hook to read at once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub policies: Vec<Policy>,
    /// What is wrong with the configuration. The parts at fault are left out.
    pub errors: Vec<String>,
    /// A part at fault has `"onFailure": "block"`.
    pub errors_block: bool,
    /// What waits until the project is trusted.
    pub untrusted: Option<String>,
    pub model: Option<Model>,
    /// The words that a tracker's command begins with.
    pub ready_command: Vec<String>,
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
    pub grants: Grants,
    pub rules: BTreeMap<String, Level>,
    pub ignore: Vec<(String, Vec<String>)>,
    pub routes: Routes,
}

/// The part of a manifest that decides whether a component is started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Routes {
    pub events: Vec<wit::Subscription>,
    pub active_when: Vec<String>,
    pub checks: Vec<String>,
    pub tools: Vec<String>,
    pub commands_for_people: Vec<String>,
}

impl From<&wit::Manifest> for Routes {
    fn from(manifest: &wit::Manifest) -> Self {
        let commands = |for_people| {
            manifest.commands.iter().filter(move |command| command.for_people == for_people)
        };
        Self {
            events: manifest.events.clone(),
            active_when: manifest.active_when.clone(),
            checks: manifest.checks.clone(),
            tools: commands(false).filter_map(|command| command.tool.clone()).collect(),
            commands_for_people: commands(true).map(|command| command.name.clone()).collect(),
        }
    }
}

/// Where a file's `component` is: from the file's folder, or for a project's file else from the workspace.
pub fn component_path(place: &Place, file: &ConfigFile, component: &str) -> PathBuf {
    let beside = Base { cwd: file.path.parent().unwrap_or(&place.workspace), home: &place.home }
        .absolute(component);
    let in_workspace = place.base().absolute(component);
    if file.path != place.user_config() && !beside.exists() && in_workspace.exists() {
        in_workspace
    } else {
        beside
    }
}

/// Making `.pi/harness` must not turn a project's rules off without a word.
fn shadowed(place: &Place) -> Option<ConfigFile> {
    let (plain, wanted) = (place.workspace.join(".harness/config.json"), place.project_config());
    (plain != wanted && plain.exists()).then(|| {
        let error = format!(
            "{} is not read, since the project has .pi/harness; move it to {}",
            plain.display(),
            wanted.display()
        );
        ConfigFile::unusable(&wanted, error)
    })
}

/// Everything that a plan depends on, read afresh for each event.
pub struct Inputs {
    pub user: Option<ConfigFile>,
    pub project: Option<ConfigFile>,
    /// Changes whenever the plan may.
    pub stamp: Vec<u8>,
}

impl Inputs {
    pub fn read(place: &Place) -> Self {
        let user = ConfigFile::load(&place.user_config(), false);
        let project = ConfigFile::load(&place.project_config(), place.chosen_config.is_some())
            .or_else(|| shadowed(place));
        let mut stamp: Vec<u8> =
            assets::COMPONENTS.iter().flat_map(|bundled| bundled.sha256.bytes()).collect();
        for layer in [&user, &project] {
            stamp.push(0);
            let Some(file) = layer else { continue };
            stamp.extend(format!("{:?} {:?} {}", file.path, file.errors, file.text).bytes());
            for component in
                file.config.policies.values().filter_map(|entry| entry.component.as_ref())
            {
                let path = component_path(place, file, component);
                let seen = path
                    .metadata()
                    .ok()
                    .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
                stamp.extend(format!("{path:?} {seen:?}").bytes());
            }
        }
        if project.is_some() {
            stamp.push(place.chosen_config.is_some().into());
            stamp.extend(fs::read(trust::file(place)).unwrap_or_default());
        }
        Self { user, project, stamp }
    }

    pub fn plan(&self, place: &Place, runtime: &Runtime) -> Plan {
        // A fault may be the machine's, and pass, so only a sound plan is kept.
        let sound = || {
            let plan = resolve::plan(self, place, runtime);
            if plan.policies.iter().any(|policy| policy.broken.is_some()) {
                Err(Box::new(plan))
            } else {
                Ok(plan)
            }
        };
        runtime::memo(&place.cache_dir, "plan", [self.stamp.as_slice()], sound)
            .unwrap_or_else(|plan| *plan)
    }
}
