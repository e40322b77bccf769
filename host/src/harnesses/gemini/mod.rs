//! Gemini CLI.

pub mod dialect;
mod doctor;
mod hook;
mod shown;
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::doctor::Examination;
use super::hook::Protocol;
use super::install::{Hooks, McpServer, Offer, Registration, Template};
use super::transcript::Format;
use super::version::LeastVersion;
use super::{Harness, Scope};

const NAME: &str = "gemini";
/// A missing program's status 127 would block every prompt and call, and 1 only warns.
/// `PreCompress` is left out, as it fires before every request.
const HOOKS: Hooks = Hooks(NAME, Template::AmongComments(include_str!("hooks.json")));
const SERVER: McpServer =
    McpServer(NAME, Template::AmongComments(r#"{"command": "", "args": ["mcp"]}"#));

fn settings_file(scope: &Scope) -> PathBuf {
    Adapter.folder(scope).join("settings.json")
}

/// An MCP tool is `mcp_SERVER_TOOL`.
fn tool_name(name: &str) -> String {
    match name.strip_prefix("mcp_").and_then(|rest| rest.split_once('_')) {
        Some((server, tool)) => format!("mcp__{server}__{tool}"),
        None => name.to_owned(),
    }
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        scope.movable("", "GEMINI_CLI_HOME").join(".gemini")
    }

    fn least_versions(&self) -> &'static [LeastVersion] {
        &[LeastVersion {
            version: "0.26.0",
            otherwise: "its hooks are off by default",
            is_harmful: false,
        }]
    }

    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        vec![(settings_file(scope), &HOOKS), (settings_file(scope), &SERVER)]
    }

    fn after_install(&self, scope: &Scope, _: &Offer) -> Option<&'static str> {
        scope.is_project().then_some(
            "Gemini CLI runs a project's hooks once you trust the folder; it asks when it starts.",
        )
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        doctor::examine(found)
    }

    fn protocol(&self) -> Option<&'static dyn Protocol> {
        Some(&Adapter)
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_header = line.get("sessionId").and(line.get("projectHash")).is_some();
        is_header.then(|| Box::<transcript::Gemini>::default() as _)
    }

    fn transcript_folder(&self, user: &Scope) -> Option<(PathBuf, usize)> {
        Some((self.folder(user).join("tmp"), 3))
    }

    fn project_of(&self, transcript: &Path) -> Option<PathBuf> {
        let named = fs::read_to_string(transcript.ancestors().nth(2)?.join(".project_root"));
        Some(named.ok()?.trim().into())
    }
}
