//! What a call sets out to do, whether through a tool of that kind or through the shell.

use harness_policy::{Invocation, ToolCall};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Read,
    Search,
    Edit,
    Wait,
    /// Anything else, which may or may not change something.
    Run,
}

const GREPS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack"];
const FINDERS: &[&str] = &["find", "fd", "ls", "locate", "which"];
const READERS: &[&str] = &[
    "cat", "head", "tail", "sed", "nl", "wc", "less", "bat", "tree", "stat", "sort", "uniq", "cut",
];
const GIT_READERS: &[&str] = &["status", "diff", "log", "show", "blame"];
const NEUTRAL: &[&str] = &["cd", "echo", "pwd", "true"];
const WAITERS: &[&str] = &["sleep", "wait", "watch", "--wait", "--watch"];
/// Words in the name of a tool that looks in on something running elsewhere.
const WAITING_TOOLS: &[&str] = &["wait", "sleep", "poll", "status", "output", "stdin"];

impl Activity {
    pub fn of(call: &ToolCall) -> Self {
        match call.kind.as_str() {
            "read" => Self::Read,
            "search" => Self::Search,
            "edit" | "write" => Self::Edit,
            "shell" if !call.invocations.is_empty() => Self::of_shell(call),
            _ => {
                let name = call.name.to_ascii_lowercase();
                if WAITING_TOOLS.iter().any(|word| name.contains(word)) {
                    Self::Wait
                } else {
                    Self::Run
                }
            }
        }
    }

    fn of_shell(call: &ToolCall) -> Self {
        let waits =
            |run: &Invocation| run.argv.iter().take(3).any(|word| WAITERS.contains(&word.as_str()));
        if call.invocations.iter().any(|run| waits(run) && !searches(run)) {
            return Self::Wait;
        }
        let mut runs = call.invocations.iter().filter(|run| !NEUTRAL.contains(&run.program()));
        match runs.next() {
            _ if writes_files(call) => Self::Run,
            Some(first) if runs.all(|run| searches(run) || reads(run)) => {
                if searches(first) {
                    Self::Search
                } else if reads(first) {
                    Self::Read
                } else {
                    Self::Run
                }
            }
            _ => Self::Run,
        }
    }

    pub fn only_looks(self) -> bool {
        matches!(self, Self::Read | Self::Search)
    }
}

pub fn writes_files(call: &ToolCall) -> bool {
    call.writes.iter().any(|path| !path.starts_with("/dev/"))
}

/// The text that a call greps for.
pub fn grep_pattern(call: &ToolCall) -> Option<&str> {
    if call.kind == "search" {
        return call.query.as_deref();
    }
    let grep = call.invocations.iter().find(|run| greps(run))?;
    let mut words = grep.arguments().iter().skip(usize::from(grep.program() == "git"));
    while let Some(word) = words.next() {
        match word.as_str() {
            "-A" | "-B" | "-C" | "-m" | "-g" | "-t" | "--include" | "--glob" | "--type" => {
                words.next();
            }
            flag if flag.starts_with('-') => {}
            pattern => return Some(pattern),
        }
    }
    None
}

fn is_git(run: &Invocation, verbs: &[&str]) -> bool {
    run.program() == "git"
        && run.arguments().first().is_some_and(|verb| verbs.contains(&verb.as_str()))
}

fn greps(run: &Invocation) -> bool {
    GREPS.contains(&run.program()) || is_git(run, &["grep"])
}

fn searches(run: &Invocation) -> bool {
    greps(run) || FINDERS.contains(&run.program()) && !run.argv.iter().any(|word| word == "-delete")
}

fn reads(run: &Invocation) -> bool {
    READERS.contains(&run.program()) || is_git(run, GIT_READERS)
}
