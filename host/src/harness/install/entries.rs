//! Our entries in a harness's settings files: how each goes in, and comes out again.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::json_text::JsonText;
use crate::harness::wiring::{Hooked, NAME, is_ours};

/// pi resolves this from the settings file, so it holds no path of this machine.
const PI_PACKAGE: &str = "./harness-host";
const JSON_SERVER: &str = "/mcpServers/harness-host";
const TOML_SERVERS: &str = "mcp_servers";

#[derive(Clone, Copy)]
pub enum Entry {
    Hooks(Hooked),
    McpServer(Hooked),
    PiPackage,
}

impl Entry {
    /// The file's text with the entry in it. Empty places that it fills are added to `found_empty`.
    pub fn add(self, text: &str, program: &str, found_empty: &mut Vec<String>) -> Result<String> {
        if let Self::McpServer(Hooked::Codex) = self {
            return add_toml_server(text, program);
        }
        let (before, mut settings) = (JsonText::parse(text)?, JsonText::parse(text)?);
        match self {
            Self::Hooks(harness) => add_hooks(&mut settings, harness, program)?,
            Self::McpServer(harness) => match settings.get(JSON_SERVER) {
                None => settings.set(JSON_SERVER, &harness.mcp_server(program)?)?,
                Some(server) => {
                    ensure_our_server(server["command"].as_str())?;
                    settings.set(&format!("{JSON_SERVER}/command"), &json!(program))?;
                }
            },
            Self::PiPackage if self.find(&settings).is_empty() => {
                settings.push("/packages", &json!(PI_PACKAGE))?
            }
            Self::PiPackage => {}
        }
        let places = self.find(&settings);
        found_empty.extend(
            places
                .iter()
                .flat_map(|place| above(place))
                .filter(|at| before.is_empty_at(at))
                .map(str::to_owned),
        );
        Ok(settings.text().to_owned())
    }

    /// The file's text without the entry, and without what held only the entry; `None` if nothing is left.
    pub fn remove(self, text: &str, found_empty: &[String]) -> Result<Option<String>> {
        if let Self::McpServer(Hooked::Codex) = self {
            return remove_toml_server(text);
        }
        let mut settings = JsonText::parse(text)?;
        if self.find(&settings).is_empty() {
            return Ok(Some(text.to_owned()));
        }
        while let Some(place) = self.find(&settings).pop() {
            settings.remove(&place)?;
            for container in
                above(&place).take_while(|at| !found_empty.iter().any(|kept| kept == at))
            {
                if !settings.is_empty_at(container) {
                    break;
                } else if container.is_empty() {
                    return Ok(None);
                }
                settings.remove(container)?;
            }
        }
        Ok(Some(settings.text().to_owned()))
    }

    pub fn is_in(self, text: &str) -> Result<bool> {
        Ok(self.remove(text, &[])?.as_deref() != Some(text))
    }

    /// The places in a JSON file that are ours.
    pub fn find(self, settings: &JsonText) -> Vec<String> {
        match self {
            Self::Hooks(harness) => hook_events(harness)
                .iter()
                .flat_map(|event| handlers(settings, harness, event))
                .collect(),
            Self::McpServer(_) => {
                let command =
                    settings.get(JSON_SERVER).and_then(|server| server["command"].as_str());
                command
                    .filter(|command| is_ours(command))
                    .map(|_| JSON_SERVER.to_owned())
                    .into_iter()
                    .collect()
            }
            Self::PiPackage => items(settings, "/packages".to_owned())
                .filter(|(_, package)| package.get("source").unwrap_or(package) == PI_PACKAGE)
                .map(|(place, _)| place)
                .collect(),
        }
    }
}

/// The pointers that enclose one, nearest first, down to the root's.
fn above(pointer: &str) -> impl Iterator<Item = &str> {
    pointer.rmatch_indices('/').map(|(index, _)| &pointer[..index])
}

fn items(settings: &JsonText, list: String) -> impl Iterator<Item = (String, &Value)> {
    let items = settings.get(&list).and_then(Value::as_array).into_iter().flatten();
    items.enumerate().map(move |(index, item)| (format!("{list}/{index}"), item))
}

pub fn hook_events(harness: Hooked) -> Vec<String> {
    let settings = harness.hook_settings(NAME).unwrap_or_default();
    settings["hooks"].as_object().into_iter().flat_map(|events| events.keys().cloned()).collect()
}

/// The places of our handlers for one event.
pub fn handlers(settings: &JsonText, harness: Hooked, event: &str) -> Vec<String> {
    items(settings, format!("/hooks/{event}"))
        .flat_map(|(group, _)| items(settings, format!("{group}/hooks")))
        .filter(|(_, handler)| harness.program_of(handler).is_some())
        .map(|(place, _)| place)
        .collect()
}

/// Ours go last and are updated in place, since Codex ties its trust in a hook to the hook's position.
fn add_hooks(settings: &mut JsonText, harness: Hooked, program: &str) -> Result<()> {
    let ours = harness.hook_settings(program)?;
    for event in hook_events(harness) {
        let group = &ours["hooks"][&event][0];
        match handlers(settings, harness, &event).first() {
            Some(place) => {
                settings.set(&format!("{place}/command"), &group["hooks"][0]["command"])?
            }
            None => settings.push(&format!("/hooks/{event}"), group)?,
        }
    }
    Ok(())
}

fn ensure_our_server(command: Option<&str>) -> Result<()> {
    ensure!(
        command.is_some_and(is_ours),
        "it has another MCP server named `{NAME}`; rename or remove that one"
    );
    Ok(())
}

fn toml_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(toml_value).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

fn toml_server(program: &str) -> Result<Table> {
    let server = Hooked::Codex.mcp_server(program)?;
    let fields = server.as_object().into_iter().flatten();
    Ok(fields.map(|(key, value)| (key.as_str(), toml_value(value))).collect())
}

/// Our table as text for the end of a file. `toml_edit` would also even out the file's line ends.
fn toml_section(program: &str) -> Result<String> {
    Ok(format!("\n[{TOML_SERVERS}.{NAME}]\n{}", toml_server(program)?))
}

fn add_toml_server(text: &str, program: &str) -> Result<String> {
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
        ensure_our_server(command)?;
        if command == Some(program) {
            return Ok(text.to_owned());
        }
        server["command"] = toml_edit::value(program);
    } else {
        servers.insert(NAME, toml_edit::value(toml_server(program)?.into_inline_table()));
    }
    Ok(config.to_string())
}

fn remove_toml_server(text: &str) -> Result<Option<String>> {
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
