use harness_policy::{Finding, rule};
use policy_common::markdown::Document;
use policy_common::text;

use super::Standard;
use super::words::title_key;
use crate::report::shown;
use crate::skill::Skill;

rule! {
    /// A required section is missing from a skill or from its answer (`ee` profile).
    ///
    /// In a skill only a real heading counts, at any level: not bold text, and not a line of a code
    /// block. Letter case, numbering and punctuation do not matter. An empty section is a warning.
    ///
    /// Example: In a skill's text:
    ///
    /// ```markdown
    /// **Stop/Go Gates**
    /// ```
    ///
    /// Instead: Write `## Stop/Go Gates`, with some text below it.
    pub MISSING_SECTION = "missing-section";
}

pub fn check(standard: &Standard, skill: &Skill, document: &Document) -> Vec<Finding> {
    let titles: Vec<_> =
        document.headings.iter().map(|heading| (title_key(&heading.text), heading)).collect();
    let fault = |section: &String| {
        let wanted = title_key(section);
        let Some((_, heading)) = titles.iter().find(|(title, _)| *title == wanted) else {
            return Some(missing(skill, section, &wanted));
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

fn missing(skill: &Skill, section: &str, wanted: &str) -> Finding {
    let is_look_alike = |line: &str| line.len() < section.len() + 16 && title_key(line) == wanted;
    let finding = match text::lines(&skill.text).find(|(_, line)| is_look_alike(line)) {
        Some((at, line)) => {
            Finding::error(MISSING_SECTION, format!("{} is not a real heading", shown(section)))
                .at(at..at + line.len())
        }
        None => {
            Finding::error(MISSING_SECTION, format!("the skill has no {} section", shown(section)))
                .at(skill.top())
        }
    };
    finding.help(format!("write `## {section}`, with a plain space and outside code"))
}
