//! The programs that a run can use. Each one's quirks stay in its folder.

mod claude;
mod codex;
mod output;
mod pi;
pub mod status;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

pub use self::output::{Output, Translator, tool_events};
use super::record::{Cause, Ending};
use super::spec::{ProviderId, Spec, Tool};
use crate::harness::wiring::{self, Hooked};
use crate::store::Place;

/// In the order in which one is picked for a run that names none.
pub const ALL: [&Provider; 3] = [&claude::PROVIDER, &codex::PROVIDER, &pi::PROVIDER];
pub const CURSOR_IS_UNSUPPORTED: &str =
    "cursor is unsupported, as harness-host has no hooks for it; use claude, codex or pi";

/// What only some providers can do, by its key in a spec.
#[derive(Clone, Copy, PartialEq)]
pub enum Capability {
    Web,
    Agents,
    Skills,
    McpServers,
    CostLimit,
    OutputSchema,
}

pub struct Provider {
    pub id: ProviderId,
    package: &'static str,
    how_to_log_in: &'static str,
    capabilities: &'static [Capability],
    efforts: &'static [&'static str],
    /// Refuses what the lists above cannot express.
    check: fn(&Spec) -> Result<()>,
    /// The program gets its prompt on stdin.
    pub arguments: fn(&Setting) -> Result<Vec<OsString>>,
    pub translator: fn(&Place) -> Box<dyn Translator>,
    /// Arguments with which the program succeeds only when it is logged in.
    login_check: fn(&Place) -> Option<Vec<String>>,
}

/// What one attempt's command line is made from.
pub struct Setting<'a> {
    pub spec: &'a Spec,
    pub place: &'a Place,
    pub program: PathBuf,
    /// Private, and removed with the attempt.
    pub scratch: &'a Path,
    pub spent_usd: f64,
}

impl Capability {
    const ALL: [Self; 6] = [
        Self::Web,
        Self::Agents,
        Self::Skills,
        Self::McpServers,
        Self::CostLimit,
        Self::OutputSchema,
    ];

    fn key(self) -> &'static str {
        ["web", "agents", "skills", "mcpServers", "maxCostUsd", "schemaPath"][self as usize]
    }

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

pub fn of(id: ProviderId) -> Result<&'static Provider> {
    ALL.into_iter().find(|provider| provider.id == id).context(CURSOR_IS_UNSUPPORTED)
}

pub fn first_installed() -> Result<ProviderId> {
    let found = ALL.into_iter().find(|provider| provider.program().is_ok());
    Ok(found.context("none of `claude`, `codex` and `pi` is on PATH; install one")?.id)
}

impl Provider {
    pub fn name(&self) -> &'static str {
        self.id.name()
    }

    pub fn program(&self) -> Result<PathBuf> {
        let (name, package) = (self.name(), self.package);
        let found = wiring::find_program(name).with_context(|| {
            format!("`{name}` is not on PATH; install it with `npm install -g {package}`")
        })?;
        Ok(std::path::absolute(found)?)
    }

    /// Refuses a spec that this provider cannot keep to.
    pub fn accept(&self, spec: &Spec) -> Result<()> {
        let name = self.name();
        let lacking: Vec<String> = Capability::ALL
            .into_iter()
            .filter(|it| it.is_asked_by(spec) && !self.capabilities.contains(it))
            .map(|it| format!("`{}`", it.key()))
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

    /// The programs give no code for a failed login, so it is told by their words.
    pub fn failure(&self, message: &str) -> Ending {
        let (name, lower) = (self.name(), message.to_lowercase());
        let signs = [
            "unauthorized",
            "authenticat",
            "api key",
            "api-key",
            "/login",
            "not logged in",
            "missing environment variable",
        ];
        if signs.iter().any(|sign| lower.contains(sign))
            || lower.split(|c: char| !c.is_alphanumeric()).any(|word| word == "401")
        {
            let how = self.how_to_log_in;
            return Ending::Stopped(
                Cause::Login,
                format!("{name} could not log in; {how}. It said: {message}"),
            );
        }
        Ending::Stopped(Cause::Provider, format!("{name} failed: {message}"))
    }
}

impl Setting<'_> {
    /// Writes a file for the program to read; a command line is short, and open to other users.
    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.scratch.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// The spec's servers and that of the policies' tools, if the run is granted them.
    fn mcp_servers(&self, harness: Hooked) -> Result<Map<String, Value>> {
        if !self.spec.grants(Tool::Mcp) {
            return Ok(Map::new());
        }
        let mut ours = harness.mcp_server(&wiring::program()?)?;
        if let Some(passed) = ours.get_mut("env_vars").and_then(Value::as_array_mut) {
            passed.push(crate::host::supervision::VARIABLE.into());
        }
        let theirs = self.spec.mcp_servers.clone().into_iter().map(|(name, it)| (name, it.into()));
        Ok(theirs.chain([(wiring::NAME.to_owned(), ours)]).collect())
    }
}

/// A command line being put together.
#[derive(Default)]
struct Words(Vec<OsString>);

impl Words {
    fn add(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(OsString::from));
    }

    fn option(&mut self, flag: &str, value: impl Into<OsString>) {
        self.0.extend([flag.into(), value.into()]);
    }

    fn optional(&mut self, flag: &str, value: Option<impl Into<OsString>>) {
        if let Some(value) = value {
            self.option(flag, value);
        }
    }
}
