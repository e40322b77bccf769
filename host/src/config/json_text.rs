//! Edits JSON as text, so that all the rest of a user's file stays byte for byte as it was.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use serde_json::{Value, json};

use super::jsonc;

/// An object or a list in the text.
struct Container {
    /// Between its brackets.
    inside: Range<usize>,
    /// Each member's key or item's index, its text, and the offset of the comma after it.
    children: Vec<(String, Range<usize>, Option<usize>)>,
}

/// A JSON object. Places in it are JSON pointers whose keys need no escapes.
pub struct JsonText {
    text: String,
    value: Value,
}

/// As formatters write it: a list of plain values stays on one line.
fn pretty(value: &Value, unit: &str) -> String {
    let block = |open: char, items: Vec<String>, close: char| {
        let inside = format!("\n{}", items.join(",\n")).replace('\n', &format!("\n{unit}"));
        format!("{open}{inside}\n{close}")
    };
    match value {
        Value::Object(members) if !members.is_empty() => {
            let member = |(key, value)| format!("{}: {}", json!(key), pretty(value, unit));
            block('{', members.iter().map(member).collect(), '}')
        }
        Value::Array(items) => {
            let texts: Vec<_> = items.iter().map(|item| pretty(item, unit)).collect();
            match items.iter().any(|item| item.is_object() || item.is_array()) {
                true => block('[', texts, ']'),
                false => format!("[{}]", texts.join(", ")),
            }
        }
        _ => value.to_string(),
    }
}

impl JsonText {
    pub fn parse(text: &str) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let value = jsonc::parse(text)
            .context("it is not valid JSON")?
            .value
            .map_or(Value::Null, Value::from);
        ensure!(value.is_object(), "it does not hold a JSON object");
        Ok(Self { text: text.to_owned(), value })
    }

    /// For a program that takes no comments or trailing commas, and would ignore the whole file.
    pub fn parse_plain(text: &str) -> Result<Self> {
        let parsed = Self::parse(text)?;
        serde_json::from_str::<Value>(&parsed.text).context("it is not valid JSON")?;
        Ok(parsed)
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
            (Some(_), _) => {
                let root = jsonc::parse(&self.text)?.value.context("it is empty")?;
                let old = jsonc::find(&root, pointer.split('/').skip(1)).range();
                self.splice([(old.start..old.end, &*value.to_string())])
            }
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

    /// Takes a value out, if it is there, with its comma and the space before it. Comments stay.
    pub fn remove(&mut self, pointer: &str) -> Result<()> {
        let (parent, key) = pointer.rsplit_once('/').context("the root cannot be removed")?;
        let Container { inside, children } = self.container(parent)?;
        let at = children.iter().rposition(|(name, ..)| name == key);
        let Some(at) = at.filter(|_| self.get(pointer).is_some()) else { return Ok(()) };
        let (_, item, comma) = children[at].clone();
        let (before, after) =
            (&self.text[inside.start..item.start], &self.text[item.end..inside.end]);
        if before.trim().is_empty() && matches!(after.trim(), "" | ",") {
            return self.splice([(inside, "")]);
        }
        // What follows on the item's line must not end up in a comment on the line before.
        let ends_line = after.trim_start_matches([',', ' ', '\r']).starts_with('\n');
        let is_safe =
            ends_line || !before.trim_end().lines().last().is_some_and(|it| it.contains("//"));
        let start = if is_safe { inside.start + before.trim_end().len() } else { item.start };
        let comma = comma.or(at.checked_sub(1).and_then(|previous| children[previous].2));
        self.splice([(start..item.end, ""), (comma.map_or(0..0, |at| at..at + 1), "")])
    }

    fn append(&mut self, pointer: &str, label: &str, value: &Value) -> Result<()> {
        let Container { inside, children } = self.container(pointer)?;
        let (unit, depth) = (self.indent_unit(), pointer.matches('/').count());
        let line = |depth| format!("\n{}", unit.repeat(depth));
        let item = format!("\n{label}{}", pretty(value, &unit)).replace('\n', &line(depth + 1));

        // After any comment that follows the last child.
        let end = inside.start + self.text[inside.clone()].trim_end().len();
        let Some((_, last, comma)) = children.last() else {
            return self.splice([(end..inside.end, &*(item + &line(depth)))]);
        };
        let item = if self.text[inside].contains('\n') { item } else { format!(" {label}{value}") };
        let comma_at = if comma.is_some() { end } else { last.end };
        let mut edits = [(comma_at..comma_at, ","), (end..end, &*item)];
        edits.rotate_left(comma.is_some().into());
        self.splice(edits)
    }

    fn indent_unit(&self) -> String {
        let indents = self
            .text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| line.strip_suffix(line.trim_start()));
        indents.flatten().find(|indent| !indent.is_empty()).unwrap_or("  ").to_owned()
    }

    fn splice<const N: usize>(&mut self, mut edits: [(Range<usize>, &str); N]) -> Result<()> {
        edits.sort_by_key(|(range, _)| range.start);
        edits.into_iter().rev().for_each(|(range, text)| self.text.replace_range(range, text));
        *self = Self::parse(&self.text)?;
        Ok(())
    }

    fn container(&self, pointer: &str) -> Result<Container> {
        let parsed = jsonc::parse(&self.text)?;
        let (root, tokens) = parsed.value.zip(parsed.tokens).context("it is empty")?;
        let node = jsonc::find(&root, pointer.split('/').skip(1));
        let children = jsonc::children(node).into_iter().map(|(key, range, _)| {
            let next = tokens.get(tokens.partition_point(|it| it.range.start < range.end));
            let comma = next.filter(|it| it.token == Token::Comma).map(|it| it.range.start);
            (key, range.start..range.end, comma)
        });
        Ok(Container { inside: node.start() + 1..node.end() - 1, children: children.collect() })
    }
}
