//! Checks that must have passed since the last edit.

use std::collections::BTreeMap;

use harness_policy::{Context, Outcome, ToolResult};
use policy_common::git::Git;
use policy_common::outcome;
use serde::{Deserialize, Serialize};

use crate::line::Line;
use crate::patterns::command;
use crate::patterns::glob::{Globs, below};
use crate::reach;
use crate::report::{Report, quote};
use crate::settings::Rule;

/// With one of these, a check passes without checking.
const IDLE_FLAGS: &str = "--help --version --list -list --listTests --list-tests --collect-only \
    --collectonly --co --no-run --dry-run";

/// By the rule's id.
pub type Dues = BTreeMap<String, Due>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Due {
    /// The file that was edited last, quoted.
    file: String,
    last_run: LastRun,
    /// The edit was made since the user's last prompt. An older one holds no stop.
    pub is_fresh: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum LastRun {
    Never,
    Failed,
    /// The line hid its status.
    Hidden,
    /// The harness gave no status.
    Unreported,
}

impl Due {
    pub fn after(file: String) -> Self {
        Self { file, last_run: LastRun::Never, is_fresh: true }
    }

    /// `moment` is what waits for the check, such as "you stop".
    pub fn message(&self, rule: Rule, moment: &str) -> String {
        let (check, file) = (command::sample(&rule.patterns[0]), &self.file);
        let advice = match self.last_run {
            LastRun::Never => format!("run `{check}`"),
            LastRun::Failed => format!("its last run failed: mend that, and run `{check}` again"),
            LastRun::Hidden => format!(
                "its exit status was hidden: run `{check}` alone, with no pipe or later command"
            ),
            LastRun::Unreported => {
                format!("its exit status was not reported: run `harness-host exec -- {check}`")
            }
        };
        format!("the check has not passed since {file} changed; before {moment}, {advice}")
    }
}

/// The listed writes that make the rule's check due, each with the file that it stands for.
pub fn listed_edits<'a>(cx: &Context, rule: Rule, line: &Line<'a>) -> Vec<(&'a String, String)> {
    let (globs, removed) = (Globs::new(cx, &rule.after, &[".git".to_owned()]), line.call.removes());
    let edit =
        |path: &'a String| Some((path, reach::written(&globs, path, removed.contains(path))?));
    line.writes(cx).into_iter().filter_map(edit).collect()
}

/// The last invocation that runs the check, in this project, before the one at `end`.
fn last_check(cx: &Context, rule: Rule, line: &Line, end: usize) -> Option<usize> {
    line.matching(rule.patterns, &rule.unless).into_iter().rfind(|&index| {
        let run = line.runs[index].0;
        index < end
            && !is_idle(rule.patterns, run.arguments())
            && !is_stashed(line, index)
            && below(&run.cwd, &cx.workspace).is_some()
    })
}

/// A flag that the rule itself asks for, as in `cargo test --no-run`, is part of the check.
pub fn is_idle(patterns: &[String], words: &[String]) -> bool {
    let is_asked = |flag: &str| patterns.iter().any(|it| it.split([' ', '|']).any(|it| it == flag));
    words.iter().enumerate().any(|(at, word)| {
        // `-h db` names a host.
        let is_help = word == "-h" && words.get(at + 1).is_none_or(|next| next.starts_with('-'));
        (is_help || IDLE_FLAGS.split(' ').any(|flag| flag == word)) && !is_asked(word)
    })
}

/// Whether the line shows that the edits are in a stash while the invocation runs.
pub fn is_stashed(line: &Line, index: usize) -> bool {
    let puts_away = |at: usize| {
        let git = Git::of(line.runs[at].0).filter(|git| git.subcommand == "stash")?;
        match git.arguments.operands.first().copied() {
            Some("pop" | "apply" | "branch") => Some(false),
            Some("list" | "show" | "drop" | "clear" | "create" | "store") => None,
            _ => Some(true),
        }
    };
    (0..index).rev().find_map(puts_away) == Some(true)
        || (index..line.runs.len()).find_map(puts_away) == Some(false)
}

