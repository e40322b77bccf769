//! The policy in a workspace that lives in memory. `tests/cli/skill_lint.rs` runs the built component.

mod ee_commands;
mod ee_profile;
mod frontmatter;
mod project;

use harness_policy::testing::Workspace;
use harness_policy::{Finding, Severity};

use crate::SkillLint;

type Project = Workspace<SkillLint>;

const PATH: &str = "skills/sort/SKILL.md";

fn skill(fields: &str) -> String {
    format!("---\nname: sort\n{fields}\n---\n\nSort the list.\n")
}

/// The warnings and errors.
fn check(project: &mut Project, contents: impl AsRef<[u8]>) -> Vec<Finding> {
    let mut findings = project.write(PATH, contents).check(&[PATH]);
    findings.retain(|finding| finding.severity != Severity::Note);
    findings
}

fn rules(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.rule.as_str()).collect()
}

/// Put together here, so that no scanner takes this file for a leak.
fn token() -> String {
    ["ghp", "_", "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi"].concat()
}
