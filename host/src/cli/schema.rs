use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser};
use serde_json::{Map, Value, json};

use super::Global;
use super::policy::Case;
use crate::config::file::Config;
use crate::config::schema::of;
use crate::sandbox::{Runtime, Source};
use crate::{Event, Verdict, assets};

/// Print a format's JSON Schema
#[derive(clap::Args)]
pub struct Schema {
    #[arg(value_parser = formats())]
    format: String,
}

fn formats() -> PossibleValuesParser {
    let own = [
        ("config", "The configuration, with the bundled policies' settings"),
        ("event", "A line for `run` and `serve`"),
        ("verdict", "A line from `run --json` and `serve`"),
        ("case", "A case for `policy test`"),
    ];
    let own = own.map(|(name, help)| PossibleValue::new(name).help(help));
    let settings = assets::COMPONENTS.iter().map(|component| {
        PossibleValue::new(component.name).help(format!("The settings in {}.toml", component.name))
    });
    PossibleValuesParser::new(own.into_iter().chain(settings))
}

impl Schema {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let runtime = || anyhow::Ok(Runtime::new(Arc::new(global.folders()?)));
        let schema = match self.format.as_str() {
            "event" => of::<Event>(),
            "verdict" => of::<Verdict>(),
            "case" => of::<Case>(),
            name => match assets::bundled(name) {
                Some(component) => settings(&runtime()?, component)?,
                None => config(&runtime()?)?,
            },
        };
        writeln!(io::stdout(), "{schema:#}")?;
        Ok(ExitCode::SUCCESS)
    }
}

fn settings(runtime: &Runtime, component: &assets::Bundled) -> Result<Value> {
    let source = Source { sha256: component.sha256.to_owned(), file: None };
    Ok(serde_json::from_str(&runtime.describe(&source, "{}")?.settings)?)
}

fn config(runtime: &Runtime) -> Result<Value> {
    let (mut schema, mut bundled) = (of::<Config>(), Map::new());
    for component in assets::COMPONENTS {
        let settings = settings(runtime, component)?;
        // A swapped component has settings of its own.
        let entry = json!({"$ref": "#/$defs/entry", "if": {"required": ["component"]}, "else": {"properties": {"settings": settings}}});
        bundled.insert(component.name.to_owned(), entry);
    }
    let policies = &mut schema["properties"]["policies"];
    let entry =
        std::mem::replace(&mut policies["additionalProperties"], json!({"$ref": "#/$defs/entry"}));
    policies["properties"] = bundled.into();
    schema["$defs"] = json!({"entry": entry});
    Ok(schema)
}
