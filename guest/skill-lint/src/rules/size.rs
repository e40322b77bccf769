use harness_policy::{Finding, rule};
use policy_common::text;

use crate::report::Report;
use crate::skill::Skill;

rule! {
    /// The skill has more than 500 lines, or about 5,000 tokens.
    ///
    /// All of it enters the context when the skill is used. Tokens are estimated at four characters each.
    ///
    /// Example: A skill holds 800 lines of an API's reference.
    ///
    /// Instead: Move the detail into files that the skill links to, which are read only when
    /// needed.
    pub LONG_BODY = "long-body";

    /// Nothing follows the frontmatter.
    ///
    /// A model that picks the skill gets no instructions.
    ///
    /// Example: A whole `SKILL.md`:
    ///
    /// ```markdown
    /// ---
    /// name: notes
    /// description: Writes release notes.
    /// ---
    /// ```
    ///
    /// Instead: Write the instructions below the frontmatter.
    pub EMPTY_BODY = "empty-body";
}

const MAX_LINES: usize = 500;
const MAX_TOKENS: usize = 5000;

pub fn check(skill: &Skill, report: &mut Report) {
    let body = skill.text[skill.body..].trim_end();
    if body.is_empty() && skill.fields.is_some() {
        let finding = Finding::note(EMPTY_BODY, "the skill has no instructions");
        return report.add(finding.at(skill.top()).help("write them below the frontmatter"));
    }
    let lines = text::line_number(&*skill.text, skill.body + body.len());
    let tokens = || body.chars().count() / 4;
    let message = if lines > MAX_LINES {
        format!("the skill has {lines} lines; the specification advises under {MAX_LINES}")
    } else if body.len() / 4 > MAX_TOKENS && tokens() > MAX_TOKENS {
        format!(
            "the skill has about {} tokens; the specification advises under {MAX_TOKENS}",
            tokens()
        )
    } else {
        return;
    };
    report.add(
        Finding::note(LONG_BODY, message)
            .at(skill.top())
            .help("move detail into files that the skill links to"),
    );
}
