//! Keeps `schemas/ee/` equal to the types. `UPDATE_SCHEMAS=1 cargo test` writes the files again.

use std::path::Path;
use std::{env, fs};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::evidence::layout::{BUNDLE, Bundle, ERROR, Failure, RESPONSE, Response};
use super::log;

fn schema<T: JsonSchema>(name: &'static str, settings: SchemaSettings) -> (&'static str, Value) {
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    schema["title"] = name.into();
    schema["properties"]["schema"] = json!({"const": name});
    let required = schema["required"].as_array_mut().unwrap();
    required.retain(|field| field != "schema");
    required.insert(0, "schema".into());
    (name, schema)
}

#[test]
fn the_published_schemas_match_the_code() {
    let read = SchemaSettings::draft2020_12;
    let schemas = [
        schema::<Bundle>(BUNDLE, read()),
        schema::<Response>(RESPONSE, read()),
        schema::<Failure>(ERROR, read()),
        schema::<log::Record>(log::SCHEMA, read().for_serialize()),
    ];
    for (name, schema) in schemas {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../schemas/ee/{name}.json"));
        if env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, format!("{schema:#}\n")).unwrap();
        }
        let published: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        assert_eq!(published, schema, "{name} is out of date; run the test with UPDATE_SCHEMAS=1");
    }
}
