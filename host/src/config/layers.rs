//! How the project's entry for a policy lies over the user's.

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
