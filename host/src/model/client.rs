//! The three ways to reach a model.

use std::io::{Read, Seek, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Api, DISABLE_VARIABLE, Model};
use crate::{limits, process};

const ANTHROPIC_URL: &str = "https://api.anthropic.com";
const ANTHROPIC_MODEL: &str = "claude-haiku-4-5";
const MAX_TOKENS: u32 = 512;

pub fn ask(model: &Model, prompt: &str) -> Result<String> {
    match model.api() {
        Api::Command => run_command(model, prompt),
        Api::Anthropic | Api::OpenAi => post(model, prompt),
    }
}

pub fn key_variable(model: &Model) -> Option<&str> {
    model.key_env.as_deref().or((model.api() == Api::Anthropic).then_some("ANTHROPIC_API_KEY"))
}

/// People give the address with or without its version and its last part.
pub fn endpoint(model: &Model) -> String {
    let base = model.url.as_deref().unwrap_or(ANTHROPIC_URL).trim_end_matches('/');
    let path = if model.api() == Api::Anthropic { "/messages" } else { "/chat/completions" };
    let base = base.trim_end_matches(path);
    let is_bare = if model.api() == Api::Anthropic {
        !base.ends_with("/v1")
    } else {
        base.matches('/').count() == 2
    };
    format!("{base}{}{path}", if is_bare { "/v1" } else { "" })
}

fn post(model: &Model, prompt: &str) -> Result<String> {
    let key = key_variable(model)
        .map(|name| {
            std::env::var(name)
                .ok()
                .filter(|key| !key.is_empty())
                .with_context(|| format!("{name} is not set"))
        })
        .transpose()?;
    // The key may have shown up in a tool's output, or may in the server's complaint.
    let masked = |text: &str| {
        key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[masked]"))
    };
    let body = json!({
        "model": model.name.as_deref().unwrap_or(ANTHROPIC_MODEL),
        "max_tokens": MAX_TOKENS,
        "messages": [{"role": "user", "content": masked(prompt)}],
    });
    // A redirect would take the key to another server.
    let config = ureq::Agent::config_builder()
        .timeout_global(Some(model.timeout()))
        .http_status_as_error(false)
        .max_redirects(0);
    let request = config.build().new_agent().post(endpoint(model)).content_type("application/json");
    let request = match (model.api(), &key) {
        (Api::Anthropic, Some(key)) => {
            request.header("x-api-key", key).header("anthropic-version", "2023-06-01")
        }
        (_, Some(key)) => request.header("authorization", format!("Bearer {key}")),
        (_, None) => request,
    };
    let explain = |error| match error {
        ureq::Error::Timeout(_) => anyhow::anyhow!("timeout after {} s", model.timeout_seconds),
        error => error.into(),
    };
    let mut response = request.send(body.to_string()).map_err(explain)?;
    let text = response
        .body_mut()
        .with_config()
        .limit(limits::MB as u64)
        .read_to_string()
        .map_err(explain)?;
    let reply = serde_json::from_str::<Value>(&text);
    if !response.status().is_success() {
        let complaint = reply
            .ok()
            .and_then(|reply| Some(format!(": {}", masked(reply["error"]["message"].as_str()?))));
        bail!("HTTP {}{}", response.status(), complaint.unwrap_or_default());
    }
    let reply = reply.context("the server's reply is not JSON")?;
    let block =
        reply["content"].as_array().into_iter().flatten().find_map(|block| block["text"].as_str());
    Ok(masked(
        block
            .or(reply["choices"][0]["message"]["content"].as_str())
            .context("the server's reply holds no text")?,
    ))
}

fn run_command(model: &Model, prompt: &str) -> Result<String> {
    let (program, arguments) = model.command.split_first().context("no command is set")?;
    // Files, so that neither side can block on a full pipe.
    let (mut input, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(prompt.as_bytes())?;
    input.rewind()?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env(DISABLE_VARIABLE, "1")
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(Stdio::null());
    let status = process::within(model.timeout(), &mut command, Child::wait)
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    let mut answer = Vec::new();
    output.rewind()?;
    output.take(limits::MB as u64).read_to_end(&mut answer)?;
    Ok(String::from_utf8_lossy(&answer).into_owned())
}
