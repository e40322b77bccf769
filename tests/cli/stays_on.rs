//! A rule that is on stays on: through worktrees, changed files and failures.

mod allow;
mod failures;
mod repo;
mod settings_files;
mod trust;
mod worktrees;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Output, Project};

const CONFIG: &str = ".harness/config.json";

/// Runs a shell line in the project's scratch folder.
#[track_caller]
fn sh(project: &Project, line: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", line]).current_dir(&project.root).env_clear().env("HOME", &project.home);
    Output::of(shell.env("PATH", std::env::var_os("PATH").unwrap()), "").ok();
}

/// Makes the workspace a real repository, with what it holds committed.
pub fn commit_all(project: &Project) {
    project.write(project.home.join(".gitconfig"), "[user]\nname = t\nemail = t@example.com\n");
    sh(project, "git init -q -b main; git add -A; git commit -q --allow-empty -m start");
}

fn bash(line: &str) -> Value {
    json!({"type": "tool_call", "session": "s", "tool": "bash", "input": {"command": line}})
}

/// The verdict of a host that is started in this folder.
fn verdict_in(project: &Project, folder: impl AsRef<Path>, event: &Value) -> Value {
    let mut serve = project.command(&["serve"]);
    Output::of(serve.current_dir(project.root.join(folder)), format!("{event}\n")).ok().json()
}

fn verdict(project: &Project, event: &Value) -> Value {
    verdict_in(project, "", event)
}

fn text<'a>(verdict: &'a Value, key: &str) -> &'a str {
    verdict[key].as_str().unwrap_or_default()
}
