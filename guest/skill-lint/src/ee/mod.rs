//! The `ee` profile: a mechanical tool gives the evidence, and the skill gives the judgement.

mod claims;
mod commands;
mod condemnation;
pub mod evidence;
mod fixtures;
pub mod guard;
pub mod log;
mod masking;
pub mod output;
pub mod reply;
#[cfg(test)]
mod schemas;
mod sections;
mod standard;
mod store;
mod store_access;
mod tables;
mod trigger;
mod words;

use harness_policy::{Finding, Rule, rules};
use policy_common::markdown;

use crate::skill::Skill;
pub use standard::Standard;

/// The exit code of a command whose answer is no.
const REFUSED: u8 = 3;

pub fn check(standard: &Standard, skill: &Skill) -> Vec<Finding> {
    // Without frontmatter there is no telling where the Markdown starts.
    if skill.body == 0 {
        return Vec::new();
    }
    let document = markdown::parse(&skill.text, skill.body);
    let mut findings = Vec::from_iter(trigger::check(skill));
    findings.extend(sections::check(standard, skill, &document));
    findings.extend(fixtures::check(standard, skill));
    findings.extend(commands::check(standard, &skill.text, &document));
    findings.extend(store_access::check(standard, &skill.text, &document));
    findings.extend(claims::check(&standard.tool, &skill.text, &document));
    findings
}

pub fn is_called_by(standard: &Standard, skill: &Skill) -> bool {
    !commands::runs(&standard.tool, &skill.text, &markdown::parse(&skill.text, skill.body))
        .is_empty()
}

pub fn all_rules() -> impl IntoIterator<Item = Rule> {
    rules![
        trigger::NO_TRIGGER,
        sections::MISSING_SECTION,
        fixtures::MISSING_FIXTURE,
        commands::COMMAND_FLAGS,
        store_access::DIRECT_STORE_ACCESS,
        claims::TOOL_JUDGEMENT,
        reply::DEGRADED_REPLY,
        output::UNSUPPORTED_CLAIM,
    ]
}
