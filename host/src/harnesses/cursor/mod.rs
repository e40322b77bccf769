//! Cursor. All of this follows its documentation, and none of it has been run against the program.

pub mod dialect;
mod hook;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::doctor::Examination;
use super::hook::{Borrower, Protocol};
use super::install::{Hooks, McpServer, Offer, Registration, Template};
use super::transcript::Format;
use super::version::LeastVersion;
use super::{Harness, Scope};
use crate::events::dialect::Field;

const NAME: &str = "cursor";
/// Without `failClosed`, which would count our silence as a failure.
const HOOKS: Hooks = Hooks(NAME, Template::Json(include_str!("hooks.json")));
/// It does not start a server in the project.
const SERVER: McpServer = McpServer(
    NAME,
    Template::Json(r#"{"command": "", "args": ["mcp", "--workspace", "${workspaceFolder}"]}"#),
);
const NOT_RUN: &str =
    "support for Cursor follows its documentation, and has never been run against it";

/// A call in the terms that the host reads. Only a shell line can say that a file is removed.
fn neutral_call(tool: &str, input: Value) -> (String, Value) {
    if let Some(name) = tool.strip_prefix("MCP:") {
        let (server, tool) = name.split_once(':').unwrap_or(("unnamed", name));
        return (format!("mcp__{server}__{tool}"), input);
    }
    match Field::Path.text(&input).filter(|_| tool == "Delete") {
        Some(path) => ("Shell".to_owned(), json!({"command": ["rm", "--", path]})),
        None => (tool.to_owned(), input),
    }
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        scope.root().join(".cursor")
    }

    /// The editor, or else its agent for the terminal.
    fn program(&self, _user: &Scope) -> Option<PathBuf> {
        which::which(NAME).or_else(|_| which::which("cursor-agent")).ok()
    }

    fn least_versions(&self) -> &'static [LeastVersion] {
        &[LeastVersion {
            version: "2.4",
            otherwise: "it has no hook for every tool",
            is_harmful: false,
        }]
    }

    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        let folder = self.folder(scope);
        vec![(folder.join("hooks.json"), &HOOKS), (folder.join("mcp.json"), &SERVER)]
    }

    fn after_install(&self, _scope: &Scope, _: &Offer) -> Option<&'static str> {
        Some(NOT_RUN)
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        found.check_hook_files(&HOOKS)?;
        if !found.sources.is_empty() {
            found.warning(
                NOT_RUN,
                "have the agent break a rule, and look for it in `harness-host log`",
            );
        }
        Ok(())
    }

    fn protocol(&self) -> Option<&'static dyn Protocol> {
        Some(&Adapter)
    }

    fn borrowers(&self) -> &'static [Borrower] {
        &[Borrower { name: NAME, sent: hook::sent, protocol: &Adapter }]
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_message = line.get("type").is_none()
            && line["role"].is_string()
            && line["message"].get("content").is_some();
        is_message.then(|| Box::new(transcript::Cursor) as _)
    }

    fn transcript_folder(&self, user: &Scope) -> Option<(PathBuf, usize)> {
        Some((self.folder(user).join("projects"), 4))
    }

    fn project_of(&self, transcript: &std::path::Path) -> Option<PathBuf> {
        transcript::project_of(transcript)
    }
}
