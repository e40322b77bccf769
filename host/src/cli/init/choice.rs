//! Which policies a new set-up has on.

use anyhow::Result;
use serde_json::json;

use crate::config::json_text::JsonText;
use crate::config::{Mode, Policy};
use crate::store::disk;
use crate::{Host, harnesses, limits, text};

const TURNED_ON: &str = "safety";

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
        let is_named_in = |name: &str| {
            let file = host.folders.workspace.join(name.to_uppercase()).with_extension("md");
            let read = disk::read(&file, limits::CONFIG);
            read.is_ok_and(|it| self.words.iter().any(|word| text::decode(&it).contains(word)))
        };
        (!policy.routes.active_when.is_empty() && host.is_active(policy))
            || self.folders.iter().any(|folder| host.folders.harness_dir.join(folder).is_dir())
            || harnesses::ALL.iter().map(|it| it.name()).chain(["agents"]).any(is_named_in)
    }
}

#[derive(Default)]
pub struct Choice {
    pub on: Vec<String>,
    pub off: Vec<String>,
}

impl Choice {
    /// Also writes it into the project's configuration. What is not asked for by name is only a default there, so
    /// that a shared set can change it, and is the same whoever runs this.
    pub fn make(host: &Host, with: &[String], config: &mut JsonText) -> Result<Self> {
        with.iter().try_for_each(|name| host.policy(name).map(drop))?;
        if config.is_empty_at("") || config.get("").is_none() {
            config.set("/version", &json!(1))?;
        }
        let mut choice = Self::default();
        for policy in &host.plan.policies {
            let name = &policy.name;
            let (entry, default) = (format!("/policies/{name}"), format!("/onByDefault/{name}"));
            let mut is_on = policy.mode != Mode::Off;
            if with.contains(name) {
                if !is_on || config.get(&entry).is_none() {
                    config.set(&format!("{entry}/mode"), &json!("enforce"))?;
                }
                if config.get(&default).is_some() {
                    config.remove(&default)?;
                }
                is_on = true;
            } else if config.get(&entry).or(config.get(&default)).is_none()
                && let Some(by_default) = default_of(host, policy)
            {
                config.set(&default, &json!(by_default))?;
                is_on = if policy.origins.is_empty() { by_default } else { is_on };
            }
            if is_on { &mut choice.on } else { &mut choice.off }.push(name.clone());
        }
        Ok(choice)
    }
}

/// `None` where the policy's own default is right.
fn default_of(host: &Host, policy: &Policy) -> Option<bool> {
    let is_unused = |it: &Optional| it.name == policy.name && !it.is_used(host, policy);
    (policy.name == TURNED_ON).then_some(true).or(OPTIONAL.iter().any(is_unused).then_some(false))
}
