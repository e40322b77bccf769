//! The configuration file's shape.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::Model;
use crate::sandbox::grants::Grants;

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
    /// The least version of harness-host that this configuration needs, such as `0.2.0`.
    #[serde(rename = "minVersion")]
    pub _min_version: Option<String>,
    /// Shared sets of rules, which this file lies over. `harness-host extend` adds one.
    pub extends: Vec<SharedSet>,
    /// Whether a bundled policy is on where no configuration or shared set has an entry for it.
    pub on_by_default: BTreeMap<String, bool>,
    /// Bundled policies by their names, and others by any name.
    pub policies: BTreeMap<String, PolicyConfig>,
    /// The model that policies may put questions to. There is none by default.
    pub model: Option<Model>,
    /// How an agent hands a task in.
    pub mc_ready: Option<McReady>,
    /// More commands that run their arguments as a command, as `sudo` and `uv run` do.
    pub wrappers: Vec<String>,
    /// Where the `wiki` commands work.
    pub wiki: Option<Wiki>,
}

/// The harness folder of a git repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SharedSet {
    /// The repository, as `git clone` takes it.
    pub url: String,
    /// A branch, a tag or a commit.
    pub rev: String,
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

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyConfig {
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
