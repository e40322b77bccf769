//! `run` on each harness's transcripts. `tests/harnesses/replay.test.mjs` holds them against live sessions.

use std::fs;

use serde_json::{Value, json};

use crate::probing::{project, with};
use crate::support::{Project, lines, repository};

const CASES: &str = "tests/cli/fixtures/transcript-cases";

fn echoing() -> Project {
    let events = ["before_agent_start", "tool_result", "agent_stop"];
    project(json!({"settings": {"echoes": true, "events": events}}))
}

fn echoes_in(verdicts: &[Value]) -> Vec<String> {
    let findings = verdicts.iter().flat_map(|verdict| verdict["findings"].as_array().unwrap());
    let echoes = findings.filter(|finding| finding["policy"] == "probe");
    echoes.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
}

/// Each prompt, result and stop, as a policy is given it.
#[track_caller]
fn seen(transcript: &[Value]) -> Vec<String> {
    let output = echoing().pipe(&["run", "--json", "-"], lines(transcript)).ok();
    assert_eq!(output.stderr, "");
    echoes_in(&output.json_lines())
}

fn claude(role: &str, content: Value) -> Value {
    json!({"type": role, "cwd": "/gone/project", "message": {"role": role, "content": content}})
}

fn claude_call(id: &str, tool: &str, input: Value, shown: &str) -> [Value; 2] {
    [
        claude("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}])),
        claude("user", json!([{"type": "tool_result", "tool_use_id": id, "content": shown}])),
    ]
}

fn codex(kind: &str, payload: Value) -> Value {
    json!({"type": "response_item", "payload": with(json!({"type": kind}), payload)})
}

fn codex_begins(payload: Value) -> Value {
    json!({"type": "session_meta", "payload": with(json!({"cwd": "/gone/project"}), payload)})
}

fn script(code: &str, status: &str, printed: &[&str]) -> [Value; 2] {
    let header = format!("Script {status}\nWall time 0.1 seconds\nOutput:\n");
    let texts = [header.as_str()].into_iter().chain(printed.iter().copied());
    let output: Value = texts.map(|text| json!({"type": "input_text", "text": text})).collect();
    [
        codex("custom_tool_call", json!({"call_id": code, "name": "exec", "input": code})),
        codex("custom_tool_call_output", json!({"call_id": code, "output": output})),
    ]
}

#[test]
fn each_case_comes_out_as_labelled() {
    let (project, folder) = (Project::new(), repository(CASES));
    let labels = fs::read_to_string(folder.join("expected.jsonl")).unwrap();
    assert_eq!(labels.lines().count(), fs::read_dir(&folder).unwrap().count() - 1);
    for label in labels.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let file = folder.join(label["file"].as_str().unwrap());
        let output = project.run(&["run", "--json", file.to_str().unwrap()]).ok();
        let verdicts = output.json_lines();
        let count = |event: &str| verdicts.iter().filter(|it| it["event"] == event).count();
        let mut findings = verdicts.iter().flat_map(|it| it["findings"].as_array().unwrap());
        let found = json!({
            "prompts": count("before_agent_start"),
            "results": count("tool_result"),
            "stops": count("agent_stop"),
            "alarm": findings.any(|it| it["policy"] == "drift" && it["severity"] != "note"),
        });
        for (key, value) in found.as_object().unwrap() {
            assert_eq!(label.get(key).unwrap_or(value), value, "{key} of {label}");
        }
        assert_eq!(output.stderr, "", "{label}");
    }
}

