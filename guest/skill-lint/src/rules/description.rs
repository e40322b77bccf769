use std::ops::Range;

use harness_policy::{Finding, Severity, rule};
use policy_common::yaml::{Node, Style, Value};

use super::quoting::{INLINE_IGNORE, UNQUOTED_COLON, with_quotes};
use crate::harness::Harness::{Copilot, Gemini, OpenCode};
use crate::harness::{Fates, listed};
use crate::report::{Report, shown};
use crate::skill::Skill;

rule! {
    /// The skill has no `description`.
    ///
    /// A model chooses a skill by its description alone. pi and Codex drop a skill without one, and
    /// Claude Code lists it under its first heading.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// desc: Writes release notes.
    /// ```
    ///
    /// Instead: Add a `description:` that says what the skill does and when to use it.
    pub MISSING_DESCRIPTION = "missing-description";

    /// The `description` is a list, a map, a number or a boolean.
    ///
    /// YAML reads brackets as a list, and `true` or `2024` as a value. Most harnesses then drop the
    /// skill.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// description: [draft]
    /// ```
    ///
    /// Instead: Put the text in quotes.
    pub DESCRIPTION_NOT_TEXT = "description-not-text";

    /// The `description` has more than 1,024 characters.
    ///
    /// That is the specification's limit, counted after YAML has folded the lines.
    ///
    /// Example: A `description: >` that goes on for three paragraphs, 1,500 characters in all.
    ///
    /// Instead: Keep what the skill does and when to use it, and move the detail into the body.
    pub DESCRIPTION_TOO_LONG = "description-too-long";

    /// YAML takes part of an unquoted `description` for a comment.
    ///
    /// A space and `#` begin a comment. Where more lines follow the `#`, no harness reads the
    /// description at all.
    ///
    /// Example: This reaches every model as "Posts to the":
    ///
    /// ```yaml
    /// description: Posts to the #news channel
    /// ```
    ///
    /// Instead: Put the whole text in quotes, as `--fix` does.
    pub DESCRIPTION_CUT = "description-cut";
}

const LONGEST: usize = 1024;

pub fn check(skill: &Skill, frontmatter: &Node, report: &mut Report) {
    let Some((key, node)) = frontmatter.entry("description") else {
        return report.spec_fault(
            Fates::UNREADABLE.and(&[Gemini, OpenCode]),
            missing(frontmatter).at(skill.top()),
        );
    };
    let comment = comment_after(&skill.text, node);
    match node.text().filter(|text| !text.trim().is_empty()) {
        Some(text) => {
            let length = text.chars().count();
            if let Some(comment) = comment {
                cut(skill, node, comment, report);
            } else if node.as_str().is_none()
                || [".inf", ".nan"].contains(&&skill.text[node.span.clone()])
            {
                report.loader_fault(Fates::PI_DROPS.and(&[Copilot, OpenCode]), not_text(node));
            }
            if length > LONGEST {
                let message =
                    format!("the description has {length} characters, over the limit of {LONGEST}");
                let finding = Finding::error(DESCRIPTION_TOO_LONG, message)
                    .help("move the detail into the body");
                report.spec_fault(Fates::LOADS.and(&[Copilot]), finding.at(node.span.clone()));
            }
        }
        None if matches!(node.value, Value::Scalar(..)) => {
            // `#1 tool` is text that was lost; `# to do` is a comment.
            let lost = comment.filter(|comment| {
                !skill.text[comment.start + 1..].starts_with(char::is_whitespace)
            });
            let finding = match lost {
                Some(lost) => {
                    let finding = Finding::error(
                        DESCRIPTION_CUT,
                        "the description starts with `#`, so YAML reads none",
                    );
                    with_quotes(
                        finding.at(lost.clone()).help("put it in quotes"),
                        &skill.text,
                        lost,
                    )
                }
                None => missing(frontmatter).at(key.span.clone()),
            };
            report.spec_fault(Fates::UNREADABLE, finding);
        }
        None => report.spec_fault(
            Fates::UNREADABLE.and(&[Copilot, OpenCode]),
            sentence_as_map(skill, node).unwrap_or_else(|| not_text(node)),
        ),
    }
}

fn missing(frontmatter: &Node) -> Finding {
    let mut keys = frontmatter.as_map().into_iter().flatten().filter_map(|(key, _)| key.text());
    let help = match keys
        .find(|key| *key != "description" && key.to_lowercase().starts_with("desc"))
    {
        Some(near) => format!("rename {} to `description`", shown(near)),
        None => "add a `description:` that says what the skill does and when to use it".to_owned(),
    };
    Finding::error(MISSING_DESCRIPTION, "the skill has no description").help(help)
}

fn not_text(node: &Node) -> Finding {
    let kind = if node.as_str().is_some() { "a number" } else { node.kind() };
    let finding =
        Finding::error(DESCRIPTION_NOT_TEXT, format!("the description is {kind}, not text"));
    finding.at(node.span.clone()).help("write it as one text, in quotes")
}

/// A sentence with a colon, on the line below its key, is valid YAML for a map.
fn sentence_as_map(skill: &Skill, node: &Node) -> Option<Finding> {
    let (key, _) = node.as_map()?.first()?;
    let is_sentence =
        key.text()?.contains(' ') && !skill.text[node.span.clone()].starts_with(['{', '"', '\'']);
    is_sentence.then(|| {
        let finding = Finding::error(
            UNQUOTED_COLON,
            "the unquoted `description` holds a colon, so YAML reads it as a map",
        );
        let finding = finding.at(key.span.end..key.span.end + 1).help("put the value in quotes");
        let end =
            comment_from(&skill.text, node.span.end).map_or(node.span.end, |comment| comment.end);
        with_quotes(finding, &skill.text, node.span.start..end)
    })
}

fn comment_after(text: &str, node: &Node) -> Option<Range<usize>> {
    matches!(node.value, Value::Scalar(_, Style::Plain))
        .then(|| comment_from(text, node.span.end))?
}

/// The comment that takes the rest of the line, and wrapped lines that start with a word like `#news`.
fn comment_from(text: &str, at: usize) -> Option<Range<usize>> {
    let mut lost: Option<Range<usize>> = None;
    for (offset, line) in policy_common::text::lines(&text[at..]) {
        let comment = line.trim_start();
        let is_text = match offset {
            0 if comment.is_empty() => continue,
            0 => comment.starts_with('#') && !comment.starts_with(INLINE_IGNORE),
            _ => {
                let word = comment.strip_prefix('#').filter(|_| line.starts_with(' '));
                word.is_some_and(|word| word.starts_with(char::is_alphanumeric))
            }
        };
        if !is_text {
            break;
        }
        let start = at + offset + line.len() - comment.len();
        lost = Some(lost.map_or(start, |lost| lost.start)..start + comment.trim_end().len());
    }
    lost
}

fn cut(skill: &Skill, node: &Node, comment: Range<usize>, report: &mut Report) {
    let names: Vec<_> = report.harnesses.iter().map(|harness| harness.title()).collect();
    let names = listed(&names).unwrap_or_default();
    let message = format!(
        "the description is cut at ` #`: {names} will lose {}",
        shown(&skill.text[comment.clone()])
    );
    let finding = Finding::warning(DESCRIPTION_CUT, message)
        .at(comment.clone())
        .help("put the description in quotes");
    let finding = with_quotes(finding, &skill.text, node.span.start..comment.end);
    match node.as_str() {
        Some(_) => report.add(finding),
        None => {
            report.loader_fault(Fates::PI_DROPS, Finding { severity: Severity::Error, ..finding })
        }
    }
}
