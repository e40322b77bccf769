//! Who can use a skill that has loaded, and what happens when they do.

use harness_policy::{Finding, Severity, rule};
use policy_common::markdown;
use policy_common::yaml::Node;

use crate::harness::{CLAUDE_ROOT, Harness, ROOTS};
use crate::report::{Report, shown};
use crate::skill::Skill;

rule! {
    /// Neither the model nor the user may invoke the skill.
    ///
    /// One key hides it from the model, and in Claude Code the other hides it from the user.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// disable-model-invocation: true
    /// user-invocable: false
    /// ```
    ///
    /// Instead: Remove one of the two.
    pub UNREACHABLE_SKILL = "unreachable-skill";

    /// `disable-model-invocation` is the text `"true"`, not the value.
    ///
    /// Claude Code hides the skill from the model, and pi still offers it.
    ///
    /// Example: In the frontmatter:
    ///
    /// ```yaml
    /// disable-model-invocation: "true"
    /// ```
    ///
    /// Instead: Remove the quotes.
    pub QUOTED_FLAG = "quoted-flag";

    /// An example shows `!` before a command in backticks, and Claude Code runs it.
    ///
    /// It does so inside a code block too, each time the skill is used, and the skill fails when the command does.
    /// A command that `allowed-tools` allows is taken to be meant.
    ///
    /// Example: A `markdown` code block in the skill has the line ``Changes: !`git status` ``.
    ///
    /// Instead: Move the example to another file. If it is meant to run, add the command to
    /// `allowed-tools`.
    pub EXAMPLE_RUNS = "example-runs";
}

pub fn check(skill: &Skill, report: &mut Report) {
    let is = |key: &str, word: &str| {
        skill.field(key).filter(|it| it.text().is_some_and(|it| it.eq_ignore_ascii_case(word)))
    };
    let is_for_claude =
        skill.path.contains(CLAUDE_ROOT) || !ROOTS.iter().any(|root| skill.path.contains(root));
    let mut add = |matters_to: Harness, mut finding: Finding| {
        if !report.harnesses.contains(&matters_to) {
            finding.severity = Severity::Note;
        }
        report.add(finding);
    };
    if let Some(hidden) = is("disable-model-invocation", "true") {
        if hidden.as_str().is_some() {
            let message = "`disable-model-invocation` is in quotes, so pi still offers the skill to the model";
            add(
                Harness::Pi,
                Finding::warning(QUOTED_FLAG, message)
                    .at(hidden.span.clone())
                    .help("remove the quotes"),
            );
        }
        if let Some(barred) = is("user-invocable", "false") {
            let finding = Finding::warning(
                UNREACHABLE_SKILL,
                "in Claude Code neither the model nor the user can invoke the skill",
            );
            add(
                Harness::Claude,
                finding.at(barred.span.clone()).help("remove this or `disable-model-invocation`"),
            );
        }
    }
    let mut marks = memchr::memchr_iter(b'!', skill.text.as_bytes());
    if is_for_claude && marks.any(|at| skill.text[at + 1..].starts_with('`')) {
        examples_that_run(skill).into_iter().for_each(|finding| add(Harness::Claude, finding));
    }
}

/// Whether `allowed-tools` lets the command's program run.
fn is_allowed(skill: &Skill, command: &str) -> bool {
    let tools = skill.field("allowed-tools").map_or("", |it: &Node| &skill.text[it.span.clone()]);
    let program = command.split_whitespace().next().unwrap_or_default();
    tools.split("Bash").skip(1).any(|rest| {
        rest.strip_prefix('(')
            .is_none_or(|pattern| pattern.starts_with('*') || pattern.starts_with(program))
    })
}

fn examples_that_run(skill: &Skill) -> Vec<Finding> {
    let (text, mut findings) = (&*skill.text, Vec::new());
    for code in markdown::parse(text, skill.body).code {
        let (Some(language), block) = (&code.language, &text[code.span.clone()]) else { continue };
        // A block in a data format, such as `diff`, is there to hold the command's output, and a plain one may be.
        let severity = match language.to_lowercase().as_str() {
            "markdown" | "md" | "mdx" => Severity::Error,
            _ if block.starts_with("---") => Severity::Error,
            "" | "text" | "txt" | "sh" | "bash" | "shell" => Severity::Warning,
            _ => continue,
        };
        let mut commands = block.match_indices("!`").filter_map(|(at, _)| {
            let (before, line) =
                (block[..at].rsplit('\n').next()?, block[at + 2..].lines().next()?);
            let is_in_span = before.matches('`').count() % 2 == 1;
            let command =
                line.split_once('`').map(|(command, _)| command).filter(|it| !it.is_empty())?;
            (before.chars().next_back().is_none_or(char::is_whitespace) && !is_in_span)
                .then_some((code.span.start + at, command))
        });
        findings.extend(commands.find(|(_, command)| !is_allowed(skill, command)).map(
            |(at, command)| {
                let message = format!(
                    "Claude Code runs {} whenever the skill is used, though it is in a code block",
                    shown(command)
                );
                Finding::new(severity, EXAMPLE_RUNS, message).at(at..at + command.len() + 3).help(
                "move an example to another file; if it is meant to run, add it to `allowed-tools`",
            )
            },
        ));
    }
    findings
}
