//! The outcome of configuration, and the inputs that it is cached by.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::ConfigFile;
use super::{Level, Mode, OnFailure, resolve, trust};
use crate::events::path::Base;
use crate::model::Model;
use crate::sandbox::grants::Grants;
use crate::sandbox::{self, Runtime, Source, wit};
use crate::store::{Folders, PLAIN_HARNESS_DIR, disk};
use crate::{assets, limits};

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
    /// The policies among that.
    pub waiting_policies: Vec<String>,
    /// Each path at which a component was sought, and what was there.
    pub components: Vec<(PathBuf, Option<FileStamp>)>,
    pub model: Option<Model>,
    /// The words that a tracker's command begins with.
    pub ready_command: Vec<String>,
}

type FileStamp = (u64, u64, i64, i64);

fn file_stamp(path: &Path) -> Option<FileStamp> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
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
    pub grants: Grants,
    pub rules: BTreeMap<String, Level>,
    pub ignore: Vec<(String, Vec<String>)>,
    pub routes: Routes,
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
            active_when: manifest.active_when.clone(),
            checks: manifest.checks.clone(),
            tools: commands(false).filter_map(|command| command.tool.clone()).collect(),
            commands_for_people: commands(true).map(|command| command.name.clone()).collect(),
        }
    }
}

/// Where a file's `component` may be: from the file's folder, and for a project's file from the workspace.
fn component_paths(folders: &Folders, file: &ConfigFile, component: &str) -> Vec<PathBuf> {
    let beside =
        Base { cwd: file.path.parent().unwrap_or(&folders.workspace), home: &folders.home };
    let bases =
        [beside].into_iter().chain((file.path != folders.user_config()).then(|| folders.base()));
    bases.map(|base| base.absolute(component)).collect()
}

pub fn component_path(folders: &Folders, file: &ConfigFile, component: &str) -> PathBuf {
    let mut paths = component_paths(folders, file, component);
    paths.swap_remove(paths.iter().position(|path| path.exists()).unwrap_or(0))
}

/// The files that a plan depends on. They are read for each event, and parsed only when they have changed.
pub struct Inputs {
    user: io::Result<Vec<u8>>,
    project: io::Result<Vec<u8>>,
    /// A `.harness/config.json` that another harness folder hides.
    shadowed: Option<PathBuf>,
    with_bundled: bool,
    /// Changes whenever the files do.
    pub stamp: Vec<u8>,
}

impl Inputs {
    pub fn read(folders: &Folders, with_bundled: bool) -> Self {
        let paths = [folders.user_config(), folders.project_config()];
        let [user, project] = paths.each_ref().map(|path| disk::read(path, limits::CONFIG));
        let plain = folders.workspace.join(PLAIN_HARNESS_DIR).join("config.json");
        let shadowed = Some(plain).filter(|plain| *plain != paths[1] && plain.exists());
        let bundled = assets::COMPONENTS.iter().filter(|_| with_bundled);
        let mut stamp: Vec<u8> = bundled.flat_map(|bundled| bundled.sha256.bytes()).collect();
        for (path, contents) in paths.iter().zip([&user, &project]) {
            match contents {
                Ok(bytes) => {
                    stamp.extend([format!("{path:?} {}", bytes.len()).as_bytes(), bytes].concat())
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => stamp.push(0),
                Err(error) => stamp.extend(format!("{path:?} {error}").bytes()),
            }
        }
        stamp.extend(format!("{shadowed:?} {:?}", folders.chosen_config).bytes());
        if project.is_ok() {
            stamp.extend(fs::read(trust::file(folders)).unwrap_or_default());
        }
        Self { user, project, shadowed, with_bundled, stamp }
    }

    pub fn user(&self, folders: &Folders) -> Option<ConfigFile> {
        ConfigFile::of(&folders.user_config(), &self.user, false)
    }

    pub fn project(&self, folders: &Folders) -> Option<ConfigFile> {
        let wanted = folders.project_config();
        // Making another harness folder must not turn a project's rules off without a word.
        ConfigFile::of(&wanted, &self.project, folders.chosen_config.is_some()).or_else(|| {
            let used = folders.harness_dir.strip_prefix(&folders.workspace).ok()?.display();
            let (plain, to) = (self.shadowed.as_ref()?.display(), wanted.display());
            let error =
                format!("{plain} is not read, since the project has {used}; move it to {to}");
            Some(ConfigFile::unusable(&wanted, error))
        })
    }

    pub fn plan(&self, folders: &Folders, runtime: &Runtime) -> Plan {
        let key = [self.stamp.as_slice()];
        let cached = sandbox::remembered(&folders.cache_dir, "plan", key);
        cached.filter(Plan::has_current_components).unwrap_or_else(|| {
            let layers = [self.user(folders), self.project(folders)];
            let sought = layers.iter().flatten().flat_map(|file| {
                let named = file.config.policies.values().filter_map(|it| it.component.as_ref());
                named.flat_map(|component| component_paths(folders, file, component))
            });
            let components = sought.map(|path| (path.clone(), file_stamp(&path))).collect();
            let plan =
                Plan { components, ..resolve::plan(&layers, self.with_bundled, folders, runtime) };
            // A fault may be the machine's, and pass, so only a sound plan is kept.
            if plan.policies.iter().all(|policy| policy.broken.is_none()) {
                sandbox::remember(&folders.cache_dir, "plan", key, &plan);
            }
            plan
        })
    }
}
