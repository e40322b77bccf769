//! Codex skips a hook that it does not trust without a word, so Codex itself is asked.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::Examination;
use crate::harness::Harness;
use crate::harness::install::{is_installed, read_settings};
use crate::harness::wiring::{Hooked, NAME, find_program};

const DEADLINE: Duration = Duration::from_secs(20);

pub fn examine(found: &mut Examination) -> Result<()> {
    found.check_hook_files(Hooked::Codex)?;
    let path = found.user.mcp_file(Hooked::Codex);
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
    let Some(codex) = find_program("codex") else {
        found.problem(
            "cannot ask Codex whether it trusts our hooks",
            "put `codex` on PATH, and run `harness-host doctor` again",
        );
        return Ok(());
    };

    let listing = list_hooks(&codex, &[], found.project.root())
        .context("`codex app-server` did not list its hooks")?;
    let list = |key: &str| listing[key].as_array().into_iter().flatten();
    let ours: Vec<&Value> =
        list("hooks").filter(|hook| Hooked::Codex.program_of(hook).is_some()).collect();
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
        } else if is_installed(Harness::Codex, &found.project) {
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
    let mut server = Command::new(codex)
        .args(flags)
        .arg("app-server")
        .current_dir(workspace)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    let (mut input, output) =
        server.stdin.take().zip(server.stdout.take()).context("it has no pipes")?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut replies = BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .filter_map(|line| line.parse::<Value>().ok());
        replies.find(|reply| reply["id"] == "hooks").map(|reply| sender.send(reply))
    });

    let client = json!({ "name": NAME, "version": env!("CARGO_PKG_VERSION") });
    let requests = [
        json!({ "id": "hello", "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
        json!({ "id": "hooks", "method": "hooks/list", "params": { "cwds": [workspace.to_string_lossy()] } }),
    ];
    let sent = requests.iter().try_for_each(|request| writeln!(input, "{request}"));
    let reply = receiver.recv_timeout(DEADLINE);
    // npm's `codex` is a wrapper, so the whole group is ended. It may have gone already.
    kill_process_group(Pid::from_child(&server), Signal::KILL).ok();
    server.wait()?;

    sent?;
    let mut reply = reply.context("it gave no answer")?;
    match reply.pointer_mut("/result/data/0") {
        Some(listing) => Ok(listing.take()),
        None => bail!("it answered {}", reply["error"]["message"]),
    }
}
