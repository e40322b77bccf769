//! Settles one policy from its entries in the layers and its component's manifest.

use std::collections::BTreeSet;

use anyhow::anyhow;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::file::PolicyConfig;
use super::layer::{self, Layer, Standing};
use super::plan::{Managed, Origin, Policy, Routes};
use super::resolve::Resolver;
use super::schema::{self, Fault};
use super::{Level, Mode, OnFailure, merge};
use crate::sandbox::grants::Grants;
use crate::sandbox::{Failure, Source, wit};
use crate::store::disk;
use crate::store::ledger::digest;
use crate::text::did_you_mean;
use crate::{assets, limits};

type Settings = Map<String, Value>;

/// Past so many faults in one policy's settings, the rest go unnamed.
const MAX_FAULTS: usize = 20;

fn schema_of(manifest: &wit::Manifest) -> Value {
    serde_json::from_str(&manifest.settings).unwrap_or_default()
}

fn joined(settings: &Settings, added: &Settings) -> Value {
    settings.clone().into_iter().chain(added.clone()).collect()
}

fn at<'a>(value: &'a Value, keys: &[String]) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| {
        value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?))
    })
}

impl Resolver<'_> {
    /// The uppermost component that the user stands behind.
    pub fn source(&self, name: &str, layers: &[Layer]) -> Option<Source> {
        let mut trusted = layers.iter().rev().filter(|layer| layer.is_trusted());
        let configured = trusted.find_map(|layer| layer.component(name, self.folders));
        configured.or_else(|| {
            Some(Source { sha256: assets::bundled(name)?.sha256.to_owned(), file: None })
        })
    }

    pub fn settings_schema(&self, source: &Source) -> Value {
        self.runtime.describe(source, "{}").as_ref().map_or(Value::Null, schema_of)
    }

    pub fn policy(&mut self, name: &str, names: &[String], layers: &[Layer]) -> Option<Policy> {
        let fixed = layer::fixed_by(name, layers);
        let last = layers.last().map(|layer| layer.owner);
        let stronger = layers.partition_point(|it| it.owner.is_managed() && Some(it.owner) != last);
        if fixed.is_none_or(|fixed| fixed > stronger) {
            return self.merged(name, names, layers, None);
        }
        let alone = self.policy(name, names, &layers[..stronger])?;
        if alone.broken.is_some() || layers[stronger..].iter().all(|it| it.entry(name).is_none()) {
            return Some(alone);
        }
        // Whatever else a weaker layer's fault costs, it costs no managed setting.
        let settings = |policy: &Policy| serde_json::from_str(&policy.settings).unwrap_or_default();
        let mut policy = self.merged(name, names, layers, Some(&alone))?;
        if policy.broken.is_some() || !merge::is_within(&settings(&alone), &settings(&policy)) {
            let cause = policy.broken.map(|cause| format!(": {cause}")).unwrap_or_default();
            let message = format!(
                "{name} runs with only its managed rules, as it fails with the others{cause}"
            );
            self.resolved.plan.errors.push(message);
            return Some(alone);
        }
        if policy.settings != alone.settings {
            policy.managed.get_or_insert_default().alone = Some(alone.into());
        }
        Some(policy)
    }

    /// Lays the layers' entries over one another. `alone` is what the stronger, managed ones make of the policy.
    fn merged(
        &mut self,
        name: &str,
        names: &[String],
        layers: &[Layer],
        alone: Option<&Policy>,
    ) -> Option<Policy> {
        let fixed = layer::fixed_by(name, layers);
        let deciding = &layers[..fixed.unwrap_or(layers.len())];
        let Some(source) = self.source(name, deciding) else {
            self.report_missing(name, names, deciding);
            return None;
        };
        let has_settings =
            layers.iter().any(|it| it.entry(name).is_some_and(|entry| !entry.settings.is_empty()));
        let has_wiki = layers.iter().any(|layer| layer.file.config.wiki.is_some());
        let schema =
            if has_settings || has_wiki { self.settings_schema(&source) } else { Value::Null };

        let (mut entries, mut added) = (Vec::new(), Vec::new());
        for (at, layer) in layers.iter().enumerate() {
            let Some(mut entry) = layer.entry(name).cloned() else { continue };
            let additive = merge::take_additive(&mut entry.settings, &schema);
            if layer.standing != Standing::Earlier && !additive.is_empty() {
                added.push((layer, additive));
            }
            if layer.file.needs.is_some() {
                self.drop_unknown(name, layer, &mut entry.settings, &schema);
            }
            entries.push((layer, entry, at >= deciding.len()));
        }
        let open = alone.map(|alone| self.open_rules(alone, &added)).unwrap_or_default();

        let default_in = |layer: &Layer| layer.file.config.on_by_default.get(name).copied();
        let trusted_default = layers.iter().rev().filter(|it| it.is_trusted()).find_map(default_in);
        // As an entry of its own, it cannot be loosened without trust.
        let mut entry = trusted_default.filter(|&is_on| is_on).map(|_| PolicyConfig::default());
        // What the user stands behind.
        let mut vouched = Settings::new();
        let mut origins = Vec::new();
        for (layer, mut over, is_bound) in entries {
            if let Some(managed) = entry.as_ref().filter(|_| is_bound) {
                for key in merge::keep_tightening(&mut over, managed, &open) {
                    self.overrule(layer, &format!("{name}.{key}"));
                }
            }
            if layer.is_trusted() {
                merge::merge_settings(&mut vouched, over.settings.clone());
            } else {
                over = self.without_what_waits(name, layer, over, entry.as_ref(), &source, &schema);
            }
            origins.push((layer, merge::keys(&over)));
            entry = Some(merge::merge(entry.unwrap_or_default(), over));
        }
        let entry = entry.or_else(|| {
            let is_on = layers.iter().rev().find_map(default_in)?;
            Some(PolicyConfig { mode: (!is_on).then_some(Mode::Off), ..PolicyConfig::default() })
        });
        let (is_configured, mut entry) = (entry.is_some(), entry.unwrap_or_default());
        let token_prefixes = schema::keys_of_format(&schema, "token-prefixes")
            .filter_map(|key| Vec::<String>::deserialize(entry.settings.get(key)?).ok());
        let token_prefixes = token_prefixes.flatten().collect();
        let mut wiki_folder = None;
        for key in schema::keys_of_format(&schema, "wiki-folder") {
            wiki_folder = vouched.get(key).and_then(Value::as_str).map(str::to_owned);
            let Some((wiki, _)) =
                self.host_setting(deciding, "wiki", |config| config.wiki.as_ref())
            else {
                continue;
            };
            for settings in [&mut entry.settings, &mut vouched] {
                settings.entry(key).or_insert(wiki.folder.as_str().into());
            }
        }

        let pinned =
            entry.sha256.as_ref().filter(|pinned| !pinned.eq_ignore_ascii_case(&source.sha256));
        let unreadable = source
            .file
            .as_ref()
            .filter(|_| source.sha256.is_empty())
            .and_then(|file| disk::read(file, limits::COMPONENT).err());
        let cause = unreadable.map(|error| anyhow!("cannot be read: {error}"));
        let cause = cause.or(pinned
            .map(|pinned| anyhow!("has the sha256 {}, not the pinned {pinned}", source.sha256)));
        let mut policy = Policy {
            name: name.to_owned(),
            mode: entry.mode.unwrap_or_default(),
            on_failure: entry.on_failure.unwrap_or_default(),
            broken: cause.map(|cause| Failure::unloadable(&source, &cause).to_string()),
            source,
            settings: "{}".to_owned(),
            settings_if_on: None,
            wiki_folder,
            token_prefixes,
            grants: entry.grants.unwrap_or_default(),
            rules: entry.rules,
            ignore: entry.ignore.into_iter().collect(),
            routes: Routes::default(),
            origins: Vec::new(),
            managed: fixed.map(|_| Managed { open, alone: None }),
        };
        let is_on = policy.mode != Mode::Off && policy.broken.is_none();
        if is_on {
            for (layer, tables) in &mut added {
                *tables = self.sound_entries(&policy, layer, std::mem::take(tables));
            }
        }
        let mut tables = Settings::new();
        for (layer, keys) in origins {
            let more = added.iter().find(|(by, _)| std::ptr::eq(*by, layer));
            policy.origins.push(Origin {
                layer: layer.owner.name().to_owned(),
                folder: layer.shared.is_none().then(|| layer.folder().display().to_string()),
                shared: layer.shared.clone(),
                rules: more.map_or(Vec::new(), |(_, it)| merge::add_up(&mut tables, it.clone())),
                keys,
            });
        }
        if is_on {
            let added: Vec<Settings> = added.into_iter().map(|(_, tables)| tables).collect();
            match self.settle(&mut policy, layers, [entry.settings, vouched], &added) {
                Ok((manifest, _)) if !is_configured && wit::has_flag(&manifest, "offByDefault") => {
                    policy.mode = Mode::Off
                }
                Ok((manifest, added)) => self.list_rules(&policy, &manifest, &added),
                Err(failure) => policy.broken = Some(failure.to_string()),
            }
        } else {
            policy.settings_if_on = Some(joined(&vouched, &tables).to_string());
        }
        // A component that needs a later host stops nobody.
        let is_too_new = |layer: &Layer| {
            layer.file.needs.is_some()
                && layer.is_trusted()
                && layer.component(name, self.folders).as_ref() == Some(&policy.source)
        };
        if policy.broken.is_some() && deciding.iter().any(is_too_new) {
            policy.on_failure = OnFailure::Pass;
        }
        Some(policy)
    }

    /// The rules that layers which are not managed add to a managed policy.
    fn open_rules(&self, alone: &Policy, added: &[(&Layer, Settings)]) -> BTreeSet<String> {
        let (mut tables, mut open) = (Settings::new(), BTreeSet::new());
        for (layer, more) in added {
            let new = merge::add_up(&mut tables, more.clone());
            open.extend(new.into_iter().filter(|_| !layer.owner.is_managed()));
        }
        // Naming a rule after one of the policy's own does not open that one.
        match self.runtime.describe(&alone.source, &alone.settings) {
            Ok(manifest) => open.retain(|name| manifest.rules.iter().all(|it| it.name != *name)),
            Err(_) => open.clear(),
        }
        open
    }

    /// Leaves out the settings that only a later host's policy knows, so that they cost no others.
    fn drop_unknown(&mut self, name: &str, layer: &Layer, settings: &mut Settings, schema: &Value) {
        while let Err(Fault { keys, message }) = schema::validate(schema, &settings.clone().into())
            && keys.first().is_some_and(|key| settings.shift_remove(key).is_some())
        {
            self.report(&layer.file.path, format!("{name}: {message}"));
        }
    }

    /// No layer that is trusted gives the policy a component.
    fn report_missing(&mut self, name: &str, names: &[String], layers: &[Layer]) {
        let naming = || layers.iter().filter_map(|layer| Some((layer, layer.entry(name)?)));
        if self.lacks_set || naming().any(|(_, entry)| entry.component.is_some()) {
            let waiting = naming().filter(|(layer, _)| !layer.is_trusted());
            waiting.for_each(|(layer, _)| self.hold_policy(name, layer));
        } else if let Some((Layer { file, .. }, _)) = naming().next_back() {
            let others = names.iter().map(String::as_str).filter(|other| *other != name);
            let message = format!(
                "`{name}` is not a bundled policy and has no `component`{}",
                did_you_mean(name, others)
            );
            self.report(&file.path, file.fault(&["policies", name], &message));
        }
    }

    fn hold_policy(&mut self, name: &str, layer: &Layer) {
        self.hold(layer, format!("the policy {name}"));
        self.resolved.plan.waiting_policies.push(name.to_owned());
    }

    /// What an untrusted entry may do over the trusted ones beneath it.
    fn without_what_waits(
        &mut self,
        name: &str,
        layer: &Layer,
        mut over: PolicyConfig,
        beneath: Option<&PolicyConfig>,
        source: &Source,
        schema: &Value,
    ) -> PolicyConfig {
        if source.file.is_some() || over.component.is_some() {
            let is_same =
                layer.components.get(name).is_none_or(|it| it.as_ref() == Some(&source.sha256));
            if !is_same || (over != PolicyConfig::default() && Some(&over) != beneath) {
                self.hold_policy(name, layer);
            }
            return PolicyConfig::default();
        }
        beneath.into_iter().for_each(|beneath| merge::drop_repeats(&mut over, beneath));
        let held = merge::hold_back(&mut over, beneath, schema);
        held.iter().for_each(|key| self.hold(layer, format!("{name}.{key}")));
        over
    }

    /// The manifest under these settings, if both its schema and the policy take them.
    fn describe(
        &self,
        source: &Source,
        settings: &Value,
    ) -> Result<Result<wit::Manifest, Fault>, Failure> {
        Ok(match self.runtime.describe(source, &settings.to_string()) {
            Ok(manifest) => schema::validate(&schema_of(&manifest), settings).map(|()| manifest),
            Err(Failure::Refused(message)) => {
                schema::validate(&self.settings_schema(source), settings).and_then(|()| {
                    // A refusal may begin with the dotted key that it is about.
                    let named = message
                        .split(": ")
                        .take(2)
                        .map(|keys| keys.split('.').map(str::to_owned).collect::<Vec<_>>());
                    let keys = named
                        .into_iter()
                        .find(|keys| settings.get(&keys[0]).is_some())
                        .unwrap_or_default();
                    Err(Fault { keys, message })
                })
            }
            Err(failure) => return Err(failure),
        })
    }

    /// One layer's additive tables without the entries at fault, so that no layer's mistake costs another's rules.
    fn sound_entries(&mut self, policy: &Policy, layer: &Layer, mut tables: Settings) -> Settings {
        let fault_in =
            |this: &Self, settings: &Value| this.describe(&policy.source, settings).ok()?.err();
        if fault_in(self, &tables.clone().into()).is_none() {
            return tables;
        }
        let mut faults = 0;
        for (table, entries) in
            tables.iter_mut().filter_map(|(key, it)| Some((key, it.as_object_mut()?)))
        {
            entries.retain(|name, entry| {
                let alone = json!({table: {name: entry}});
                let Some(mut fault) = fault_in(self, &alone) else { return true };
                if fault.keys.get(1) != Some(name) {
                    fault.keys = vec![table.clone(), name.clone()];
                }
                faults += 1;
                if faults <= MAX_FAULTS {
                    self.report_setting(
                        policy,
                        std::slice::from_ref(layer),
                        &fault,
                        at(&alone, &fault.keys),
                    );
                }
                false
            });
        }
        tables
    }

    /// Settles the policy's settings, routes and grants, and gives the additive tables that are in force. On a
    /// fault the vouched settings or else the defaults stand in; failing that, the upper layers' tables go.
    fn settle(
        &mut self,
        policy: &mut Policy,
        layers: &[Layer],
        [wanted, vouched]: [Settings; 2],
        added: &[Settings],
    ) -> Result<(wit::Manifest, Settings), Failure> {
        let (none, mut first_fault) = (Settings::new(), None);
        let mut choices = (0..=added.len())
            .rev()
            .flat_map(|kept| [&wanted, &vouched, &none].map(|it| (it, kept)));
        let (manifest, added) = loop {
            let (settings, kept) = choices
                .next()
                .ok_or_else(|| Failure::Refused(first_fault.clone().unwrap_or_default()))?;
            let mut tables = Settings::new();
            added[..kept].iter().for_each(|more| drop(merge::add_up(&mut tables, more.clone())));
            let settings = joined(settings, &tables);
            match self.describe(&policy.source, &settings)? {
                Ok(manifest) => {
                    policy.settings = settings.to_string();
                    break (manifest, tables);
                }
                Err(fault) if first_fault.is_none() => {
                    self.report_setting(policy, layers, &fault, at(&settings, &fault.keys));
                    first_fault = Some(fault.message);
                }
                Err(_) => {}
            }
        };
        policy.routes = Routes::from(&manifest);
        if policy.source.file.is_none() {
            // Only settings that the user stands behind can widen what a bundled policy asks for.
            let describe =
                |settings: Value| self.runtime.describe(&policy.source, &settings.to_string());
            let asking =
                describe(joined(&vouched, &added)).or_else(|_| describe(none.clone().into()))?;
            policy.grants.extend(Grants::asked_by(&asking));
        }
        self.check_rule_names(policy, layers, &manifest);
        Ok((manifest, added))
    }

    fn list_rules(&mut self, policy: &Policy, manifest: &wit::Manifest, added: &Settings) {
        if policy.mode != Mode::Enforce {
            return;
        }
        let mut settings: Value = serde_json::from_str(&policy.settings).unwrap_or_default();
        settings
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|key, _| !added.contains_key(key)));
        let component = policy.source.file.is_some().then_some(&policy.source.sha256);
        let rules = &mut self.resolved.rules;
        rules.insert(
            policy.name.clone(),
            digest((settings, &policy.ignore, component, policy.fails_closed())),
        );
        let declared = manifest.rules.iter().map(|rule| (&rule.name, &Value::Null));
        let added = added.values().filter_map(Value::as_object).flatten();
        for (rule, entry) in declared.chain(added) {
            if policy.rules.get(rule).is_none_or(|level| *level > Level::Note) {
                rules.insert(format!("{}/{rule}", policy.name), digest(entry));
            }
        }
    }

    fn check_rule_names(&mut self, policy: &Policy, layers: &[Layer], manifest: &wit::Manifest) {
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
                let message = format!(
                    "{}: there is no rule `{rule}`{}",
                    policy.name,
                    did_you_mean(rule, known())
                );
                let keys = ["policies", &policy.name, section, key].map(str::to_owned);
                let mut files = layers.iter().rev().map(|layer| &layer.file);
                let Some(file) = files.find(|file| at(&file.value, &keys).is_some()) else {
                    continue;
                };
                let is_error = self.report(&file.path, file.fault(&keys, &message));
                self.resolved.plan.errors_block |=
                    is_error && policy.fails_closed() && policy.mode == Mode::Enforce;
            }
        }
    }

    /// Blames the uppermost file that has this value there, or else any settings for the policy.
    fn report_setting(
        &mut self,
        policy: &Policy,
        layers: &[Layer],
        fault: &Fault,
        value: Option<&Value>,
    ) {
        let (name, message) = (&policy.name, format!("{}: {}", policy.name, fault.message));
        let keys: Vec<String> =
            fault.keys.iter().map(|key| key.split('@').next().unwrap_or(key).to_owned()).collect();
        let mut places = Vec::new();
        for Layer { file, .. } in layers.iter().filter(|layer| layer.entry(name).is_some()) {
            let whole = [&["policies", name, "settings"].map(str::to_owned), &keys[..]].concat();
            places.push((
                file.value["policies"][name]["settings"].clone(),
                &file.path,
                file.fault(&whole, &message),
            ));
            let toml = file.settings_files.get(name);
            places.extend(toml.map(|it| {
                (it.settings().unwrap_or_default().into(), &it.path, it.fault(&keys, &message))
            }));
        }
        let likeness = |settings: &Value| {
            let depth = (0..=keys.len())
                .take_while(|&depth| at(settings, &keys[..depth]).is_some())
                .count();
            (!settings.is_null(), depth, at(settings, &keys) == value)
        };
        let is_error = match places.into_iter().max_by_key(|(settings, ..)| likeness(settings)) {
            Some((_, path, error)) => self.report(path, error),
            None => {
                self.resolved.plan.errors.push(message);
                true
            }
        };
        self.resolved.plan.errors_block |=
            is_error && policy.fails_closed() && policy.mode == Mode::Enforce;
    }
}
