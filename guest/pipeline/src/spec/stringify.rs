//! JSON as `JSON.stringify` writes it, which differs from serde's in key order and numbers.

use serde_json::Value;

pub fn as_javascript(value: &Value) -> String {
    match value {
        Value::Number(number) => self::number(number.as_f64().unwrap_or_default()),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(as_javascript).collect::<Vec<_>>().join(","))
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| array_index(key).unwrap_or(u32::MAX));
            let field = |(key, value): (&String, _)| {
                format!("{}:{}", Value::from(key.as_str()), as_javascript(value))
            };
            format!("{{{}}}", fields.into_iter().map(field).collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}

/// An object lists such keys first, in rising order.
fn array_index(key: &str) -> Option<u32> {
    key.parse().ok().filter(|index: &u32| index.to_string() == key)
}

fn number(number: f64) -> String {
    match number.abs() {
        0.0 => "0".to_owned(),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        ..1e-6 => format!("{number:e}"),
        _ => number.to_string(),
    }
}
