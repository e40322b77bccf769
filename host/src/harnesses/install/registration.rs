//! Our entries in a harness's settings files: how each goes in, and comes out again.

use anyhow::Result;
use serde_json::Value;

use super::Offer;
use crate::config::json_text::JsonText;

pub trait Registration {
    /// `install` takes out an entry that is of no use.
    fn is_wanted(&self, offer: &Offer) -> bool;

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

    fn is_wanted(&self, _offer: &Offer) -> bool {
        true
    }
    fn parse(&self, text: &str) -> Result<JsonText> {
        JsonText::parse_plain(text)
    }
    /// Whether the file holds only what every such file must, such as its version.
    fn is_bare(&self, _settings: &JsonText) -> bool {
        false
    }
}

impl<T: InJson> Registration for T {
    fn is_wanted(&self, offer: &Offer) -> bool {
        InJson::is_wanted(self, offer)
    }

    fn add(&self, text: &str, program: &str, found_empty: &mut Vec<String>) -> Result<String> {
        let (before, mut settings) = (self.parse(text)?, self.parse(text)?);
        self.put(&mut settings, program)?;
        let places = self.find(&settings);
        let containers = places.iter().flat_map(|place| above(place));
        found_empty.extend(containers.filter(|at| before.is_empty_at(at)).map(str::to_owned));
        found_empty.extend(self.is_bare(&before).then(String::new));
        Ok(settings.text().to_owned())
    }

    fn remove(&self, text: &str, found_empty: &[String]) -> Result<Option<String>> {
        let mut settings = self.parse(text)?;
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
        let is_needed = !self.is_bare(&settings) || found_empty.contains(&String::new());
        Ok(is_needed.then(|| settings.text().to_owned()))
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
