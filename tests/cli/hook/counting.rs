//! Each call is counted once, whichever hooks it fires and whatever happens to them.

use std::io::Write;
use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use serde_json::{Value, json};

use super::{context, doing, hook, payload, shell, with_probe};
use crate::support::{Project, probe, repository};

/// The replies to the hooks of a captured session, moved into the project.
fn replay(project: &Project, name: &str) -> Vec<Value> {
    let folder = repository("tests/cli/fixtures/hooks");
    let harness = name.split('-').next().unwrap();
    let captured = fs::read_to_string(folder.join(name).with_extension("jsonl")).unwrap();
    let captured = captured
        .replace("/home/user/project", "@W@")
        .replace("@W@", project.root.to_str().unwrap());
    let reply = |line: &str| {
        let mut payload: Value = line.parse().unwrap();
        if let Some(path) = payload.get_mut("transcript_path") {
            *path = json!(folder.join("codex-transcript.jsonl"));
        }
        hook(project, harness, &payload)
    };
    captured.lines().map(reply).collect()
}

/// The ids of the calls whose results the policies heard of, in order.
fn results_in(name: &str) -> Vec<String> {
    let project = doing("warn", "tool_result");
    replay(&project, name);
    let journal = project.run(&["log", "--json", "--policy", "probe"]).ok().json_lines();
    journal.iter().map(|entry| entry["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn healthy_captured_sessions_draw_no_reply() {
    for name in [
        "claude-base",
        "claude-subagent",
        "claude-compact",
        "codex-base",
        "codex-paths",
        "codex-code-mode",
        "claude-parallel-failures",
        "codex-parallel-failures",
    ] {
        let replies = replay(&Project::new(), name);
        assert!(replies.len() > 8 && replies.iter().all(Value::is_null), "{name}: {replies:?}");
    }
}

#[test]
fn a_failed_edit_counts_though_it_fires_no_result_hook() {
    let calls = ["ok", "fail", "read", "write", "edit", "badedit", "par1", "par2"];
    assert_eq!(results_in("claude-base"), calls.map(|call| format!("toolu_{call}")));
    assert_eq!(results_in("codex-base"), calls.map(|call| format!("call_{call}")));
}

#[test]
fn a_patch_through_the_shell_counts_once_and_an_abandoned_command_at_the_stop() {
    assert_eq!(
        results_in("codex-paths"),
        ["call_heredoc", "call_workdir", "call_wait", "call_deny", "call_long"]
    );
}

fn patch(event: &str, id: &str, file: &str) -> Value {
    let text = format!("*** Begin Patch\n*** Update File: {file}\n@@\n-{id}\n+y\n*** End Patch");
    payload(
        event,
        json!({"tool_name": "apply_patch", "tool_input": {"command": text}, "tool_use_id": id}),
    )
}

#[test]
fn without_a_transcript_a_failed_patch_counts_when_its_file_is_patched_again() {
    let project = doing("count", "tool_result");
    for (event, id, file, count) in [
        ("PreToolUse", "fails", "a", ""),
        ("PreToolUse", "overlaps", "b", ""),
        ("PostToolUse", "overlaps", "b", "1"),
        ("PreToolUse", "retries", "a", "2"),
        ("PostToolUse", "retries", "a", "3"),
        ("PreToolUse", "goes on", "a", ""),
    ] {
        let reply = hook(&project, "codex", &patch(event, id, file));
        assert_eq!(context(&reply), count, "{event} {id}");
    }
}

#[test]
fn a_patch_that_the_transcript_shows_under_way_has_not_failed() {
    let project = doing("count", "tool_result");
    project.write("rollout.jsonl", r#"{"payload":{"type":"custom_tool_call","call_id":"first"}}"#);
    for id in ["first", "second"] {
        let mut call = patch("PreToolUse", id, "a");
        call["transcript_path"] = json!(project.root.join("rollout.jsonl"));
        assert_eq!(hook(&project, "codex", &call), Value::Null);
    }
}

#[test]
fn a_denied_call_counts_once() {
    let project = Project::new();
    let policy = |steps, event| json!({"component": probe(), "settings": {"always": steps, "events": [event]}});
    project.configure(json!({"policies": {"gate": policy("block", "tool_call"), "counter": policy("count", "tool_result")}}));
    for (harness, id, count) in [("claude", "a", "1"), ("codex", "b", "2")] {
        let reply = hook(&project, harness, &shell("PreToolUse", id));
        assert_eq!(
            reply["hookSpecificOutput"]["permissionDecisionReason"],
            format!("[gate/said] block\n\n{count}")
        );
    }
    let batch = json!({"tool_calls": [{"tool_name": "Bash", "tool_use_id": "a", "tool_response": "denied"}]});
    assert_eq!(hook(&project, "claude", &payload("PostToolBatch", batch)), Value::Null);
}

#[test]
fn an_objection_to_an_earlier_result_does_not_deny_the_next_call() {
    let project = doing("block", "tool_result");
    let patch = json!({"tool_name": "apply_patch", "tool_input": {"command": ""}, "tool_use_id": "call_badedit"});
    hook(&project, "codex", &payload("PreToolUse", patch));
    let mut next = shell("PreToolUse", "next");
    next["transcript_path"] = json!(repository("tests/cli/fixtures/hooks/codex-transcript.jsonl"));
    let told = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "[probe/said] block"}});
    assert_eq!(hook(&project, "codex", &next), told);
}

#[test]
fn a_subagent_keeps_its_own_state() {
    let project = with_probe(json!({"always": "count; who", "events": ["tool_result"]}));
    let replies = replay(&project, "claude-subagent");
    let told: Vec<&str> = replies.iter().map(context).filter(|text| !text.is_empty()).collect();
    let session = "bdd42205-414f-4800-a6f8-94d4c6c1d08b";
    assert_eq!(
        told,
        [
            format!("1; {session} Some(\"afb32e3a826913b1d\") Some(\"general-purpose\") None"),
            format!("1; {session} None None None"),
        ]
    );
}

fn count(project: &Project, id: &str) -> usize {
    context(&hook(project, "claude", &shell("PostToolUse", id))).parse().unwrap()
}

#[test]
fn sixty_four_hooks_at_once_lose_no_update() {
    let project = &doing("count", "tool_result");
    assert_eq!(count(project, "first"), 1);
    let mut counts: Vec<usize> = thread::scope(|scope| {
        let hooks: Vec<_> = (0..64)
            .map(|number| scope.spawn(move || count(project, &number.to_string())))
            .collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    counts.sort_unstable();
    assert_eq!(counts, (2..=65).collect::<Vec<_>>());
}

#[test]
fn a_hook_killed_at_any_moment_leaves_state_that_the_next_reads() {
    const KILLS: u32 = 60;
    let project = doing("count", "tool_result");
    count(&project, "compiles");
    let started = Instant::now();
    let mut last = count(&project, "measures");
    let lifetime = started.elapsed();
    for round in 0..KILLS {
        let mut victim = project
            .command(&["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let payload = shell("PostToolUse", &format!("killed {round}")).to_string();
        victim.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        thread::sleep(lifetime * round / KILLS);
        victim.kill().unwrap();
        victim.wait().unwrap();
        let next = count(&project, &format!("after {round}"));
        assert!(next == last + 1 || next == last + 2, "the count went from {last} to {next}");
        last = next;
    }
}