#[test]
fn a_folder_is_read_at_any_depth_and_ends_with_a_total() {
    let (project, folder) = (Project::new(), repository(CASES));
    for name in ["codex-compressed.jsonl.zst", "codex-turn-complete.jsonl", "expected.jsonl"] {
        project.write(format!("past/2026/{name}"), fs::read(folder.join(name)).unwrap());
    }
    project.write("past/notes.txt", "no JSON");
    project.write("quiet.json", r#"{"policies": {"drift": {"mode": "off"}}}"#);
    let output = project.run(&["run", "past"]).ok();
    assert!(
        output.stdout.contains("Total\n2 sessions, 5 calls: alarms in 1 session\n"),
        "{output:?}"
    );
    assert!(output.stderr.contains("1 file with no session, such as past/2026/expected.jsonl"));
    let compared = project.run(&["run", "--against", "quiet.json", "past"]).ok().stderr;
    assert!(compared.ends_with(" would change, in 1 of 2 sessions\n"), "{compared}");

    project.write("past/damaged.jsonl", "{oops");
    project.run(&["run", "past"]).fails_with("past/damaged.jsonl: line 1: not JSON");
    project.run(&["run", ".git"]).fails_with(".git has no session");
}

#[test]
fn compressed_frames_follow_each_other_and_a_cut_one_is_an_error() {
    let frame = fs::read(repository(CASES).join("codex-compressed.jsonl.zst")).unwrap();
    let project = Project::new();
    let timeline = project.pipe(&["run", "-"], frame.repeat(2)).ok().stdout;
    assert!(timeline.contains(" 8 calls: "), "{timeline}");
    project.pipe(&["run", "-"], &frame[..200]).fails_with("damaged or cut short");
}

#[test]
fn a_transcript_is_judged_in_its_own_workspace_under_your_configuration() {
    let project = project(
        json!({"settings": {"always": "read migrations/1.sql", "events": ["tool_call"]}, "grants": {"read": ["migrations/**"]}}),
    );
    let other = project.home.join("other");
    project.write("migrations/1.sql", "ours");
    project.write(other.join("migrations/1.sql"), "theirs");
    project.write(other.join(".harness/config.json"), "not even JSON");
    let [call, _] = claude_call("1", "Bash", json!({"command": "ls"}), "");
    project.write("own", lines(&[json!({"type": "tool_call", "tool": "bash"})]));
    project.write("theirs", lines(&[with(call, json!({"cwd": other.join("migrations")}))]));
    let echoed = echoing().replay(&claude_call("1", "Bash", json!({"command": "ls"}), "a"));
    assert_eq!(echoes_in(&echoed), [r#"[] ls: false Some(0) "a""#]);

    let verdicts = project.run(&["run", "--json", "theirs", "own"]).ok().json_lines();
    let read: Vec<_> = verdicts.iter().filter_map(|it| it["context"].as_str()).collect();
    assert_eq!(read, ["\"theirs\"", "\"ours\""]);
}

#[test]
fn calls_that_cannot_be_read_are_told_once() {
    let mut transcript =
        vec![codex_begins(json!({})), codex("later_call", json!({"call_id": "1"}))];
    transcript.push(codex("function_call_output", json!({"call_id": "1", "output": ""})));
    transcript.extend(script("tools.exec_command({cmd: load('line')})", "completed", &["a"]));
    let output = Project::new().pipe(&["run", "-"], lines(&transcript)).ok();
    assert_eq!(
        output.stderr,
        "warning: - holds 2 calls that cannot be read, and that no policy saw\n"
    );
}

#[test]
fn a_script_with_no_items_gives_the_calls_in_its_text() {
    let patch = r"'*** Begin Patch\n*** Update File: a.txt\n@@\n-a\n+b\n*** End Patch'";
    let failure = "Script error:\napply_patch verification failed: /gone/project/a.txt";
    let three =
        format!("tools.exec_command({{cmd: 'pwd'}}); tools.apply_patch({patch}); tools.never()");
    let two = "['a', 'b'].map(cmd => tools.exec_command({cmd, workdir: 'sub'}))";
    let waits = [
        codex(
            "function_call",
            json!({"call_id": "w", "name": "wait", "arguments": r#"{"cell_id": "7"}"#}),
        ),
        codex(
            "function_call_output",
            json!({"call_id": "w", "output": "Script completed\nWall time 9 seconds\nOutput:\nlate"}),
        ),
    ];
    let scripts = [
        script(two, "completed", &["A", r#"{"exit_code": 2, "output": "B"}"#]),
        script(&three, "failed", &["/p", failure]),
        script("tools.exec_command({cmd: 'make'})", "running with cell ID 7", &[]),
        waits,
    ];
    assert_eq!(
        seen(&[&[codex_begins(json!({}))], scripts.as_flattened()].concat()),
        [
            r#"[/sub] a: false None "A""#,
            r#"[/sub] b: true Some(2) "B""#,
            r#"[] pwd: false None "/p""#,
            r#"[] apply_patch: true None "apply_patch verification failed: /gone/project/a.txt""#,
            r#"[] make: false None "late""#,
        ]
    );
}

#[test]
fn a_forks_own_work_begins_where_ids_times_or_order_say() {
    let id = |ms: u32| format!("01a2c043-{ms:04}-7000-8000-000000000000");
    let at = |second: u32, line| {
        with(line, json!({"timestamp": format!("2026-12-01T10:00:{second:02}Z")}))
    };
    let turn = |second, id: &str, prompt: &str| {
        let started = codex("task_started", json!({"turn_id": id}));
        [started, codex("user_message", json!({"message": prompt}))].map(|line| at(second, line))
    };
    let header = [json!({"id": id(5), "forked_from_id": id(1)}), json!({"id": id(1)})];
    let header = header.map(|payload| at(0, codex_begins(payload)));
    for (turns, own) in [
        ([(0, id(2)), (0, id(5)), (0, id(6))], &["b", "c"][..]),
        ([(0, id(2)), (0, id(3)), (0, id(4))], &[]),
        ([(0, "x".into()), (9, "y".into()), (9, "z".into())], &["b", "c"]),
        ([(0, "x".into()), (0, "y".into()), (0, "z".into())], &["c"]),
    ] {
        let turns = turns
            .iter()
            .zip(["a", "b", "c"])
            .flat_map(|((second, id), prompt)| turn(*second, id, prompt));
        assert_eq!(seen(&header.iter().cloned().chain(turns).collect::<Vec<_>>()), own);
    }
}

#[test]
fn claude_codes_commands_and_stops_are_those_that_a_hook_hears_of() {
    let said = |id: &str, block: Value| json!({"type": "assistant", "message": {"id": id, "stop_reason": null, "content": [block]}});
    let text = |text: &str| json!({"type": "text", "text": text});
    let user = |text: &str| claude("user", text.into());
    let transcript = [
        user("<command-name>/model</command-name>\n<command-args></command-args>"),
        user("<local-command-stdout>Set model</local-command-stdout>"),
        user(
            "<command-name>/harness-host:harness</command-name>\n<command-args>\"a\"</command-args>",
        ),
        said("1", text("First I look.")),
        said("1", json!({"type": "tool_use", "id": "c", "name": "Bash", "input": {}})),
        said("2", text("Half a sent")),
        user("[Request interrupted by user]"),
        claude("user", json!([text("<ide_opened_file>a</ide_opened_file>"), text("Go on")])),
        said("3", text("Nearly.")),
        said("3", text("Done.")),
    ];
    assert_eq!(seen(&transcript), ["/harness \"a\"", "Go on", "Done."]);
}

#[test]
fn a_subagents_calls_count_once_from_its_file_or_from_progress_lines() {
    let own = claude_call("1", "Read", json!({"file_path": "a"}), "     1→one\n     2→two");
    let progress = own
        .clone()
        .map(|line| json!({"type": "progress", "data": {"agentId": "x", "message": line}}));
    let main = [&[claude("user", "Go".into())][..], &progress].concat();
    let expected = ["Go", r#"subagent [] Read: false None "one\ntwo""#];
    assert_eq!(seen(&main), expected);

    let project = echoing();
    let own = [&[claude("user", "Its task".into())][..], &own].concat().into_iter();
    let own: Vec<_> =
        own.map(|line| with(line, json!({"isSidechain": true, "agentId": "x"}))).collect();
    project.write("past/s.jsonl", lines(&main));
    project.write("past/s/subagents/agent-x.jsonl", lines(&own));
    for named in ["past", "past/s.jsonl"] {
        assert_eq!(echoes_in(&project.run(&["run", "--json", named]).ok().json_lines()), expected);
    }
}

#[test]
fn a_transcript_keeps_its_sessions_id() {
    let project = project(json!({"settings": {"always": "who", "events": ["session_start"]}}));
    for first in [
        with(claude("user", "Go".into()), json!({"sessionId": "s1"})),
        codex_begins(json!({"id": "s1"})),
        json!({"type": "session", "version": 3, "id": "s1"}),
    ] {
        assert_eq!(project.replay(&[first])[0]["context"], "s1 None None None");
    }
}

#[test]
fn calls_whose_outputs_were_printed_as_one_alarm_only_when_the_script_repeats() {
    let pages: Vec<_> = (1..9).map(|page| format!("sed -n '{page}00,{page}99p' a.rs")).collect();
    let code = format!("{pages:?}.map(cmd => tools.exec_command({{cmd}}))");
    let alarms = |printed: &[&str]| {
        let scripts = printed.iter().flat_map(|text| script(&code, "completed", &[*text]));
        let transcript: Vec<_> = [codex_begins(json!({}))].into_iter().chain(scripts).collect();
        Project::new().pipe(&["run", "-"], lines(&transcript)).ok().stdout.contains("drift/")
    };
    assert!(!alarms(&["one", "two", "three", "four", "five", "six"]));
    assert!(alarms(&["same"; 6]));
}

#[test]
fn against_finds_a_rules_path_in_a_project_that_is_gone() {
    let project = Project::new();
    let rule = json!({"applied": {"edit": "migrations/**"}});
    project.write(
        "trial.json",
        json!({"policies": {"house-rules": {"settings": {"rule": rule}}}}).to_string(),
    );
    let input = json!({"file_path": "/gone/project/migrations/1.sql", "content": ""});
    project.write("past.jsonl", lines(&claude_call("1", "Write", input, "")));
    let changes = project.run(&["run", "--against", "trial.json", "past.jsonl"]).ok().stdout;
    assert!(changes.contains("house-rules/applied") && changes.contains("→ block"), "{changes}");
}
