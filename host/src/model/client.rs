//! Asks a model over HTTP.

use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use ureq::http::{StatusCode, Uri};

use super::{Api, Model};
use crate::{http, limits};

const ANTHROPIC_URL: &str = "https://api.anthropic.com";
const ANTHROPIC_MODEL: &str = "claude-haiku-4-5";
/// Far more than an answer needs, since a model's reasoning counts towards it.
const MAX_TOKENS: u32 = 4096;
/// OpenAI's reasoning models refuse `max_tokens`, and some compatible servers refuse this.
const NEWER_LIMIT: &str = "max_completion_tokens";

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

pub fn key_variable(model: &Model) -> Option<&str> {
    model.key_env.as_deref().or((model.api() == Api::Anthropic).then_some("ANTHROPIC_API_KEY"))
}

/// People give the address with or without its version and its last part.
pub fn endpoint(model: &Model) -> String {
    // Where that variable is set, the key beside it is a gateway's.
    let url = model.url.clone().or_else(|| variable("ANTHROPIC_BASE_URL"));
    let url = url.as_deref().unwrap_or(ANTHROPIC_URL);
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let path = if model.api() == Api::Anthropic { "/messages" } else { "/chat/completions" };
    let base = base.trim_end_matches('/').trim_end_matches(path);
    let is_bare = if model.api() == Api::Anthropic {
        !base.ends_with("/v1")
    } else {
        base.matches('/').count() == 2
    };
    format!("{base}{}{path}{query}", if is_bare { "/v1" } else { "" })
}

pub fn ask(model: &Model, prompt: &str) -> Result<String> {
    let key = key_variable(model)
        .map(|name| variable(name).with_context(|| format!("{name} is not set")))
        .transpose()?;
    // The key may have shown up in a tool's output, or may in the server's complaint.
    let masked = |text: &str| {
        key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[masked]"))
    };
    let deadline = Instant::now() + model.timeout();
    let send = |limit: &str| {
        let body = json!({
            "model": model.name.as_deref().unwrap_or(ANTHROPIC_MODEL),
            limit: MAX_TOKENS,
            "messages": [{"role": "user", "content": masked(prompt)}],
        });
        post(model, key.as_deref(), &body, deadline)
    };
    let is_openai = model.api() == Api::OpenAi;
    let (mut status, mut text) = send(if is_openai { NEWER_LIMIT } else { "max_tokens" })?;
    if is_openai && status.is_client_error() && text.contains(NEWER_LIMIT) {
        (status, text) = send("max_tokens")?;
    }
    read_reply(status, &text).map(|it| masked(&it)).map_err(|it| anyhow!(masked(&it.to_string())))
}

fn post(
    model: &Model,
    key: Option<&str>,
    body: &Value,
    deadline: Instant,
) -> Result<(StatusCode, String)> {
    let address: Uri = endpoint(model).parse().context("the model's address is no URL")?;
    let mut config = http::client_for(&address)
        .timeout_global(Some(deadline.saturating_duration_since(Instant::now())));
    let mut unread = String::new();
    if address.scheme_str() == Some("https") {
        let trusted;
        (trusted, unread) = http::trusted();
        config = config.tls_config(trusted);
    }
    let mut request = config.build().new_agent().post(address).content_type("application/json");
    request = match (model.api(), key) {
        (Api::Anthropic, Some(key)) => {
            request.header("x-api-key", key).header("anthropic-version", "2023-06-01")
        }
        (_, Some(key)) => request.header("authorization", format!("Bearer {key}")),
        (_, None) => request,
    };
    let explain = |error| match error {
        ureq::Error::Timeout(_) => anyhow!("timeout after {} s", model.timeout_seconds),
        error => anyhow!("{error}{unread}"),
    };
    let mut response = request.send(body.to_string()).map_err(explain)?;
    let bytes = response.body_mut().with_config().limit(limits::MB as u64).read_to_vec();
    Ok((response.status(), crate::text::decode(&bytes.map_err(explain)?).into_owned()))
}

fn read_reply(status: StatusCode, text: &str) -> Result<String> {
    let reply: Value = serde_json::from_str(text).unwrap_or_default();
    // Servers word an error in many shapes, and some send one with the status 200.
    let complaint = ["/error/message", "/error", "/message", "/detail", "/0/error/message"]
        .into_iter()
        .find_map(|pointer| reply.pointer(pointer)?.as_str())
        .unwrap_or(text.trim());
    let complaint = if complaint.is_empty() { String::new() } else { format!(": {complaint}") };
    ensure!(status.is_success(), "HTTP {status}{complaint}");
    ensure!(!reply.is_null(), "the server's reply is not JSON{complaint}");

    let choice = &reply["choices"][0];
    let content = reply.get("content").unwrap_or(&choice["message"]["content"]);
    let blocks = content.as_array().into_iter().flatten().filter_map(|it| it["text"].as_str());
    let answer: String = blocks.chain(content.as_str()).collect();
    match reply["stop_reason"].as_str().or(choice["finish_reason"].as_str()) {
        _ if !answer.trim().is_empty() => Ok(answer),
        Some("length" | "max_tokens") => {
            bail!("the model spent all {MAX_TOKENS} tokens on reasoning, and gave no answer")
        }
        _ => bail!("the server's reply holds no text{complaint}"),
    }
}
