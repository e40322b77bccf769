//! What an installation consists of, for each harness.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::entries::Entry;
use crate::assets;
use crate::harness::wiring::{self, Hooked};
use crate::harness::{Harness, Scope};

pub fn entries(harness: Harness, scope: &Scope) -> Vec<(PathBuf, Entry)> {
    match harness.hooked() {
        Some(hooked) => {
            vec![
                (scope.hooks_file(hooked), Entry::Hooks(hooked)),
                (scope.mcp_file(hooked), Entry::McpServer(hooked)),
            ]
        }
        None => vec![(scope.pi_settings(), Entry::PiPackage)],
    }
}

/// Whole files, by absolute path.
pub fn files(harness: Harness, scope: &Scope, program: &str) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let folder = scope.folder(harness);
    let mut files = BTreeMap::new();
    if harness == Harness::Pi {
        files.extend(
            wiring::pi_package(program)?
                .into_iter()
                .map(|(path, bytes)| (scope.pi_package().join(path), bytes)),
        );
    } else {
        files.extend(wiring::embedded("skills", folder.join("skills")));
    }
    for (name, definition) in assets::under("agents") {
        let path = folder.join("agents").join(name);
        match harness.hooked() {
            Some(Hooked::Codex) => {
                files.insert(path.with_extension("toml"), codex_agent(&path, definition)?)
            }
            _ => files.insert(path, definition.to_vec()),
        };
    }
    if harness == Harness::Claude {
        files.extend(wiring::embedded("integrations/plugin/commands", folder.join("commands")));
    }
    if let Scope::Project(root) = scope {
        files.extend(wiring::embedded("templates/issues", root.join(".github/ISSUE_TEMPLATE")));
    }
    Ok(files)
}

/// Codex defines an agent in TOML. Our own definitions have one plain line for each frontmatter field.
fn codex_agent(path: &Path, markdown: &[u8]) -> Result<Vec<u8>> {
    let (frontmatter, body) = str::from_utf8(markdown)?
        .split_once("\n---\n")
        .with_context(|| format!("the definition of {} has no frontmatter", path.display()))?;
    let mut agent = toml_edit::DocumentMut::new();
    for (key, value) in frontmatter.lines().filter_map(|line| line.split_once(": ")) {
        if matches!(key, "name" | "description") {
            agent[key] = toml_edit::value(value.trim_matches('"'));
        }
    }
    agent["developer_instructions"] = toml_edit::value(body.trim_start());
    Ok(agent.to_string().into_bytes())
}
