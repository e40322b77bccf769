use harness_policy::{Finding, rule};
use policy_common::yaml::{Node, Value};

use crate::harness::Harness::{Copilot, Gemini, OpenCode};
use crate::harness::{Fate, Fates};
use crate::report::{Report, shown};
use crate::skill::Skill;

rule! {
    /// The frontmatter has no `name`.
    ///
    /// The specification requires one, though pi, Codex and Claude Code fall back on the folder's.
    ///
    /// Example: A `SKILL.md` that begins:
    ///
    /// ```markdown
    /// ---
    /// description: Writes release notes.
    /// ---
    /// ```
    ///
    /// Instead: Add `name:` with the name of the skill's folder.
    pub MISSING_NAME = "missing-name";

    /// The `name` is not 1 to 64 lower-case letters, digits and single hyphens.
    ///
    /// Codex drops a skill whose name is longer, and pi warns of any breach.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// name: Release Notes
    /// ```
    ///
    /// Instead: Write `name: release-notes`, and give the folder that name too.
    pub INVALID_NAME = "invalid-name";

    /// The `name` differs from the folder's name.
    ///
    /// The specification requires them to be equal, though pi, Codex and Claude Code load the skill.
    ///
    /// Example: In `notes/SKILL.md`:
    ///
    /// ```yaml
    /// name: release-notes
    /// ```
    ///
    /// Instead: Rename one of the two.
    pub NAME_MISMATCH = "name-mismatch";
}

const LONGEST: usize = 64;

pub fn check(skill: &Skill, frontmatter: &Node, report: &mut Report) {
    let folder = skill.folder_name();
    let node = frontmatter.get("name");
    let name = match node.map(|node| (node, &node.value)) {
        Some((_, Value::Scalar(name, _))) => name.trim(),
        Some((node, _)) => {
            let finding =
                Finding::error(INVALID_NAME, format!("the `name` is {}, not text", node.kind()));
            let fates = Fates { pi: Fate::Loads, ..Fates::UNSEEN.and(&[Copilot, OpenCode]) };
            return report.spec_fault(
                fates,
                finding.at(node.span.clone()).help(format!("write `name: {folder}`")),
            );
        }
        None => "",
    };
    let at = node.map_or(skill.top(), |node| node.span.clone());
    let length = if name.is_empty() { folder } else { name }.chars().count();
    let fates = if length > LONGEST { Fates::CODEX_DROPS } else { Fates::LOADS };
    let fates = fates.and(match name {
        "" => &[Gemini, OpenCode],
        _ if length > LONGEST || name.contains(char::is_uppercase) => &[Copilot],
        _ => &[],
    });
    let finding = if name.is_empty() {
        // Empty frontmatter is one fault, and the missing description is the graver half.
        if frontmatter.as_map().is_some_and(<[_]>::is_empty) {
            return;
        }
        Finding::error(MISSING_NAME, "the skill has no `name`")
            .help(format!("add `name: {folder}`"))
    } else if let Some(flaw) = flaw(name, length) {
        Finding::error(INVALID_NAME, format!("the name {} {flaw}", shown(name))).help(
            "use up to 64 lower-case letters, digits and single hyphens, as the folder's name too",
        )
    } else if name != folder && !is_decomposed(folder) {
        let message =
            format!("the name {} differs from the folder's, {}", shown(name), shown(folder));
        Finding::error(NAME_MISMATCH, message).help("rename one of the two")
    } else {
        return;
    };
    report.spec_fault(fates, finding.at(at));
}

fn flaw(name: &str, length: usize) -> Option<String> {
    if length > LONGEST {
        return Some(format!("has {length} characters, over the limit of {LONGEST}"));
    }
    if name.contains(char::is_uppercase) {
        return Some("has capital letters".to_owned());
    }
    if let Some(other) =
        name.chars().find(|&c| !c.is_alphanumeric() && c != '-' && !is_combining(c))
    {
        return Some(format!("holds {other:?}"));
    }
    name.split('-')
        .any(str::is_empty)
        .then(|| "has a hyphen at an edge, or two in a row".to_owned())
}

/// macOS may store `é` as two characters, and such a name cannot be compared without Unicode's tables.
fn is_decomposed(name: &str) -> bool {
    name.contains(is_combining)
}

fn is_combining(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}')
}
