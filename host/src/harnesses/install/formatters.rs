//! Keeps what is installed from failing a project's biome. Prettier and ruff take it as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Files;
use crate::events::path;
use crate::harnesses::Scope;

const CONFIG: &str = "biome.json";

/// A project that has biome, with the text of its configuration.
pub struct Biome<'a> {
    root: &'a Path,
    config: String,
}

impl<'a> Biome<'a> {
    pub fn of(scope: &'a Scope) -> Option<Self> {
        let root = scope.is_project().then(|| scope.root())?;
        let read = |name: &str| fs::read_to_string(root.join(name)).ok();
        let is_package = || read("package.json").is_some_and(|it| it.contains("@biomejs/biome"));
        let config = read(CONFIG).or_else(|| read("biome.jsonc"));
        Some(Self { root, config: config.or_else(|| is_package().then(String::new))? })
    }

    /// For each top folder, a configuration that leaves our files out and the user's own in.
    pub fn exclusions(&self, files: &Files) -> Files {
        let mut ours = BTreeMap::<PathBuf, BTreeSet<String>>::new();
        let is_judged = |it: &&PathBuf| it.extension().is_none_or(|it| it != "yml" && it != "toml");
        for file in files.keys().filter(is_judged).filter_map(|it| it.strip_prefix(self.root).ok())
        {
            let mut names = file.iter();
            let (Some(top), inner) = (names.next(), names.take(2).collect::<PathBuf>()) else {
                continue;
            };
            if inner.iter().next().is_some() {
                let config = self.root.join(top).join(CONFIG);
                ours.entry(config).or_default().insert(format!("!{}", path::text(&inner)));
            }
        }
        let all = (!self.config.contains("\"includes\"")).then(|| "**".to_owned());
        let text = |ours: BTreeSet<String>| {
            let includes: Vec<_> =
                all.iter().cloned().chain([format!("!{CONFIG}")]).chain(ours).collect();
            let config = json!({"root": false, "extends": "//", "files": {"includes": includes}});
            format!("{config:#}\n").into_bytes()
        };
        ours.into_iter().map(|(path, ours)| (path, text(ours))).collect()
    }

    /// A new JSON file, indented as biome wants it.
    pub fn indent(&self, json: String) -> String {
        if self.config.contains("\"space\"") {
            return json;
        }
        let with_tabs = |line: &str| {
            let text = line.trim_start_matches(' ');
            "\t".repeat((line.len() - text.len()) / 2) + text
        };
        json.split_inclusive('\n').map(with_tabs).collect()
    }
}
