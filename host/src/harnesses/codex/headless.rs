//! Codex, through `codex exec --json`.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::doctor::list_hooks;
use super::toml::toml;
use super::{Adapter, HOOKS, SERVER, config_file, stream};
use crate::harnesses::headless::spec::{Spec, Tool};
use crate::harnesses::headless::{Capability, Provider, Setting, Words};
use crate::harnesses::{Harness, Scope, wiring};
use crate::store::Folders;

pub const PROVIDER: Provider = Provider {
    name: super::NAME,
    package: "@openai/codex",
    how_to_log_in: "run `codex login`, or set its provider's API key",
    capabilities: &[Capability::Web, Capability::McpServers, Capability::OutputSchema],
    efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max"],
    check,
    arguments,
    translator: |folders| Box::new(stream::Stream::new(Adapter.folder(&Scope::user(folders)))),
    login_check,
};

fn check(spec: &Spec) -> Result<()> {
    ensure!(
        spec.grants(Tool::Shell) || !(spec.grants(Tool::Read) || spec.grants(Tool::Search)),
        "codex reads and searches only through its shell, so add `shell` to the tools; without `write` and `edit`, its sandbox is read-only"
    );
    ensure!(
        spec.grants(Tool::Write) == spec.grants(Tool::Edit),
        "codex has one tool for `write` and `edit`, so ask for both or neither"
    );
    Ok(())
}

fn arguments(setting: &Setting) -> Result<Vec<OsString>> {
    let (spec, mut words) = (setting.spec, Words::default());
    words.add(&["exec", "--json", "--skip-git-repo-check"]);
    words.option(
        "--sandbox",
        if spec.grants(Tool::Write) { "workspace-write" } else { "read-only" },
    );
    let choice = spec.choice()?;
    words.optional("--model", choice.model.as_ref());
    if let Some(schema) = spec.output_schema()? {
        words.option("--output-schema", setting.file("schema.json", schema.to_string())?);
    }

    let mut servers = setting.mcp_servers(&SERVER)?;
    for server in servers.values_mut() {
        server["default_tools_approval_mode"] = "approve".into();
    }
    let mut overrides = vec![
        ("approval_policy", json!("never")),
        ("mcp_servers", servers.into()),
        ("features.apps", json!(false)),
    ];
    for (tool, key, off) in [
        (Tool::Shell, "features.shell_tool", json!(false)),
        (Tool::Read, "features.view_image", json!(false)),
        (Tool::Web, "web_search", json!("disabled")),
    ] {
        overrides.extend((!spec.grants(tool)).then_some((key, off)));
    }
    overrides.extend(spec.grants(Tool::Web).then(|| ("web_search", json!("live"))));
    overrides.extend(choice.effort.as_ref().map(|it| ("model_reasoning_effort", json!(it))));
    overrides.extend(spec.system_prompt.as_ref().map(|it| ("developer_instructions", json!(it))));
    overrides.push(("hooks", hooks(setting)?));
    for (key, value) in overrides {
        words.option("-c", format!("{key}={}", toml(&value)));
    }
    words.add(&["-"]);
    Ok(words.0)
}

/// Our hooks, trusted for this run by their hashes. Codex's flag for that would trust every hook.
fn hooks(setting: &Setting) -> Result<Value> {
    let mut hooks = HOOKS.settings(&wiring::program()?)?["hooks"].take();
    let flags = ["-c".to_owned(), format!("hooks={}", toml(&hooks))];
    let listing = list_hooks(&setting.program, &flags, &setting.spec.cwd)
        .context("`codex app-server` did not list its hooks, so ours cannot be turned on")?;
    let listed = listing["hooks"].as_array().into_iter().flatten();
    let mut state = Map::new();
    for hook in listed.filter(|hook| HOOKS.program_of(hook).is_some()) {
        // Those that the user has installed would report each event a second time.
        let entry = match hook["source"] == "sessionFlags" {
            true => json!({"enabled": true, "trusted_hash": hook["currentHash"]}),
            false => json!({"enabled": false}),
        };
        state.insert(hook["key"].as_str().unwrap_or_default().to_owned(), entry);
    }
    ensure!(
        state.values().any(|entry| entry["enabled"] == true),
        "codex loads none of our hooks; see that its configuration does not turn `features.hooks` off"
    );
    hooks["state"] = state.into();
    Ok(hooks)
}

/// `login status` knows only of OpenAI's own service, and not of a key in the environment.
fn login_check(folders: &Folders) -> Option<Vec<String>> {
    let config = std::fs::read_to_string(config_file(&Scope::user(folders))).unwrap_or_default();
    let config: toml_edit::DocumentMut = config.parse().ok()?;
    let is_openai = config.get("model_provider").is_none_or(|it| it.as_str() == Some("openai"));
    (is_openai && std::env::var_os("CODEX_API_KEY").is_none())
        .then(|| vec!["login".to_owned(), "status".to_owned()])
}
