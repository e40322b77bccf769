use harness_policy::{Finding, rule};
use policy_common::markdown::Document;

use super::Standard;
use super::words::title_key;
use crate::report::shown;
use crate::skill::Skill;

rule! {
    /// A required section is missing from a skill or from its answer (`ee` profile).
    ///
    /// In a skill only a real heading counts, at any level: not bold text, and not a line of a code
    /// block. Letter case, numbering and punctuation do not matter. An empty section is a warning.
    pub MISSING_SECTION = "missing-section";
}

pub fn check(standard: &Standard, skill: &Skill, document: &Document) -> Vec<Finding> {
    let titles: Vec<_> =
        document.headings.iter().map(|heading| (title_key(&heading.text), heading)).collect();
    let fault = |section: &String| {
        let wanted = title_key(section);
        let Some((_, heading)) = titles.iter().find(|(title, _)| *title == wanted) else {
            let finding = Finding::error(
                MISSING_SECTION,
                format!("the skill has no {} section", shown(section)),
            );
            return Some(finding.at(skill.top()).help(format!("add the heading `## {section}`")));
        };
        skill.text[heading.section.clone()].trim().is_empty().then(|| {
            let finding = Finding::warning(
                MISSING_SECTION,
                format!("the {} section is empty", shown(section)),
            );
            finding.at(heading.span.clone()).help("write it, or say why it does not apply")
        })
    };
    standard.sections.iter().filter_map(fault).collect()
}
