//! Reads a configuration file, leaving out the parts at fault and saying where they are.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::RESERVED_NAMES;
use super::file::{Config, FORMAT_VERSION};
use super::schema::{self, Fault};
use crate::events::json;
use crate::runtime::wit::is_name;
use crate::store::disk;
use crate::{limits, text};

const MAX_ERRORS: usize = 20;

pub struct ConfigFile {
    pub path: PathBuf,
    pub text: String,
    /// The sound parts.
    pub config: Config,
    /// The policies' names, as the file orders them.
    pub order: Vec<String>,
    /// Whole messages, with the file and the line.
    pub errors: Vec<String>,
    /// A part at fault was meant to fail closed.
    pub errors_block: bool,
}

fn fails_closed(json: &str) -> bool {
    json.replace(char::is_whitespace, "").contains(r#""onFailure":"block""#)
}

impl ConfigFile {
    /// None where the file is absent and may be.
    pub fn load(path: &Path, must_exist: bool) -> Option<Self> {
        match disk::read(path, limits::CONFIG) {
            Ok(bytes) => Some(Self::parse(path, &text::decode(&bytes))),
            Err(error)
                if !must_exist
                    && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            Err(error) => {
                Some(Self::unusable(path, format!("cannot read {}: {error}", path.display())))
            }
        }
    }

    pub fn unusable(path: &Path, error: String) -> Self {
        Self { errors: vec![error], ..Self::parse(path, "") }
    }

    pub fn parse(path: &Path, text: &str) -> Self {
        let (path, config) = (path.to_owned(), Config::default());
        let mut file = Self {
            path,
            text: text.to_owned(),
            config,
            order: Vec::new(),
            errors: Vec::new(),
            errors_block: false,
        };
        if !text.trim().is_empty()
            && let Err(error) = file.read_sound_parts()
        {
            file.errors.push(error);
            file.errors_block = fails_closed(text);
        }
        file
    }

    fn read_sound_parts(&mut self) -> Result<(), String> {
        let placed = |error: &serde_json::Error, cause: &str| {
            format!("{}:{}: {cause}", self.path.display(), error.line())
        };
        let mut value: Value = serde_json::from_str(&self.text).map_err(|error| {
            let cause = json::cause(&error);
            placed(
                &error,
                &format!(
                    "{cause} at column {}; the file must be plain JSON, with no comments",
                    error.column()
                ),
            )
        })?;
        serde_json::from_str::<UniqueKeys>(&self.text)
            .map_err(|error| placed(&error, &json::cause(&error)))?;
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

    /// A message with the file, and the line of the value that these keys lead to.
    pub fn fault(&self, keys: &[impl AsRef<str>], message: &str) -> String {
        let mut within = self.text.as_str();
        for key in keys.iter().map(AsRef::as_ref) {
            let fields =
                serde_json::from_str::<HashMap<String, &RawValue>>(within).unwrap_or_default();
            let item = || {
                serde_json::from_str::<Vec<&RawValue>>(within)
                    .ok()?
                    .get(key.parse::<usize>().ok()?)
                    .copied()
            };
            let Some(value) = fields.get(key).copied().or_else(item) else { break };
            within = value.get();
        }
        let offset = within.as_ptr().addr() - self.text.as_ptr().addr();
        let (line, _) = text::Lines::new(self.text.as_bytes()).position(offset);
        format!("{}:{line}: {message}", self.path.display())
    }
}

fn shape(value: &Value) -> Result<Config, Fault> {
    let entries = || value["policies"].as_object().into_iter().flatten();
    let parsed = Config::deserialize(value);
    // Making the schema would slow every hook, so it is kept for naming a fault.
    if parsed.is_err() || !value.is_object() || entries().any(|(_, entry)| !entry.is_object()) {
        schema::validate(&schema::of::<Config>(), value).map_err(|mut fault| {
            if fault.keys.len() == 3 && fault.message.starts_with("unknown key") {
                fault.message += " A policy's own settings go under `settings`.";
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
    parsed.map_err(|error| Fault { keys: Vec::new(), message: error.to_string() })
}

/// Reads any JSON, and refuses an object that has a key twice: the first would be lost without a word.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        if raw.get().starts_with('{') {
            de::Deserializer::deserialize_map(raw, Self)
                .map_err(|error| de::Error::custom(json::cause(&error)))?;
        }
        Ok(Self)
    }
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, Self)) = map.next_entry::<String, Self>()? {
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format!("the key `{key}` is there twice")));
            }
        }
        Ok(Self)
    }
}
