//! Tells a skill's author which harness will drop the skill, and mends it.

mod check;
mod harness;
mod report;
mod rules;
mod session;
mod skill;
#[cfg(test)]
mod tests;
mod walk;

use harness_policy::{Checked, Context, Finding, Manifest, Policy, Result, Subscription, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use harness::{Harness, ROOTS};
use report::Report;
use rules::duplicate_name::{self, Summary};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SkillLint {
    /// The harnesses that matter. A fault that only others trip over is a note.
    harnesses: Vec<Harness>,
}

impl Default for SkillLint {
    fn default() -> Self {
        Self { harnesses: Harness::ALL.to_vec() }
    }
}

impl Policy for SkillLint {
    fn manifest(&self) -> Manifest {
        let summary = "Tells which harness will drop a skill, and mends it";
        let skill_folders = ROOTS.map(|root| format!("{root}/**"));
        Manifest::new("skill-lint", env!("CARGO_PKG_VERSION"), summary)
            .on(Subscription::to("before_agent_start").while_exists(skill_folders.clone()))
            .checks(["**/SKILL.md"])
            .reads(skill_folders)
            .reads(["skills/**"])
            .rules(rules::all())
    }

    fn validate(&self) -> Result<()> {
        if self.harnesses.is_empty() {
            return Err("`harnesses` is empty; name at least one of pi, codex and claude".into());
        }
        Ok(())
    }

    fn before_agent_start(&self, cx: &Context, _prompt: &str) -> Result<Verdict> {
        session::greet(self, cx)
    }

    fn check_file(&self, _cx: &Context, path: &str, contents: &[u8]) -> Result<Checked> {
        let mut report = Report::new(&self.harnesses);
        let skill = check::default_profile(path, contents, &mut report);
        Checked::new(report.findings).summary(&skill.as_ref().map(Summary::of))
    }

    fn check_set(&self, cx: &Context, files: &[(String, String)]) -> Result<Vec<Finding>> {
        duplicate_name::check(cx, &self.harnesses, files)
    }
}

harness_policy::export!(SkillLint);
