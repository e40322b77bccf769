//! Claude Code.

mod background;
pub mod dialect;
mod doctor;
mod headless;
mod hook;
mod results;
mod stream;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::doctor::Examination;
use super::headless::Provider;
use super::hook::Protocol;
use super::install::{Brought, Files, Hooks, McpServer, Offer, Registration, Template};
use super::transcript::Format;
use super::version::LeastVersion;
use super::{Harness, Scope};

const NAME: &str = "claude";
const HOOKS: Hooks = Hooks(NAME, Template::Plugin);
const SERVER: McpServer = McpServer(NAME, Template::Plugin);
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

fn settings_file(scope: &Scope) -> PathBuf {
    let is_local = matches!(scope, Scope::Local(_));
    Adapter.folder(scope).join(if is_local { "settings.local.json" } else { "settings.json" })
}

fn mcp_file(scope: &Scope) -> PathBuf {
    scope.movable("", FOLDER_VARIABLE).join(if scope.is_project() {
        ".mcp.json"
    } else {
        ".claude.json"
    })
}

/// A prompt as policies know it, in which the plugin's `/harness-host:harness` is `/harness`.
fn plain_prompt(prompt: String) -> String {
    prompt.strip_prefix("/harness-host:").map(|command| format!("/{command}")).unwrap_or(prompt)
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn after_install(&self, _scope: &Scope, offer: &Offer) -> Option<&'static str> {
        offer.files.has("commands/harness.md").then_some(
            "To spare a /harness run its prompts, allow `Bash(harness-host pipeline done:*)`, \
             `Bash(harness-host exec -- CHECK)` for each of your checks, and the rest that \
             `harness-host pipeline permissions` prints. Never allow `harness-host:*` or \
             `harness-host exec:*`: `exec` runs any command, past your deny rules.",
        )
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        scope.movable(".claude", FOLDER_VARIABLE)
    }

    fn program(&self, user: &Scope) -> Option<PathBuf> {
        // Older installers put it here, and reach it by a shell alias.
        let local = self.folder(user).join("local").join(NAME);
        which::which(NAME).or_else(|_| which::which(local)).ok()
    }

    fn least_versions(&self) -> &'static [LeastVersion] {
        &[LeastVersion {
            version: "2.1.101",
            otherwise: "it ignores a whole settings file that holds our hooks, your own deny rules included",
            is_harmful: true,
        }]
    }

    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        vec![(settings_file(scope), &HOOKS), (mcp_file(scope), &SERVER)]
    }

    fn files(&self, scope: &Scope, _program: &str, brought: &Brought) -> Result<Files> {
        let folder = self.folder(scope);
        Ok(["skills", "agents", "commands"]
            .iter()
            .flat_map(|it| brought.under(it, &folder))
            .collect())
    }

    fn released_files(&self) -> &'static str {
        include_str!("released.sha256")
    }

    fn protocol(&self) -> Option<&'static dyn Protocol> {
        Some(&Adapter)
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_entry = match line["type"].as_str()? {
            "user" | "assistant" => line.get("message").is_some(),
            kind => kind == "queue-operation",
        };
        is_entry.then(|| Box::<transcript::Claude>::default() as _)
    }

    fn transcript_folder(&self, user: &Scope) -> Option<(PathBuf, usize)> {
        Some((self.folder(user).join("projects"), 2))
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        doctor::examine(found)
    }

    fn provider(&self) -> Option<&'static Provider> {
        Some(&headless::PROVIDER)
    }
}
