//! What Codex takes as TOML: our MCP server, agents, and values on its command line.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::SERVER;
use crate::harnesses::install::{McpServer, Offer, Registration};
use crate::harnesses::wiring::{NAME, is_ours};

const TOML_SERVERS: &str = "mcp_servers";

/// TOML has no null, so such values are left out.
pub fn toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter(|it| !it.is_null()).map(toml).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().filter(|(_, value)| !value.is_null());
            fields.map(|(key, value)| (key.as_str(), toml(value))).collect()
        }
    }
}

fn toml_server(program: &str) -> Result<Table> {
    let server = SERVER.settings(program)?;
    let fields = server.as_object().into_iter().flatten();
    Ok(fields.map(|(key, value)| (key.as_str(), toml(value))).collect())
}

/// Our table as text for the end of a file. `toml_edit` would also even out the file's line ends.
fn toml_section(program: &str) -> Result<String> {
    Ok(format!("\n[{TOML_SERVERS}.{NAME}]\n{}", toml_server(program)?))
}

pub struct TomlServer;

impl Registration for TomlServer {
    fn is_wanted(&self, offer: &Offer) -> bool {
        offer.has_tools
    }

    fn add(&self, text: &str, program: &str, _: &mut Vec<String>) -> Result<String> {
        let mut config: DocumentMut = text.parse().context("it is not valid TOML")?;
        let appended = format!("{text}{}", toml_section(program)?);
        if appended.parse::<DocumentMut>().is_ok() {
            return Ok(if text.is_empty() { appended.trim_start().to_owned() } else { appended });
        }
        // The server is there already, or the servers are an inline table.
        let servers = config.get_mut(TOML_SERVERS).and_then(Item::as_table_like_mut);
        let servers = servers.with_context(|| format!("`{TOML_SERVERS}` is not a table"))?;
        if let Some(server) = servers.get_mut(NAME) {
            let command = server.get("command").and_then(Item::as_str);
            McpServer::ensure_ours(command)?;
            if command == Some(program) {
                return Ok(text.to_owned());
            }
            server["command"] = toml_edit::value(program);
        } else {
            servers.insert(NAME, toml_edit::value(toml_server(program)?.into_inline_table()));
        }
        Ok(config.to_string())
    }

    fn remove(&self, text: &str, _: &[String]) -> Result<Option<String>> {
        let mut config: DocumentMut = text.parse().context("it is not valid TOML")?;
        let servers = config.get_mut(TOML_SERVERS).and_then(Item::as_table_like_mut);
        let server = servers.and_then(|servers| servers.remove(NAME)).unwrap_or_default();
        let Some(program) = server.get("command").and_then(Item::as_str).filter(|it| is_ours(it))
        else {
            return Ok(Some(text.to_owned()));
        };
        let rest = text
            .strip_suffix(&toml_section(program)?)
            .map_or_else(|| config.to_string(), str::to_owned);
        Ok(Some(rest).filter(|rest| !rest.is_empty()))
    }
}

/// Codex defines an agent in TOML. Its name and its description must each be on one line.
pub fn agent(path: &Path, markdown: &[u8]) -> Result<Vec<u8>> {
    let (frontmatter, body) = str::from_utf8(markdown)?
        .split_once("\n---\n")
        .with_context(|| format!("the definition of {} has no frontmatter", path.display()))?;
    let mut agent = DocumentMut::new();
    for (key, value) in frontmatter.lines().filter_map(|line| line.split_once(": ")) {
        if matches!(key, "name" | "description") {
            ensure!(
                !value.starts_with(['>', '|']),
                "the agent {} must have its {key} on one line",
                path.display()
            );
            agent[key] = toml_edit::value(value.trim_matches(['"', '\'']));
        }
    }
    agent["developer_instructions"] = toml_edit::value(body.trim_start());
    Ok(agent.to_string().into_bytes())
}
