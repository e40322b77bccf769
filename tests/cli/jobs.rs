//! Records, processes and refusals. The real programs are in `tests/harnesses/jobs.test.mjs`; here
//! a shell script takes the agent's place, so that a test decides what its processes do.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{BINARY, Output, Project, probe};

/// Keeps its prompt, runs `$ACT`, and ends as Claude Code does.
const STAND_IN: &str = r#"#!/bin/sh
PATH=/usr/bin:/bin
cat > "$HOME/prompt"
echo '{"type":"system","subtype":"init","session_id":"own-session"}'
eval "$ACT"
echo '{"type":"result","subtype":"success","is_error":false}'
"#;

pub fn with_agent() -> Project {
    let project = Project::new();
    let program = project.write(project.home.join("bin/claude"), STAND_IN);
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    project
}

fn acting(project: &Project, act: &str, arguments: &[&str]) -> Command {
    let mut command = project.command(arguments);
    command.env("PATH", project.home.join("bin")).env("ACT", act).env("HOST", BINARY);
    command
}

pub fn act(project: &Project, act: &str, arguments: &[&str]) -> Output {
    Output::of(&mut acting(project, act, arguments), "")
}

pub fn id(started: Output) -> String {
    started.ok().stdout.trim().to_owned()
}

fn detach(project: &Project, script: &str) -> String {
    id(act(project, script, &["start", "--background", "work"]))
}

pub fn show(project: &Project, id: &str) -> Value {
    project.run(&["jobs", "show", id, "--json"]).ok().json()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never came to pass");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn signal(name: &str, pid: impl ToString) -> bool {
    let kill = format!("kill -{name} {}", pid.to_string());
    Command::new("sh").args(["-c", &kill]).stderr(Stdio::null()).status().unwrap().success()
}

/// Children that ignore signals, leave the session and lose their parent. Their pids go to a file.
const UNRULY: &str = r#"trap '' INT TERM
(setsid env -i sleep 600 & echo $! >> pids)
sleep 600 & echo $! >> pids
echo $$ >> pids; touch ready; wait"#;

fn survivors(project: &Project) -> usize {
    let pids = project.read("pids");
    assert_eq!(pids.lines().count(), 3);
    pids.lines().filter(|pid| signal("0", pid)).count()
}

#[test]
fn twenty_jobs_at_once_keep_twenty_whole_records() {
    let project = with_agent();
    let ids: Vec<String> = std::thread::scope(|scope| {
        let hold = "until [ -e go ]; do sleep 0.2; done";
        let starts: Vec<_> = (0..20).map(|_| scope.spawn(|| detach(&project, hold))).collect();
        starts.into_iter().map(|start| start.join().unwrap()).collect()
    });
    let all_are = |status: &str| {
        let listed = project.run(&["jobs", "--json"]).ok();
        assert_eq!(listed.stderr, "");
        let jobs = listed.json()["jobs"].as_array().unwrap().clone();
        jobs.iter().filter(|job| job["status"] == status).count() == 20
    };
    eventually(|| all_are("running"));
    project.write("go", "");
    for id in &ids {
        let log = project.run(&["jobs", "attach", id, "--json"]).ok().json_lines();
        assert!(log.iter().all(|entry| entry["run"] == **id));
        assert_eq!(log.last().unwrap()["costUsd"], "unavailable");
    }
    assert!(all_are("done"));
    assert_eq!(project.read(".harness/runs/.gitignore"), "*\n");
}

#[test]
fn a_run_is_done_only_when_its_verify_command_passes() {
    let project = with_agent();
    let check = "echo looked >> log; [ -e built ] || { echo not built >&2; exit 4; }";
    let start = |work: &str| act(&project, work, &["start", "--json", "--verify", check, "work"]);
    let failed = start("");
    let record = failed.json();
    assert_eq!(
        (failed.code, &record["status"], &record["cause"]),
        (1, &json!("failed"), &json!("verify"))
    );
    assert!(
        record["reason"].as_str().unwrap().ends_with("(exit status: 4)\nnot built"),
        "{record}"
    );
    assert_eq!(start("touch built").ok().json()["status"], "done");
    assert_eq!(start("exit 1").json()["cause"], "provider");
    assert_eq!(project.read("log").lines().count(), 2);
    act(&project, "", &["start", "--verify", " ", "work"]).fails_with("to verify with is empty");
}

#[test]
#[cfg(target_os = "linux")]
fn cancelling_ends_a_verify_command_too() {
    let project = with_agent();
    let check = format!("PATH=/usr/bin:/bin; {UNRULY}");
    project.write("run.json", json!({"prompt": "work", "verify": check}).to_string());
    let id = id(act(&project, "", &["start", "--background", "--spec", "run.json"]));
    eventually(|| project.root.join("ready").exists());
    let record = project.run(&["jobs", "cancel", &id, "--json"]).ok().json();
    assert_eq!((&record["status"], survivors(&project)), (&json!("cancelled"), 0));
}

