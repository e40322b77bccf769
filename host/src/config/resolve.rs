//! Makes a plan from the configuration's layers and the components' manifests.

use anyhow::anyhow;
use serde_json::{Map, Value};

use super::file::PolicyConfig;
use super::plan::{Plan, Policy, Routes, component_path};
use super::trust::Trust;
use super::{ConfigFile, Mode, OnFailure, layers, schema};
use crate::sandbox::grants::Grants;
use crate::sandbox::{Failure, Runtime, Source, wit};
use crate::store::{Folders, disk};
use crate::text::did_you_mean;
use crate::{assets, limits};

const READY_COMMAND: &str = "mc.js ready";

struct Resolver<'a> {
    folders: &'a Folders,
    runtime: &'a Runtime,
    user: Option<&'a ConfigFile>,
    project: Option<&'a ConfigFile>,
    /// The project's components as the user accepted them; none while it is not trusted.
    trust: Option<Trust>,
    held: Vec<String>,
    plan: Plan,
}

pub fn plan(
    [user, project]: &[Option<ConfigFile>; 2],
    with_bundled: bool,
    folders: &Folders,
    runtime: &Runtime,
) -> Plan {
    let (user, project) = (user.as_ref(), project.as_ref());
    let stored = Trust::stored(folders);
    let trust = project
        .map(|file| Trust::of(folders, file))
        .filter(|now| folders.chosen_config.is_some() || stored.as_ref() == Some(now));
    let mut resolver = Resolver {
        folders,
        runtime,
        user,
        project,
        trust,
        held: Vec::new(),
        plan: Plan::default(),
    };
    // A project that was never trusted cannot stop the agent by being broken.
    let was_trusted = stored.is_some() || folders.chosen_config.is_some();
    resolver.plan.errors =
        user.into_iter().chain(project).flat_map(|file| file.errors.clone()).collect();
    resolver.plan.errors_block =
        user.into_iter().chain(project.filter(|_| was_trusted)).any(|file| file.errors_block);
    let mut names: Vec<&str> = assets::COMPONENTS.iter().map(|bundled| bundled.name).collect();
    for name in user.into_iter().chain(project).flat_map(|file| &file.order) {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    for name in &names {
        let is_added =
            resolver.entries(name).iter().flatten().any(|(_, it)| it.component.is_some());
        if !with_bundled && !is_added && assets::bundled(name).is_some() {
            continue;
        }
        let policy = resolver.policy(name, &names);
        resolver.plan.policies.extend(policy);
    }
    resolver.plan.model = resolver.host_setting("model", |file| file.config.model.clone());
    if let Some(fault) = resolver.plan.model.as_ref().and_then(|model| model.fault()) {
        let file =
            project.filter(|file| resolver.trust.is_some() && file.config.model.is_some()).or(user);
        resolver.plan.errors.extend(file.map(|file| file.fault(&["model"], fault)));
        resolver.plan.model = None;
    }
    let ready = resolver.host_setting("mcReady", |file| file.config.mc_ready.clone());
    resolver.plan.ready_command = ready
        .as_ref()
        .map_or(READY_COMMAND, |ready| &ready.command)
        .split_whitespace()
        .map(str::to_owned)
        .collect();
    if let Some(file) = project.filter(|_| !resolver.held.is_empty()) {
        resolver.plan.untrusted = Some(format!(
            "{} {}, so these wait: {}. Review it, then run `harness-host trust`.",
            file.path.display(),
            if stored.is_some() {
                "or a component has changed since it was trusted"
            } else {
                "is not trusted"
            },
            resolver.held.join(", "),
        ));
    }
    resolver.plan
}

fn settings_schema(manifest: &wit::Manifest) -> Value {
    serde_json::from_str(&manifest.settings).unwrap_or_default()
}

impl<'a> Resolver<'a> {
    /// A top-level key, which an untrusted project cannot set.
    fn host_setting<T>(&mut self, key: &str, read: impl Fn(&ConfigFile) -> Option<T>) -> Option<T> {
        let mut from_project = self.project.and_then(&read);
        if self.trust.is_none() && from_project.take().is_some() {
            self.held.push(key.to_owned());
        }
        from_project.or_else(|| self.user.and_then(read))
    }

    fn entries(&self, name: &str) -> [Option<(&'a ConfigFile, &'a PolicyConfig)>; 2] {
        [self.user, self.project].map(|file| Some((file?, file?.config.policies.get(name)?)))
    }

    fn policy(&mut self, name: &str, names: &[&str]) -> Option<Policy> {
        let [user, mut project] = self.entries(name);
        let has_component = |layer: &Option<(&ConfigFile, &PolicyConfig)>| {
            layer.is_some_and(|(_, entry)| entry.component.is_some())
        };
        let bundled = assets::bundled(name);
        if bundled.is_none() && !has_component(&user) && !has_component(&project) {
            let others = names.iter().copied().filter(|other| *other != name);
            let message = format!(
                "`{name}` is not a bundled policy and has no `component`{}",
                did_you_mean(name, others)
            );
            self.plan.errors.extend(
                project.or(user).map(|(file, _)| file.fault(&["policies", name], &message)),
            );
            return None;
        }
        if self.trust.is_none()
            && (has_component(&user) || has_component(&project))
            && project.take().is_some()
        {
            self.held.push(format!("the policy {name}"));
            self.plan.waiting_policies.push(name.to_owned());
        }
        let (source, unreadable) = match [project, user].into_iter().find(has_component).flatten() {
            Some((file, entry)) => self.source(name, file, entry),
            None => (Source { sha256: bundled?.sha256.to_owned(), file: None }, None),
        };

        let own = user.map(|(_, entry)| entry.clone());
        let mut shared = project.map(|(_, entry)| entry.clone()).unwrap_or_default();
        let defaults = || self.runtime.describe(&source, "{}").ok();
        if self.trust.is_none() && project.is_some() {
            let schema = if shared.settings.is_empty() {
                Value::Null
            } else {
                defaults().as_ref().map_or(Value::Null, settings_schema)
            };
            let held = layers::hold_back(&mut shared, own.as_ref(), &schema);
            self.held.extend(held.into_iter().map(|key| format!("{name}.{key}")));
        }
        let own = own.unwrap_or_default();
        let entry = layers::merge(own.clone(), shared);
        let pinned =
            entry.sha256.as_ref().filter(|pinned| !pinned.eq_ignore_ascii_case(&source.sha256));
        let mut policy = Policy {
            name: name.to_owned(),
            mode: entry.mode.unwrap_or_default(),
            on_failure: entry.on_failure.unwrap_or_default(),
            broken: unreadable.or(pinned.map(|pinned| {
                let cause = anyhow!("has the sha256 {}, not the pinned {pinned}", source.sha256);
                Failure::unloadable(&source, &cause).to_string()
            })),
            source,
            settings: "{}".to_owned(),
            grants: entry.grants.unwrap_or_default(),
            rules: entry.rules,
            ignore: entry.ignore.into_iter().collect(),
            routes: Routes::default(),
        };
        if policy.mode != Mode::Off && policy.broken.is_none() {
            policy.broken = self
                .describe(&mut policy, entry.settings, own.settings)
                .err()
                .map(|failure| failure.to_string());
        }
        Some(policy)
    }

    fn source(
        &self,
        name: &str,
        file: &ConfigFile,
        entry: &PolicyConfig,
    ) -> (Source, Option<String>) {
        let path =
            component_path(self.folders, file, entry.component.as_deref().unwrap_or_default());
        let hashed = disk::read(&path, limits::COMPONENT).map(|bytes| disk::sha256(&bytes));
        let fault = hashed
            .as_ref()
            .err()
            .map(|error| format!("{} cannot be read: {error}", path.display()));
        // Loading holds the file to this hash, so it cannot be swapped after trust was checked.
        let trusted = self.trust.as_ref().filter(|_| file.path != self.folders.user_config());
        let sha256 =
            trusted.map_or(hashed.ok(), |trust| trust.components.get(name).cloned().flatten());
        (Source { sha256: sha256.unwrap_or_default(), file: Some(path) }, fault)
    }

    /// Settles the policy's settings, routes and grants. Settings at fault are reported, and the
    /// user's own, or else the defaults, stand in.
    fn describe(
        &mut self,
        policy: &mut Policy,
        merged: Map<String, Value>,
        own: Map<String, Value>,
    ) -> Result<(), Failure> {
        let own = Value::Object(own).to_string();
        let merged = Value::Object(merged);
        policy.settings = merged.to_string();
        let describe = |settings: &str| self.runtime.describe(&policy.source, settings);
        let described = describe(&policy.settings);
        let schema = match &described {
            Ok(manifest) => settings_schema(manifest),
            Err(Failure::Refused(_)) => {
                describe("{}").as_ref().map_or(Value::Null, settings_schema)
            }
            Err(_) => return described.map(drop),
        };
        let checked = schema::validate(&schema, &merged).and_then(|()| {
            described
                .map_err(|refusal| schema::Fault { keys: Vec::new(), message: refusal.to_string() })
        });
        let manifest = match checked {
            Ok(manifest) => manifest,
            Err(fault) => {
                let stand_in = [own.as_str(), "{}"]
                    .into_iter()
                    .find_map(|settings| Some((settings, describe(settings).ok()?)));
                self.report(policy, "settings", &fault.keys, &fault.message);
                let (settings, manifest) = stand_in.ok_or(Failure::Refused(fault.message))?;
                settings.clone_into(&mut policy.settings);
                manifest
            }
        };
        policy.routes = Routes::from(&manifest);
        if policy.source.file.is_none() {
            // Only settings that the user stands behind can widen what a bundled policy asks for.
            let vouched = if self.trust.is_some() || policy.settings == own {
                None
            } else {
                Some(own.as_str())
            };
            let vouched = vouched.map(|own| {
                self.runtime
                    .describe(&policy.source, own)
                    .or_else(|_| self.runtime.describe(&policy.source, "{}"))
            });
            policy
                .grants
                .extend(Grants::asked_by(vouched.transpose()?.as_ref().unwrap_or(&manifest)));
        }
        self.check_rule_names(policy, &manifest);
        Ok(())
    }

    fn check_rule_names(&mut self, policy: &Policy, manifest: &wit::Manifest) {
        let known = || manifest.rules.iter().map(|rule| rule.name.as_str());
        let levels = policy.rules.keys().map(|rule| ("rules", rule, rule));
        let ignored = policy
            .ignore
            .iter()
            .flat_map(|(glob, rules)| rules.iter().map(move |rule| ("ignore", glob, rule)));
        for (section, key, rule) in levels.chain(ignored) {
            if !manifest.rules.is_empty()
                && (section, rule.as_str()) != ("ignore", "*")
                && !known().any(|name| name == rule)
            {
                self.report(
                    policy,
                    section,
                    std::slice::from_ref(key),
                    &format!("there is no rule `{rule}`{}", did_you_mean(rule, known())),
                );
            }
        }
    }

    /// Blames the uppermost file that has these keys.
    fn report(&mut self, policy: &Policy, section: &str, keys: &[String], message: &str) {
        let keys: Vec<&str> = ["policies", &policy.name, section]
            .into_iter()
            .chain(keys.iter().map(String::as_str))
            .collect();
        let has_keys = |file: &&ConfigFile| {
            keys.iter()
                .try_fold(&file.value, |value, key| {
                    value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?))
                })
                .is_some()
        };
        let message = format!("{}: {message}", policy.name);
        let file =
            self.project.into_iter().chain(self.user).find(has_keys).or(self.project).or(self.user);
        self.plan
            .errors
            .push(file.map_or_else(|| message.clone(), |file| file.fault(&keys, &message)));
        self.plan.errors_block |=
            policy.on_failure == OnFailure::Block && policy.mode == Mode::Enforce;
    }
}
