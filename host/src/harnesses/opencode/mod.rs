//! OpenCode, which loads our plugin, and that talks to `serve`.

pub mod dialect;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::doctor::Examination;
use super::install::{Brought, Files, Registration};
use super::transcript::Format;
use super::version::LeastVersion;
use super::{Harness, Scope, script};

const NAME: &str = "opencode";

fn plugin_file(scope: &Scope) -> PathBuf {
    Adapter.folder(scope).join("plugins/harness-host.ts")
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        match scope {
            Scope::Project(root) | Scope::Local(root) => root.join(".opencode"),
            Scope::User { .. } => scope.movable(".config", "XDG_CONFIG_HOME").join(NAME),
        }
    }

    fn least_versions(&self) -> &'static [LeastVersion] {
        &[LeastVersion {
            version: "1.14.33",
            otherwise: "its hooks are not known to carry what our plugin reads",
            is_harmful: false,
        }]
    }

    /// The plugin adds our MCP server by itself.
    fn registrations(&self, _scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        Vec::new()
    }

    fn is_installed(&self, scope: &Scope) -> bool {
        plugin_file(scope).exists()
    }

    fn files(&self, scope: &Scope, program: &str, brought: &Brought) -> Result<Files> {
        let code =
            script::joined("integrations/opencode/src", "export const HarnessHost =", program);
        let skills = brought.under("skills", &self.folder(scope)).collect::<Vec<_>>();
        Ok(skills.into_iter().chain([(plugin_file(scope), code)]).collect())
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        for scope in found.scopes() {
            found.check_script(&plugin_file(&scope), &scope)?;
        }
        Ok(())
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_export = line["info"]["id"].is_string() && line["messages"].is_array();
        is_export.then(|| Box::new(transcript::Export) as _)
    }
}
