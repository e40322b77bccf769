use harness_policy::{Finding, rule};

use super::words::words;
use crate::skill::Skill;

rule! {
    /// The description does not say when to use the skill (`ee` profile).
    ///
    /// A model picks a skill by its description alone.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: Checks a release.
    /// ```
    ///
    /// Instead: Add a sentence such as "Use when a release is about to be tagged."
    pub NO_TRIGGER = "no-trigger";
}

pub fn check(skill: &Skill) -> Option<Finding> {
    let node = skill.field("description")?;
    let text = node.as_str().filter(|text| !text.trim().is_empty())?;
    let words = words(text, 0..text.len());
    let mut after_use = words
        .iter()
        .skip_while(|word| !word.is(&["use", "used", "invoke", "run", "apply", "load"]))
        .take(5);
    let says_when =
        words.iter().any(|word| word.is(&["when", "whenever", "trigger", "triggers", "triggered"]))
            || after_use
                .any(|word| word.is(&["if", "before", "after", "during", "while", "once", "for"]));
    let finding = Finding::error(NO_TRIGGER, "the description does not say when to use the skill");
    (!says_when)
        .then(|| finding.at(node.span.clone()).help("add a sentence that starts with \"Use when\""))
}
