//! How one layer's entry for a policy lies over those beneath it.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::file::PolicyConfig;
use super::{Level, schema};

/// Objects merge key by key; any other value replaces the one beneath.
pub fn merge_settings(beneath: &mut Map<String, Value>, over: Map<String, Value>) {
    for (key, value) in over {
        match (beneath.get_mut(&key), value) {
            (Some(Value::Object(inner)), Value::Object(more)) => merge_settings(inner, more),
            (_, value) => drop(beneath.insert(key, value)),
        }
    }
}

/// Takes out the tables whose entries only restrict. Those need no trust, and all layers' apply together.
pub fn take_additive(settings: &mut Map<String, Value>, within: &Value) -> Map<String, Value> {
    let is_additive = |(key, value): &(String, Value)| {
        value.is_object()
            && schema::field(within, key).is_some_and(|it| schema::has_format(it, &["additive"]))
    };
    let taken;
    (taken, *settings) = std::mem::take(settings).into_iter().partition(is_additive);
    taken
}

/// An entry whose name is taken by a different one becomes `NAME@2`. Gives the names of those that are new.
pub fn add_up(tables: &mut Map<String, Value>, more: Map<String, Value>) -> Vec<String> {
    let mut new = Vec::new();
    for (key, entries) in more {
        let table = tables.entry(key).or_insert_with(|| Map::new().into());
        for (name, entry) in entries.as_object().into_iter().flatten() {
            let mut names =
                [name.clone()].into_iter().chain((2..).map(|number| format!("{name}@{number}")));
            let name = names.find(|name| table.get(name).is_none_or(|taken| taken == entry));
            if let Some(name) = name.filter(|name| table.get(name).is_none()) {
                table[&name] = entry.clone();
                new.push(name);
            }
        }
    }
    new
}

/// Whether all of `part` is in `whole`.
pub fn is_within(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(key, value)| is_within(value, &whole[key])),
        part => part == whole,
    }
}

/// The keys that an entry sets.
pub fn keys(entry: &PolicyConfig) -> Vec<String> {
    let plain = [
        ("mode", entry.mode.is_some()),
        ("component", entry.component.is_some()),
        ("sha256", entry.sha256.is_some()),
        ("grants", entry.grants.is_some()),
        ("onFailure", entry.on_failure.is_some()),
        ("ignore", !entry.ignore.is_empty()),
    ];
    let plain = plain.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.to_owned());
    let settings = entry.settings.keys().map(|key| format!("settings.{key}"));
    plain.chain(settings).chain(entry.rules.keys().map(|rule| format!("rules.{rule}"))).collect()
}

/// Takes from an entry all that could loosen a managed one, and names it. The `open` rules are not managed.
pub fn keep_tightening(
    over: &mut PolicyConfig,
    managed: &PolicyConfig,
    open: &BTreeSet<String>,
) -> Vec<String> {
    drop_repeats(over, managed);
    let mut looser = PolicyConfig {
        mode: over.mode.take_if(|mode| *mode < managed.mode.unwrap_or_default()),
        on_failure: over.on_failure.take_if(|it| *it < managed.on_failure.unwrap_or_default()),
        component: over.component.take(),
        sha256: over.sha256.take(),
        grants: over.grants.take(),
        // Only the policy knows which way a setting goes.
        settings: std::mem::take(&mut over.settings),
        ..PolicyConfig::default()
    };
    let lowers = |rule: &String, level: &mut Level| {
        !open.contains(rule) && *level < managed.rules.get(rule).copied().unwrap_or(Level::Error)
    };
    looser.rules = over.rules.extract_if(.., lowers).collect();
    let hides = |_: &String, rules: &mut Vec<String>| rules.iter().any(|it| !open.contains(it));
    looser.ignore = over.ignore.extract_if(.., hides).collect();
    keys(&looser)
}

/// Takes out of an entry what the one beneath says already.
pub fn drop_repeats(over: &mut PolicyConfig, beneath: &PolicyConfig) {
    over.sha256.take_if(|it| Some(&*it) == beneath.sha256.as_ref());
    over.grants.take_if(|it| Some(&*it) == beneath.grants.as_ref());
    over.settings.retain(|key, value| beneath.settings.get(key) != Some(value));
    over.rules.retain(|rule, level| beneath.rules.get(rule) != Some(level));
    over.ignore.retain(|glob, rules| beneath.ignore.get(glob) != Some(rules));
}

pub fn merge(mut user: PolicyConfig, project: PolicyConfig) -> PolicyConfig {
    // What the user gave to one component is not another's.
    if project.component.is_some() {
        (user.sha256, user.grants) = (None, None);
    }
    merge_settings(&mut user.settings, project.settings);
    user.rules.extend(project.rules);
    user.ignore.extend(project.ignore);
    PolicyConfig {
        mode: project.mode.or(user.mode),
        component: project.component.or(user.component),
        sha256: project.sha256.or(user.sha256),
        grants: project.grants.or(user.grants),
        on_failure: project.on_failure.or(user.on_failure),
        ..user
    }
}

/// Takes from an untrusted project's entry for a bundled policy what must wait, and names it.
pub fn hold_back(
    project: &mut PolicyConfig,
    user: Option<&PolicyConfig>,
    settings_schema: &Value,
) -> Vec<String> {
    let mut held = Vec::new();
    let mut hold = |key: &str, taken: bool| held.extend(taken.then(|| key.to_owned()));
    hold("sha256", project.sha256.take().is_some());
    hold("grants", project.grants.take().is_some());
    let own_choice = user.and_then(|user| user.on_failure).unwrap_or_default();
    hold("onFailure", project.on_failure.take().is_some_and(|choice| choice != own_choice));
    if let Some(user) = user {
        hold("mode", project.mode.take_if(|mode| *mode < user.mode.unwrap_or_default()).is_some());
        // Any setting may undo what another of the user's was meant to do.
        if !user.settings.is_empty() {
            project.settings.retain(|key, value| {
                hold(&format!("settings.{key}"), user.settings.get(key) != Some(value));
                false
            });
        }
        hold("ignore", !std::mem::take(&mut project.ignore).is_empty());
        project.rules.retain(|rule, level| {
            let weakens = *level < user.rules.get(rule).copied().unwrap_or(Level::Error);
            hold(&format!("rules.{rule}"), weakens);
            !weakens
        });
    }
    hold_back_paths(&mut project.settings, settings_schema, "settings", &mut held);
    held
}

fn hold_back_paths(
    settings: &mut Map<String, Value>,
    within: &Value,
    prefix: &str,
    held: &mut Vec<String>,
) {
    settings.retain(|key, value| {
        let (name, field) =
            (format!("{prefix}.{key}"), schema::field(within, key).unwrap_or(&Value::Null));
        if let Value::Object(inner) = value
            && !schema::has_format(field, &["path", "command"])
        {
            let before = inner.len();
            hold_back_paths(inner, field, &name, held);
            return before == 0 || !inner.is_empty();
        }
        let waits = schema::holds_path_or_command(field, value);
        held.extend(waits.then_some(name));
        !waits
    });
}