#[test]
#[cfg(target_os = "linux")]
fn cancel_leaves_no_process() {
    let project = with_agent();
    let id = detach(&project, UNRULY);
    eventually(|| project.root.join("ready").exists());
    assert_eq!(survivors(&project), 3);
    let record = project.run(&["jobs", "cancel", &id, "--json"]).ok().json();
    assert_eq!((&record["status"], survivors(&project)), (&json!("cancelled"), 0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_supervisor_leaves_a_stale_record_a_readable_log_and_no_agent() {
    let project = with_agent();
    let id = detach(&project, UNRULY);
    eventually(|| project.root.join("ready").exists());
    assert!(signal("KILL", &show(&project, &id)["pid"]));
    eventually(|| survivors(&project) == 0);

    // The pid is now a living process's, and the log ends in half a line.
    let (record, log) = (format!(".harness/runs/{id}.json"), format!(".harness/runs/{id}.jsonl"));
    let mut stored: Value = serde_json::from_str(&project.read(&record)).unwrap();
    stored["pid"] = std::process::id().into();
    project.write(&record, stored.to_string());
    project.write(&log, project.read(&log) + r#"{"type":"te"#);

    assert_eq!(show(&project, &id)["status"], "stale");
    assert_eq!(project.run(&["jobs", "logs", &id]).ok().stdout, "> work\n");
    project.run(&["jobs", "attach", &id]).fails_with("its supervisor ended without a final status");
    project.run(&["jobs", "cancel", &id]).ok();
}

#[test]
fn finishing_does_not_overwrite_a_cancellation() {
    let project = with_agent();
    // The mark is made as the agent's last act, before the supervisor can have seen it.
    let mark =
        r#"f=$(ls .harness/runs/*.json); sed 's/"running"/"cancelled"/' $f > marked; mv marked $f"#;
    let ended = act(&project, mark, &["start", "--json", "work"]);
    assert_eq!((ended.code, &ended.json()["status"]), (1, &json!("cancelled")));
    let log = project.run(&["jobs", "logs", "run_", "--json"]).ok().json_lines();
    assert_eq!(log.last().unwrap()["status"], "cancelled");
}

#[test]
fn a_finished_run_cannot_be_cancelled() {
    let project = with_agent();
    act(&project, "", &["start", "work"]).ok();
    project.run(&["jobs", "cancel", "run_"]).fails_with("has already ended as done");
    assert_eq!(show(&project, "run_")["status"], "done");
}

#[test]
fn an_interrupt_cancels_a_run_in_the_foreground() {
    let project = with_agent();
    let mut command = acting(&project, "touch ready; sleep 600", &["start", "--json", "work"]);
    let mut run = command.stdout(Stdio::null()).spawn().unwrap();
    eventually(|| project.root.join("ready").exists());
    signal("INT", run.id());
    assert_eq!(run.wait().unwrap().code(), Some(1));
    assert_eq!(show(&project, "run_")["status"], "cancelled");
}

#[test]
fn an_error_in_the_bookkeeping_still_gives_a_final_status() {
    let project = with_agent();
    let mut command = acting(&project, "", &["start", "work"]);
    Output::of(command.env("TMPDIR", "/nonexistent"), "").fails_with("temporary folder");
    assert_eq!(show(&project, "run_")["cause"], "supervisor");

    act(&project, "rm -r .harness", &["start", "work"]).ok();
    assert_eq!(show(&project, "run_")["status"], "done");
}

#[test]
fn a_run_whose_files_are_cleaned_away_keeps_its_log_and_can_be_cancelled() {
    let project = with_agent();
    let id = detach(&project, "mv .harness gone; rm -r gone; touch ready; sleep 600");
    let record = project.root.join(format!(".harness/runs/{id}.json"));
    eventually(|| project.root.join("ready").exists() && record.exists());
    assert_eq!(show(&project, &id)["status"], "running");
    project.run(&["jobs", "cancel", &id]).ok();
    assert_eq!(project.run(&["jobs", "logs", &id]).ok().stdout, "> work\ncancelled\n");
}

#[test]
fn a_run_cannot_start_another() {
    let project = with_agent();
    let nested = r#""$HOST" start again 2> told; "$HOST" wiki capture 2>> told"#;
    act(&project, nested, &["start", "work"]).ok();
    assert_eq!(project.read("told").matches("a run cannot start another").count(), 2);
}

#[test]
fn a_program_that_dies_or_takes_too_long_fails_the_run() {
    let project = with_agent();
    act(&project, "echo 'out of memory' >&2; exit 7", &["start", "work"])
        .fails_with("claude failed: it ended early (exit status: 7)\nout of memory");
    act(&project, "sleep 600", &["start", "--timeout", "1s", "work"])
        .fails_with("the limit of 1 s");
}

#[test]
fn a_halt_ends_the_run_while_its_hook_still_waits() {
    let project = with_agent();
    let settings = json!({"always": "halt", "events": ["tool_call"]});
    project.configure(json!({"policies": {"probe": {"component": probe(), "settings": settings}}}));
    let call =
        r#"{"type":"tool_call","session":"s","id":"1","tool":"bash","input":{"command":"ls"}}"#;
    let script = format!(r#"echo '{call}' | "$HOST" serve; touch beyond"#);
    let ended =
        act(&project, &script, &["start", "--json", "work"]).fails_with("[probe/said] halt");
    assert_eq!(ended.json()["cause"], "halted");
    assert!(!project.root.join("beyond").exists());
}

#[test]
fn a_run_that_no_hook_sees_is_stopped_at_its_first_reply() {
    let reply = r#"echo '{"type":"assistant","message":{"id":"m","content":"Hello"}}'"#;
    let script = format!("{reply}; sleep 600");
    act(&with_agent(), &script, &["start", "work"]).fails_with("runs none of our hooks");
}

#[test]
fn what_cannot_be_done_is_refused_before_anything_starts() {
    let project = with_agent();
    let on = |id: &str, key: &str, value: Value| json!({"provider": {"id": id}, "prompt": "work", key: value});
    for (spec, cause) in [
        (on("cursor", "cwd", json!(".")), "cursor is unsupported"),
        (on("pi", "cwd", json!(".")), "`pi` is not on PATH; install it with"),
        (on("codex", "limits", json!({"maxCostUsd": 1})), "codex does not support `maxCostUsd`"),
        (on("codex", "tools", json!(["read"])), "add `shell`"),
        (on("codex", "tools", json!([{"id": "edit"}])), "both or neither"),
        (on("pi", "tools", json!([{"id": "web"}])), "pi does not support `web`"),
        (on("claude", "tools", json!(["bash"])), "a tool must be read, search, write"),
        (on("pi", "skills", json!(["review"])), "pi does not support `skills`"),
        (on("claude", "skills", json!(["a),Bash"])), "is no name for a skill"),
        (on("claude", "limit", json!({})), "did you mean `limits`?"),
        (on("claude", "limits", json!({"maxTurns": 0})), "the limit on turns must be"),
        (on("claude", "prompt", json!(" ")), "the prompt is empty"),
        (on("claude", "cwd", json!("absent")), "cannot run in"),
        (on("claude", "output", json!({"schemaPath": "absent.json"})), "cannot use the schema"),
        (on("claude", "version", json!(2)), "for a later harness-host"),
    ] {
        project.write("spec.json", spec.to_string());
        act(&project, "", &["start", "--spec", "spec.json"]).fails_with(cause);
    }
    assert!(!project.root.join(".harness").exists() && !project.home.join("prompt").exists());
}

#[test]
fn a_spec_saved_on_windows_is_read_and_flags_lie_over_it() {
    let project = with_agent();
    let spec = json!({"provider": {"id": "claude", "model": "a", "effort": "low"}, "prompt": "--help $(me)"});
    project.write("spec.json", format!("\u{feff}{spec:#}").replace('\n', "\r\n"));
    let words = ["start", "--spec", "spec.json", "--using", "claude/b/c", "--json"];
    let record = act(&project, "", &words).ok().json();
    assert_eq!(
        record["spec"]["provider"],
        json!({"id": "claude", "model": "b/c", "effort": "low"})
    );
    assert_eq!(project.read(project.home.join("prompt")), "--help $(me)");
}

#[test]
fn a_later_format_is_refused_and_left_alone() {
    let project = with_agent();
    act(&project, "", &["start", "work"]).ok();
    let later = project.write(".harness/runs/run_later.json", r#"{"version":2}"#);
    let listed = project.run(&["jobs"]).ok();
    assert!(listed.stdout.lines().count() == 1 && listed.stderr.contains("a later harness-host"));
    project.run(&["jobs", "cancel", "run_later"]).fails_with("a later harness-host");
    assert_eq!(project.read(later), r#"{"version":2}"#);
    let entry = r#"{"type":"text","version":2,"run":"run_later","attempt":1}"#;
    project.pipe(&["run", "-"], entry).fails_with("a later harness-host");
    project.run(&["jobs", "show", "../config"]).fails_with("there is no run");
    project.run(&["jobs", "show", "run_"]).fails_with("fits 2 runs");
}
