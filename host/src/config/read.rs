//! Reads a configuration file, leaving out the parts at fault and saying where they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jsonc_parser::common::Ranged;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::file::{Config, FORMAT_VERSION};
use super::inputs::{CONFIG_FILE, Files};
use super::schema::{self, Fault};
use super::settings_file::SettingsFile;
use super::{RESERVED_NAMES, jsonc, version};
use crate::sandbox::wit::is_name;
use crate::text;

const MAX_ERRORS: usize = 20;

/// One layer's `config.json`, and the settings files beside it.
pub struct ConfigFile {
    pub path: PathBuf,
    pub text: String,
    /// As written.
    pub value: Value,
    /// The sound parts.
    pub config: Config,
    /// The policies' names, as the file orders them.
    pub order: Vec<String>,
    /// Whole messages, with the file and the line.
    pub errors: Vec<String>,
    /// The version that it needs, where that is later than this one.
    pub needs: Option<String>,
    /// With `needs`: the parts that were left out, which are then no errors.
    pub unread: Vec<String>,
    /// A part at fault was meant to fail closed.
    pub errors_block: bool,
    /// By their policies' names.
    pub settings_files: BTreeMap<String, SettingsFile>,
}

fn fails_closed(json: &str) -> bool {
    json.replace(char::is_whitespace, "").contains(r#""onFailure":"block""#)
}

impl ConfigFile {
    /// None where there are no files. `path` is where `config.json` would be.
    pub fn of(path: &Path, files: &Files) -> Option<Self> {
        let mut file = match files.get(CONFIG_FILE) {
            Some((path, Ok(text))) => Self::parse(path, text),
            Some((path, Err(error))) => {
                Self { errors: vec![error.clone()], ..Self::parse(path, "") }
            }
            None => Self::parse(path, ""),
        };
        for (name, (path, text)) in files.clone() {
            file.settings_files.extend(
                name.strip_suffix(".toml")
                    .map(|name| (name.to_owned(), SettingsFile { path, text })),
            );
        }
        (!files.is_empty()).then_some(file)
    }

    pub fn parse(path: &Path, text: &str) -> Self {
        let (path, config) = (path.to_owned(), Config::default());
        let mut file = Self {
            path,
            text: text.to_owned(),
            value: Value::Null,
            config,
            order: Vec::new(),
            errors: Vec::new(),
            needs: None,
            unread: Vec::new(),
            errors_block: false,
            settings_files: BTreeMap::new(),
        };
        let read = file.read_sound_parts();
        let least = file.value["minVersion"].as_str();
        file.needs = least.filter(|it| version::is_later_than_this(it)).map(str::to_owned);
        if file.needs.is_some() {
            file.unread = std::mem::take(&mut file.errors);
        }
        if let Err(error) = read {
            file.errors.push(error);
            file.errors_block = fails_closed(text);
        }
        file.errors_block &= file.needs.is_none();
        file
    }

    fn read_sound_parts(&mut self) -> Result<(), String> {
        let parsed = jsonc::parse(&self.text).map_err(|error| {
            let cause = format!("{} at column {}", error.kind(), error.column_display());
            self.fault_at(error.range().start, &cause)
        })?;
        let Some(root) = parsed.value else { return Ok(()) };
        if let Some((key, offset)) = jsonc::repeated_key(&root) {
            return Err(self.fault_at(offset, &format!("the key `{key}` is there twice")));
        }
        let mut value = Value::from(root);
        self.value = value.clone();
        if value["version"].as_u64().is_some_and(|version| version > FORMAT_VERSION.into()) {
            return Err(self
                .fault(&["version"], "this file is for a later harness-host; upgrade to read it"));
        }
        loop {
            let Fault { keys, message } = match shape(&value) {
                Ok(config) => {
                    self.config = config;
                    self.order = value["policies"]
                        .as_object()
                        .into_iter()
                        .flat_map(Map::keys)
                        .cloned()
                        .collect();
                    return Ok(());
                }
                Err(fault) => fault,
            };
            let error = self.fault(&keys, &message);
            // One key of a policy's entry, or else a whole top-level key: half a `model` would ask elsewhere.
            let depth = if keys.first().is_some_and(|key| key == "policies") {
                keys.len().min(3)
            } else {
                keys.len().min(1)
            };
            let Some((key, above)) =
                keys[..depth].split_last().filter(|_| self.errors.len() < MAX_ERRORS)
            else {
                return Err(error);
            };
            let Some(Value::Object(holder)) =
                above.iter().try_fold(&mut value, |value, key| value.get_mut(key))
            else {
                return Err(error);
            };
            let concerned = if depth == 3 {
                Value::Object(holder.clone())
            } else {
                holder.get(key).cloned().unwrap_or_default()
            };
            self.errors_block |= fails_closed(&concerned.to_string());
            self.errors.push(error);
            holder.shift_remove(key);
        }
    }

    /// `config.json` and the settings files.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.settings_files.values().map(|file| &file.path).chain([&self.path])
    }

    /// A message with the file, and the line of the value that these keys lead to.
    pub fn fault(&self, keys: &[impl AsRef<str>], message: &str) -> String {
        let root = jsonc::parse(&self.text).ok().and_then(|parsed| parsed.value);
        self.fault_at(root.map_or(0, |root| jsonc::find(&root, keys).start()), message)
    }

    fn fault_at(&self, offset: usize, message: &str) -> String {
        let (line, _) = text::Lines::new(self.text.as_bytes()).position(offset);
        format!("{}:{line}: {message}", self.path.display())
    }
}

