//! Codex.

mod calls;
mod code_mode;
pub mod dialect;
mod doctor;
mod fork;
mod headless;
mod hook;
mod script;
mod stream;
mod toml;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::doctor::Examination;
use super::headless::Provider;
use super::hook::Protocol;
use super::install::{Brought, Files, Hooks, McpServer, Offer, Registration, Template};
use super::transcript::Format;
use super::{Harness, Scope};

const NAME: &str = "codex";
const HOOKS: Hooks = Hooks(NAME, Template::Plugin);
const SERVER: McpServer = McpServer(NAME, Template::Plugin);

fn config_file(scope: &Scope) -> PathBuf {
    Adapter.folder(scope).join("config.toml")
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        scope.movable(".codex", "CODEX_HOME")
    }

    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        vec![
            (self.folder(scope).join("hooks.json"), &HOOKS),
            (config_file(scope), &toml::TomlServer),
        ]
    }

    fn files(&self, scope: &Scope, _program: &str, brought: &Brought) -> Result<Files> {
        let mut files: Files = brought.under("skills", &self.folder(scope)).collect();
        for (path, markdown) in brought.under("agents", &self.folder(scope)) {
            files.insert(path.with_extension("toml"), toml::agent(&path, &markdown)?);
        }
        Ok(files)
    }

    fn released_files(&self) -> &'static str {
        include_str!("released.sha256")
    }

    fn after_install(&self, _scope: &Scope, _: &Offer) -> Option<&'static str> {
        Some("Codex skips hooks that it does not trust: start `codex`, type /hooks and trust them.")
    }

    fn protocol(&self) -> Option<&'static dyn Protocol> {
        Some(&Adapter)
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let kinds = ["session_meta", "response_item", "event_msg", "turn_context"];
        let is_record = kinds.contains(&line["type"].as_str()?) && line.get("payload").is_some();
        is_record.then(|| Box::<transcript::Codex>::default() as _)
    }

    fn transcript_folder(&self, user: &Scope) -> Option<(PathBuf, usize)> {
        Some((self.folder(user).join("sessions"), 4))
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        doctor::examine(found)
    }

    fn provider(&self) -> Option<&'static Provider> {
        Some(&headless::PROVIDER)
    }
}
