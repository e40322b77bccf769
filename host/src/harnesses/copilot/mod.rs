//! GitHub Copilot CLI, and VS Code's own agent, which runs the same hooks.

pub mod dialect;
mod doctor;
mod hook;
mod transcript;
mod vscode;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::doctor::Examination;
use super::hook::{Borrower, Protocol};
use super::install::{Hooks, McpServer, Offer, Registration, Template};
use super::transcript::Format;
use super::version::LeastVersion;
use super::wiring;
use super::{Harness, Scope};
use crate::events::ToolResult;
use crate::events::call::ToolKind;
use crate::events::lines::JsonLines;

const NAME: &str = "copilot";
/// A hook before a call denies it by failing, so those must not fail where the program is missing.
const HOOKS: Hooks = Hooks(NAME, Template::Json(include_str!("hooks.json")));
const SERVER: McpServer = McpServer(
    NAME,
    Template::Json(r#"{"type": "local", "command": "", "args": ["mcp"], "tools": ["*"]}"#),
);

/// An MCP tool is `SERVER-TOOL`, and no built-in one has a hyphen.
fn tool_name(name: &str) -> String {
    let ours = name.strip_prefix(wiring::NAME).and_then(|rest| rest.strip_prefix('-'));
    match ours.map(|tool| (wiring::NAME, tool)).or_else(|| name.rsplit_once('-')) {
        Some((server, tool)) => format!("mcp__{server}__{tool}"),
        None => name.to_owned(),
    }
}

/// A shell's output, and the line after it, whose `shellId` differs at each call.
fn split_status(shown: &str) -> (&str, &str) {
    let (output, last) = shown.split_at(shown.trim_end().rfind('\n').map_or(0, |at| at + 1));
    let is_status = last.starts_with('<') && last.contains("shellId");
    if is_status { (output, last) } else { (shown, "") }
}

/// Fills in a result that is reported as a success, which a failed command is too.
fn complete(result: &mut ToolResult, shown: &str) {
    let (output, status) = split_status(shown);
    let code = status.rsplit_once("exit code ").and_then(|(_, code)| code.split('>').next());
    result.exit_code = code.and_then(|code| code.parse().ok());
    let is_shell = !status.is_empty() || ToolKind::of(&result.tool) == ToolKind::Shell;
    result.is_error = if is_shell { result.exit_code.map(|code| code != 0) } else { Some(false) };
    result.output = output.to_owned();
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        scope.movable(if scope.is_project() { ".github" } else { ".copilot" }, "COPILOT_HOME")
    }

    fn least_versions(&self) -> &'static [LeastVersion] {
        &[LeastVersion {
            version: "1.0.65",
            otherwise: "it drops what a hook adds to a prompt",
            is_harmful: false,
        }]
    }

    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        let servers = if scope.is_project() { "mcp.json" } else { "mcp-config.json" };
        let folder = self.folder(scope);
        vec![(folder.join("hooks/harness-host.json"), &HOOKS), (folder.join(servers), &SERVER)]
    }

    fn is_used_in(&self, project: &Scope) -> bool {
        self.folder(project).join("copilot-instructions.md").exists()
    }

    fn after_install(&self, scope: &Scope, _: &Offer) -> Option<&'static str> {
        scope.is_project().then_some(
            "Copilot CLI runs a project's hooks once you trust the folder; it asks when it starts.",
        )
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        doctor::examine(found)
    }

    fn protocol(&self) -> Option<&'static dyn Protocol> {
        Some(&Adapter)
    }

    fn borrowers(&self) -> &'static [Borrower] {
        &[
            Borrower { name: "vscode", sent: vscode::sent, protocol: &vscode::LocalAgent },
            Borrower { name: NAME, sent: hook::sent, protocol: &Adapter },
        ]
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_event = line["type"].as_str()?.contains('.')
            && line["data"].is_object()
            && line.get("parentId").is_some();
        is_event.then(|| Box::new(transcript::Copilot) as _)
    }

    fn transcript_folder(&self, user: &Scope) -> Option<(PathBuf, usize)> {
        Some((self.folder(user).join("session-state"), 2))
    }

    fn project_of(&self, transcript: &Path) -> Option<PathBuf> {
        let start = JsonLines::new(File::open(transcript).ok()?).next()?.ok()?.value.ok()?;
        start["data"]["context"]["cwd"].as_str().map(PathBuf::from)
    }
}
