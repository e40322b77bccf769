//! Claude Code, through `claude -p`.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::{HOOKS, SERVER, mcp_file, stream};
use crate::harnesses::headless::spec::{Agent, Tool, ToolRequest};
use crate::harnesses::headless::{Capability, Provider, Setting, Words};
use crate::harnesses::{Scope, wiring};
use crate::limits;
use crate::store::disk;

pub const PROVIDER: Provider = Provider {
    name: super::NAME,
    package: "@anthropic-ai/claude-code",
    how_to_log_in: "run `claude auth login`, or set ANTHROPIC_API_KEY",
    capabilities: Capability::VARIANTS,
    efforts: &["low", "medium", "high", "xhigh", "max"],
    check: |_| Ok(()),
    arguments,
    translator: |_| Box::<stream::Stream>::default(),
    login_check: |_| Some(vec!["auth".to_owned(), "status".to_owned()]),
};

fn names(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Read => &["Read"],
        Tool::Write => &["Write"],
        Tool::Edit => &["Edit", "NotebookEdit"],
        Tool::Search => &["Glob", "Grep"],
        Tool::Shell => &["Bash"],
        Tool::Web => &["WebFetch", "WebSearch"],
        Tool::Mcp => &[],
    }
}

fn arguments(setting: &Setting) -> Result<Vec<OsString>> {
    let (spec, mut words) = (setting.spec, Words::default());
    words.add(&["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"]);
    words.add(&["--permission-mode", "dontAsk", "--strict-mcp-config"]);
    // Under -p, Claude Code would run a project's hooks without asking.
    if !is_trusted(setting) {
        words.option("--setting-sources", "user");
    }
    let hooks = HOOKS.settings(&wiring::program()?)?;
    words.option("--settings", setting.file("settings.json", hooks.to_string())?);
    let servers = setting.mcp_servers(&SERVER)?;
    words.option(
        "--mcp-config",
        setting.file("mcp.json", json!({"mcpServers": servers}).to_string())?,
    );

    let mut shown: Vec<&str> = spec.granted().flat_map(names).copied().collect();
    let mut allowed: Vec<String> = servers.keys().map(|name| format!("mcp__{name}")).collect();
    for tool in spec.granted() {
        // The one rule covers every tool that writes, and keeps them in the run's folder.
        let rules =
            if matches!(tool, Tool::Write | Tool::Edit) { &["Edit(./**)"] } else { names(tool) };
        allowed.extend(rules.iter().map(|&rule| rule.to_owned()));
    }
    if !spec.skills.is_empty() {
        shown.push("Skill");
        allowed.extend(spec.skills.iter().map(|name| format!("Skill({name})")));
    }
    if !spec.agents.is_empty() {
        shown.push("Agent");
        allowed.push("Agent".to_owned());
        let agents: Map<_, _> =
            spec.agents.iter().map(|(name, it)| (name.clone(), agent(it))).collect();
        words.option("--agents", setting.file("agents.json", Value::from(agents).to_string())?);
    }
    words.option("--tools", shown.join(","));
    words.optional("--allowedTools", (!allowed.is_empty()).then(|| allowed.join(",")));

    let choice = spec.choice()?;
    words.optional("--model", choice.model.as_ref());
    words.optional("--effort", choice.effort.as_ref());
    if let Some(text) = &spec.system_prompt {
        words.option("--append-system-prompt-file", setting.file("system.md", text)?);
    }
    let budget = spec.limits.max_cost_usd.map(|limit| limit - setting.spent_usd);
    words.optional("--max-budget-usd", budget.map(|budget| budget.to_string()));
    words.optional("--json-schema", spec.output_schema()?.map(|schema| schema.to_string()));
    Ok(words.0)
}

fn agent(agent: &Agent) -> Value {
    let tools = agent
        .tools
        .as_ref()
        .map(|tools| tools.iter().map(ToolRequest::tool).flat_map(names).collect::<Vec<_>>());
    let mut fields = json!({
        "description": agent.description,
        "prompt": agent.prompt,
        "tools": tools,
        "model": agent.model,
        "maxTurns": agent.max_turns,
    });
    if let Value::Object(fields) = &mut fields {
        fields.retain(|_, value| !value.is_null());
    }
    fields
}

/// Whether the user has accepted this project in Claude Code's own dialog.
fn is_trusted(setting: &Setting) -> bool {
    let path = mcp_file(&Scope::user(setting.folders));
    let state = disk::read(&path, limits::EVENT).ok();
    let state: Value =
        state.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let mut folders =
        setting.spec.cwd.ancestors().filter(|it| it.starts_with(&setting.folders.workspace));
    folders.any(|folder| {
        state["projects"][&*folder.to_string_lossy()]["hasTrustDialogAccepted"] == true
    })
}
