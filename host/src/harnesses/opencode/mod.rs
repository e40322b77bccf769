//! OpenCode, which loads our plugin, and that talks to `serve`.

pub mod dialect;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::doctor::Examination;
use super::install::{Files, Registration, read_settings};
use super::transcript::Format;
use super::version::LeastVersion;
use super::wiring::{self, embedded};
use super::{Harness, Scope};

const NAME: &str = "opencode";
/// The text around the program's name in the one file that OpenCode loads.
const LOADER: (&str, &str) = (
    "import { plugin } from \"../harness-host/index.ts\";\n\nexport const HarnessHost = plugin(",
    ");\n",
);

fn loader(scope: &Scope) -> PathBuf {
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
            Scope::Project(root) => root.join(".opencode"),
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
        loader(scope).exists()
    }

    fn files(&self, scope: &Scope, program: &str) -> Result<Files> {
        let folder = self.folder(scope);
        let text = format!("{}{}{}", LOADER.0, json!(program), LOADER.1);
        let mut files = Files::from([(loader(scope), text.into())]);
        files.extend(embedded("integrations/opencode/src", folder.join(wiring::NAME)));
        if scope.is_project() {
            let (name, sign) = wiring::NOT_FOR_PRETTIER;
            files.insert(folder.join(wiring::NAME).join(name), sign.into());
        }
        files.extend(embedded("skills", folder.join("skills")));
        Ok(files)
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        for scope in found.scopes().into_iter().filter(|scope| self.is_installed(scope)) {
            let (path, help) = (loader(&scope), found.run_install(&scope));
            found.sources.push(path.display().to_string());
            let text = read_settings(&path)?;
            let named = text.split_once("plugin(").and_then(|(_, rest)| rest.rsplit_once(')'));
            if let Some(program) = named.and_then(|it| serde_json::from_str::<String>(it.0).ok()) {
                found.check_program(&program, help.clone());
            }
            let mut parts =
                embedded("integrations/opencode/src", self.folder(&scope).join(wiring::NAME));
            if let Some((part, _)) = parts.find(|(part, _)| !part.exists()) {
                let part = part.display();
                found.problem(
                    format!("{part} is missing, so OpenCode skips our plugin without a word"),
                    help,
                );
            }
        }
        Ok(())
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_export = line["info"]["id"].is_string() && line["messages"].is_array();
        is_export.then(|| Box::new(transcript::Export) as _)
    }
}
