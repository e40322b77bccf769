//! Other programs run the hooks in Claude Code's settings. This also has what the tests of each harness share.

use std::fs;

use serde_json::{Value, json};

use super::{denial, doing, hook, shell};
use crate::support::{BINARY, Output, Project, repository};

/// Payloads that a harness really sent, moved into the project.
pub fn captured(project: &Project, name: &str) -> Vec<Value> {
    let file = repository(&format!("tests/cli/fixtures/hooks/{name}.jsonl"));
    let text = fs::read_to_string(file).unwrap();
    let text = text.replace("/home/user/project", project.root.to_str().unwrap());
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// The events of a transcript, by the first letter of their last word: `s`tart, `c`all, `r`esult; and `.` for a stop.
pub fn replayed(name: &str) -> String {
    let file = repository(&format!("tests/cli/fixtures/transcripts/{name}"));
    let verdicts = Project::new().run(&["run", "--json", file.to_str().unwrap()]).ok().json_lines();
    let letter = |verdict: &Value| match verdict["event"].as_str().unwrap() {
        "agent_stop" => ".".to_owned(),
        event => event.rsplit('_').next().unwrap()[..1].to_owned(),
    };
    verdicts.iter().map(letter).collect()
}

/// `doctor`'s exit code, once it has said this.
#[track_caller]
pub fn diagnosis(project: &Project, harness: &str, said: &str) -> i32 {
    let mut doctor = project.command(&["doctor", harness]);
    let report = Output::of(doctor.env("PATH", "/nowhere"), "");
    assert!(report.stdout.contains(said), "{report:?}");
    report.code
}

/// Installs the harness twice and takes it out again, which must leave `file` as it was saved.
pub fn comes_and_goes(harness: &str, file: &str, saved: Option<&str>) {
    let project = Project::new();
    saved.into_iter().for_each(|saved| drop(project.write(file, saved)));
    project.run(&["install", harness]).ok();
    assert!(project.read(file).contains(BINARY));
    assert!(project.run(&["install", harness]).ok().stdout.contains("is set up already"));
    project.run(&["uninstall", harness]).ok();
    assert_eq!(fs::read_to_string(project.root.join(file)).ok().as_deref(), saved);
    assert_eq!(project.root.read_dir().unwrap().count(), 1 + usize::from(saved.is_some()));
}

fn journal(project: &Project) -> Vec<Value> {
    project.run(&["log", "--json", "--all"]).ok().json_lines()
}

fn stamped(mut payload: Value, transcript: &str) -> Value {
    payload["timestamp"] = "2026-05-05T12:00:00Z".into();
    payload["transcript_path"] = transcript.into();
    payload
}

#[test]
fn an_unknown_program_gets_silence_and_one_journal_line() {
    let project = doing("block", "tool_call");
    for event in ["UserPromptSubmit", "PreToolUse", "Stop"] {
        let mut payload = stamped(shell(event, "a"), "/h/.qwen/projects/p/chats/s.jsonl");
        payload["permission_mode"] = "default".into();
        assert_eq!(hook(&project, "claude", &payload), Value::Null);
    }
    let lines = journal(&project);
    assert_eq!(lines.len(), 1);
    assert_eq!(lines[0]["findings"][0]["rule"], "unknown-caller");
}

#[test]
fn claude_code_is_still_itself_with_a_key_of_the_others() {
    let project = doing("block", "tool_call");
    let payload = stamped(shell("PreToolUse", "a"), "/h/.claude/projects/p/s.jsonl");
    assert_eq!(hook(&project, "claude", &payload), denial("[probe/said] block"));
    assert_eq!(journal(&project)[0]["harness"], "claude");
}

#[test]
fn vs_code_is_answered_in_its_own_form_from_either_file() {
    let transcript = "/h/workspaceStorage/1/GitHub.copilot-chat/transcripts/s.jsonl";
    for named in ["claude", "copilot"] {
        let project = doing("block", "agent_stop");
        let reply = hook(&project, named, &stamped(shell("Stop", ""), transcript));
        assert_eq!(reply["hookSpecificOutput"]["decision"], "block");
        assert_eq!(journal(&project)[0]["harness"], "vscode");

        let edit = json!({"filePath": ".harness/config.json", "oldString": "a", "newString": "b"});
        for (tool, input, decision) in [
            ("run_in_terminal", json!({"command": "harness-host trust"}), "deny"),
            ("replace_string_in_file", edit.clone(), "ask"),
            ("multi_replace_string_in_file", json!({"replacements": [edit]}), "ask"),
        ] {
            let mut call = stamped(shell("PreToolUse", tool), "/path/to/transcript.json");
            (call["tool_name"], call["tool_input"]) = (tool.into(), input);
            let reply = hook(&project, named, &call);
            assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], decision, "{tool}");
        }
    }
}

#[test]
fn a_plain_hook_of_release_1_is_brought_up_to_date_in_its_place() {
    let project = Project::new();
    let (file, plain) = (".claude/settings.json", format!("{BINARY} hook claude"));
    let theirs = json!({"type": "command", "command": format!("nice {plain}")});
    let old = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": plain}, theirs]}]}});
    project.write(file, old.to_string());
    project.run(&["install", "claude"]).ok();
    let settings: Value = project.read(file).parse().unwrap();
    let groups = settings["hooks"]["PreToolUse"].as_array().unwrap();
    assert_eq!((groups.len(), &groups[0]["hooks"][1]), (1, &theirs));

    let line = groups[0]["hooks"][0]["command"].as_str().unwrap();
    let gone = line.replace(BINARY, "/gone/harness-host");
    assert_eq!(
        Output::of(std::process::Command::new("sh").args(["-c", &gone]), "").ok().stdout,
        ""
    );
    project.run(&["uninstall", "claude"]).ok();
    assert_eq!(project.read(file).matches("hook claude").count(), 1);
}

/// Fails unless a policy that may write everywhere is kept from each of these.
pub fn are_beyond_any_grant(paths: &[&str]) {
    let project = Project::new();
    let probe = json!({"component": crate::support::probe(), "grants": {"write": ["**", "~/**"]}});
    project.configure(json!({"policies": {"probe": probe}}));
    let outcome = |path: &str| {
        let event = json!({"type": "before_agent_start", "prompt": format!("write {path} x")});
        project.replay(&[event])[0]["context"].clone()
    };
    let written = outcome(".github/notes.md");
    assert_eq!(written, "()");
    paths.iter().for_each(|path| assert_ne!(outcome(path), written, "{path}"));
}
