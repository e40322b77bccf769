//! The journal's files: their bounds, their damage, and those of earlier releases.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{append, bash, each, folder, live, log, ruled, state, summary, turn_over};
use crate::probing::{self, call};
use crate::support::{Project, lines, repository};

pub fn frozen(path: &str) -> String {
    fs::read_to_string(repository("tests/cli/fixtures/released").join(path)).unwrap()
}

/// Release 1's one line, as if from this project or a neighbour, with a session's name.
pub fn released_line(project: &Project, workspace: &str, session: &str) -> String {
    let workspace = project.root.with_file_name(workspace);
    let line = frozen("1/state/journal.jsonl").replace("first", session);
    line.replace("/released/project", workspace.to_str().unwrap())
}

#[test]
fn the_journal_is_private_and_holds_no_tool_output() {
    let project = probing::project(json!({}));
    let mut server = project.serve();
    let failing = json!({"type": "tool_result", "session": "loop", "tool": "bash", "input": {"command": "make"}, "output": "error: private-words", "is_error": true});
    assert!((0..6).any(|_| server.send(failing.clone()).to_string().contains("private-words")));
    server.send(call("block"));
    server.send(call("say nothing-found"));

    let file = folder(&project).join("current.jsonl");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert!(!project.read(&file).contains("private-words"));
    let policies = |filter: &[&str]| {
        project
            .run(&[&["log", "--json"], filter].concat())
            .ok()
            .json_lines()
            .iter()
            .map(|entry| entry["policy"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(policies(&["--session", "loop"])[0], "drift");
    assert_eq!(policies(&["--session", "s"]), ["probe"]);
    assert_eq!(policies(&["--policy", "probe"]), ["probe"]);
}

#[test]
fn a_busy_project_drops_its_own_oldest_and_can_be_followed_meanwhile() {
    let project = ruled();
    let quiet = project.home.join("quiet");
    project.write(quiet.join(".harness/house-rules.toml"), super::RULES);
    let quiet = ["--workspace", quiet.to_str().unwrap()];
    project.pipe(&[&["serve"], &quiet[..]].concat(), lines(&[bash("deploy quiet")])).ok();
    live(&project, &[bash("deploy 0")]);

    let mut follower =
        project.command(&["log", "--follow", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut followed = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut next =
        || followed.next().unwrap().unwrap().parse::<Value>().unwrap()["command"].clone();
    assert_eq!(next(), "deploy 0");
    for line in (1..=5).map(|n| format!("deploy {n}")) {
        turn_over(&project, &line);
        assert_eq!(next(), line);
    }
    follower.kill().unwrap();
    follower.wait().unwrap();

    assert_eq!(folder(&project).read_dir().unwrap().count(), 4);
    assert_eq!(each(&project, "command", &quiet), ["deploy quiet"]);
    assert_eq!(
        each(&project, "command", &["--all"]),
        ["deploy quiet", "deploy 2", "deploy 3", "deploy 4", "deploy 5"]
    );
}

#[test]
fn writers_that_meet_at_a_turn_lose_no_line() {
    let project = ruled();
    live(&project, &[bash("ls")]);
    append(&project, " ".repeat((4 << 20) - 8000) + "\n");
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let call = |n| json!({"type": "tool_call", "session": format!("{writer}-{n}"), "tool": "read"});
            let (project, calls) = (&project, Vec::from_iter((0..25).map(call)));
            scope.spawn(move || live(project, &calls));
        }
    });
    assert_eq!(folder(&project).read_dir().unwrap().count(), 2);
    let all = summary(&project, &[]);
    assert_eq!([&all["calls"], &all["sessions"]], [201, 201]);
}

#[test]
fn a_torn_line_costs_only_itself_wherever_it_was_cut() {
    let project = ruled();
    live(&project, &[bash("deploy café")]);
    let whole = log(&project, &["--json"]).stdout.into_bytes();
    let cuts = 1..whole.len() - 1;
    append(
        &project,
        cuts.clone().flat_map(|cut| [&whole[..cut], &whole].concat()).collect::<Vec<_>>(),
    );
    // A power cut may leave zeros, and a full disk half of a line.
    append(&project, [&[0; 100], &whole[..50]].concat());
    assert_eq!(each(&project, "command", &[]).len(), 1 + cuts.len());

    live(&project, &[bash("deploy after")]);
    let read = log(&project, &["--json"]);
    assert_eq!(read.json_lines().len(), 2 + cuts.len());
    assert!(
        read.stderr.contains(&format!("left out {} damaged lines", cuts.len() + 1)),
        "{read:?}"
    );
    assert_eq!(summary(&project, &[])["calls"], 2);
}

#[test]
fn a_later_releases_line_is_named_and_the_rest_is_read() {
    let project = ruled();
    live(&project, &[bash("deploy")]);
    append(&project, "{\"version\":2,\"call\":\"2026-05-01T00:00:00Z\",\"harness\":\"x\"}\n");
    let read = log(&project, &["--summary", "--json"]);
    assert!(
        read.json()["calls"] == 1 && read.stderr.contains("1 later release's line"),
        "{read:?}"
    );
}

#[test]
fn a_journal_that_cannot_be_written_changes_no_decision_and_one_that_cannot_be_read_is_named() {
    let project = ruled();
    project.write(state(&project).join("journal"), "");
    assert_eq!(live(&project, &[bash("deploy")])[0]["decision"], "block");
    project.run(&["log"]).fails_with("cannot read the journal in");
}

#[test]
fn release_1s_two_files_are_read_whole_beside_the_new_and_left_alone() {
    let project = ruled();
    let line = |workspace, session| released_line(&project, workspace, session);
    let older = line("project", "a") + &line("other", "b");
    let newer = line("project", "torn")[..60].to_owned() + &line("project", "c");
    project.write(state(&project).join("journal.old.jsonl"), &older);
    project.write(state(&project).join("journal.jsonl"), &newer);
    live(&project, &[probing::with(bash("deploy"), json!({"time": "2100-01-01T00:00:00Z"}))]);

    assert_eq!(each(&project, "session", &[]), ["a", "c", "s"]);
    assert!(log(&project, &["--json", "--all"]).stdout.starts_with(&older));
    assert_eq!(project.read(state(&project).join("journal.jsonl")), newer);
    let all = summary(&project, &["--policy", "guard"]);
    assert_eq!([&all["entries_without_calls"], &all["rules"][0]["blocked"]], [2, 2]);
    assert_eq!(all["rules"][0]["per_1000_calls"], Value::Null);

    let [old, .., new] = &log(&project, &["--json"]).json_lines()[..] else { panic!() };
    assert!(old.as_object().unwrap().keys().all(|key| new.get(key).is_some()), "{new}");
}

#[test]
fn release_2s_journal_opens() {
    let project = ruled();
    live(&project, &[bash("ls")]);
    project.write(folder(&project).join("current.jsonl"), frozen("2/journal/current.jsonl"));
    let all = log(&project, &["--summary", "--json"]);
    assert_eq!(all.stderr, "");
    let all = all.json();
    assert_eq!([&all["calls"], &all["refused"]], [3, 2]);
    assert_eq!([&all["allowed"][0]["by"], &all["allowed"][1]["by"]], ["ask", "allow"]);
    assert_eq!(each(&project, "branch", &[]), ["main", "main"]);
}
