//! Runs a harness with no terminal, as a job's provider. Each one's quirks stay in its folder.

pub mod follow;
pub mod output;
pub mod spec;
pub mod status;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use strum::VariantArray;

use self::output::Translator;
use self::spec::{Spec, Tool};
use super::install::McpServer;
use super::list::UNSUPPORTED;
use super::wiring;
use crate::store::Folders;
use crate::text::listed;

/// What only some providers can do. It shows as its key in a spec.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "camelCase")]
pub enum Capability {
    Web,
    Agents,
    Skills,
    McpServers,
    #[strum(to_string = "maxCostUsd")]
    CostLimit,
    #[strum(to_string = "schemaPath")]
    OutputSchema,
}

pub struct Provider {
    pub name: &'static str,
    pub package: &'static str,
    pub how_to_log_in: &'static str,
    pub capabilities: &'static [Capability],
    pub efforts: &'static [&'static str],
    /// Refuses what the lists above cannot express.
    pub check: fn(&Spec) -> Result<()>,
    /// The program gets its prompt on stdin.
    pub arguments: fn(&Setting) -> Result<Vec<OsString>>,
    pub translator: fn(&Folders) -> Box<dyn Translator>,
    /// Arguments with which the program succeeds only when it is logged in.
    pub login_check: fn(&Folders) -> Option<Vec<String>>,
}

/// What one attempt's command line is made from.
pub struct Setting<'a> {
    pub spec: &'a Spec,
    pub folders: &'a Folders,
    pub program: PathBuf,
    /// Private, and removed with the attempt.
    pub scratch: &'a Path,
    pub spent_usd: f64,
}

impl Capability {
    fn is_asked_by(self, spec: &Spec) -> bool {
        match self {
            Self::Web => spec.grants(Tool::Web),
            Self::Agents => !spec.agents.is_empty(),
            Self::Skills => !spec.skills.is_empty(),
            Self::McpServers => !spec.mcp_servers.is_empty(),
            Self::CostLimit => spec.limits.max_cost_usd.is_some(),
            Self::OutputSchema => spec.output.schema_path.is_some(),
        }
    }
}

/// By name, which is the order in which one is picked for a job that names none.
fn providers() -> Vec<&'static Provider> {
    let mut providers: Vec<_> =
        super::ALL.iter().filter_map(|harness| harness.provider()).collect();
    providers.sort_by_key(|provider| provider.name);
    providers
}

/// The providers' names, for a sentence.
pub fn choices() -> String {
    listed(providers().iter().map(|provider| provider.name), "or")
}

fn known_names() -> Vec<&'static str> {
    providers().iter().map(|provider| provider.name).chain(UNSUPPORTED).collect()
}

fn unsupported(name: &str) -> String {
    format!("{name} is unsupported for supervised runs; use {}", choices())
}

pub fn provider(name: &str) -> Result<&'static Provider> {
    super::named(name).and_then(|harness| harness.provider()).with_context(|| unsupported(name))
}

pub fn first_installed() -> Result<&'static Provider> {
    let quoted: Vec<String> = providers().iter().map(|it| format!("`{}`", it.name)).collect();
    providers().into_iter().find(|provider| provider.program().is_ok()).with_context(|| {
        format!(
            "none of {} is on PATH; install one",
            listed(quoted.iter().map(String::as_str), "and")
        )
    })
}

impl Provider {
    pub fn program(&self) -> Result<PathBuf> {
        let (name, package) = (self.name, self.package);
        let found = which::which(name).ok().with_context(|| {
            format!("`{name}` is not on PATH; install it with `npm install -g {package}`")
        })?;
        Ok(std::path::absolute(found)?)
    }

    /// Refuses a spec that this provider cannot keep to.
    pub fn accept(&self, spec: &Spec) -> Result<()> {
        let name = self.name;
        let lacking: Vec<String> = Capability::VARIANTS
            .iter()
            .filter(|it| it.is_asked_by(spec) && !self.capabilities.contains(it))
            .map(|it| format!("`{it}`"))
            .collect();
        ensure!(lacking.is_empty(), "{name} does not support {}", lacking.join(", "));
        if let Some(effort) = &spec.choice()?.effort
            && !self.efforts.contains(&effort.as_str())
        {
            bail!("{name} has no effort `{effort}`: use one of {}", self.efforts.join(", "));
        }
        (self.check)(spec)?;
        self.program().map(drop)
    }
}

impl Setting<'_> {
    /// Writes a file for the program to read; a command line is short, and open to other users.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.scratch.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// The spec's servers and that of the policies' tools, if the run is granted them.
    pub fn mcp_servers(&self, server: &McpServer) -> Result<Map<String, Value>> {
        if !self.spec.grants(Tool::Mcp) {
            return Ok(Map::new());
        }
        let mut ours = server.settings(&wiring::program()?)?;
        if let Some(passed) = ours.get_mut("env_vars").and_then(Value::as_array_mut) {
            passed.push(crate::engine::supervision::VARIABLE.into());
        }
        let theirs = self.spec.mcp_servers.clone().into_iter().map(|(name, it)| (name, it.into()));
        Ok(theirs.chain([(wiring::NAME.to_owned(), ours)]).collect())
    }
}

/// A command line being put together.
#[derive(Default)]
pub struct Words(pub Vec<OsString>);

impl Words {
    pub fn add(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(OsString::from));
    }

    pub fn option(&mut self, flag: &str, value: impl Into<OsString>) {
        self.0.extend([flag.into(), value.into()]);
    }

    pub fn optional(&mut self, flag: &str, value: Option<impl Into<OsString>>) {
        if let Some(value) = value {
            self.option(flag, value);
        }
    }
}
