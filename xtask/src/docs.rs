//! Writes what is generated from the code: each policy's rules, and the JSON Schemas.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::host::{Scratch, repository, stdout};

const MARK: &str = "<!-- rules -->\n";

#[derive(Deserialize)]
struct Rule {
    policy: String,
    rule: String,
    summary: String,
}

/// With `check`, fails where a file is out of date instead.
pub fn generate(binary: &Path, check: bool) -> Result<()> {
    let scratch = Scratch::new(binary)?;
    let rules: Vec<Rule> =
        serde_json::from_str(&stdout(&mut scratch.host(&["explain", "--json"]))?)?;
    for rules in rules.chunk_by(|a, b| a.policy == b.policy) {
        let page = match rules[0].policy.as_str() {
            "host" => "docs/reference/configuration.md".to_owned(),
            policy => format!("docs/policies/{policy}.md"),
        };
        let text = fs::read_to_string(repository().join(&page))
            .with_context(|| format!("cannot read {page}"))?;
        let (written, _) = text.split_once(MARK).with_context(|| format!("{page} lacks {MARK}"))?;
        let rows: String = rules
            .iter()
            .map(|rule| format!("| `{}` | {} |\n", rule.rule, rule.summary.replace('|', "\\|")))
            .collect();
        let table = format!(
            "`harness-host explain RULE` says more about each.\n\n| rule | finds |\n|---|---|\n{rows}"
        );
        update(Path::new(&page), &format!("{written}{MARK}\n{table}"), check)?;
    }
    for format in ["config", "event", "verdict", "case", "house-rules"] {
        let schema = stdout(&mut scratch.host(&["schema", format]))?;
        update(&Path::new("schemas").join(format).with_extension("json"), &schema, check)?;
    }
    Ok(())
}

fn update(file: &Path, text: &str, check: bool) -> Result<()> {
    let path = repository().join(file);
    if fs::read_to_string(&path).ok().as_deref() != Some(text) {
        ensure!(!check, "{} is out of date; run `cargo xtask docs`", file.display());
        fs::write(path, text)?;
    }
    Ok(())
}
