//! pi, through `pi --mode json`.

mod stream;

use std::ffi::OsString;

use anyhow::Result;
use serde_json::Value;

use super::{Capability, Provider, Setting, Words};
use crate::harness::{Scope, install, wiring};
use crate::jobs::spec::{ProviderId, Tool};
use crate::store::Place;
use crate::{Host, Options};

pub const PROVIDER: Provider = Provider {
    id: ProviderId::Pi,
    package: "@earendil-works/pi-coding-agent",
    how_to_log_in: "run `pi auth login PROVIDER`, or set the provider's API key",
    capabilities: &[Capability::CostLimit],
    efforts: &["off", "minimal", "low", "medium", "high", "xhigh", "max"],
    check: |_| Ok(()),
    arguments,
    translator: |_| Box::<stream::Stream>::default(),
    login_check,
};

fn arguments(setting: &Setting) -> Result<Vec<OsString>> {
    let (spec, mut words) = (setting.spec, Words::default());
    words.add(&["--mode", "json", "--print", "--no-mcp"]);
    let package = install::materialise_pi_package(&setting.place.data_dir, &wiring::program()?)?;
    words.option("--extension", package);

    let mut tools = Vec::new();
    for tool in spec.granted() {
        match tool {
            Tool::Read | Tool::Write | Tool::Edit => tools.push(tool.name().to_owned()),
            Tool::Search => tools.extend(["grep", "find", "ls"].map(str::to_owned)),
            Tool::Shell => tools.push("bash".to_owned()),
            Tool::Mcp => tools.extend(policy_tools(setting.place)?),
            Tool::Web => {}
        }
    }
    if tools.is_empty() {
        words.add(&["--no-tools"]);
    } else {
        words.option("--tools", tools.join(","));
    }

    let choice = spec.choice()?;
    words.optional("--model", choice.model.as_ref());
    words.optional("--thinking", choice.effort.as_ref());
    if let Some(text) = &spec.system_prompt {
        words.option("--append-system-prompt", setting.file("system.md", text)?);
    }
    Ok(words.0)
}

fn policy_tools(place: &Place) -> Result<Vec<String>> {
    let options = Options { config: place.chosen_config.clone(), ..Options::default() };
    let tools = Host::open(options.workspace(&place.workspace))?.tools();
    Ok(tools.into_iter().map(|tool| tool.name).collect())
}

fn login_check(place: &Place) -> Option<Vec<String>> {
    let settings = std::fs::read(Scope::User { home: place.home.clone() }.pi_settings()).ok()?;
    let settings: Value = serde_json::from_slice(&settings).ok()?;
    let provider = settings["defaultProvider"].as_str()?;
    Some(["auth", "check", "--no-refresh", "--provider", provider].map(str::to_owned).into())
}
