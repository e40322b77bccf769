//! Holds settings and arguments against the JSON Schemas that policies declare.
//!
//! It covers what makes a good message: keys, types, choices and ranges. The policy has the last word.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::text::{did_you_mean, one_line};

#[derive(Debug)]
pub struct Fault {
    /// The way to the value at fault.
    pub keys: Vec<String>,
    pub message: String,
}

pub fn of<T: JsonSchema>() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The schema, or its alternatives where it has such.
fn forms(schema: &Value) -> Vec<&Value> {
    match list(schema.get("oneOf").unwrap_or(&schema["anyOf"])) {
        [] => vec![schema],
        alternatives => alternatives.iter().flat_map(forms).collect(),
    }
}

/// The types that a schema allows, apart from null.
pub fn types(schema: &Value) -> Vec<&str> {
    let mut names = Vec::new();
    for name in forms(schema)
        .into_iter()
        .flat_map(|form| list(&form["type"]).iter().chain([&form["type"]]))
        .filter_map(Value::as_str)
    {
        if name != "null" && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// The only strings that a schema allows; none where it allows others.
pub fn choices(schema: &Value) -> Vec<&str> {
    let mut choices = Vec::new();
    for form in forms(schema).into_iter().filter(|form| form["type"] != "null") {
        if form.get("enum").or(form.get("const")).is_none() {
            return Vec::new();
        }
        choices
            .extend(list(&form["enum"]).iter().chain([&form["const"]]).filter_map(Value::as_str));
    }
    choices
}

/// The schema of an object's field.
pub fn field<'a>(schema: &'a Value, key: &str) -> Option<&'a Value> {
    let in_form = |form: &'a Value| {
        form["properties"]
            .get(key)
            .or(form.get("additionalProperties").filter(|rest| rest.is_object()))
    };
    forms(schema).into_iter().find_map(in_form)
}

pub fn has_format(schema: &Value, formats: &[&str]) -> bool {
    forms(schema)
        .into_iter()
        .chain([schema])
        .any(|form| form["format"].as_str().is_some_and(|format| formats.contains(&format)))
}

/// The names of an object's fields that have this format.
pub fn keys_of_format<'a>(schema: &'a Value, format: &str) -> impl Iterator<Item = &'a String> {
    let fields = schema["properties"].as_object().into_iter().flatten();
    fields.filter(move |(_, field)| has_format(field, &[format])).map(|(key, _)| key)
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        _ => value.is_object(),
    }
}

fn allows_type(form: &Value, value: &Value) -> bool {
    let mut names = list(&form["type"]).iter().chain([&form["type"]]).filter_map(Value::as_str);
    form["type"].is_null() || names.any(|name| has_type(value, name))
}

pub fn validate(schema: &Value, value: &Value) -> Result<(), Fault> {
    check(schema, value, &[])
}

fn check(schema: &Value, value: &Value, keys: &[String]) -> Result<(), Fault> {
    let fitting: Vec<&Value> =
        forms(schema).into_iter().filter(|form| allows_type(form, value)).collect();
    let choices = choices(schema);
    if !choices.is_empty()
        && !value.as_str().map_or(!fitting.is_empty(), |word| choices.contains(&word))
    {
        return Err(must_be(keys, &format!("one of {}", choices.join(", ")), value));
    }
    let mut faults = Vec::new();
    for form in fitting {
        match check_form(form, value, &mut keys.to_vec()) {
            Ok(()) => return Ok(()),
            Err(fault) => faults.push(fault),
        }
    }
    Err(faults.into_iter().max_by_key(|fault| fault.keys.len()).unwrap_or_else(|| {
        let named = types(schema).into_iter().map(|name| match name {
            "boolean" => "true or false".to_owned(),
            "integer" => "a whole number".to_owned(),
            "array" => "a list".to_owned(),
            "object" => "an object".to_owned(),
            other => format!("a {other}"),
        });
        must_be(keys, &named.collect::<Vec<_>>().join(" or "), value)
    }))
}

fn must_be(keys: &[String], expected: &str, value: &Value) -> Fault {
    let subject = keys.last().map_or_else(
        || "the whole".to_owned(),
        |key| match (key.parse::<usize>(), keys) {
            (Ok(_), [.., list, _]) => format!("each of `{list}`"),
            _ => format!("`{key}`"),
        },
    );
    Fault {
        keys: keys.to_vec(),
        message: format!("{subject} must be {expected}, not {}", one_line(&value.to_string(), 60)),
    }
}

fn check_form(form: &Value, value: &Value, keys: &mut Vec<String>) -> Result<(), Fault> {
    if let Some(number) = value.as_f64() {
        if let Some(least) = form["minimum"].as_f64().filter(|&least| number < least) {
            return Err(must_be(keys, &format!("at least {least}"), value));
        }
        if let Some(most) = form["maximum"].as_f64().filter(|&most| number > most) {
            return Err(must_be(keys, &format!("at most {most}"), value));
        }
    }
    for (at, item) in list(value).iter().enumerate() {
        keys.push(at.to_string());
        check(&form["items"], item, keys)?;
        keys.pop();
    }
    let Some(fields) = value.as_object() else { return Ok(()) };
    for (key, item) in fields {
        keys.push(key.clone());
        if let Some(schema) = field(form, key) {
            check(schema, item, keys)?;
        } else if form["additionalProperties"] == false {
            let known = form["properties"]
                .as_object()
                .into_iter()
                .flat_map(|known| known.keys().map(String::as_str));
            return Err(Fault {
                keys: keys.clone(),
                message: format!("unknown key `{}`{}", one_line(key, 60), did_you_mean(key, known)),
            });
        }
        keys.pop();
    }
    match list(&form["required"])
        .iter()
        .filter_map(Value::as_str)
        .find(|key| !fields.contains_key(*key))
    {
        Some(key) => Err(Fault { keys: keys.clone(), message: format!("`{key}` is missing") }),
        None => Ok(()),
    }
}

/// Whether any part of `value` is one that the schema marks as a path or a command.
pub fn holds_path_or_command(schema: &Value, value: &Value) -> bool {
    has_format(schema, &["path", "command"])
        || match value {
            Value::Array(items) => forms(schema)
                .into_iter()
                .any(|form| items.iter().any(|item| holds_path_or_command(&form["items"], item))),
            Value::Object(fields) => fields.iter().any(|(key, item)| {
                field(schema, key).is_some_and(|schema| holds_path_or_command(schema, item))
            }),
            _ => false,
        }
}
