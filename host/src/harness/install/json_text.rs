//! Edits JSON as text, so that all the rest of a user's file stays byte for byte as it was.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Serializer, Value, json, ser::PrettyFormatter};

/// A JSON object. Places in it are JSON pointers whose keys need no escapes.
pub struct JsonText {
    text: String,
    value: Value,
}

impl JsonText {
    pub fn parse(text: &str) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let value: Value = serde_json::from_str(text).context("it is not valid JSON")?;
        ensure!(value.is_object(), "it does not hold a JSON object");
        Ok(Self { text: text.to_owned(), value })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    pub fn is_empty_at(&self, pointer: &str) -> bool {
        self.get(pointer).is_some_and(|value| *value == json!({}) || *value == json!([]))
    }

    /// Sets a member of an object, and makes the objects above it.
    pub fn set(&mut self, pointer: &str, value: &Value) -> Result<()> {
        let (parent, key) = pointer.rsplit_once('/').context("the root cannot be set")?;
        match (self.get(pointer), self.get(parent)) {
            (Some(old), _) if old == value => Ok(()),
            (Some(_), _) => self.splice(self.span(pointer)?, &value.to_string()),
            (None, None) => self.set(parent, &json!({ key: value })),
            (None, Some(Value::Object(_))) => {
                self.append(parent, &format!("{}: ", json!(key)), value)
            }
            (None, Some(_)) => bail!("`{parent}` is not an object"),
        }
    }

    /// Adds to the end of a list, which is made if need be.
    pub fn push(&mut self, pointer: &str, value: &Value) -> Result<()> {
        match self.get(pointer) {
            None => self.set(pointer, &json!([value])),
            Some(Value::Array(_)) => self.append(pointer, "", value),
            Some(_) => bail!("`{pointer}` is not a list"),
        }
    }

    pub fn remove(&mut self, pointer: &str) -> Result<()> {
        let (parent, _) = pointer.rsplit_once('/').context("the root cannot be removed")?;
        let (container, item) = (self.span(parent)?, self.span(pointer)?);
        let previous_end = self
            .children(&container)?
            .values()
            .map(|span| span.end)
            .filter(|end| *end <= item.start)
            .max();
        let cut = match (previous_end, self.text[item.end..container.end].find(',')) {
            (Some(end), _) => end..item.end,
            (None, Some(comma)) => container.start + 1..item.end + comma + 1,
            (None, None) => container.start + 1..container.end - 1,
        };
        self.splice(cut, "")
    }

    fn append(&mut self, pointer: &str, label: &str, value: &Value) -> Result<()> {
        let container = self.span(pointer)?;
        let unit = self.indent_unit();
        let line = |depth| format!("\n{}", unit.repeat(depth));
        let depth = pointer.matches('/').count();
        let mut pretty = Vec::new();
        value.serialize(&mut Serializer::with_formatter(
            &mut pretty,
            PrettyFormatter::with_indent(unit.as_bytes()),
        ))?;
        let item =
            format!("\n{label}{}", String::from_utf8(pretty)?).replace('\n', &line(depth + 1));

        match self.children(&container)?.values().map(|span| span.end).max() {
            None => self.splice(container.start + 1..container.end - 1, &(item + &line(depth))),
            Some(end) if self.text[container].contains('\n') => {
                self.splice(end..end, &format!(",{item}"))
            }
            Some(end) => self.splice(end..end, &format!(", {label}{value}")),
        }
    }

    fn indent_unit(&self) -> String {
        let indents = self
            .text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| line.strip_suffix(line.trim_start()));
        indents.flatten().find(|indent| !indent.is_empty()).unwrap_or("  ").to_owned()
    }

    fn splice(&mut self, range: Range<usize>, replacement: &str) -> Result<()> {
        self.text.replace_range(range, replacement);
        self.value = serde_json::from_str(&self.text)?;
        Ok(())
    }

    fn span(&self, pointer: &str) -> Result<Range<usize>> {
        pointer.split('/').skip(1).try_fold(self.span_of(self.text.trim()), |container, key| {
            self.children(&container)?
                .remove(key)
                .with_context(|| format!("`{pointer}` is missing"))
        })
    }

    /// The values in an object or a list, by key or index.
    fn children(&self, container: &Range<usize>) -> Result<BTreeMap<String, Range<usize>>> {
        let text = &self.text[container.clone()];
        let values: BTreeMap<String, &RawValue> = if text.starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            items.into_iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        } else {
            serde_json::from_str(text)?
        };
        Ok(values.into_iter().map(|(key, value)| (key, self.span_of(value.get()))).collect())
    }

    fn span_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }
}
