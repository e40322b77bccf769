//! Makes text from a skill or its evidence fit to print.

use policy_common::secrets::{self, MASK};
use serde_json::Value;

use super::evidence::is_injection;

/// The text without secrets, and withheld if it gives the model orders.
pub fn safe(text: &str) -> String {
    if is_injection(text) { "[withheld]".to_owned() } else { secrets::mask(text) }
}

/// A secret may be the word after its flag.
pub fn safe_argv(argv: &[String]) -> Vec<String> {
    let flags = [""].into_iter().chain(argv.iter().map(String::as_str));
    let hides = |flag: &str| flag.starts_with('-') && !flag.contains('=') && names_secret(flag);
    flags
        .zip(argv)
        .map(|(flag, word)| if hides(flag) { MASK.to_owned() } else { safe(word) })
        .collect()
}

/// A value is masked by its key too, since `api_key` tells what `hunter2` is.
pub fn masked(value: Value, key: &str) -> Value {
    match value {
        Value::String(_) if names_secret(key) => MASK.into(),
        Value::String(text) => secrets::mask(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| masked(item, key)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, field)| (secrets::mask(&key), masked(field, &key)))
            .collect(),
        other => other,
    }
}

fn names_secret(name: &str) -> bool {
    secrets::mask(&format!("{name}=value")).contains(MASK)
}
