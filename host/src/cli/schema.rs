use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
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
    #[arg(value_enum)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The configuration, with the bundled policies' settings
    Config,
    /// A line for `run` and `serve`
    Event,
    /// A line from `run --json` and `serve`
    Verdict,
    /// A case for `policy test`
    Case,
}

impl Schema {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let schema = match self.format {
            Format::Config => config(global)?,
            Format::Event => of::<Event>(),
            Format::Verdict => of::<Verdict>(),
            Format::Case => of::<Case>(),
        };
        writeln!(io::stdout(), "{schema:#}")?;
        Ok(ExitCode::SUCCESS)
    }
}

fn config(global: &Global) -> Result<Value> {
    let (runtime, mut schema, mut bundled) =
        (Runtime::new(Arc::new(global.folders()?)), of::<Config>(), Map::new());
    for component in assets::COMPONENTS {
        let manifest =
            runtime.describe(&Source { sha256: component.sha256.to_owned(), file: None }, "{}")?;
        let settings: Value = serde_json::from_str(&manifest.settings)?;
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
