//! The journal, added up and exported.

mod export;
mod files;
mod records;
mod summary;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::probing::with;
use crate::support::{Output, Project, lines, rules};

const RULES: &str = r#"
[rule.no-deploy]
command = "deploy"

[rule.no-stash]
command = "git stash"
action = "ask"

[rule.use-pnpm]
command = "npm install"
action = "warn"

[rule.generated]
edit = "gen/**"
"#;

/// In two parts, so that no scanner takes this file for a leak.
const TOKEN: &str = concat!("ghp_", "Zq81LmW4xTn7Bc2Rv9Ks5Hd3Jf6Ya0PeUg1i");

/// A project on the branch `fix/cart`, where only the house rules speak.
fn ruled() -> Project {
    let project = Project::new();
    project.write(".git/HEAD", "ref: refs/heads/fix/cart\n");
    project.write(".harness/house-rules.toml", RULES);
    project.configure(json!({"policies": {"safety": {"mode": "off"}, "drift": {"mode": "off"}}}));
    project
}

fn bash(line: &str) -> Value {
    json!({"type": "tool_call", "session": "s", "tool": "bash", "input": {"command": line}, "interactive": true})
}

/// A call that begins and ends.
fn ran(line: &str, outcome: Value) -> [Value; 2] {
    [bash(line), with(with(bash(line), json!({"type": "tool_result"})), outcome)]
}

fn live(project: &Project, events: &[Value]) -> Vec<Value> {
    project.pipe(&["serve"], lines(events)).ok().json_lines()
}

fn allow(project: &Project, refusal: &Value) {
    project.run(&["allow", refusal["reason"].as_str().unwrap().rsplit(' ').next().unwrap()]).ok();
}

fn log(project: &Project, arguments: &[&str]) -> Output {
    project.run(&[&["log"], arguments].concat()).ok()
}

fn summary(project: &Project, arguments: &[&str]) -> Value {
    log(project, &[&["--summary", "--json"], arguments].concat()).json()
}

/// One key of each entry.
fn each(project: &Project, key: &str, arguments: &[&str]) -> Vec<Value> {
    let entries = log(project, &[&["--json"], arguments].concat()).json_lines();
    entries.iter().map(|entry| entry[key].clone()).collect()
}

fn state(project: &Project) -> PathBuf {
    project.home.join(".local/state/harness-host")
}

/// The folder of this project's journal.
fn folder(project: &Project) -> PathBuf {
    let mut folders = state(project).join("journal").read_dir().unwrap().flatten();
    folders.find(|it| it.file_name().to_string_lossy().starts_with("project-")).unwrap().path()
}