fn shape(value: &Value) -> Result<Config, Fault> {
    let entries = || value["policies"].as_object().into_iter().flatten();
    let parsed = Config::deserialize(value);
    // Making the schema would slow every hook, so it is kept for naming a fault.
    if parsed.is_err() || !value.is_object() || entries().any(|(_, entry)| !entry.is_object()) {
        let whole = schema::of::<Config>();
        schema::validate(&whole, value).map_err(|mut fault| {
            let known =
                fault.keys.iter().try_fold(&whole, |within, key| schema::field(within, key));
            if fault.keys.len() == 3 && fault.keys[0] == "policies" && known.is_none() {
                fault.message += " (a policy's own settings go under `settings`)";
            }
            fault
        })?;
    }
    for (name, _) in entries() {
        let message = match name {
            name if RESERVED_NAMES.contains(&name.as_str()) => {
                format!("`{name}` is one of the host's commands; give the policy another name")
            }
            name if !is_name(name) => {
                format!("`{name}` is no policy name: use letters, digits, `-` and `_`")
            }
            _ => continue,
        };
        return Err(Fault { keys: vec!["policies".to_owned(), name.clone()], message });
    }
    if value["minVersion"].as_str().is_some_and(|least| version::parse(least).is_none()) {
        let message = format!("`minVersion` must be a version such as \"{}\"", version::THIS);
        return Err(Fault { keys: vec!["minVersion".to_owned()], message });
    }
    let config = parsed.map_err(|error| Fault { keys: Vec::new(), message: error.to_string() })?;
    for (at, set) in config.extends.iter().enumerate() {
        let keys = vec!["extends".to_owned(), at.to_string()];
        set.check().map_err(|error| Fault { keys, message: error.to_string() })?;
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    const CONFIG: &str = r#"{"minVersion": "0.2", "extends": [{"url": "https://h/r", "rev": "v1"}],
        "onByDefault": {"safety": true}, "policies": {"drift": {"mode": "off", "rules": {}}}} // é"#;
    const SETTINGS: &str =
        "version = 1\n[rule.a]\ncommand = ['b c|d', \"é\"] # e\nin = {f = 1.5}\n";

    fn damaged(text: &'static str) -> impl Strategy<Value = String> {
        (any::<Index>(), 0..6usize, r"[ -~\né]{0,4}").prop_map(move |(at, cut, noise)| {
            let at = text.floor_char_boundary(at.index(text.len()));
            [&text[..at], &noise, &text[text.ceil_char_boundary(at + cut)..]].concat()
        })
    }

    proptest! {
        #[test]
        fn a_damaged_file_is_read_or_its_line_is_named(json in damaged(CONFIG), toml in damaged(SETTINGS)) {
            let file = ConfigFile::parse(Path::new("f"), &json);
            let settings = SettingsFile { path: "f".into(), text: Ok(toml) }.settings();
            for fault in file.errors.iter().chain(&file.unread).chain(&settings.err()) {
                let line = fault.split(':').nth(1).and_then(|it| it.parse::<u8>().ok());
                prop_assert!(fault.starts_with("f:") && line.is_some(), "{fault}");
            }
            prop_assert!(file.config.extends.iter().all(|set| set.check().is_ok()));
        }
    }
}
