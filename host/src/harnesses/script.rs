//! Our TypeScript for a harness, as the one file that `install` writes.

use std::path::Path;

use anyhow::Result;

use super::install::read_settings;
use crate::assets;

const HEAD: &str = "// Written by `harness-host install`, which replaces it. Not for editing.\n\
    // @ts-nocheck\n/* eslint-disable */\n";
/// Whatever a project's style is, its prettier leaves the next statement alone.
const AS_IT_IS: &str = "// prettier-ignore\n";
const CALL: &str = "\nreturn plugin(";

/// The modules of a folder, in one scope. `export` begins the statement that exports their `plugin`.
pub fn joined(folder: &str, export: &str, program: &str) -> Vec<u8> {
    let (mut imports, mut body) = (String::new(), String::new());
    for (_, source) in assets::under(folder).filter(|(name, _)| *name != "package-entry.ts") {
        for line in String::from_utf8_lossy(source).split_inclusive('\n') {
            if !line.starts_with("import ") {
                body += line.strip_prefix("export ").unwrap_or(line);
            } else if !line.contains("from \"./") && !line.starts_with("import type") {
                imports += &format!("{AS_IT_IS}{line}");
            }
        }
    }
    let program = serde_json::Value::from(program);
    format!("{HEAD}{imports}{AS_IT_IS}{export} (() => {{\n{body}{CALL}{program});\n}})();\n").into()
}

/// The program that an installed copy starts.
pub fn program_in(file: &Path) -> Result<Option<String>> {
    let text = read_settings(file)?;
    let named =
        text.rsplit_once(CALL).and_then(|(_, rest)| rest.lines().next()?.strip_suffix(");"));
    Ok(named.and_then(|it| serde_json::from_str(it).ok()))
}
