use harness_policy::{Finding, rule};
use policy_common::yaml::{Node, Value};

use crate::harness::{Fates, Harness};
use crate::report::{Report, shown};
use crate::skill::Skill;

rule! {
    /// `compatibility` is not a text of 1 to 500 characters.
    ///
    /// An empty one is only a note, since the reference validator accepts it.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// compatibility: [git, jq]
    /// ```
    ///
    /// Instead: Write one short text, such as `compatibility: Needs git and jq`.
    pub INVALID_COMPATIBILITY = "invalid-compatibility";

    /// `metadata` is not a map, or its `short-description` is not text.
    ///
    /// Codex reads both, and drops the skill.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// metadata: version 2
    /// ```
    ///
    /// Instead: Write indented `key: value` lines below `metadata:`.
    pub INVALID_METADATA = "invalid-metadata";

    /// A value in `metadata` is not text.
    ///
    /// The specification maps text to text, so other tools mangle a list or a map. An unquoted number
    /// or boolean is only a note: `1.10` reads as `1.1`.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// metadata:
    ///   tags: [git, release]
    /// ```
    ///
    /// Instead: Write one text, such as `tags: git, release`, and put a number in quotes.
    pub METADATA_VALUE = "metadata-value";

    /// A field or a style that not every tool reads.
    ///
    /// Harnesses pass over keys that they do not know. skills-ref, the reference validator, refuses
    /// them, and lists in brackets too.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// author: Release team
    /// ```
    ///
    /// Instead: Move it under `metadata`. Keep a field of one harness, such as `model`, only if it
    /// may have no effect elsewhere.
    pub UNPORTABLE_FIELD = "unportable-field";
}

const SPECIFIED: [&str; 6] =
    ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const PI_KEYS: [&str; 1] = ["disable-model-invocation"];
const CLAUDE_KEYS: [&str; 12] = [
    "when_to_use",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "model",
    "effort",
    "context",
    "agent",
    "hooks",
    "paths",
    "shell",
];

pub fn is_known(key: &str) -> bool {
    SPECIFIED.contains(&key) || CLAUDE_KEYS.contains(&key)
}

pub fn check(skill: &Skill, frontmatter: &Node, report: &mut Report) {
    for (key, value) in frontmatter.as_map().into_iter().flatten() {
        match key.text().unwrap_or_default() {
            "name" | "description" => {}
            "compatibility" => compatibility(key, value, report),
            "metadata" => metadata(skill, value, report),
            name if !SPECIFIED.contains(&name) => unspecified(name, key, report),
            name if is_bracketed(skill, value) => {
                let message = format!(
                    "skills-ref, the reference validator, refuses the brackets in `{name}`"
                );
                report.add(
                    Finding::note(UNPORTABLE_FIELD, message)
                        .at(value.span.clone())
                        .help("write the value as text"),
                );
            }
            _ => {}
        }
    }
}

fn is_bracketed(skill: &Skill, value: &Node) -> bool {
    !matches!(value.value, Value::Scalar(..))
        && skill.text[value.span.clone()].starts_with(['[', '{'])
}

fn unspecified(name: &str, key: &Node, report: &mut Report) {
    let reads = |harness: &Harness| match harness {
        Harness::Pi => PI_KEYS.contains(&name),
        Harness::Claude => CLAUDE_KEYS.contains(&name),
        _ => false,
    };
    if report.harnesses.iter().all(reads) {
        return;
    }
    let (message, help) = match (PI_KEYS.contains(&name), CLAUDE_KEYS.contains(&name)) {
        (true, _) => (
            format!("only pi and Claude Code read `{name}`"),
            "expect no effect elsewhere".to_owned(),
        ),
        (_, true) => {
            (format!("only Claude Code reads `{name}`"), "expect no effect elsewhere".to_owned())
        }
        _ => {
            let spelt = name.to_lowercase().replace('_', "-");
            let help = if is_known(&spelt) {
                format!("write `{spelt}`")
            } else {
                "move it under `metadata`".to_owned()
            };
            (format!("{} is not a field of the specification", shown(name)), help)
        }
    };
    report.add(Finding::note(UNPORTABLE_FIELD, message).at(key.span.clone()).help(help));
}

fn compatibility(key: &Node, value: &Node, report: &mut Report) {
    let flaw = match &value.value {
        Value::Scalar(text, _) => match text.chars().count() {
            0 => {
                let finding = Finding::note(INVALID_COMPATIBILITY, "`compatibility` is empty");
                return report.add(finding.at(key.span.clone()).help("remove it"));
            }
            1..=500 => return,
            length => format!("has {length} characters, over the limit of 500"),
        },
        _ => format!("is {}, not text", value.kind()),
    };
    let finding = Finding::error(INVALID_COMPATIBILITY, format!("`compatibility` {flaw}"));
    report.spec_fault(
        Fates::LOADS,
        finding.at(value.span.clone()).help("say in one short text what the skill needs"),
    );
}

fn metadata(skill: &Skill, metadata: &Node, report: &mut Report) {
    let Some(entries) = metadata.as_map() else {
        if !metadata.span.is_empty() {
            let finding = Finding::error(
                INVALID_METADATA,
                format!("`metadata` is {}, not a map", metadata.kind()),
            );
            let finding = finding
                .at(metadata.span.clone())
                .help("write indented `key: value` lines below it");
            report.loader_fault(Fates::CODEX_DROPS, finding);
        }
        return;
    };
    for (key, value) in
        entries.iter().filter(|(_, value)| value.as_str().is_none() && !value.is_null())
    {
        let name = key.text().unwrap_or_default();
        let mut message =
            format!("the metadata value {} is {}, not text", shown(name), value.kind());
        if value.text().is_some() {
            report.add(
                Finding::note(METADATA_VALUE, message)
                    .at(value.span.clone())
                    .help("put it in quotes"),
            );
        } else if name == "short-description" {
            let finding = Finding::error(INVALID_METADATA, message).help("write it as one text");
            report.loader_fault(Fates::CODEX_DROPS, finding.at(value.span.clone()));
        } else {
            if is_bracketed(skill, value) {
                message.push_str(", and skills-ref, the reference validator, refuses brackets");
            }
            report.add(
                Finding::warning(METADATA_VALUE, message)
                    .at(key.span.clone())
                    .help("write it as one text"),
            );
        }
    }
}
