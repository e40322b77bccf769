//! Whether a call looks in on something that has yet to end, and so is right to be repeated.

use harness_policy::{Invocation, ToolCall};

use crate::activity::{Activity, is_any, runs_only, writes_files};
use crate::output::{self, BRIEF, errors};

const WAITERS: &[&str] = &["sleep", "wait", "watch", "--wait", "--watch"];
/// Words in the name of a tool that looks in on something running elsewhere.
const WAITING_TOOLS: &[&str] = &["wait", "sleep", "poll", "status", "output", "stdin"];
const MONITORS: &[&str] = &[
    "pgrep",
    "jobs",
    "journalctl",
    "nvidia-smi",
    "squeue",
    "qstat",
    "kubectl get",
    "kubectl rollout status",
    "systemctl status",
    "gh run list",
    "gh run view",
    "gh pr checks",
];
/// Programs and subcommands that show a job's state or output, as in `docker compose logs`.
const VIEWS: &[&str] = &["ps", "logs", "capture-pane"];

#[derive(Clone, Copy, PartialEq)]
pub enum Poll {
    No,
    /// There is one sign of it, such as the word "pending", which a loop may show as well.
    Perhaps,
    Surely,
}

pub fn judge(call: &ToolCall, activity: Activity, output: &str, failed: bool) -> Poll {
    // A monitor is made for watching; a log or a `status` is also looked at for other reasons.
    let (pauses, watches, monitors) = match activity {
        Activity::Run if call.invocations.is_empty() => {
            let name = call.name.to_ascii_lowercase();
            let watches = WAITING_TOOLS.iter().any(|word| name.contains(word));
            (false, watches, watches)
        }
        Activity::Run => {
            let monitors = runs_only(call, |run| is_any(run, MONITORS) || names_any(run, VIEWS));
            let asks = runs_only(call, |run| names_any(run, &["status"]) || shows_log(run));
            (call.invocations.iter().any(waits) || pause(call) > 0, monitors || asks, monitors)
        }
        Activity::Read | Activity::Search if reads_live_file(call) => (false, true, false),
        _ => return Poll::No,
    };
    // Some status commands exit with a code of their own until the job is done.
    let pending = is_pending(output) && !(failed && errors::names_any(output));
    if pauses && (!failed || !errors::outlasts_waiting(output))
        || monitors && !failed
        || watches && pending
    {
        Poll::Surely
    } else if !failed && (pending || watches) {
        Poll::Perhaps
    } else {
        Poll::No
    }
}

fn names_any(run: &Invocation, words: &[&str]) -> bool {
    let arguments = run.arguments().iter().take(3).map(String::as_str);
    arguments.chain([run.program()]).any(|word| words.contains(&word))
}

/// Whether the program or its subcommand is named for a log: `adb logcat`, `log show`.
fn shows_log(run: &Invocation) -> bool {
    let words = run.arguments().iter().take(3).map(String::as_str).chain([run.program()]);
    words.filter_map(|word| word.strip_prefix("log")).any(|rest| {
        rest.chars().all(char::is_lowercase) && !matches!(rest, "in" | "out" | "on" | "off")
    })
}

/// The whole seconds for which the call sleeps, in the shell or in code that it runs.
pub fn pause(call: &ToolCall) -> u32 {
    let code = call.command.as_deref().filter(|_| !writes_files(call)).unwrap_or_default();
    let in_code = code
        .split("sleep(")
        .skip(1)
        .filter_map(|rest| rest.split([')', '.']).next()?.parse::<u32>().ok());
    let sleeps = call.invocations.iter().filter(|run| run.program() == "sleep");
    let seconds = sleeps.filter_map(|run| {
        let length = run.arguments().first()?;
        let unit = if length.ends_with('m') { 60 } else { 1 };
        Some(length.trim_end_matches(['s', 'm']).parse::<u32>().ok()?.saturating_mul(unit))
    });
    seconds.chain(in_code).max().unwrap_or(0)
}

fn waits(run: &Invocation) -> bool {
    !is_any(run, &["grep", "rg"])
        && run.argv.iter().take(3).any(|word| WAITERS.contains(&word.as_str()))
}

/// Whether the call reads a file that a job writes as it goes.
fn reads_live_file(call: &ToolCall) -> bool {
    const LIVE: &[&str] =
        &["log", "logs", "out", "output", "stdout", "stderr", "status", "state", "progress", "tmp"];
    let is_live = |path: &String| {
        let mut parts = path.rsplit('/');
        let (name, folder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let mut words = stem.split(|letter: char| !letter.is_alphabetic()).chain([folder]);
        // `state.ts` is source.
        LIVE.contains(&extension)
            || matches!(extension, "" | "txt" | "json" | "jsonl")
                && words.any(|word| LIVE.contains(&word))
    };
    let readers = call.invocations.iter().filter(|run| !is_any(run, &["git", "cd", "echo", "ls"]));
    match call.kind.as_str() {
        "read" => call.reads.iter().any(is_live),
        // A pattern comes before the file.
        _ => readers
            .filter_map(|run| run.arguments().last())
            .any(|last| last.contains(['.', '/']) && is_live(last)),
    }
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
