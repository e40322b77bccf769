use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

/// What an `extra` field holds when there is nothing to add.
pub(crate) fn empty() -> String {
    "{}".to_owned()
}

/// A schema without references, which not every harness's tool list can follow.
pub(crate) fn schema<T: JsonSchema>() -> String {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value().to_string()
}

/// Reads JSON that the host wrote, so a place in that text would tell the user nothing.
pub(crate) fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        let place = format!(" at line {} column {}", error.line(), error.column());
        error.to_string().replace(&place, "")
    })
}

/// An `extra` field's keys. An earlier host gives none of them.
pub(crate) fn extra<T: serde::de::DeserializeOwned + Default>(text: &str) -> T {
    serde_json::from_str(text).unwrap_or_default()
}

/// An `extra` field with one more key.
pub(crate) fn with(extra: &str, key: &str, value: impl Into<serde_json::Value>) -> String {
    let mut keys: serde_json::Map<_, _> = self::extra(extra);
    keys.insert(key.to_owned(), value.into());
    serde_json::Value::Object(keys).to_string()
}
