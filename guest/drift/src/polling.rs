//! Whether a call looks in on something that has yet to end, and so is right to be repeated.

use harness_policy::{Invocation, ToolCall};

use crate::activity::{Activity, is_any, only_runs};
use crate::output::{self, BRIEF, errors};

const WAITERS: &[&str] = &["sleep", "wait", "watch", "--wait", "--watch"];
/// Words in the name of a tool that looks in on something running elsewhere.
const WAITING_TOOLS: &[&str] = &["wait", "sleep", "poll", "status", "output", "stdin"];
const MONITORS: &[&str] = &[
    "ps",
    "pgrep",
    "jobs",
    "nvidia-smi",
    "squeue",
    "qstat",
    "kubectl get",
    "kubectl logs",
    "kubectl rollout status",
    "docker ps",
    "docker logs",
    "docker compose ps",
    "docker compose logs",
    "systemctl status",
    "gh run list",
    "gh run view",
    "gh pr checks",
];
/// Words in the path of a file that a job writes as it goes.
const LIVE_FILES: &[&str] = &["log", "logs", "out", "output", "status", "state", "progress", "tmp"];

pub fn is_poll(call: &ToolCall, activity: Activity, output: &str, failed: bool) -> bool {
    let may_report =
        activity == Activity::Run || activity == Activity::Read && reads_live_file(call);
    // Some status commands exit with a code of their own until the job is done.
    if may_report && is_pending(output) && !(failed && errors::gist(output).is_some()) {
        return true;
    }
    match activity {
        Activity::Run if call.invocations.iter().any(waits) => {
            !failed || !errors::outlasts_waiting(output)
        }
        Activity::Run if call.invocations.is_empty() => {
            let name = call.name.to_ascii_lowercase();
            !failed && WAITING_TOOLS.iter().any(|word| name.contains(word))
        }
        Activity::Run => !failed && only_runs(call, MONITORS),
        _ => false,
    }
}

fn waits(run: &Invocation) -> bool {
    !is_any(run, &["grep", "rg"])
        && run.argv.iter().take(3).any(|word| WAITERS.contains(&word.as_str()))
}

fn reads_live_file(call: &ToolCall) -> bool {
    let is_live = |path: &String| {
        path.split(|letter: char| !letter.is_alphabetic()).any(|word| LIVE_FILES.contains(&word))
    };
    let mut readers = call.invocations.iter().filter(|run| !is_any(run, &["git", "cd"]));
    readers.any(|run| run.arguments().iter().any(is_live))
}

/// Whether the output is the status of something that has not ended yet.
fn is_pending(output: &str) -> bool {
    const STATES: [&str; 5] = ["pending", "queued", "in_progress", "in progress", "still running"];
    // Words that also open many an ordinary log.
    const BRIEF_STATES: [&str; 4] = ["running", "waiting", "starting", "not ready"];
    let start = output[..output.floor_char_boundary(2 * BRIEF)].to_ascii_lowercase();
    let says = |state: &&str| {
        start.match_indices(state).any(|(at, _)| {
            let (before, after) = (&start[..at], &start[at + state.len()..]);
            let is_denied = before.ends_with("not ") || before.ends_with("no ");
            !before.ends_with(char::is_alphabetic) && !is_denied && !after.starts_with('?')
        })
    };
    !output::reports_tests(&start)
        && (STATES.iter().any(says) || output.len() <= BRIEF && BRIEF_STATES.iter().any(says))
}
