//! A JSON object as someone saved it, and the faults found in it.

use std::ops::Range;

use policy_common::text;
use serde_json::{Map, Value};

pub struct Fault {
    pub message: String,
    pub at: Range<usize>,
}

pub struct JsonFile<'a> {
    bytes: &'a [u8],
    pub fields: Map<String, Value>,
}

impl<'a> JsonFile<'a> {
    /// None for JSON that is no object.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>, Fault> {
        let text = text::decode(bytes).map_err(|error| Fault {
            message: error.to_string(),
            at: error.offset..error.offset,
        })?;
        match serde_json::from_str(text::without_bom(text)) {
            Ok(Value::Object(fields)) => Ok(Some(Self { bytes, fields })),
            Ok(_) => Ok(None),
            Err(error) => {
                let lines = bytes.split_inclusive(|byte| *byte == b'\n');
                let line_start: usize =
                    lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
                Err(Fault {
                    message: format!("not valid JSON: {error}"),
                    at: line_start..line_start,
                })
            }
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    /// A fault at the first mention of `key`, or else at the file's start.
    pub fn fault(&self, key: &str, message: String) -> Fault {
        let quoted = format!("\"{key}\"");
        let start = self.bytes.windows(quoted.len()).position(|bytes| bytes == quoted.as_bytes());
        Fault { message, at: start.map_or(0..0, |start| start..start + quoted.len()) }
    }

    /// The fault of a field that is missing or not of the `wanted` kind.
    pub fn wrong_field(&self, key: &str, wanted: &str) -> Fault {
        let problem = if self.has(key) { format!("must be {wanted}") } else { "is missing".into() };
        self.fault(key, format!("`{key}` {problem}"))
    }
}
