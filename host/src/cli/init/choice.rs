//! Which policies a new set-up has on.

use anyhow::Result;
use serde_json::json;

use crate::config::json_text::JsonText;
use crate::config::{Mode, Policy};
use crate::store::disk;
use crate::{Host, limits, text};

const TURNED_ON: &str = "safety";
const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// A policy for one way of working, and what shows that a project works that way.
struct Optional {
    name: &'static str,
    /// In the harness folder.
    folders: &'static [&'static str],
    /// In the instructions for agents.
    words: &'static [&'static str],
}

const OPTIONAL: [Optional; 3] = [
    Optional { name: "gates", folders: &["gates", "todos"], words: &["harness-host gates"] },
    Optional {
        name: "paths",
        folders: &[],
        words: &["harness-host paths", "harness-host mc-ready", "paths_resolve", "mc.js ready"],
    },
    Optional {
        name: "pipeline",
        folders: &["pipeline", "specs", "plans"],
        words: &["harness-host pipeline", "`/harness"],
    },
];

impl Optional {
    fn is_used(&self, host: &Host, policy: &Policy) -> bool {
        let is_named_in = |file: &&str| {
            let read = disk::read(&host.folders.workspace.join(file), limits::CONFIG);
            read.is_ok_and(|it| self.words.iter().any(|word| text::decode(&it).contains(word)))
        };
        policy.settings != "{}"
            || (!policy.routes.active_when.is_empty() && host.is_active(policy))
            || self.folders.iter().any(|folder| host.folders.harness_dir.join(folder).is_dir())
            || INSTRUCTIONS.iter().any(is_named_in)
    }
}

#[derive(Default)]
pub struct Choice {
    pub on: Vec<String>,
    pub off: Vec<String>,
}

impl Choice {
    /// Also writes into the project's configuration what differs from now.
    pub fn make(host: &Host, with: &[String], config: &mut JsonText) -> Result<Self> {
        with.iter().try_for_each(|name| host.policy(name).map(drop))?;
        if config.is_empty_at("") || config.get("").is_none() {
            config.set("/version", &json!(1))?;
        }
        let mut choice = Self::default();
        for policy in &host.plan.policies {
            let (name, entry) = (&policy.name, format!("/policies/{}", policy.name));
            let optional = OPTIONAL.iter().find(|it| it.name == name);
            let mode = if with.contains(name) {
                (policy.mode == Mode::Off || !policy.is_configured).then_some("enforce")
            } else if policy.is_configured {
                None
            } else if name == TURNED_ON {
                Some("enforce")
            } else {
                optional.filter(|it| !it.is_used(host, policy)).map(|_| "off")
            };
            if let Some(mode) = mode {
                config.set(&format!("{entry}/mode"), &json!(mode))?;
            }
            let is_on = mode.map_or(policy.mode != Mode::Off, |mode| mode != "off");
            if is_on { &mut choice.on } else { &mut choice.off }.push(name.clone());
        }
        Ok(choice)
    }
}