/// Holds back the line's commands that wait for the rule's check.
pub fn hold<'a>(
    cx: &Context,
    rule: Rule<'a>,
    line: &Line,
    due: Option<&Due>,
    report: &mut Report<'a>,
) {
    for index in line.matching(&rule.held_commands().collect::<Vec<_>>(), &[]) {
        if let Some(due) = due_at(cx, rule, line, index, due) {
            let moment = quote(&line.runs[index].0.argv.join(" "));
            report.hit(rule, || line.branch(cx, Some(index)), due.message(rule, &moment));
        }
    }
}

/// What is still due when the line comes to the invocation at `index`.
fn due_at(cx: &Context, rule: Rule, line: &Line, index: usize, due: Option<&Due>) -> Option<Due> {
    // In `pnpm test && git push`, a failure stops the line.
    let check = last_check(cx, rule, line, index).filter(|&check| line.runs[check].1.shows_status);
    let is_between = |at: &usize| *at < index && check.is_none_or(|check| *at > check);
    let mut edits = listed_edits(cx, rule, line).into_iter();
    let edit = edits.find(|(path, _)| line.writers(cx, path).iter().any(is_between));
    edit.map(|(_, file)| Due::after(quote(cx.relative(&file))))
        .or(due.filter(|_| check.is_none()).cloned())
}

/// Follows a result. `edited` is a file of the rule's that the call changed.
pub fn follow(
    cx: &Context,
    rule: Rule,
    line: &Line,
    result: &ToolResult,
    edited: Option<&str>,
    dues: &mut Dues,
) {
    if let Some(file) = edited {
        dues.insert(rule.id.to_owned(), Due::after(quote(cx.relative(file))));
    }
    let Some(due) = dues.get_mut(rule.id) else { return };
    let Some(check) = last_check(cx, rule, line, usize::MAX) else { return };
    if edited.is_some() && may_edit_after(cx, rule, line, check) || is_in_background(result) {
        return;
    }
    let shows_status = line.runs[check].1.shows_status;
    due.last_run = match outcome_of(rule, line, result, check) {
        Outcome::Succeeded => return drop(dues.remove(rule.id)),
        Outcome::Failed => LastRun::Failed,
        Outcome::Unknown if result.outcome == Outcome::Unknown => LastRun::Unreported,
        Outcome::Unknown if shows_status => LastRun::Failed,
        Outcome::Unknown => LastRun::Hidden,
    };
}

pub fn has_passed(cx: &Context, rule: Rule, line: &Line, result: &ToolResult) -> bool {
    let check = last_check(cx, rule, line, usize::MAX);
    check.is_some_and(|check| outcome_of(rule, line, result, check) == Outcome::Succeeded)
}

/// Whether something that follows the check's own pipeline may have made the edit.
fn may_edit_after(cx: &Context, rule: Rule, line: &Line, check: usize) -> bool {
    let end = (check..line.runs.len()).find(|&index| !line.runs[index].1.piped).unwrap_or(check);
    let edits = listed_edits(cx, rule, line);
    match edits.is_empty() {
        true => (end + 1..line.runs.len())
            .any(|index| line.may_write_unlisted(index) && !line.is_under(index, rule.patterns)),
        false => edits.iter().any(|(path, _)| line.writers(cx, path).iter().any(|&it| it > end)),
    }
}

/// Such a call succeeds as soon as the command has started.
fn is_in_background(result: &ToolResult) -> bool {
    let input: serde_json::Value = serde_json::from_str(&result.call.input).unwrap_or_default();
    ["run_in_background", "is_background"].iter().any(|key| input[key] == true)
}

fn outcome_of(rule: Rule, line: &Line, result: &ToolResult, check: usize) -> Outcome {
    let mut later = check + 1..line.runs.len();
    let is_last = later.all(|it| !line.runs[it].1.shows_status || line.is_under(it, rule.patterns));
    match (line.runs[check].1.shows_status, result.outcome) {
        (true, Outcome::Succeeded) => Outcome::Succeeded,
        (true, Outcome::Failed) if is_last => Outcome::Failed,
        _ if rule.strict => Outcome::Unknown,
        (_, reported) if reported == Outcome::Unknown || result.status_is_hidden() => {
            outcome::of(result)
        }
        _ => outcome::of_output(&result.output),
    }
}
