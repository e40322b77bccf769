//! What the policies have for a harness: skills, agents, commands and tools.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::Host;
use crate::config::{Mode, Policy};
use crate::sandbox::wit;
use crate::text::one_line;

const MOST_FILES: usize = 500;

/// Texts, by paths such as `skills/NAME/SKILL.md`, each with its policy's name.
#[derive(Default)]
pub struct Brought(BTreeMap<String, (String, String)>);

impl Brought {
    /// Those of one kind, by the paths that they get in a folder of that name below `folder`.
    pub fn under(&self, kind: &str, folder: &Path) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
        let of_kind = self.0.iter().filter(move |(path, _)| Path::new(path).starts_with(kind));
        of_kind.map(move |(path, (_, text))| (folder.join(path), text.clone().into_bytes()))
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    fn add(&mut self, policy: &str, files: BTreeMap<String, String>) -> Result<()> {
        ensure!(files.len() <= MOST_FILES, "{policy} brings more than {MOST_FILES} files");
        for (path, text) in files {
            ensure!(
                is_allowed(&path),
                "{policy} brings `{}`, and a policy may bring only skills/NAME/FILE, agents/NAME.md and commands/NAME.md",
                one_line(&path, 100)
            );
            // A checkout on Windows would otherwise put its line ends into a script.
            let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            if let Some((other, _)) = self.0.insert(path.clone(), (policy.to_owned(), text)) {
                bail!("{other} and {policy} both bring {path}; turn one of them off");
            }
        }
        Ok(())
    }
}

fn is_allowed(path: &str) -> bool {
    let is_plain = |part: &&str| part.split('.').all(|it| wit::is_name(it.trim_start_matches('_')));
    match path.split('/').collect::<Vec<_>>()[..] {
        ["agents" | "commands", file] => file.strip_suffix(".md").is_some_and(wit::is_name),
        ["skills", name, ref rest @ ..] => {
            wit::is_name(name) && !rest.is_empty() && rest.iter().all(is_plain)
        }
        _ => false,
    }
}

#[derive(Default)]
pub struct Offer {
    /// Of the policies that are on.
    pub files: Brought,
    /// Of the others, so that a copy is known as ours whoever installed it.
    pub withdrawn: Brought,
    pub has_tools: bool,
}

impl Offer {
    pub fn of(host: &Host) -> Result<Self> {
        Self::where_on(host, |policy| policy.mode != Mode::Off)
    }

    /// For a choice of policies that the configuration may not have yet.
    pub fn where_on(host: &Host, is_on: impl Fn(&Policy) -> bool) -> Result<Self> {
        let mut offer = Self::default();
        for policy in &host.plan.policies {
            // `doctor` and every hook tell of a policy that does not load.
            let Ok(manifest) = host.manifest(policy) else { continue };
            if is_on(policy) {
                offer.files.add(&policy.name, wit::brought_files(&manifest))?;
                offer.has_tools |= manifest.commands.iter().any(|it| it.tool.is_some());
            } else {
                let _ = offer.withdrawn.add(&policy.name, wit::brought_files(&manifest));
            }
        }
        Ok(offer)
    }
}

#[test]
fn a_policy_brings_nothing_outside_its_three_folders() {
    for path in ["skills/a/SKILL.md", "skills/a/lib/__init__.py", "agents/a.md", "commands/a-b.md"]
    {
        assert!(is_allowed(path), "{path}");
    }
    let outside = ["settings.json", "hooks/a.md", "/skills/a/b", "skills/../settings.json"];
    let odd = ["skills/a", "skills/a/../../b", "skills/a//b", "skills/a/.git/x", "agents/a.toml"];
    for path in outside.into_iter().chain(odd) {
        assert!(!is_allowed(path), "{path}");
    }
}
