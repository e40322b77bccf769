//! pi, which loads our extension, and that talks to `serve`.

pub mod dialect;
mod doctor;
mod headless;
mod package;
mod stream;
mod transcript;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::doctor::Examination;
use super::headless::Provider;
use super::install::{self, Brought, Files, Offer, Registration};
use super::transcript::Format;
use super::version::LeastVersion;
use super::{Harness, Scope, script};

const NAME: &str = "pi";

fn settings_file(scope: &Scope) -> PathBuf {
    Adapter.folder(scope).join("settings.json")
}

fn extension_file(scope: &Scope) -> PathBuf {
    Adapter.folder(scope).join("extensions/harness-host.ts")
}

pub struct Adapter;

impl Harness for Adapter {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "pi"
    }

    fn folder(&self, scope: &Scope) -> PathBuf {
        scope.movable(if scope.is_project() { ".pi" } else { ".pi/agent" }, "PI_CODING_AGENT_DIR")
    }

    fn least_versions(&self) -> &'static [LeastVersion] {
        &[LeastVersion {
            version: "0.87.0",
            otherwise: "no policy can send the agent back to work when it stops",
            is_harmful: false,
        }]
    }

    fn registrations(&self, scope: &Scope) -> Vec<(PathBuf, &'static dyn Registration)> {
        vec![(settings_file(scope), &package::Package)]
    }

    fn is_installed(&self, scope: &Scope) -> bool {
        let settings = install::read_settings(&settings_file(scope));
        extension_file(scope).exists()
            || settings.and_then(|text| package::Package.is_in(&text)).unwrap_or_default()
    }

    fn files(&self, scope: &Scope, program: &str, brought: &Brought) -> Result<Files> {
        let (folder, code) =
            (self.folder(scope), script::joined("integrations/pi/src", "export default", program));
        let brought = ["skills", "agents"].iter().flat_map(|it| brought.under(it, &folder));
        Ok(brought.chain([(extension_file(scope), code)]).collect())
    }

    fn released_files(&self) -> &'static str {
        include_str!("released.sha256")
    }

    fn after_install(&self, scope: &Scope, _: &Offer) -> Option<&'static str> {
        scope.is_project().then_some(
            "pi loads a project's extensions once you trust the project; it asks when it starts.",
        )
    }

    fn transcript_format(&self, line: &Value) -> Option<Box<dyn Format>> {
        let is_entry = match line["type"].as_str()? {
            "session" => line.get("cwd").or(line.get("version")).is_some(),
            kind => kind == "message" && line["message"]["role"].is_string(),
        };
        is_entry.then(|| Box::<transcript::Pi>::default() as _)
    }

    fn transcript_folder(&self, user: &Scope) -> Option<(PathBuf, usize)> {
        let usual = self.folder(user).join("sessions");
        Some((user.movable(&usual.to_string_lossy(), "PI_CODING_AGENT_SESSION_DIR"), 2))
    }

    fn examine(&self, found: &mut Examination) -> Result<()> {
        doctor::examine(found)
    }

    fn provider(&self) -> Option<&'static Provider> {
        Some(&headless::PROVIDER)
    }
}
