//! `NAME.toml`, which holds the settings of the policy NAME.

use std::path::PathBuf;

use serde_json::{Map, Value};
use toml_edit::{Document, Item};

use super::file::FORMAT_VERSION;
use crate::text;

#[derive(Clone)]
pub struct SettingsFile {
    pub path: PathBuf,
    /// Or why it cannot be read.
    pub text: Result<String, String>,
}

fn json(item: &Item) -> Value {
    use toml_edit::Value as Toml;
    match item {
        Item::Value(Toml::String(text)) => text.value().as_str().into(),
        Item::Value(Toml::Integer(number)) => (*number.value()).into(),
        Item::Value(Toml::Float(number)) => (*number.value()).into(),
        Item::Value(Toml::Boolean(flag)) => (*flag.value()).into(),
        Item::Value(Toml::Datetime(time)) => time.value().to_string().into(),
        _ => match item.as_table_like() {
            Some(table) => table.iter().map(|(key, item)| (key, json(item))).collect(),
            None => (0..).map_while(|at: usize| item.get(at)).map(json).collect(),
        },
    }
}

impl SettingsFile {
    pub fn settings(&self) -> Result<Map<String, Value>, String> {
        let document = Document::parse(self.text.clone()?).map_err(|error| {
            self.fault_at(
                error.span().unwrap_or_default().start,
                &text::one_line(error.message(), 200),
            )
        })?;
        let mut settings: Map<_, _> =
            document.iter().map(|(key, item)| (key.to_owned(), json(item))).collect();
        match settings.get("version").and_then(Value::as_u64) {
            Some(version) if version > FORMAT_VERSION.into() => {
                return Err(self.fault(
                    &["version"],
                    "this file is for a later harness-host; upgrade to read it",
                ));
            }
            Some(_) => drop(settings.shift_remove("version")),
            None => {}
        }
        Ok(settings)
    }

    /// A message with the file, and the line of the last of these keys that it has.
    pub fn fault(&self, keys: &[impl AsRef<str>], message: &str) -> String {
        let document = Document::parse(self.text.as_deref().unwrap_or_default()).ok();
        let (mut item, mut offset) = (document.as_ref().map(Document::as_item), 0);
        for key in keys.iter().map(AsRef::as_ref) {
            let name = item.and_then(|item| item.as_table_like()?.key(key)?.span());
            item = item
                .and_then(|item| item.get(key).or_else(|| item.get(key.parse::<usize>().ok()?)));
            offset = name.or(item.and_then(Item::span)).map_or(offset, |span| span.start);
        }
        self.fault_at(offset, message)
    }

    fn fault_at(&self, offset: usize, message: &str) -> String {
        let (line, _) =
            text::Lines::new(self.text.as_deref().unwrap_or_default().as_bytes()).position(offset);
        format!("{}:{line}: {message}", self.path.display())
    }
}
