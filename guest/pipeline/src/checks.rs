//! Which runs of a command count as a check's result.

use std::collections::BTreeSet;

use harness_policy::{Finding, ToolCall, ToolResult, rule};
use serde_json::Value;

use crate::advance::due_commands;
use crate::brief::one_line;
use crate::evidence::{identity, identity_of};
use crate::project::Project;
use crate::run::Run;

rule! {
    /// A check that was run in a way that does not count.
    ///
    /// A check counts when it is run word for word, from the project's root, with no edit
    /// meanwhile, and its exit code is known.
    ///
    /// Example: `cargo test` is due, and the agent runs `cargo test | tail`.
    ///
    /// Instead: Run it on a line of its own. Where the harness reports no exit code, or in a pipe,
    /// run `harness-host exec -- cargo test`.
    pub UNCOUNTED_CHECK = "uncounted-check";
}

/// The identities of the run's commands.
struct Known {
    exact: Vec<String>,
    /// These may be followed by a pattern.
    tests: Vec<String>,
}

impl Known {
    fn of(project: Project, run: &Run) -> Self {
        let identities =
            |commands: Vec<String>| commands.iter().map(|it| identity_of(it)).collect();
        let gate = project.settings.gate_commands(&run.tools);
        let tests = project.settings.test_commands(&run.tools);
        let exact = identities([gate, tests.clone(), due_commands(project, run)].concat());
        Self { exact, tests: identities(tests) }
    }

    fn has(&self, ran: &str) -> bool {
        let narrows =
            |tests: &String| ran.strip_prefix(tests).is_some_and(|it| it.starts_with(' '));
        self.exact.iter().any(|it| it == ran) || self.tests.iter().any(narrows)
    }
}

pub fn uses_exec(call: &ToolCall) -> bool {
    call.invocations.iter().any(|it| {
        it.program() == "harness-host" && it.arguments().iter().any(|word| word == "exec")
    })
}

/// The checks that a line runs, if it does nothing else and fails with any of them.
pub fn run_plainly(project: Project, run: &Run, call: &ToolCall) -> BTreeSet<String> {
    let Some(line) = call.command.as_deref().filter(|_| !uses_exec(call)) else {
        return BTreeSet::new();
    };
    let (cx, known) = (project.cx, Known::of(project, run));
    // The host sees through a check such as `sh -c '…'`.
    let whole = identity_of(line);
    let is_seen_through = call.invocations.first().is_none_or(|it| identity(&it.argv) != whole);
    if is_seen_through && known.exact.contains(&whole) && cx.cwd == cx.workspace {
        return BTreeSet::from([whole]);
    }
    let mut checks = BTreeSet::new();
    for (at, (invocation, details)) in call.detailed().enumerate() {
        let ran = identity(&invocation.argv);
        let next = call.invocations.get(at + 1);
        let only_launches = next.is_some_and(|next| invocation.argv.ends_with(&next.argv));
        if known.has(&ran) && details.shows_status && invocation.cwd == cx.workspace {
            checks.insert(ran);
        } else if invocation.program() != "cd" && !(only_launches && details.shows_status) {
            return BTreeSet::new();
        }
    }
    checks
}

/// Takes the harness's word for a line of checks.
pub fn take_plain(
    project: Project,
    run: &mut Run,
    checks: BTreeSet<String>,
    exit_code: i32,
) -> Result<(), String> {
    let began = checks.iter().filter_map(|check| run.evidence.began.remove(check)).min();
    if exit_code != 0 && checks.len() > 1 {
        // Nothing says which of them failed.
        checks.iter().for_each(|check| run.evidence.forget(check));
        return Ok(());
    }
    let exits = checks.into_iter().map(|check| (check, exit_code)).collect();
    take(project, run, exits, began.unwrap_or(project.cx.unix_ms))
}

/// Takes the exit code of a command that the host ran.
pub fn take_witnessed(project: Project, run: &mut Run, result: &ToolResult) -> Result<(), String> {
    let (cx, call) = (project.cx, &result.call);
    let ran = identity_of(call.command.as_deref().unwrap_or_default());
    if !Known::of(project, run).has(&ran) {
        return Err("it is none of the commands that are due".into());
    }
    if cx.cwd != cx.workspace {
        return Err("it was not run from the project's root".into());
    }
    let exit_code = result.exit_code.ok_or("its exit code is unknown")?;
    let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
    let started = input["startedUnixMs"].as_u64().unwrap_or(cx.unix_ms);
    take(project, run, vec![(ran, exit_code)], started)
}

pub fn is_witnessed_check(project: Project, run: &Run, call: &ToolCall) -> bool {
    Known::of(project, run).has(&identity_of(call.command.as_deref().unwrap_or_default()))
}

fn take(
    project: Project,
    run: &mut Run,
    exits: Vec<(String, i32)>,
    started: u64,
) -> Result<(), String> {
    if !run.is_at_home(project.cx) {
        return Err(format!("the run works in {}", run.workspace));
    }
    if run.evidence.is_overtaken(started) {
        return Err("a file was edited while it ran".into());
    }
    let seen = run.evidence.witness(project, &run.changed, exits, started);
    run.blindness = seen.clone().err();
    seen
}

/// Says why a command did not count, if any is due.
pub fn objection(project: Project, run: &Run, call: &ToolCall, cause: &str) -> Option<Finding> {
    let due = due_commands(project, run);
    let command = one_line(call.command.as_deref().unwrap_or_default());
    let finding = Finding::warning(UNCOUNTED_CHECK, format!("`{command}` does not count: {cause}"));
    let help = format!("due: {}", one_line(&format!("`{}`", due.join("`, `"))));
    (!due.is_empty()).then(|| finding.help(help))
}

/// A check that is due, in a line whose exit code is unknown or is not the check's.
pub fn unseen(project: Project, run: &Run, call: &ToolCall) -> Option<Finding> {
    let ran: Vec<_> = call.invocations.iter().map(|it| identity(&it.argv)).collect();
    let due = due_commands(project, run);
    let command = due.iter().find(|command| ran.contains(&identity_of(command)))?;
    let alone =
        if run.has_exit_codes { "on a line of its own in the project's root, or " } else { "" };
    let message = format!("`{command}` counts only {alone}as `harness-host exec -- {command}`");
    Some(Finding::warning(UNCOUNTED_CHECK, message))
}
