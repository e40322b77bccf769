//! pi, through `pi --mode json`.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::Value;

use super::{package, settings_file, stream};
use crate::harnesses::headless::spec::Tool;
use crate::harnesses::headless::{Capability, Provider, Setting, Words};
use crate::harnesses::{Scope, wiring};
use crate::store::Folders;
use crate::{Host, Options};

pub const PROVIDER: Provider = Provider {
    name: super::NAME,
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
    let package = package::materialise(&setting.folders.data_dir, &wiring::program()?)?;
    words.option("--extension", package);

    let mut tools = Vec::new();
    for tool in spec.granted() {
        match tool {
            Tool::Read | Tool::Write | Tool::Edit => tools.push(tool.to_string()),
            Tool::Search => tools.extend(["grep", "find", "ls"].map(str::to_owned)),
            Tool::Shell => tools.push("bash".to_owned()),
            Tool::Mcp => tools.extend(policy_tools(setting.folders)?),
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

fn policy_tools(folders: &Folders) -> Result<Vec<String>> {
    let options = Options { config: folders.chosen_config.clone(), ..Options::default() };
    let tools = Host::open(options.workspace(&folders.workspace))?.tools();
    Ok(tools.into_iter().map(|tool| tool.name).collect())
}

fn login_check(folders: &Folders) -> Option<Vec<String>> {
    let settings = std::fs::read(settings_file(&Scope::user(folders))).ok()?;
    let settings: Value = serde_json::from_slice(&settings).ok()?;
    let provider = settings["defaultProvider"].as_str()?;
    Some(["auth", "check", "--no-refresh", "--provider", provider].map(str::to_owned).into())
}
