//! Makes a plan from the configuration's layers: which of them are trusted, and what waits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::file::{Config, PolicyConfig};
use super::in_force::Rules;
use super::inputs::{CONFIG_FILE, Files};
use super::plan::{Plan, file_stamp};
use super::trust::{self, Components, Trust, Version};
use super::{ConfigFile, last_good, layers};
use crate::assets;
use crate::sandbox::{Runtime, Source};
use crate::store::Folders;
use crate::store::ledger::digest;
use crate::text::nearest;

const READY_COMMAND: &str = "mc.js ready";

pub struct Sources<'a> {
    pub user: &'a Files,
    pub project: &'a Files,
    pub chosen: &'a Files,
    pub with_bundled: bool,
    pub is_live: bool,
}

#[derive(Default)]
pub struct Resolved {
    pub plan: Plan,
    /// The files that the plan's errors are in.
    pub faulty: BTreeSet<PathBuf>,
    pub rules: Rules,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// The user wrote it, named it or accepted it.
    Trusted,
    /// An accepted version of the project's files, which stays in force while the present one is not.
    Earlier,
    Untrusted,
}

pub struct Layer {
    pub file: ConfigFile,
    pub standing: Standing,
    /// Loading holds a component to its hash, so it cannot be swapped after trust was checked.
    pub components: Components,
}

pub struct Resolver<'a> {
    pub folders: &'a Folders,
    pub runtime: &'a Runtime,
    /// What waits for trust.
    pub held: Vec<String>,
    pub resolved: Resolved,
}

pub fn resolve(sources: &Sources, folders: &Folders, runtime: &Runtime) -> Resolved {
    let mut resolver =
        Resolver { folders, runtime, held: Vec::new(), resolved: Resolved::default() };
    let read = |path: PathBuf, files| ConfigFile::of(&path, files);
    let mut files = [
        read(folders.user_config(), sources.user),
        read(folders.harness_dir.join(CONFIG_FILE), sources.project),
        read(folders.project_config(), sources.chosen),
    ];
    let stored = Trust::stored(folders).unwrap_or_else(|error| {
        resolver.resolved.plan.errors.push(error.to_string());
        None
    });
    let stored = stored.filter(|_| !sources.chosen.contains_key(CONFIG_FILE));
    let accepted = stored.as_ref().map_or(&[][..], |trust| &trust.accepted);
    let mut names: Vec<String> = assets::COMPONENTS.iter().map(|it| it.name.to_owned()).collect();
    add_names(&mut names, files.iter().flatten());
    for (at, file) in files.iter_mut().enumerate() {
        let Some(file) = file else { continue };
        // A project that was never trusted cannot stop the agent by being broken.
        resolver.resolved.plan.errors_block |= file.errors_block && (at != 1 || stored.is_some());
        resolver.take_in(file, &names);
    }

    let [user, project, chosen] = files;
    let trusted = |file: ConfigFile| Layer {
        components: Version::of(folders, &file).components,
        file,
        standing: Standing::Trusted,
    };
    let mut layers: Vec<Layer> = user.map(trusted).into_iter().collect();
    let project =
        project.unwrap_or_else(|| ConfigFile::parse(&folders.harness_dir.join(CONFIG_FILE), ""));
    let (path, has_lost) = (
        project.path.clone(),
        resolver.add_project(&mut layers, project, accepted, sources.is_live),
    );
    layers.extend(chosen.map(trusted));
    add_names(&mut names, layers.iter().map(|layer| &layer.file));

    for name in &names {
        let is_added =
            layers.iter().any(|it| it.entry(name).is_some_and(|it| it.component.is_some()));
        if sources.with_bundled || is_added || assets::bundled(name).is_none() {
            let policy = resolver.policy(name, &names, &layers);
            resolver.resolved.plan.policies.extend(policy);
        }
    }
    resolver.add_host_settings(&layers);
    if has_lost || !resolver.held.is_empty() {
        let has_earlier = layers.iter().any(|layer| layer.standing == Standing::Earlier);
        let state = if stored.is_some() {
            "or a component has changed since it was trusted"
        } else {
            "is not trusted"
        };
        let stays = has_earlier.then(|| "the version that you trusted stays in force".to_owned());
        let waits = (!resolver.held.is_empty())
            .then(|| format!("these wait: {}", resolver.held.join(", ")));
        let outcome = stays.into_iter().chain(waits).collect::<Vec<_>>().join(", and ");
        resolver.resolved.plan.untrusted = Some(format!(
            "{} {state}, so {outcome}. Review it, then run `harness-host trust`.",
            path.display()
        ));
    }
    resolver.resolved
}

fn add_names<'a>(names: &mut Vec<String>, files: impl Iterator<Item = &'a ConfigFile>) {
    for name in files.flat_map(|file| &file.order) {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
}

/// Whether all of `part` is in `whole`.
fn is_within(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, value)| is_within(value, &whole[key])),
        part => part == whole,
    }
}

impl Layer {
    pub fn entry(&self, name: &str) -> Option<&PolicyConfig> {
        self.file.config.policies.get(name)
    }
}

