//! Reads other programs' JSON.

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Parses one JSON value. Half a surrogate pair, which JavaScript writes when it cuts a string
/// inside an emoji, reads as U+FFFD.
pub fn parse(text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
        .map_err(|error| anyhow!("not JSON: {} at column {}", cause(&error), error.column()))
}

/// A parser's error without its place.
pub fn cause(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column {}", error.line(), error.column()), "")
}

fn without_lone_surrogates(text: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = text.as_bytes().to_vec();
    let mut at = 0;
    while at < mended.len() {
        at += match (mended[at], unit(at)) {
            (b'\\', Some(0xd800..=0xdbff)) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
            (b'\\', Some(0xd800..=0xdfff)) => {
                mended[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            (b'\\', _) => 2,
            _ => 1,
        };
    }
    String::from_utf8_lossy(&mended).into_owned()
}

/// The text in a string or in a list of content blocks; anything else as its JSON.
pub fn into_text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(blocks) => blocks.into_iter().map(into_text).collect::<Vec<_>>().join("\n"),
        Value::Object(mut block) if block.get("text").is_some_and(Value::is_string) => {
            into_text(block["text"].take())
        }
        other => other.to_string(),
    }
}

/// Puts `text` where [`into_text`] found the value's own, and keeps the value's shape.
pub fn replace_text(value: &mut Value, mut text: String) {
    match value {
        Value::Null | Value::String(_) => *value = text.into(),
        Value::Array(blocks) => {
            // A block with no text, such as an image, stays a block.
            blocks.retain(|block| !block.is_string() && !block["text"].is_string());
            blocks.retain(|block| {
                let json = block.to_string();
                text.find(&json).map(|at| text.replace_range(at..at + json.len(), "")).is_some()
            });
            blocks.insert(0, serde_json::json!({"type": "text", "text": text}));
        }
        Value::Object(block) if block.get("text").is_some_and(Value::is_string) => {
            block["text"] = text.into();
        }
        other => *other = parse(&text).unwrap_or_else(|_| text.into()),
    }
}

/// Takes a value out of a tree by its JSON pointer; null where there is none.
pub fn take(value: &mut Value, pointer: &str) -> Value {
    value.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}

/// An object's fields, taken one by one so that an error names its key. Null counts as absent.
pub struct Fields(Map<String, Value>);

impl Fields {
    pub fn new(value: Value) -> Result<Self> {
        let Value::Object(fields) = value else { bail!("not a JSON object") };
        Ok(Self(fields))
    }

    pub fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.0.swap_remove(key).unwrap_or_default();
        serde_json::from_value(value)
            .map_err(|error| anyhow!("`{key}`: {}", crate::text::one_line(&error.to_string(), 200)))
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.with_context(|| format!("`{key}` is missing"))
    }

    pub fn or_default<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T> {
        Ok(self.optional(key)?.unwrap_or_default())
    }
}

#[test]
fn only_half_a_surrogate_pair_is_replaced() {
    let value = parse(r#""\ud83d\ude00 \ud83d \\ud83d""#).unwrap();
    assert_eq!(value, "😀 \u{fffd} \\ud83d");
}
