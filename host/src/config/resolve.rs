//! Makes a plan from the configuration's layers, and says what in them is not in force.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Map;

use super::file::{Config, SharedSet};
use super::in_force::Rules;
use super::inputs::{Files, is_replaced};
use super::layer::{self, Layer, Standing};
use super::plan::{Plan, Policy, file_stamp};
use super::shared::Pins;
use super::trust::{self, Trust};
use super::{ConfigFile, Owner, merge, version};
use crate::assets;
use crate::sandbox::Runtime;
use crate::store::Folders;
use crate::text::{did_you_mean, nearest};

const READY_COMMAND: &str = "mc.js ready";

#[derive(Default)]
pub struct Resolved {
    pub plan: Plan,
    /// The files that the plan's errors are in.
    pub faulty: BTreeSet<PathBuf>,
    pub rules: Rules,
}

pub struct Resolver<'a> {
    pub folders: &'a Folders,
    pub runtime: &'a Runtime,
    /// What waits for trust, by its layer's `config.json`.
    held: BTreeMap<PathBuf, Vec<String>>,
    overruled: Vec<String>,
    /// For each file that is meant for a later host, which of the plan's `unmet` says so.
    too_new: BTreeMap<PathBuf, usize>,
    /// A set is missing, so a policy that nothing provides may be one of its own.
    pub lacks_set: bool,
    pub resolved: Resolved,
}

pub fn resolve(
    owned: &[(Owner, Files)],
    folders: &Folders,
    runtime: &Runtime,
    with_bundled: bool,
    is_live: bool,
) -> Resolved {
    let mut resolver = Resolver::new(folders, runtime);
    let stored = if folders.is_managed_only { Ok(None) } else { Trust::stored(folders) };
    let stored = stored.unwrap_or_else(|error| {
        resolver.resolved.plan.errors.push(error.to_string());
        None
    });
    let stored = stored.filter(|_| !is_replaced(owned));

    let mut layers = Vec::new();
    for (owner, files) in owned {
        let path = owner.config(folders);
        // What was accepted stays in force though the project's files are gone.
        let none = || (*owner == Owner::Project).then(|| ConfigFile::parse(&path, ""));
        let Some(file) = ConfigFile::of(&path, files).or_else(none) else { continue };
        // A project that was never trusted cannot stop the agent by being broken.
        resolver.resolved.plan.errors_block |=
            file.errors_block && (*owner != Owner::Project || stored.is_some());
        let sets = resolver.sets(*owner, &file.config.extends, &layers);
        layers.extend(sets);
        for named in file.config.policies.values().filter_map(|entry| entry.component.as_ref()) {
            let sought = trust::component_paths(folders, &file, named);
            sought.into_iter().for_each(|path| resolver.watch(path));
        }
        layers.push(Layer::own(*owner, file, folders));
    }
    let names = names_in(&layers);
    layers.iter_mut().for_each(|layer| resolver.take_in(layer, &names));
    let accepted = stored.as_ref().map_or(&[][..], |trust| &trust.accepted);
    let has_lost = resolver.weigh_project(&mut layers, accepted, is_live);

    let names = names_in(&layers);
    for name in &names {
        let is_added =
            layers.iter().any(|it| it.entry(name).is_some_and(|it| it.component.is_some()));
        if layer::fixed_by(name, &layers).is_some()
            || (!folders.is_managed_only
                && (with_bundled || is_added || assets::bundled(name).is_none()))
        {
            let policy = resolver.policy(name, &names, &layers);
            resolver.resolved.plan.policies.extend(policy);
        }
    }
    // No other policy rewrites what a managed one is to see.
    resolver.resolved.plan.policies.sort_by_key(|policy| policy.managed.is_none());
    resolver.add_host_settings(&layers, &names);
    resolver.finish(&layers, has_lost, stored.is_some())
}

