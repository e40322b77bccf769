//! What people read, word for word. `INSTA_UPDATE=always` accepts a change.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::{BINARY, Output, Project, repository};

/// The command and all that it printed, with only `harness-host` and git on PATH.
fn transcript(project: &Project, line: &str) -> String {
    let bin = project.home.join("bin");
    if fs::create_dir(&bin).is_ok() {
        symlink(BINARY, bin.join("harness-host")).unwrap();
        let path = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&path).map(|it| it.join("git")).find(|it| it.exists());
        symlink(git.unwrap(), bin.join("git")).unwrap();
    }
    let words: Vec<&str> = line.split_whitespace().collect();
    let Output { code, stdout, stderr } = Output::of(project.command(&words).env("PATH", bin), "");
    format!("$ harness-host {line}\n{stdout}{stderr}[exit code {code}]\n\n")
        .replace(project.root.to_str().unwrap(), "/project")
        .replace(project.home.to_str().unwrap(), "/home")
}

fn transcripts(project: &Project, lines: &[&str]) -> String {
    lines.iter().map(|line| transcript(project, line)).collect()
}

fn copy(project: &Project, from: &Path, to: &Path) {
    if from.is_file() {
        return drop(project.write(to, fs::read(from).unwrap()));
    }
    for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
        copy(project, &from.join(&name), &to.join(&name));
    }
}

fn project_with(path: &str, to: &str) -> Project {
    let project = Project::new();
    copy(&project, &repository(path), Path::new(to));
    project
}

/// The help of a command, and of every command below it.
fn help_from(project: &Project, command: &str) -> String {
    let own = transcript(project, format!("{command} --help").trim_start());
    let listed = own.lines().skip_while(|line| *line != "Commands:").skip(1);
    let below: String = listed
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !matches!(*name, "" | "help"))
        .map(|name| help_from(project, format!("{command} {name}").trim_start()))
        .collect();
    own + &below
}

#[test]
fn help() {
    let project = Project::new();
    insta::assert_snapshot!("help", help_from(&project, ""));
    for policy in project.run(&["policy", "list", "--json"]).ok().json().as_array().unwrap() {
        let name = policy["name"].as_str().unwrap();
        insta::assert_snapshot!(format!("help-{name}"), help_from(&project, name));
    }
}

#[test]
fn run() {
    let project = project_with("examples/sessions", "");
    copy(&project, &repository("tests/cli/fixtures/transcripts"), Path::new(""));
    project.write("quiet.json", r#"{"policies": {"drift": {"mode": "off"}}}"#);
    insta::assert_snapshot!(transcripts(
        &project,
        &[
            "run stuck-build.jsonl",
            "run stuck-build.jsonl --against quiet.json",
            "run claude.jsonl codex.jsonl pi.jsonl missing.jsonl",
        ]
    ));
}

#[test]
fn check() {
    let project = project_with("tests/cli/fixtures/skill-cases", ".claude/skills");
    insta::assert_snapshot!(transcripts(&project, &["check", "check --format github"]));
}

#[test]
fn gates_status() {
    let project = project_with("examples/projects", "");
    insta::assert_snapshot!(transcript(&project, "gates status"));
}

#[test]
fn doctor() {
    let project = Project::new();
    let before = transcript(&project, "doctor");
    for harness in ["pi", "claude", "codex"] {
        transcript(&project, &format!("install {harness}"));
    }
    insta::assert_snapshot!(before + &transcripts(&project, &["doctor", "doctor claude --json"]));
}

#[test]
fn install_dry_run() {
    let project = Project::new();
    project.write(".claude/settings.json", "{\n  \"model\": \"opus\"\n}\n");
    project.write(".codex/config.toml", "model = \"x\"\n");
    project.write(".pi/settings.json", "{\"packages\": [\"./mine\"]}");
    let lines =
        ["pi", "claude", "codex", "claude --user"].map(|it| format!("install {it} --dry-run"));
    insta::assert_snapshot!(transcripts(&project, &lines.each_ref().map(String::as_str)));
}
