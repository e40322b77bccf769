//! The entries that most harnesses take as JSON: our hooks, and our MCP server.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Offer;
use super::registration::{InJson, items};
use crate::config::json_text::JsonText;
use crate::harnesses::wiring::{NAME, integration, is_ours};

const JSON_SERVER: &str = "/mcpServers/harness-host";

/// Where the text of a harness's entry comes from. It names this program by its bare name.
#[derive(Clone, Copy)]
pub enum Template {
    /// The harness's plugin under `integrations/`.
    Plugin,
    Json(&'static str),
    /// For a settings file that may hold comments.
    AmongComments(&'static str),
}

impl Template {
    fn parse_settings(self, text: &str) -> Result<JsonText> {
        match self {
            Self::AmongComments(_) => JsonText::parse(text),
            _ => JsonText::parse_plain(text),
        }
    }

    fn read(self, in_plugin: &str, pointer: &str) -> Result<Value> {
        match self {
            Self::Json(text) | Self::AmongComments(text) => Ok(text.parse()?),
            Self::Plugin => {
                let mut file = serde_json::from_slice(integration(in_plugin)?)?;
                Ok(crate::events::json::take(&mut file, pointer))
            }
        }
    }
}

/// Our hooks for the harness of this name, as `{"hooks": {EVENT: [ENTRY]}}`. An entry is a handler,
/// or `{"hooks": [HANDLER]}`.
pub struct Hooks(pub &'static str, pub Template);

fn handler(entry: &Value) -> &Value {
    entry.pointer("/hooks/0").unwrap_or(entry)
}

impl Hooks {
    pub fn settings(&self, program: &str) -> Result<Value> {
        let mut settings = self.1.read(&format!("plugin/hooks/{}.json", self.0), "")?;
        let program = shlex::try_quote(program)?;
        for list in settings["hooks"].as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
            let at = if list[0].get("hooks").is_some() { "/0/hooks/0" } else { "/0" };
            if let Some(Value::String(command)) = list.pointer_mut(&format!("{at}/command")) {
                *command = command
                    .replace(&format!("-v {NAME} "), &format!("-v {program} "))
                    .replace(&format!("{NAME} hook "), &format!("{program} hook "));
            }
        }
        Ok(settings)
    }

    pub fn events(&self) -> Vec<String> {
        let settings = self.settings(NAME).unwrap_or_default();
        settings["hooks"].as_object().into_iter().flat_map(|it| it.keys().cloned()).collect()
    }

    /// The program that a handler runs, if the handler is ours: the plain command that release 1
    /// wrote, or one that first looks whether the program is there.
    pub fn program_of(&self, found: &Value) -> Option<String> {
        let words = shlex::split(found["command"].as_str()?)?;
        let call = words.windows(3).find(|it| it[1] == "hook" && it[2] == self.0)?;
        let guard = ["command", "-v", &call[0], ">/dev/null", "||"];
        let is_as_written = words == call || words.first_chunk().is_some_and(|it| *it == guard);
        (is_as_written && is_ours(&call[0])).then(|| call[0].clone())
    }

    /// The places of our handlers for one event.
    pub fn handlers(&self, settings: &JsonText, event: &str) -> Vec<String> {
        items(settings, format!("/hooks/{event}"))
            .flat_map(|entry| items(settings, format!("{}/hooks", entry.0)).chain([entry]))
            .filter(|(_, handler)| self.program_of(handler).is_some())
            .map(|(place, _)| place)
            .collect()
    }

    /// What the template has beside its hooks.
    fn preamble(&self) -> serde_json::Map<String, Value> {
        let Ok(Value::Object(mut keys)) = self.settings(NAME) else { return Default::default() };
        keys.shift_remove("hooks");
        keys
    }
}

impl InJson for Hooks {
    fn find(&self, settings: &JsonText) -> Vec<String> {
        self.events().iter().flat_map(|event| self.handlers(settings, event)).collect()
    }

    /// Ours go last and are updated in place, since a harness may tie its trust in a hook to the hook's position.
    fn put(&self, settings: &mut JsonText, program: &str) -> Result<()> {
        for (key, value) in self.preamble() {
            if settings.get(&format!("/{key}")).is_none() {
                settings.set(&format!("/{key}"), &value)?;
            }
        }
        let ours = self.settings(program)?;
        for event in self.events() {
            let entry = &ours["hooks"][&event][0];
            match self.handlers(settings, &event).first() {
                Some(at) => settings.set(&format!("{at}/command"), &handler(entry)["command"])?,
                None => settings.push(&format!("/hooks/{event}"), entry)?,
            }
        }
        Ok(())
    }

    fn parse(&self, text: &str) -> Result<JsonText> {
        self.1.parse_settings(text)
    }

    fn is_bare(&self, settings: &JsonText) -> bool {
        !settings.is_empty_at("") && settings.get("") == Some(&self.preamble().into())
    }
}

/// Our MCP server for the harness of this name.
pub struct McpServer(pub &'static str, pub Template);

impl McpServer {
    pub fn settings(&self, program: &str) -> Result<Value> {
        let manifest = format!("plugin/.{}-plugin/plugin.json", self.0);
        let mut server = self.1.read(&manifest, JSON_SERVER)?;
        server["command"] = program.into();
        Ok(server)
    }

    pub fn ensure_ours(command: Option<&str>) -> Result<()> {
        ensure!(
            command.is_some_and(is_ours),
            "it has another MCP server named `{NAME}`; rename or remove that one"
        );
        Ok(())
    }
}

impl InJson for McpServer {
    fn is_wanted(&self, offer: &Offer) -> bool {
        offer.has_tools
    }

    fn find(&self, settings: &JsonText) -> Vec<String> {
        let command = settings.get(JSON_SERVER).and_then(|server| server["command"].as_str());
        command.is_some_and(is_ours).then(|| JSON_SERVER.to_owned()).into_iter().collect()
    }

    fn put(&self, settings: &mut JsonText, program: &str) -> Result<()> {
        let Some(server) = settings.get(JSON_SERVER) else {
            return settings.set(JSON_SERVER, &self.settings(program)?);
        };
        Self::ensure_ours(server["command"].as_str())?;
        settings.set(&format!("{JSON_SERVER}/command"), &json!(program))
    }

    fn parse(&self, text: &str) -> Result<JsonText> {
        self.1.parse_settings(text)
    }
}