/// What is wrong with a layer, taken by itself.
pub fn faults_of(mut layer: Layer, folders: &Folders, runtime: &Runtime) -> Vec<String> {
    let mut resolver = Resolver::new(folders, runtime);
    let names = names_in(std::slice::from_ref(&layer));
    resolver.take_in(&mut layer, &names);
    let (layers, mut broken) = (std::slice::from_ref(&layer), Vec::new());
    for name in layer.file.config.policies.keys() {
        let cause = resolver.policy(name, &names, layers).and_then(|policy| policy.broken);
        broken.extend(cause.map(|cause| format!("the policy {name} cannot be used: {cause}")));
    }
    resolver.add_host_settings(layers, &names);
    broken.retain(|_| layer.file.needs.is_none());
    [resolver.resolved.plan.errors, broken].concat()
}

/// The bundled policies, and those that the layers name.
pub fn names_in<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Vec<String> {
    let mut names: Vec<String> = assets::COMPONENTS.iter().map(|it| it.name.to_owned()).collect();
    for name in layers.into_iter().flat_map(|layer| &layer.file.order) {
        add_once(&mut names, name.clone());
    }
    names
}

fn add_once(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl<'a> Resolver<'a> {
    pub fn new(folders: &'a Folders, runtime: &'a Runtime) -> Self {
        Self {
            folders,
            runtime,
            held: BTreeMap::new(),
            overruled: Vec::new(),
            too_new: BTreeMap::new(),
            lacks_set: false,
            resolved: Resolved::default(),
        }
    }

    fn error(&mut self, file: &Path, error: String) {
        self.resolved.faulty.insert(file.to_owned());
        add_once(&mut self.resolved.plan.errors, error);
    }

    /// Says whether it is an error. In a file for a later host, it is only a part that is left out.
    pub fn report(&mut self, file: &Path, fault: String) -> bool {
        let Some(&at) = self.too_new.get(file) else {
            self.error(file, fault);
            return true;
        };
        let message = &mut self.resolved.plan.unmet[at];
        if !message.contains(&fault) {
            *message += &format!("\n  left out: {fault}");
        }
        false
    }

    pub fn hold(&mut self, layer: &Layer, what: String) {
        add_once(self.held.entry(layer.file.path.clone()).or_default(), what);
    }

    pub fn overrule(&mut self, layer: &Layer, key: &str) {
        add_once(&mut self.overruled, format!("{key} in {}", layer.folder().display()));
    }

    /// The plan is made anew when the file changes.
    fn watch(&mut self, path: PathBuf) {
        let stamp = file_stamp(&path);
        self.resolved.plan.components.push((path, stamp));
    }

    /// The pinned copies of these sets, apart from those that are among the layers already.
    pub fn sets(&mut self, owner: Owner, sets: &[SharedSet], beneath: &[Layer]) -> Vec<Layer> {
        let (pins, mut layers) = (Pins::of(owner, self.folders), Vec::<Layer>::new());
        for set in sets {
            let mut present = beneath.iter().chain(&layers).filter_map(|it| it.shared.as_ref());
            if present.any(|it| it.set() == *set) {
                continue;
            }
            self.watch(pins.file(&set.url));
            self.resolved.plan.files.insert(pins.file(&set.url));
            let (layer, unmet) = pins.in_force(set);
            self.lacks_set |= layer.is_none();
            self.resolved.plan.unmet.extend(unmet);
            layers.extend(layer);
        }
        layers
    }

    /// Reads a layer's settings files, and reports its faults.
    pub fn take_in(&mut self, layer: &mut Layer, names: &[String]) {
        if let Some(least) = &layer.file.needs {
            let unmet = &mut self.resolved.plan.unmet;
            self.too_new.extend(layer.file.paths().map(|path| (path.clone(), unmet.len())));
            unmet.push(format!(
                "{} needs harness-host {least} or later, and this is {}. Upgrade it; until then the \
                 rules that it can read stay on.",
                layer.file.path.display(),
                version::THIS
            ));
        }
        if layer.owner.is_managed() && layer.shared.is_none() {
            self.check_permissions(layer);
        }
        let (file, bundled) = (&mut layer.file, || assets::COMPONENTS.iter().map(|it| it.name));
        for name in file.config.on_by_default.keys().filter(|it| assets::bundled(it).is_none()) {
            let message =
                format!("`{name}` is not a bundled policy{}", did_you_mean(name, bundled()));
            self.report(&file.path, file.fault(&["onByDefault", name], &message));
        }
        for part in &file.unread {
            self.report(&file.path, part.clone());
        }
        file.errors.iter().for_each(|error| self.error(&file.path, error.clone()));
        for (path, error) in add_settings_files(file, names, self.folders) {
            self.error(&path, error);
        }
    }

    /// Its rules apply all the same: that they could be changed is no reason to drop them.
    fn check_permissions(&mut self, layer: &Layer) {
        let mut paths = layer.file.paths().map(PathBuf::as_path).chain([layer.folder()]);
        let open = paths.find(|path| {
            self.watch(path.to_path_buf());
            path.metadata().is_ok_and(|it| {
                it.mode() & 0o002 != 0 || (layer.owner == Owner::Managed(0) && it.uid() != 0)
            })
        });
        self.resolved.plan.unmet.extend(open.map(|path| {
            format!(
                "{} is part of the managed layer, and users can change it. Make root its owner and its only writer.",
                path.display()
            )
        }));
    }

    /// A top-level key, and the file that sets it. Neither an untrusted layer nor one over a managed value can.
    pub fn host_setting<'l, T>(
        &mut self,
        layers: &'l [Layer],
        key: &str,
        read: impl Fn(&'l Config) -> Option<T>,
    ) -> Option<(T, &'l ConfigFile)> {
        let mut found: Option<(T, &Layer)> = None;
        for layer in layers {
            let Some(value) = read(&layer.file.config) else { continue };
            let beneath = found.as_ref().map(|(_, beneath)| *beneath);
            if beneath.is_some_and(|it| it.file.value[key] == layer.file.value[key]) {
                continue;
            }
            if beneath.is_some_and(|it| it.owner.is_managed() && it.owner != layer.owner) {
                self.overrule(layer, key);
            } else if layer.is_trusted() {
                found = Some((value, layer));
            } else {
                self.hold(layer, key.to_owned());
            }
        }
        found.map(|(value, layer)| (value, &layer.file))
    }

    fn add_host_settings(&mut self, layers: &[Layer], names: &[String]) {
        let model = self.host_setting(layers, "model", |config| config.model.clone());
        // The judge's own harness runs only the managed layer, and must not put a question itself.
        if let Some((model, file)) = model.filter(|_| !self.folders.is_managed_only) {
            match model.fault() {
                Some(fault) => _ = self.report(&file.path, file.fault(&["model"], fault)),
                None => self.resolved.plan.model = Some(model),
            }
        }
        // Other words for a hand-in would hide it from a managed policy.
        let hears_hand_in = |policy: &Policy| {
            let alone = policy.managed.as_ref().map(|it| it.alone.as_deref().unwrap_or(policy));
            alone.is_some_and(|it| it.routes.events.iter().any(|it| it.event == "mc-ready"))
        };
        let hearing = self.resolved.plan.policies.iter().filter(|policy| hears_hand_in(policy));
        let fixed = hearing.filter_map(|policy| layer::fixed_by(&policy.name, layers)).min();
        let (deciding, bound) = layers.split_at(fixed.unwrap_or(layers.len()));
        let ready = self.host_setting(deciding, "mcReady", |config| config.mc_ready.as_ref());
        let ready = ready.map_or(READY_COMMAND, |(ready, _)| &ready.command);
        for layer in bound {
            if layer.file.config.mc_ready.as_ref().is_some_and(|it| it.command != ready) {
                self.overrule(layer, "mcReady");
            }
        }
        self.resolved.plan.ready_command = ready.split_whitespace().map(str::to_owned).collect();
        let mut trusted = layers.iter().rev().filter(|layer| layer.is_trusted());
        self.resolved.plan.wiki_folder =
            trusted.find_map(|layer| Some(layer.file.config.wiki.as_ref()?.folder.clone()));

        // A program that is taken for a wrapper has no effects of its own, which hides it from every policy.
        let fixed = names.iter().filter_map(|name| layer::fixed_by(name, layers)).min();
        for (at, layer) in layers.iter().enumerate() {
            for wrapper in &layer.file.config.wrappers {
                if self.resolved.plan.wrappers.contains(wrapper) {
                    continue;
                }
                if fixed.is_some_and(|fixed| at >= fixed) {
                    self.overrule(layer, "wrappers");
                } else if layer.is_trusted() {
                    self.resolved.plan.wrappers.push(wrapper.clone());
                } else {
                    self.hold(layer, "wrappers".to_owned());
                }
            }
        }
    }

    /// Words what is not in force. `has_lost` says that the project's files lack part of what was accepted.
    fn finish(mut self, layers: &[Layer], has_lost: bool, was_trusted: bool) -> Resolved {
        let (plan, mut waiting) = (&mut self.resolved.plan, Vec::new());
        for layer in layers.iter().filter(|layer| !layer.is_trusted()) {
            let waits =
                self.held.get(&layer.file.path).map(|it| format!("these wait: {}", it.join(", ")));
            if let Some(pinned) = &layer.shared {
                let command = Pins::of(layer.owner, self.folders).command();
                waiting.extend(waits.map(|waits| {
                    format!(
                        "the shared set {} is not trusted, so {waits}. Run `{command}`.",
                        pinned.set()
                    )
                }));
            } else if has_lost || waits.is_some() {
                let state = match was_trusted {
                    true if layer.file.value.is_null() => "is gone or empty since it was trusted",
                    true => "or a component has changed since it was trusted",
                    false => "is not trusted",
                };
                let has_earlier = layers.iter().any(|layer| layer.standing == Standing::Earlier);
                let stays =
                    has_earlier.then(|| "the version that you trusted stays in force".to_owned());
                let outcome = stays.into_iter().chain(waits).collect::<Vec<_>>().join(", and ");
                plan.project_waits = true;
                waiting.push(format!(
                    "{} {state}, so {outcome}. Review it, then run `harness-host trust`.",
                    layer.file.path.display()
                ));
            }
        }
        waiting.extend(plan.unmet.iter().cloned());
        plan.untrusted = (!waiting.is_empty()).then(|| waiting.join("\n"));
        plan.overruled = (!self.overruled.is_empty()).then(|| {
            let keys = self.overruled.join(", ");
            format!("these have no effect, since they could loosen the managed rules: {keys}")
        });
        self.resolved
    }
}

/// Lays each `NAME.toml` over the settings of its policy, and gives the faults with their files.
pub fn add_settings_files(
    file: &mut ConfigFile,
    names: &[String],
    folders: &Folders,
) -> Vec<(PathBuf, String)> {
    let mut faults = Vec::new();
    for (stem, settings_file) in std::mem::take(&mut file.settings_files) {
        let path = &settings_file.path;
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(&stem)) else {
            // A folder may hold other programs' files too.
            let near = nearest(&stem, names.iter().map(String::as_str))
                .filter(|near| near.len().abs_diff(stem.len()) < 3);
            let named = near.or((folders.chosen_config.as_ref() == Some(path)).then_some("POLICY"));
            faults.extend(named.map(|name| {
                (path.clone(), format!("{} is not read: name it {name}.toml", path.display()))
            }));
            continue;
        };
        let settings: Map<_, _> = settings_file.settings().unwrap_or_else(|fault| {
            faults.push((path.clone(), fault));
            Map::new()
        });
        merge::merge_settings(
            &mut file.config.policies.entry(name.clone()).or_default().settings,
            settings,
        );
        file.settings_files.insert(name.clone(), settings_file);
    }
    faults
}
