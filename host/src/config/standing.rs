//! Whether a layer's files say what the user once accepted, and what stays in force if not.

use serde_json::{Value, json};

use super::layer::{Layer, Standing};
use super::resolve::{Resolver, add_settings_files, names_in};
use super::trust::{self, Trust, Version};
use super::{ConfigFile, Owner, last_good, merge};
use crate::sandbox::Source;
use crate::store::ledger::digest;

/// A shared set has a trust of its own, so naming one needs none.
const NEED_NO_TRUST: [&str; 4] = ["$schema", "version", "minVersion", "extends"];

impl Resolver<'_> {
    /// What a version of a layer's files says that needs trust, whatever its layout.
    fn content(&self, file: &ConfigFile, sources: &impl Fn(&str) -> Option<Source>) -> Value {
        let mut content = file.value.as_object().cloned().unwrap_or_default();
        content.retain(|key, _| key != "policies" && !NEED_NO_TRUST.contains(&key.as_str()));
        for (name, entry) in &file.config.policies {
            let mut settings = entry.settings.clone();
            if let Some(source) = sources(name).filter(|_| !settings.is_empty()) {
                merge::take_additive(&mut settings, &self.settings_schema(&source));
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

    /// Whether a new version of a set differs from the trusted one, if any, in more than what only restricts.
    pub fn needs_trust(&self, mut new: Layer, mut trusted: Option<Layer>) -> bool {
        for layer in trusted.iter_mut().chain([&mut new]) {
            let names = names_in([&*layer]);
            add_settings_files(&mut layer.file, &names, self.folders);
        }
        let sources = |name: &str| self.source(name, trusted.as_slice());
        let content = self.content(&new.file, &sources);
        trusted.as_ref().map_or(content != json!({}), |it| {
            it.components != new.components || self.content(&it.file, &sources) != content
        })
    }

    /// Where the project's files are not as once accepted, marks them so, and puts the version that was last
    /// in force beneath them. Says whether they lack something that this version has.
    pub fn weigh_project(
        &mut self,
        layers: &mut Vec<Layer>,
        accepted: &[Version],
        is_live: bool,
    ) -> bool {
        let is_project = |layer: &Layer| layer.owner == Owner::Project && layer.shared.is_none();
        let Some(at) = layers.iter().position(is_project) else { return false };
        let (folders, beneath, file) = (self.folders, &layers[..at], &layers[at].file);
        let now = Version::of(folders, file);
        // No component is run for this unless the user has accepted it.
        let sources = |name: &str| {
            let kept =
                accepted.iter().rev().find_map(|version| version.components.get(name)?.clone());
            let kept = kept.map(|sha256| Source {
                file: Some(trust::kept_component(&folders.state_dir, &sha256)),
                sha256,
            });
            kept.or_else(|| self.source(name, beneath))
        };
        let parse = |version: &Version| {
            let mut earlier = Layer {
                owner: Owner::Project,
                file: version.parse(&folders.harness_dir),
                standing: Standing::Earlier,
                components: version.components.clone(),
                copies_in: Some(folders.state_dir.clone()),
                shared: None,
            };
            let names = names_in(beneath.iter().chain([&earlier]));
            add_settings_files(&mut earlier.file, &names, folders);
            let mut dropped = earlier.file.config.extends.clone();
            dropped.retain(|set| file.config.extends.iter().all(|it| it.url != set.url));
            (self.content(&earlier.file, &sources), dropped, earlier)
        };
        let content = self.content(file, &sources);
        let pointer = trust::pointer(folders);
        let last = last_good::recall(folders, &pointer);
        let in_force = accepted
            .iter()
            .find(|it| Some(digest(Some(it)).to_string()) == last)
            .or(accepted.last());
        // That there once was nothing to trust is no leave to remove what came since.
        let candidates =
            accepted.iter().rev().filter(|it| content != json!({}) || Some(*it) == in_force);
        let same = candidates.filter(|it| it.components == now.components).find(|version| {
            let (earlier, dropped, _) = parse(version);
            earlier == content && dropped.is_empty()
        });
        if same.is_some() && file.errors.is_empty() {
            is_live.then(|| last_good::keep(folders, &pointer, &digest(same).to_string()));
            return false;
        }
        // Release 1 knew no settings files, so only `config.json` can have been accepted then.
        if Trust::release_1_accepted(folders, &now)
            && self.content(&ConfigFile::parse(&file.path, &file.text), &sources) == content
        {
            // Only its hash was kept, which nothing could fall back on.
            let _ = is_live.then(|| Trust::accept(folders, file, now.clone()));
            return false;
        }
        let in_force = in_force.map(parse);
        layers[at].standing = Standing::Untrusted;
        let Some((earlier, dropped, layer)) = in_force else { return false };
        let mut kept = self.sets(Owner::Project, &dropped, layers);
        let names = names_in(layers.iter().chain(&kept));
        kept.iter_mut().for_each(|set| self.take_in(set, &names));
        layers.splice(at..at, kept.into_iter().chain([layer]));
        !dropped.is_empty() || !merge::is_within(&without_lifted_offs(earlier, &content), &content)
    }
}

/// That a policy was off is no loss where the file now turns it on, which acts at once.
fn without_lifted_offs(mut earlier: Value, now: &Value) -> Value {
    for (name, part) in earlier.as_object_mut().into_iter().flatten() {
        let Value::Object(part) = part else { continue };
        part.retain(|key, value| {
            let is_off = if name == "onByDefault" {
                *value == false
            } else {
                key == "mode" && *value == "off"
            };
            !is_off || now[name][key].is_null()
        });
    }
    earlier
}
