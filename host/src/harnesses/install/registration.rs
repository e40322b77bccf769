//! Our entries in a harness's settings files: how each goes in, and comes out again.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::config::json_text::JsonText;
use crate::harnesses::wiring::{NAME, integration, is_ours};

const JSON_SERVER: &str = "/mcpServers/harness-host";

pub trait Registration {
    /// The file's text with the entry in it. Empty places that it fills are added to `found_empty`.
    fn add(&self, text: &str, program: &str, found_empty: &mut Vec<String>) -> Result<String>;

    /// The file's text without the entry, and without what held only the entry; `None` if nothing is left.
    fn remove(&self, text: &str, found_empty: &[String]) -> Result<Option<String>>;

    fn is_in(&self, text: &str) -> Result<bool> {
        Ok(self.remove(text, &[])?.as_deref() != Some(text))
    }
}

/// A registration in a JSON file.
pub trait InJson {
    /// The pointers to what is ours.
    fn find(&self, settings: &JsonText) -> Vec<String>;
    /// Adds the entry, or brings it up to date.
    fn put(&self, settings: &mut JsonText, program: &str) -> Result<()>;
}

impl<T: InJson> Registration for T {
    fn add(&self, text: &str, program: &str, found_empty: &mut Vec<String>) -> Result<String> {
        let (before, mut settings) = (JsonText::parse_plain(text)?, JsonText::parse_plain(text)?);
        self.put(&mut settings, program)?;
        let places = self.find(&settings);
        let containers = places.iter().flat_map(|place| above(place));
        found_empty.extend(containers.filter(|at| before.is_empty_at(at)).map(str::to_owned));
        Ok(settings.text().to_owned())
    }

    fn remove(&self, text: &str, found_empty: &[String]) -> Result<Option<String>> {
        let mut settings = JsonText::parse_plain(text)?;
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
}

/// The pointers that enclose one, nearest first, down to the root's.
fn above(pointer: &str) -> impl Iterator<Item = &str> {
    pointer.rmatch_indices('/').map(|(index, _)| &pointer[..index])
}

pub fn items(settings: &JsonText, list: String) -> impl Iterator<Item = (String, &Value)> {
    let items = settings.get(&list).and_then(Value::as_array).into_iter().flatten();
    items.enumerate().map(move |(index, item)| (format!("{list}/{index}"), item))
}

/// Our hooks for the harness of this name, as `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`.
pub struct Hooks(pub &'static str);

impl Hooks {
    pub fn settings(&self, program: &str) -> Result<Value> {
        let mut settings: Value =
            serde_json::from_slice(integration(&format!("plugin/hooks/{}.json", self.0))?)?;
        let command = shlex::try_join([program, "hook", self.0])?;
        for groups in settings["hooks"].as_object_mut().into_iter().flat_map(|it| it.values_mut()) {
            groups[0]["hooks"][0]["command"] = command.as_str().into();
        }
        Ok(settings)
    }

    pub fn events(&self) -> Vec<String> {
        let settings = self.settings(NAME).unwrap_or_default();
        settings["hooks"].as_object().into_iter().flat_map(|it| it.keys().cloned()).collect()
    }

    /// The program that a handler runs, if the handler is ours.
    pub fn program_of(&self, handler: &Value) -> Option<String> {
        match shlex::split(handler["command"].as_str()?)?.as_slice() {
            [program, verb, name] if verb == "hook" && name == self.0 && is_ours(program) => {
                Some(program.clone())
            }
            _ => None,
        }
    }

    /// The places of our handlers for one event.
    pub fn handlers(&self, settings: &JsonText, event: &str) -> Vec<String> {
        items(settings, format!("/hooks/{event}"))
            .flat_map(|(group, _)| items(settings, format!("{group}/hooks")))
            .filter(|(_, handler)| self.program_of(handler).is_some())
            .map(|(place, _)| place)
            .collect()
    }
}

impl InJson for Hooks {
    fn find(&self, settings: &JsonText) -> Vec<String> {
        self.events().iter().flat_map(|event| self.handlers(settings, event)).collect()
    }

    /// Ours go last and are updated in place, since a harness may tie its trust in a hook to the hook's position.
    fn put(&self, settings: &mut JsonText, program: &str) -> Result<()> {
        let ours = self.settings(program)?;
        for event in self.events() {
            let group = &ours["hooks"][&event][0];
            match self.handlers(settings, &event).first() {
                Some(place) => {
                    settings.set(&format!("{place}/command"), &group["hooks"][0]["command"])?
                }
                None => settings.push(&format!("/hooks/{event}"), group)?,
            }
        }
        Ok(())
    }
}

/// Our MCP server, as the plugin for the harness of this name has it.
pub struct McpServer(pub &'static str);

impl McpServer {
    pub fn settings(&self, program: &str) -> Result<Value> {
        let manifest = integration(&format!("plugin/.{}-plugin/plugin.json", self.0))?;
        let mut server = serde_json::from_slice::<Value>(manifest)?["mcpServers"][NAME].take();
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
}
