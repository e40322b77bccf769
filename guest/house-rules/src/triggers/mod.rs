//! What a rule makes of a call that is about to run.

mod text;

use harness_policy::{Context, Result};
use policy_common::git::Target;

use crate::line::Line;
use crate::patterns::glob::{Globs, below};
use crate::patterns::name;
use crate::reach;
use crate::report::{Report, quote};
use crate::settings::{Action, Rule, Trigger};

/// Search tools that show names, never contents.
const LISTERS: &str = "ls|glob|find|list*|*file_search";

/// What a rule objects to, and the invocation that does it.
type Deed = (Option<usize>, String);

/// `to_undo` are the files that the agent has been told to put back, and so may write.
pub fn judge<'a>(
    cx: &Context,
    rule: Rule<'a>,
    line: &Line,
    to_undo: &[&str],
    report: &mut Report<'a>,
) -> Result<()> {
    let deeds = match rule.trigger {
        Trigger::Command => commands(rule, line),
        Trigger::Push => pushes(rule, line, report),
        Trigger::Edit => edits(cx, rule, line, to_undo),
        Trigger::Read => reads(cx, rule, line),
        Trigger::Text => text::additions(cx, rule, line)?,
        Trigger::Tool => tool(rule, &line.call.name).into_iter().collect(),
        Trigger::Require => Vec::new(),
    };
    let ruling = match rule.action {
        Action::Block => "is not allowed",
        Action::Ask => "needs the user's consent",
        Action::Warn => "goes against a house rule",
    };
    let place = if rule.branch.is_empty() { "" } else { " on this branch" };
    for (index, deed) in deeds {
        report.hit(rule, || line.branch(cx, index), format!("{deed} {ruling}{place}"));
    }
    Ok(())
}

fn commands(rule: Rule, line: &Line) -> Vec<Deed> {
    let deed = |index: usize| (Some(index), quote(&line.runs[index].0.argv.join(" ")));
    line.matching(rule.patterns, &rule.unless).into_iter().map(deed).collect()
}

fn tool(rule: Rule, tool: &str) -> Option<Deed> {
    is_named(rule, tool).then(|| (None, format!("the tool {}", quote(tool))))
}

fn is_named(rule: Rule, word: &str) -> bool {
    name::any_matches(rule.patterns, word) && !name::any_matches(&rule.unless, word)
}

fn pushes(rule: Rule, line: &Line, report: &mut Report) -> Vec<Deed> {
    let mut deeds = Vec::new();
    for index in 0..line.runs.len() {
        for update in line.git.pushes_at(index) {
            let branch = match update.target {
                Target::Branch(branch) => Some(branch),
                Target::Matching(many) => {
                    let choices = rule.patterns.iter().flat_map(|it| it.trim().split('|'));
                    let covered = choices.filter(|it| name::matches(&many, it));
                    covered.chain([many.as_str()]).find(|it| is_named(rule, it)).map(str::to_owned)
                }
                Target::Unknown => {
                    report.gap(rule, "it is not known where the push goes");
                    None
                }
                Target::Other => None,
            };
            let branch = branch.filter(|branch| is_named(rule, branch));
            deeds.extend(branch.map(|it| (Some(index), format!("a push to {}", quote(&it)))));
        }
    }
    deeds
}

/// Which invocation touches a file is not always known. The last one follows every switch of branch.
fn last(line: &Line) -> Option<usize> {
    line.runs.len().checked_sub(1)
}

fn edits(cx: &Context, rule: Rule, line: &Line, to_undo: &[&str]) -> Vec<Deed> {
    if line.call.writes.is_empty() {
        return Vec::new();
    }
    let (globs, removed) = (Globs::new(cx, rule.patterns, &rule.unless), line.call.removes());
    let deed = |path: &String| {
        let is_removed = removed.contains(path);
        let file = reach::written(&globs, path, is_removed)?;
        let undoes = |it: &&str| below(it, path).is_some_and(|rest| rest.is_empty() || !is_removed);
        let writers = line.writers(cx, path);
        let is_entitled =
            !writers.is_empty() && writers.iter().all(|&it| line.is_under(it, &rule.by));
        let verb = if is_removed { "removing" } else { "changing" };
        let deed = format!("{verb} {}", quote(cx.relative(&file)));
        (!is_entitled && !to_undo.iter().any(undoes))
            .then(|| (writers.first().copied().or(last(line)), deed))
    };
    line.writes(cx).into_iter().filter_map(deed).collect()
}

fn reads(cx: &Context, rule: Rule, line: &Line) -> Vec<Deed> {
    let call = line.call;
    if call.reads.is_empty() || call.kind == "search" && name::matches(LISTERS, &call.name) {
        return Vec::new();
    }
    let globs = Globs::new(cx, rule.patterns, &rule.unless);
    let file = call.reads.iter().find_map(|path| reach::read(cx, &globs, path));
    file.map(|it| (last(line), format!("reading {}", quote(cx.relative(&it)))))
        .into_iter()
        .collect()
}
