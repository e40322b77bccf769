//! What a call sets out to do, whether through a tool of that kind or through the shell.

use harness_policy::{Invocation, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Read,
    Search,
    Edit,
    /// A poll, which takes the result to tell: see [`crate::polling`].
    Wait,
    /// Anything else, which may or may not change something.
    Run,
}

const GREPS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag", "ack"];
const FINDERS: &[&str] = &["find", "fd", "ls", "locate", "which"];
const READERS: &[&str] = &[
    "cat", "head", "tail", "sed", "nl", "wc", "less", "bat", "tree", "stat", "sort", "uniq", "cut",
];
const GIT_READERS: &[&str] = &["git status", "git diff", "git log", "git show", "git blame"];
const NEUTRAL: &[&str] = &["cd", "echo", "pwd", "true"];
/// Commands that put other code in the working tree.
const SWITCHES: &[&str] = &[
    "git checkout",
    "git switch",
    "git bisect",
    "git stash",
    "git pull",
    "git merge",
    "git rebase",
    "git reset",
    "git restore",
    "git revert",
    "git cherry-pick",
    "gh pr checkout",
];
const FETCHERS: &[&str] = &["curl", "wget", "http", "gh api"];
const COMPARERS: &[&str] = &["diff", "cmp"];

impl Activity {
    pub fn of(call: &ToolCall) -> Self {
        match call.kind.as_str() {
            "read" => Self::Read,
            "search" => Self::Search,
            "edit" | "write" => Self::Edit,
            "shell" if !call.invocations.is_empty() => Self::of_shell(call),
            _ => Self::Run,
        }
    }

    fn of_shell(call: &ToolCall) -> Self {
        let mut runs = call.invocations.iter().filter(|run| !is_neutral(run));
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

/// Whether the call hands a tool code to run, such as a notebook's cell.
pub fn runs_code(call: &ToolCall) -> bool {
    call.changes.is_empty()
        && matches!(serde_json::from_str(&call.input), Ok(Value::Object(arguments))
                if arguments.iter().any(|(key, value)| is_code(key, value)))
}

/// Whether an argument holds a program. A lone word, as in `"command": "create"`, is only a verb.
pub fn is_code(key: &str, value: &Value) -> bool {
    ["code", "script", "command", "cmd", "expression", "function"].contains(&key)
        && value.as_str().is_some_and(|code| code.contains([' ', '(']))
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

/// Whether the call gave later checks other code to run on, by other means than an edit.
pub fn switches_code(call: &ToolCall, failed: bool) -> bool {
    let name = call.name.to_ascii_lowercase();
    let delegates = name == "task" || name.contains("agent");
    let switches = |run: &Invocation| {
        is_any(run, SWITCHES) && !is_any(run, &["git stash list", "git stash show"])
    };
    // In `git checkout v2 && make`, a failure is taken to be that of `make`.
    let runs = call.invocations.iter().rev().skip_while(|run| reads(run) || greps(run));
    delegates && !failed || runs.skip(usize::from(failed)).any(switches)
}

pub fn fetches(call: &ToolCall) -> bool {
    call.kind == "web" || only_runs(call, FETCHERS)
}

pub fn compares(call: &ToolCall) -> bool {
    only_runs(call, COMPARERS)
}

/// Whether the call is made for the times that it prints.
pub fn measures(call: &ToolCall) -> bool {
    let mut words = call.invocations.iter().flat_map(|run| run.argv.iter().take(3));
    call.command.as_deref().is_some_and(|command| command.starts_with("time "))
        || words.any(|word| {
            let name = word.rsplit('/').next().unwrap_or_default();
            ["bench", "hyperfine", "timeit"].iter().any(|known| name.starts_with(known))
        })
}

/// Whether the call runs one of the commands, and otherwise only filters what they print.
fn only_runs(call: &ToolCall, commands: &[&str]) -> bool {
    runs_only(call, |run| is_any(run, commands))
}

/// Whether the call has main runs, and all of them pass the test.
pub fn runs_only(call: &ToolCall, test: impl Fn(&Invocation) -> bool) -> bool {
    let mut runs = main_runs(call).peekable();
    runs.peek().is_some() && runs.all(test)
}

/// What the call runs, apart from what only looks or filters.
pub fn main_runs(call: &ToolCall) -> impl Iterator<Item = &Invocation> {
    call.invocations.iter().filter(|run| !is_neutral(run) && !reads(run) && !greps(run))
}

pub fn is_neutral(run: &Invocation) -> bool {
    NEUTRAL.contains(&run.program())
}

/// Whether the invocation opens with one of the commands, such as `git stash`.
pub fn is_any(run: &Invocation, commands: &[&str]) -> bool {
    let mut arguments = run.arguments();
    while let [option, _, rest @ ..] = arguments
        && matches!(option.as_str(), "-C" | "-c" | "-n")
    {
        arguments = rest;
    }
    let program = run.program();
    commands.iter().filter(|command| command.starts_with(program)).any(|command| {
        let mut words = std::iter::once(program).chain(arguments.iter().map(String::as_str));
        command.split(' ').all(|word| words.next() == Some(word))
    })
}

fn greps(run: &Invocation) -> bool {
    GREPS.contains(&run.program()) || is_any(run, &["git grep"])
}

fn searches(run: &Invocation) -> bool {
    greps(run) || FINDERS.contains(&run.program()) && !run.argv.iter().any(|word| word == "-delete")
}

fn reads(run: &Invocation) -> bool {
    READERS.contains(&run.program()) || is_any(run, GIT_READERS)
}
