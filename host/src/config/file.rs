//! The configuration file's shape, and errors that point into it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{RESERVED_NAMES, schema};
use crate::events::json;
use crate::model::Model;
use crate::runtime::grants::Grants;
use crate::runtime::wit::is_name;
use crate::text;

pub const FORMAT_VERSION: u32 = 1;

/// The configuration of harness-host.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// For editors.
    #[serde(rename = "$schema")]
    pub _schema: Option<String>,
    /// The file's format; 1 by default.
    #[serde(rename = "version")]
    pub _version: Option<u32>,
    /// Bundled policies by their names, and others by any name.
    pub policies: BTreeMap<String, Entry>,
    /// The model that policies may put questions to. There is none by default.
    pub model: Option<Model>,
    /// How an agent hands a task in.
    pub mc_ready: Option<McReady>,
    /// Where the `wiki` commands work.
    pub wiki: Option<Wiki>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wiki {
    /// A folder inside the workspace; `wiki` by default.
    pub folder: String,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McReady {
    /// The words before the task's id; `mc.js ready` by default.
    pub command: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    pub mode: Option<Mode>,
    /// A `.wasm` file, from this file's folder or else the workspace.
    pub component: Option<String>,
    /// The component's SHA-256; any other file is refused.
    pub sha256: Option<String>,
    pub grants: Option<Grants>,
    pub on_failure: Option<OnFailure>,
    /// The policy's own settings; `harness-host policy inspect NAME` lists them.
    pub settings: Map<String, Value>,
    /// A severity, or `off`, for rules by their names.
    pub rules: BTreeMap<String, Level>,
    /// For each glob, the rules that do not apply to its files; `*` is all.
    pub ignore: BTreeMap<String, Vec<String>>,
}

/// `observe` records what the policy would have done, and does none of it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Off,
    Observe,
    #[default]
    Enforce,
}

/// What becomes of an event when the policy fails.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Pass,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// A configuration file as it was read.
pub struct ConfigFile {
    pub path: PathBuf,
    pub text: String,
    pub config: Config,
    /// The policies' names, as the file orders them.
    pub order: Vec<String>,
}

impl ConfigFile {
    /// The error is a whole message, with the file and the line.
    pub fn parse(path: &Path, text: &str) -> Result<Self, String> {
        let mut file = Self {
            path: path.to_owned(),
            text: text.to_owned(),
            config: Config::default(),
            order: Vec::new(),
        };
        if text.trim().is_empty() {
            return Ok(file);
        }
        let placed = |error: serde_json::Error| {
            format!("{}:{}: {}", path.display(), error.line(), json::cause(&error))
        };
        let value: Value = serde_json::from_str(text).map_err(placed)?;
        if value["version"].as_u64().is_some_and(|version| version > FORMAT_VERSION.into()) {
            return Err(file
                .fault(&["version"], "this file is for a later harness-host; upgrade to read it"));
        }
        let parsed = serde_json::from_str(text);
        if parsed.is_err() || !value.is_object() {
            let checked = schema::validate(&schema::of::<Config>(), &value);
            checked.map_err(|fault| file.fault(&fault.keys, &fault.message))?;
        }
        file.config = parsed.map_err(placed)?;
        file.order =
            value["policies"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
        for name in &file.order {
            if RESERVED_NAMES.contains(&name.as_str()) {
                return Err(file.fault(
                    &["policies", name],
                    &format!(
                        "`{name}` is one of the host's commands; give the policy another name"
                    ),
                ));
            }
            if !is_name(name) {
                return Err(file.fault(
                    &["policies", name],
                    &format!("`{name}` is no policy name: use letters, digits, `-` and `_`"),
                ));
            }
        }
        Ok(file)
    }

    /// A message with the file, and the line of the value that these keys lead to.
    pub fn fault(&self, keys: &[impl AsRef<str>], message: &str) -> String {
        let mut within = self.text.as_str();
        for key in keys {
            let field = serde_json::from_str::<HashMap<String, &RawValue>>(within)
                .ok()
                .and_then(|fields| fields.get(key.as_ref()).copied());
            let item = || {
                serde_json::from_str::<Vec<&RawValue>>(within)
                    .ok()?
                    .get(key.as_ref().parse::<usize>().ok()?)
                    .copied()
            };
            let Some(value) = field.or_else(item) else { break };
            within = value.get();
        }
        let offset = within.as_ptr().addr() - self.text.as_ptr().addr();
        format!(
            "{}:{}: {message}",
            self.path.display(),
            text::Lines::new(self.text.as_bytes()).position(offset).0
        )
    }
}
