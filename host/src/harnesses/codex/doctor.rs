//! Codex skips a hook that it does not trust without a word, so Codex itself is asked.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{Adapter, HOOKS, config_file};
use crate::harnesses::Harness;
use crate::harnesses::doctor::Examination;
use crate::harnesses::install::read_settings;
use crate::harnesses::wiring::NAME;
use crate::process;

const DEADLINE: Duration = Duration::from_secs(20);

pub fn examine(found: &mut Examination) -> Result<()> {
    found.check_hook_files(&HOOKS)?;
    let path = config_file(&found.user);
    let config: toml_edit::DocumentMut = read_settings(&path)
        .and_then(|text| Ok(text.parse()?))
        .with_context(|| format!("cannot use {}", path.display()))?;
    let plugin_enabled = config
        .get("plugins")
        .and_then(|plugins| plugins.get("harness-host@harness-host")?.get("enabled")?.as_bool());
    if plugin_enabled == Some(true) {
        found.found_plugin();
    }
    if found.sources.is_empty() {
        return Ok(());
    }
    let Ok(codex) = which::which(super::NAME) else {
        found.problem(
            "cannot ask Codex whether it trusts our hooks",
            "put `codex` on PATH, and run `harness-host doctor` again",
        );
        return Ok(());
    };

    let listing = list_hooks(&codex, &[], found.project.root())
        .context("`codex app-server` did not list its hooks")?;
    let list = |key: &str| listing[key].as_array().into_iter().flatten();
    let ours: Vec<&Value> = list("hooks").filter(|hook| HOOKS.program_of(hook).is_some()).collect();
    let idle = ours.iter().filter(|hook| {
        hook["enabled"] == false
            || !matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"))
    });
    let idle = idle.count();

    if idle > 0 {
        found.problem(
            format!("Codex skips {idle} of our {} hooks without a word: they are not trusted, or are turned off", ours.len()),
            "start `codex` here, type /hooks, and trust them",
        );
    } else if ours.is_empty() {
        let complaints: Vec<&str> = list("errors")
            .chain(list("warnings"))
            .filter_map(|it| it.get("message").unwrap_or(it).as_str())
            .collect();
        if !complaints.is_empty() {
            found.problem(
                format!("Codex loads none of our hooks: {}", complaints.join("; ")),
                "mend what it names",
            );
        } else if Adapter.is_installed(&found.project) {
            found.problem(
                "Codex loads none of our hooks, as happens in a project that it does not trust",
                "start `codex` here and trust the project, then type /hooks and trust the hooks",
            );
        } else {
            found.problem(
                "Codex loads none of our hooks",
                format!("see that {} does not turn `features.hooks` off", path.display()),
            );
        }
    }
    Ok(())
}

/// The hooks that Codex would load in the workspace, if given these flags.
pub fn list_hooks(codex: &Path, flags: &[String], workspace: &Path) -> Result<Value> {
    let mut server = Command::new(codex);
    server.args(flags).arg("app-server").current_dir(workspace);
    server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let client = json!({ "name": NAME, "version": env!("CARGO_PKG_VERSION") });
    let requests = [
        json!({ "id": "hello", "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
        json!({ "id": "hooks", "method": "hooks/list", "params": { "cwds": [workspace.to_string_lossy()] } }),
    ];
    let reply = process::within(DEADLINE, &mut server, |server| {
        let (input, output) =
            server.stdin.as_mut().zip(server.stdout.as_mut()).ok_or(io::ErrorKind::BrokenPipe)?;
        requests.iter().try_for_each(|request| writeln!(input, "{request}"))?;
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        Ok(lines.filter_map(|line| line.parse::<Value>().ok()).find(|reply| reply["id"] == "hooks"))
    });
    let mut reply = reply?.context("it gave no answer")?;
    match reply.pointer_mut("/result/data/0") {
        Some(listing) => Ok(listing.take()),
        None => bail!("it answered {}", reply["error"]["message"]),
    }
}