fn append(project: &Project, bytes: impl AsRef<[u8]>) {
    let current = folder(project).join("current.jsonl");
    let mut file = fs::OpenOptions::new().append(true).open(current).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

/// Fills the current file with blanks, so that the refusal which follows begins a new one.
fn turn_over(project: &Project, line: &str) {
    append(project, " ".repeat(4 << 20) + "\n");
    live(project, &[bash(line)]);
}

#[test]
fn a_refusal_has_its_masked_command_its_branch_and_its_transcript() {
    let project = ruled();
    let line = format!("DB_PASSWORD=hunter22 deploy {TOKEN} https://me:swordfish@example.com");
    let payload = json!({
        "hook_event_name": "PreToolUse", "session_id": "0b5f7c1e-93aa-4d55-8a10-5d2f0c9e7b11",
        "transcript_path": "/h/.claude/projects/p/s.jsonl", "tool_name": "Bash", "tool_input": {"command": line},
    });
    assert!(project.pipe(&["hook", "claude"], payload.to_string()).ok().stdout.contains("deny"));

    let masked = "DB_PASSWORD=[redacted] deploy [redacted] https://me:[redacted]@example.com";
    let entry = log(&project, &["--json"]).json();
    assert_eq!(
        [&entry["command"], &entry["branch"], &entry["transcript"]],
        [masked, "fix/cart", "/h/.claude/projects/p/s.jsonl"]
    );
    let stored = project.read(folder(&project).join("current.jsonl"));
    assert!(
        [TOKEN, "hunter22", "swordfish"].iter().all(|secret| !stored.contains(secret)),
        "{stored}"
    );

    let shown = log(&project, &[]).stdout;
    assert!(shown.starts_with("claude in project on fix/cart, 1 call since 20"), "{shown}");
    assert!(shown.contains("(session 0b5f7c1e-93aa)\ntranscript: /h/.claude/projects/p/s.jsonl\n"));
    assert!(shown.contains(&format!("\n  > {masked}\n")), "{shown}");
}

#[test]
fn only_a_refused_call_is_quoted_and_only_so_far() {
    let project = ruled();
    // The secret lies across the place where the line is cut.
    let long = format!("deploy {} {TOKEN} {}", "é".repeat(1975), "x".repeat(1 << 20));
    let write = json!({"tool": "write", "input": {"path": "gen/a.ts", "content": "private-words"}});
    live(
        &project,
        &[bash("ls quiet-words"), bash("npm install"), bash(&long), with(bash(""), write)],
    );

    let entries = log(&project, &["--json"]).json_lines();
    assert_eq!(
        entries.iter().flat_map(rules).collect::<Vec<_>>(),
        ["use-pnpm", "no-deploy", "generated"]
    );
    assert_eq!((&entries[0]["command"], &entries[2]["file"]), (&Value::Null, &json!("gen/a.ts")));
    let cut = entries[1]["command"].as_str().unwrap();
    assert!(cut.ends_with("é [redacted] xxxxxx…") && cut.chars().count() == 2001, "{cut}");
    assert!(!project.read(folder(&project).join("current.jsonl")).contains("-words"));
}

#[test]
fn a_findings_quote_of_a_secret_is_masked_too() {
    let project = ruled();
    let verdicts = live(&project, &[bash(&format!("touch .harness/{TOKEN}.toml"))]);
    assert!(verdicts[0]["findings"][0]["message"].as_str().unwrap().contains(TOKEN));
    let shown = log(&project, &[]).stdout;
    assert!(
        shown.contains("changes .harness/[redacted].toml") && !shown.contains(TOKEN),
        "{shown}"
    );
}

#[test]
fn the_branch_is_the_touched_worktrees_and_needs_no_git() {
    let project = ruled();
    let (tree, own) = (project.home.join("tree"), project.root.join(".git/worktrees/tree"));
    project.write(tree.join(".git"), format!("gitdir: {}\n", own.display()));
    project.write(own.join("gitdir"), format!("{}/.git\n", tree.display()));
    project.write(own.join("commondir"), "../..\n");
    for head in ["ref: refs/heads/side\r\n", &"a".repeat(40), "ref: refs/heads/.invalid\n"] {
        project.write(own.join("HEAD"), head);
        let call = with(bash("harness-host trust"), json!({"cwd": tree}));
        Output::of(project.command(&["serve"]).env("PATH", ""), lines(&[call])).ok();
    }
    assert_eq!(
        each(&project, "branch", &["--policy", "host"]),
        [json!("side"), Value::Null, Value::Null]
    );
    assert!(log(&project, &[]).stdout.starts_with("unknown in project on side, 3 calls"));
}

#[test]
fn what_an_agent_wrote_cannot_drive_the_terminal() {
    let project = ruled();
    let hostile = "\u{1b}]0;title\u{7}";
    project.write(".git/HEAD", format!("ref: refs/heads/{hostile}\n"));
    let origin = json!({"session": hostile, "agent": hostile, "transcript": hostile});
    allow(&project, &live(&project, &[with(bash(&format!("deploy '{hostile}'")), origin)])[0]);
    for arguments in [&[][..], &["--summary"]] {
        let shown = log(&project, arguments).stdout;
        assert!(
            shown.contains("deploy '\\u{1b}]0;title\\u{7}'") && !shown.contains('\u{1b}'),
            "{shown}"
        );
    }
}

#[test]
fn since_takes_an_age_or_a_day() {
    let project = ruled();
    let at = |line, time| with(bash(line), json!({"time": time}));
    live(
        &project,
        &[at("deploy a", "2020-03-01T12:00:00Z"), at("deploy b", "2020-03-09T12:00:00Z")],
    );
    live(&project, &[bash("deploy c")]);
    assert_eq!(each(&project, "command", &["--since", "2020-03-05"]), ["deploy b", "deploy c"]);
    assert_eq!(each(&project, "command", &["--since", "7d"]), ["deploy c"]);
    assert_eq!(summary(&project, &["--since", "2020-03-05"])["calls"], 2);
    project.run(&["log", "--since", "lately"]).fails_with("give an age such as");
}

#[test]
fn the_users_own_tokens_are_masked_and_a_refusal_shows_none() {
    let project = ruled();
    project.configure(json!({"policies": {"safety": {"settings": {"tokenPrefixes": ["acme_"]}}}}));
    let line = "deploy acme_Qq81KqLm27PwRt94BvNc63HdJs50";
    let payload = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": line}});
    project.pipe(&["hook", "claude"], payload.to_string()).ok();
    let stored = project.read(folder(&project).join("current.jsonl"));
    assert!(stored.contains("deploy [redacted]") && !stored.contains("Qq81"), "{stored}");
    assert!(!stored.contains("secret-in-output"), "{stored}");
}

#[test]
fn damage_anywhere_costs_only_the_lines_that_it_touches() {
    let project = ruled();
    live(&project, &(0..6).map(|at| bash(&format!("deploy {at}"))).collect::<Vec<_>>());
    let file = folder(&project).join("current.jsonl");
    let whole = fs::read(&file).unwrap();
    let damage = (0..whole.len(), 0..40usize, proptest::collection::vec(any::<u8>(), 0..8));
    proptest!(ProptestConfig::with_cases(64), |((at, cut, noise) in damage)| {
        let rest = &whole[whole.len().min(at + cut)..];
        fs::write(&file, [&whole[..at], &noise, rest].concat()).unwrap();
        let read = project.run(&["log", "--json"]);
        prop_assert!(read.code <= 1 && read.stdout.lines().count() >= 5, "{read:?}");
    });
}
