use std::ops::Range;

use serde_json::{Number, Value as Json};

/// A value and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// What it holds. An alias holds a copy of its anchor's value.
    pub value: Value,
    /// Its bytes, with quotes or brackets, without a comment or line end after it. A block scalar
    /// starts at its `|` or `>`. A value that is left out is empty, just after its key's colon.
    pub span: Range<usize>,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A scalar's text, with its escapes and line folding applied.
    Scalar(String, Style),
    /// A sequence.
    List(Vec<Node>),
    /// Keys and values, in the order written.
    Map(Vec<(Node, Node)>),
}

/// How a scalar is written. Only a plain one can be null, a boolean or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Bare.
    Plain,
    /// In single or double quotes.
    Quoted,
    /// Below a `|` or `>`.
    Block,
    /// Bare, after `!!str` or a tag of the author's own.
    Tagged,
}

impl Node {
    pub(crate) fn null(at: usize) -> Self {
        Self { value: Value::Scalar(String::new(), Style::Plain), span: at..at }
    }

    /// A map's value for this key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, value)| value)
    }

    /// A map's key and value.
    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.as_map()?.iter().find(|(name, _)| name.text() == Some(key))
    }

    /// A map's keys and values.
    pub fn as_map(&self) -> Option<&[(Node, Node)]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    /// A list's items.
    pub fn as_list(&self) -> Option<&[Node]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    /// The text of any scalar but null. Use it for ids and hashes: `007` and `1e5` stay as written.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, _) if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar that is not null, a boolean or a number.
    pub fn as_str(&self) -> Option<&str> {
        self.text().filter(|_| self.typed().is_none())
    }

    /// `true` or `false`, unquoted.
    pub fn as_bool(&self) -> Option<bool> {
        self.typed()?.as_bool()
    }

    /// Whether the value is left out, `~` or `null`.
    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(text, Style::Plain) if is_null(text))
    }

    /// What the value is, for a message: `a list`, `a number`, `empty`.
    pub fn kind(&self) -> &'static str {
        match (&self.value, self.typed()) {
            (Value::List(_), _) => "a list",
            (Value::Map(_), _) => "a map",
            (_, None) => "text",
            (_, Some(Json::Null)) => "empty",
            (_, Some(Json::Bool(_))) => "a boolean",
            (_, Some(_)) => "a number",
        }
    }

    /// The value as JSON, typed by YAML 1.2's core schema. A number that JSON lacks stays text.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Scalar(text, _) => self.typed().unwrap_or_else(|| text.as_str().into()),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => {
                let name =
                    |key: &Node| key.text().map_or_else(|| key.to_json().to_string(), Into::into);
                entries.iter().map(|(key, value)| (name(key), value.to_json())).collect()
            }
        }
    }

    fn typed(&self) -> Option<Json> {
        let Value::Scalar(text, Style::Plain) = &self.value else { return None };
        match text.as_str() {
            _ if is_null(text) => Some(Json::Null),
            "true" | "True" | "TRUE" => Some(true.into()),
            "false" | "False" | "FALSE" => Some(false.into()),
            _ => number(text).map(Json::Number),
        }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok().map(Number::from);
        }
    }
    text.parse::<i64>().ok().map(Number::from).or_else(|| Number::from_f64(text.parse().ok()?))
}
