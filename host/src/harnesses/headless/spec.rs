//! What a run is asked to do, in no provider's terms.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::schema;
use crate::events::json;
use crate::store::disk;
use crate::{limits, text};

const FORMAT_VERSION: u32 = 1;
const MOST_RESTARTS: u32 = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Spec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub provider: Option<Choice>,
    pub cwd: PathBuf,
    pub system_prompt: Option<String>,
    pub prompt: String,
    pub role: Option<String>,
    pub tools: Option<Vec<ToolRequest>>,
    pub agents: BTreeMap<String, Agent>,
    pub skills: Vec<String>,
    pub mcp_servers: BTreeMap<String, serde_json::Map<String, Value>>,
    pub limits: Limits,
    pub output: Output,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<String>,
    pub metadata: serde_json::Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    #[schemars(extend("enum" = super::known_names()))]
    pub id: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, ValueEnum, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Read,
    Write,
    Edit,
    Search,
    Shell,
    Web,
    Mcp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a tool must be read, search, write, edit, shell, web or mcp")]
pub enum ToolRequest {
    Named(Tool),
    Object { id: Tool },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Agent {
    pub description: String,
    pub prompt: String,
    pub tools: Option<Vec<ToolRequest>>,
    pub model: Option<String>,
    pub max_turns: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    pub max_turns: Option<u32>,
    pub max_cost_usd: Option<f64>,
    pub max_seconds: Option<f64>,
    pub max_restarts: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Output {
    pub schema_path: Option<PathBuf>,
}

impl ToolRequest {
    pub fn tool(&self) -> Tool {
        let (Self::Named(tool) | Self::Object { id: tool }) = self;
        *tool
    }
}

impl Choice {
    /// Reads `provider[/model]`; the model may hold slashes of its own.
    pub fn parse(words: &str) -> Result<Self, String> {
        let (name, model) = words.split_once('/').map_or((words, None), |(a, b)| (a, Some(b)));
        let id = name.to_lowercase();
        if !super::known_names().contains(&id.as_str()) {
            return Err(format!("`{name}` is no provider: use {}", super::choices()));
        }
        Ok(Self { id, model: model.map(str::to_owned), effort: None })
    }
}

impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.id)?;
        self.model.iter().try_for_each(|model| write!(f, "/{model}"))
    }
}

impl Limits {
    pub fn restarts(&self) -> u32 {
        self.max_restarts.unwrap_or(1)
    }
}

impl Spec {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes =
            disk::read(path, limits::FILE).with_context(|| format!("cannot read {name}"))?;
        let text = text::decode(&bytes);
        let placed =
            |error: serde_json::Error| anyhow!("{name}:{}: {}", error.line(), json::cause(&error));
        let value: Value = serde_json::from_str(&text).map_err(placed)?;
        ensure!(
            value["version"].as_u64().is_none_or(|version| version <= FORMAT_VERSION.into()),
            "{name} is for a later harness-host; upgrade to read it"
        );
        schema::validate(&schema::of::<Self>(), &value)
            .map_err(|fault| anyhow!("{name}: {}", fault.message))?;
        serde_json::from_str(&text).map_err(placed)
    }

    pub fn choice(&self) -> Result<&Choice> {
        self.provider.as_ref().context("the run names no provider")
    }

    /// A spec that lists no tools gets all but the web.
    pub fn grants(&self, tool: Tool) -> bool {
        match &self.tools {
            Some(tools) => tools.iter().any(|request| request.tool() == tool),
            None => tool != Tool::Web,
        }
    }

    pub fn granted(&self) -> impl Iterator<Item = Tool> {
        Tool::value_variants().iter().copied().filter(|&tool| self.grants(tool))
    }

    pub fn output_schema(&self) -> Result<Option<Value>> {
        let Some(path) = &self.output.schema_path else { return Ok(None) };
        let path = self.cwd.join(path);
        let read = || {
            Ok::<Value, anyhow::Error>(serde_json::from_str(&text::decode(&disk::read(
                &path,
                limits::CONFIG,
            )?))?)
        };
        read().map(Some).with_context(|| format!("cannot use the schema {}", path.display()))
    }

    /// Refuses what no provider could do.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.prompt.trim().is_empty(), "the prompt is empty");
        ensure!(
            self.verify.as_ref().is_none_or(|it| !it.trim().is_empty()),
            "the command to verify with is empty"
        );
        let Choice { model, effort, .. } = self.choice()?;
        for (key, name) in [("model", model), ("effort", effort), ("role", &self.role)] {
            if let Some(name) = name.as_ref().filter(|it| it.is_empty() || it.starts_with('-')) {
                bail!("`{name}` is no name for the {key}");
            }
        }
        let Limits { max_turns, max_cost_usd, max_seconds, .. } = self.limits;
        for (key, limit) in
            [("turns", max_turns.map(f64::from)), ("cost", max_cost_usd), ("time", max_seconds)]
        {
            let is_sound = limit.is_none_or(|limit| limit > 0.0 && limit.is_finite());
            ensure!(is_sound, "the limit on {key} must be a number above 0");
        }
        ensure!(self.limits.restarts() <= MOST_RESTARTS, "the most restarts are {MOST_RESTARTS}");
        ensure!(
            self.mcp_servers.is_empty() || self.grants(Tool::Mcp),
            "`mcpServers` needs `mcp` among the tools"
        );
        let is_plain = |name: &&String| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c))
        };
        if let Some(name) =
            self.skills.iter().chain(self.mcp_servers.keys()).find(|it| !is_plain(it))
        {
            bail!("`{name}` is no name for a skill or a server: use letters, digits and `-_:.`");
        }
        for (name, agent) in &self.agents {
            let mut tools = agent.tools.iter().flatten().map(ToolRequest::tool);
            if let Some(tool) = tools.find(|&tool| !self.grants(tool)) {
                bail!("the agent {name} asks for `{tool}`, which the run lacks");
            }
        }
        self.output_schema().map(drop)
    }
}