impl Resolver<'_> {
    pub fn report(&mut self, file: &Path, error: String) {
        self.resolved.faulty.insert(file.to_owned());
        self.resolved.plan.errors.push(error);
    }

    /// Reports a layer's faults, and notes where its components are sought.
    fn take_in(&mut self, file: &mut ConfigFile, names: &[String]) {
        file.errors.iter().for_each(|error| self.report(&file.path, error.clone()));
        let named = file.config.policies.values().filter_map(|entry| entry.component.as_ref());
        let sought =
            named.flat_map(|component| trust::component_paths(self.folders, file, component));
        self.resolved.plan.components.extend(sought.map(|path| (path.clone(), file_stamp(&path))));
        for (path, error) in add_settings_files(file, names, self.folders) {
            self.report(&path, error);
        }
    }

    /// What a version of the project's files says that needs trust, whatever its layout.
    fn content(&self, file: &ConfigFile, sources: &impl Fn(&str) -> Option<Source>) -> Value {
        let mut content = file.value.as_object().cloned().unwrap_or_default();
        content.retain(|key, _| !["$schema", "version", "policies"].contains(&key.as_str()));
        for (name, entry) in &file.config.policies {
            let mut settings = entry.settings.clone();
            if let Some(source) = sources(name).filter(|_| !settings.is_empty()) {
                layers::take_additive(&mut settings, &self.settings_schema(&source));
            }
            let mut written = file.value["policies"][name].as_object().cloned().unwrap_or_default();
            written.insert("settings".to_owned(), settings.into());
            written.retain(|_, value| *value != json!({}));
            content.extend(
                (!written.is_empty()).then(|| (format!("policies.{name}"), written.into())),
            );
        }
        content.into()
    }

    /// Adds the project's files and, where they are not as once accepted, the version that was last in
    /// force. Says whether they lack something that this version has.
    fn add_project(
        &mut self,
        layers: &mut Vec<Layer>,
        file: ConfigFile,
        accepted: &[Version],
        is_live: bool,
    ) -> bool {
        let (folders, now) = (self.folders, Version::of(self.folders, &file));
        // No component is run for this unless the user has accepted it.
        let sources = |name: &str| {
            let kept =
                accepted.iter().rev().find_map(|version| version.components.get(name)?.clone());
            let kept = kept.map(|sha256| Source {
                file: Some(trust::kept_component(folders, &sha256)),
                sha256,
            });
            kept.or_else(|| self.source(name, layers))
        };
        let parse = |version: &Version| {
            let mut earlier = version.parse(folders);
            let mut names = assets::COMPONENTS.iter().map(|it| it.name.to_owned()).collect();
            add_names(&mut names, layers.iter().map(|layer| &layer.file).chain([&earlier]));
            add_settings_files(&mut earlier, &names, folders);
            (self.content(&earlier, &sources), earlier)
        };
        let content = self.content(&file, &sources);
        let pointer = trust::pointer(folders);
        let last = last_good::recall(folders, &pointer);
        let in_force = accepted
            .iter()
            .find(|it| Some(digest(Some(it)).to_string()) == last)
            .or(accepted.last());
        // That there once was nothing to trust is no leave to remove what came since.
        let candidates =
            accepted.iter().rev().filter(|it| content != json!({}) || Some(*it) == in_force);
        let same = candidates
            .into_iter()
            .find(|it| it.components == now.components && parse(it).0 == content);
        // Release 1 knew no settings files, so only `config.json` can have been accepted then.
        let is_all_in_json =
            || self.content(&ConfigFile::parse(&file.path, &file.text), &sources) == content;
        let (mut has_lost, mut standing) = (false, Standing::Trusted);
        if same.is_some() && file.errors.is_empty() {
            is_live.then(|| last_good::keep(folders, &pointer, &digest(same).to_string()));
        } else if Trust::release_1_accepted(folders, &now) && is_all_in_json() {
            // Only its hash was kept, which nothing could fall back on.
            let _ = is_live.then(|| Trust::accept(folders, &file, now.clone()));
        } else {
            standing = Standing::Untrusted;
            if let Some(version) = in_force {
                let (earlier, file) = parse(version);
                has_lost = !is_within(&earlier, &content);
                layers.push(Layer {
                    file,
                    standing: Standing::Earlier,
                    components: version.components.clone(),
                });
            }
        }
        layers.push(Layer { file, standing, components: now.components });
        has_lost
    }

    /// A top-level key, which an untrusted project cannot set, and the file that sets it.
    pub fn host_setting<'l, T>(
        &mut self,
        layers: &'l [Layer],
        key: &str,
        read: impl Fn(&'l Config) -> Option<T>,
    ) -> Option<(T, &'l ConfigFile)> {
        let mut found: Option<(T, &ConfigFile)> = None;
        for Layer { file, standing, .. } in layers {
            let Some(value) = read(&file.config) else { continue };
            if *standing != Standing::Untrusted {
                found = Some((value, file));
            } else if found.as_ref().is_none_or(|(_, it)| it.value[key] != file.value[key])
                && !self.held.iter().any(|it| it == key)
            {
                self.held.push(key.to_owned());
            }
        }
        found
    }

    fn add_host_settings(&mut self, layers: &[Layer]) {
        if let Some((model, file)) =
            self.host_setting(layers, "model", |config| config.model.clone())
        {
            match model.fault() {
                Some(fault) => self.report(&file.path, file.fault(&["model"], fault)),
                None => self.resolved.plan.model = Some(model),
            }
        }
        let ready = self.host_setting(layers, "mcReady", |config| config.mc_ready.as_ref());
        let ready = ready.map_or(READY_COMMAND, |(ready, _)| &ready.command);
        self.resolved.plan.ready_command = ready.split_whitespace().map(str::to_owned).collect();
        // A program that is taken for a wrapper has no effects of its own, so this too needs trust.
        self.host_setting(layers, "wrappers", |config| config.wrappers.first());
        let trusted = layers.iter().filter(|layer| layer.standing != Standing::Untrusted);
        self.resolved.plan.wrappers =
            trusted.flat_map(|it| it.file.config.wrappers.clone()).collect();
    }
}

/// Lays each `NAME.toml` over the settings of its policy, and gives the faults with their files.
fn add_settings_files(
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
        layers::merge_settings(
            &mut file.config.policies.entry(name.clone()).or_default().settings,
            settings,
        );
        file.settings_files.insert(name.clone(), settings_file);
    }
    faults
}
