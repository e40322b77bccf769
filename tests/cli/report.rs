//! `report`: its figures, and what it makes of bad files. `tests/harnesses/report.test.mjs` has the page in a browser.

mod finding;
mod page;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Project, lines, repository};

fn example(name: &str) -> String {
    repository("examples/sessions/shop").join(name).display().to_string()
}

#[track_caller]
fn report(project: &Project, arguments: &[&str]) -> Value {
    project.run(&[&["report", "--json"], arguments].concat()).ok().json()
}

#[track_caller]
fn report_on(project: &Project, events: &[Value]) -> Value {
    project.write("session.jsonl", lines(events));
    report(project, &["session.jsonl"])
}

fn prompt(text: &str) -> Value {
    json!({"type": "before_agent_start", "prompt": text})
}

fn call(command: &str) -> Value {
    json!({"type": "tool_call", "tool": "bash", "input": {"command": command}})
}

fn ran(command: &str, output: &str, code: u8) -> Value {
    json!({"type": "tool_result", "tool": "bash", "input": {"command": command}, "output": output, "exit_code": code})
}

fn broken_build(times: usize) -> Vec<Value> {
    vec![ran("npm run build", "Error: Cannot find module 'money'", 1); times]
}

/// Each rule's findings, of the policies that are on or of those that are off.
fn counts(report: &Value, would_have: bool) -> BTreeMap<String, u64> {
    let rules =
        report["rules"].as_array().unwrap().iter().filter(|it| it["wouldHave"] == would_have);
    rules.map(|it| (rule_of(it), it["findings"].as_u64().unwrap())).collect()
}

fn rule_of(finding: &Value) -> String {
    format!("{}/{}", finding["policy"].as_str().unwrap(), finding["rule"].as_str().unwrap())
}

fn tally(keys: impl Iterator<Item = String>) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

#[test]
fn the_totals_are_those_of_run() {
    let project = Project::new();
    let folders =
        ["examples/sessions", "tests/cli/fixtures/transcripts", "tests/cli/fixtures/drift"];
    let folders = folders.map(|it| repository(it).display().to_string());
    project.write("idle.jsonl", r#"{"type": "queue-operation"}"#);
    let folders: Vec<&str> = folders.iter().map(String::as_str).chain(["idle.jsonl"]).collect();
    project.write(".harness/house-rules.toml", "[rule.no-tsc]\ncommand = \"tsc\"\n");
    let compare = || {
        let verdicts = project.run(&[&["run", "--json"], &folders[..]].concat()).ok().json_lines();
        let findings = verdicts.iter().flat_map(|it| it["findings"].as_array().unwrap());
        let alarms = tally(findings.filter(|it| it["severity"] != "note").map(rule_of));
        let decisions = verdicts.iter().map(|it| it["decision"].as_str().unwrap().to_owned());
        let report = report(&project, &folders);
        assert_eq!(counts(&report, false), alarms);
        assert_eq!(report["events"], verdicts.len());
        assert_eq!(report["decisions"], json!(tally(decisions.filter(|it| it != "pass"))));
        (report, alarms)
    };
    let (while_off, alarms) = compare();
    assert!(alarms["drift/repetition"] > 5 && alarms["house-rules/no-tsc"] > 0, "{alarms:?}");
    let timeline = project.run(&[&["run"], &folders[..]].concat()).ok().stdout;
    let total = format!("Total\n{} sessions, {} calls", while_off["sessions"], while_off["calls"]);
    assert!(timeline.contains(&total), "{total}\n{timeline}");

    // What safety "would have" said is what it says once it is on.
    project.write(".harness/safety.toml", "");
    let (while_on, mut alarms) = compare();
    alarms.retain(|rule, _| rule.starts_with("safety/"));
    assert!(alarms.len() > 3 && counts(&while_on, true).is_empty(), "{alarms:?}");
    assert_eq!(counts(&while_off, true), alarms);
}

#[test]
fn the_examples_fill_one_screen_and_nothing_is_changed() {
    let project = Project::new();
    for file in repository("examples/sessions/shop").read_dir().unwrap().flatten() {
        project.write(
            project.home.join("past").join(file.file_name()),
            std::fs::read(file.path()).unwrap(),
        );
    }
    let files =
        || ignore::WalkBuilder::new(project.home.parent().unwrap()).hidden(false).build().count();
    let before = files();
    let shown = crate::support::Output::of(
        project.command(&["report", "../home/past"]).env("TZ", "UTC"),
        "",
    )
    .ok();
    assert_eq!((files(), shown.stderr.as_str()), (before, ""));
    assert!(shown.stdout.lines().count() <= 36, "{}", shown.stdout);
    insta::assert_snapshot!(shown.stdout);
}

#[test]
fn a_policy_that_was_turned_off_is_tried_with_its_settings() {
    let project = Project::new();
    project
        .configure(json!({"policies": {"drift": {"mode": "off"}, "house-rules": {"mode": "off"}}}));
    project.write(".harness/house-rules.toml", "[rule.no-npm]\ncommand = \"npm\"\n");
    let events = [vec![call("npm install")], broken_build(4)].concat();
    let report = report_on(&project, &events);
    assert_eq!(
        json!(counts(&report, true)),
        json!({"drift/repetition": 1, "house-rules/no-npm": 1})
    );
    assert_eq!(report["decisions"], json!({}));

    project.write(".harness/house-rules.toml", "[rule.no-npm]\ncomand = \"npm\"\n");
    let caveats = report_on(&project, &events)["caveats"].to_string();
    assert!(
        caveats.contains("house-rules is off, and cannot be tried") && caveats.contains("comand"),
        "{caveats}"
    );
}

#[test]
fn what_a_replay_cannot_know_is_marked() {
    let project = Project::new();
    project.write(
        ".harness/house-rules.toml",
        "[rule.no-commit]\ncommand = \"git commit\"\nbranch = \"main\"\n",
    );
    let events = ["git reset --hard", "git stash clear", "git commit -m x"].map(call);
    let report = report_on(&project, &events);
    assert_eq!(report["riskyCommands"], json!({"count": 2, "sessions": 1, "unsure": 1}));
    assert!(report["caveats"][0].as_str().unwrap().contains("not applied 1 time"), "{report}");
    let caveats = &report_on(&project, &broken_build(2))["caveats"];
    assert!(caveats[0].as_str().unwrap().contains("did not see 2 calls"), "{caveats}");
}

#[test]
fn a_loop_is_counted_from_its_first_alarm_to_its_last_call() {
    let project = Project::new();
    let others = |calls: std::ops::Range<usize>| {
        calls.map(|it| ran(&format!("cat {it}.ts"), &"x".repeat(it + 1), 0)).collect()
    };
    let loops = |parts: &[Vec<Value>]| {
        let loops = &report_on(&project, &parts.concat())["loops"];
        ["count", "callsAfterAlarm", "withoutTokens"].map(|key| loops[key].as_u64().unwrap())
    };
    assert_eq!(loops(&[broken_build(3)]), [0, 0, 0]);
    assert_eq!(loops(&[broken_build(4), others(0..3)]), [1, 0, 1]);
    assert_eq!(loops(&[broken_build(5), others(0..2), broken_build(1), others(2..5)]), [1, 4, 1]);
    assert_eq!(loops(&[broken_build(5), vec![ran("npm run build", "built", 0)]]), [1, 1, 1]);
    assert_eq!(loops(&[broken_build(5), vec![prompt("again")], broken_build(6)]), [2, 3, 2]);
}

#[test]
fn a_reply_that_takes_several_lines_has_its_tokens_counted_once() {
    let mut entries = Vec::new();
    for number in 0..6 {
        let (id, input) = (format!("id{number}"), json!({"command": "npm run build"}));
        let blocks = [
            json!({"type": "text", "text": "Again."}),
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": input}),
        ];
        for (block, output) in blocks.into_iter().zip([1, 20]) {
            let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 100 * number, "output_tokens": output});
            entries.push(json!({"type": "assistant", "message": {"id": id, "content": [block], "usage": usage}}));
        }
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": true, "content": "Exit code 1\nError: no module"});
        entries.push(json!({"type": "user", "message": {"content": [result]}}));
    }
    let report = report_on(&Project::new(), &entries);
    assert_eq!(report["tokens"], json!({"input": 1518, "cached": 1500, "output": 120}));
    assert_eq!(
        report["loops"]["tokensAfterAlarm"],
        json!({"input": 906, "cached": 900, "output": 40})
    );
}

#[test]
fn each_harness_has_its_tokens_read() {
    let project = Project::new();
    for file in ["claude.jsonl", "codex.jsonl", "pi.jsonl"] {
        let path = repository("tests/cli/fixtures/transcripts").join(file);
        let tokens = &report(&project, &[path.to_str().unwrap()])["tokens"];
        assert_eq!(*tokens, json!({"input": 80, "cached": 0, "output": 40}), "{file}");
    }
    let usage = json!({"inputTokens": 30, "cacheReadTokens": 20, "outputTokens": 7});
    let copilot = vec![
        json!({"type": "session.start", "data": {}, "parentId": null}),
        json!({"type": "session.usage_record", "data": {"usage": usage}}),
    ];
    let reply = json!({"type": "gemini", "id": "1", "tokens": {"input": 30, "cached": 20, "output": 5, "thoughts": 2}});
    let gemini = vec![json!({"sessionId": "s", "projectHash": "p"}), reply.clone(), reply];
    let tokens =
        json!({"input": 4, "output": 5, "reasoning": 2, "cache": {"read": 20, "write": 6}});
    let opencode = vec![
        json!({"info": {"id": "s"}, "messages": [{"info": {"role": "assistant", "tokens": tokens}}]}),
    ];
    for entries in [copilot, gemini, opencode] {
        let tokens = &report_on(&project, &entries)["tokens"];
        assert_eq!(*tokens, json!({"input": 30, "cached": 20, "output": 7}), "{entries:?}");
    }
    // Earlier versions of Codex give only a count, and repeat it.
    let count = |total: u64, last: u64| {
        let info = json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}});
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": info}})
    };
    let start = json!({"type": "session_meta", "payload": {"id": "s"}});
    assert_eq!(
        report_on(&project, &[start, count(5, 5), count(5, 5), count(12, 7)])["tokens"]["input"],
        12
    );
}

#[test]
fn a_stop_is_unchecked_when_nothing_ran_since_the_edit() {
    let project = Project::new();
    let edit = |path: &str| json!({"type": "tool_result", "tool": "write", "input": {"path": path, "content": "x"}, "is_error": false});
    let (stop, shell) = (json!({"type": "agent_stop"}), |line| ran(line, "", 0));
    let cases = [
        (vec![edit("a.ts")], [1, 1]),
        (vec![edit("a.ts"), shell("git diff | head; cat a.ts")], [1, 1]),
        (vec![shell("npm test"), shell("sed -i s/a/b/ a.ts")], [1, 1]),
        (vec![edit("a.ts"), stop.clone(), prompt("thanks")], [1, 1]),
        (vec![edit("a.ts"), shell("cd web && npm test | tail")], [1, 0]),
        (vec![edit("a.ts"), ran("./check.sh", "", 1), edit("README.md")], [1, 0]),
        (vec![edit("README.md"), edit("/tmp/try.py"), shell("mkdir out")], [0, 0]),
    ];
    for (events, [after_edits, unchecked]) in cases {
        let report = report_on(&project, &[&events[..], std::slice::from_ref(&stop)].concat());
        assert_eq!(
            report["stops"],
            json!({"afterEdits": after_edits, "unchecked": unchecked}),
            "{events:?}"
        );
    }
}

#[test]
fn since_counts_only_the_later_part_of_a_session() {
    let project = Project::new();
    let mut events = broken_build(5);
    for (event, day) in events.iter_mut().zip(["02", "02", "02", "10", "10"]) {
        event["time"] = format!("2026-03-{day}T12:00:00Z").into();
    }
    project.write("session.jsonl", lines(&events));
    let later =
        report(&project, &["session.jsonl", "--since", "2026-03-05", "--html", "page.html"]);
    assert_eq!(
        [&later["calls"], &later["findings"], &later["loops"]["callsAfterAlarm"]],
        [2, 1, 1]
    );
    assert_eq!(
        later["weeks"],
        json!([{"monday": "2026-03-09", "findings": {"loop": 1, "risky": 0, "secret": 0, "other": 0}}])
    );
    assert_eq!(report(&project, &["session.jsonl", "--since", "2026-04-01"])["sessions"], 0);
}

#[test]
fn what_cannot_be_read_is_named_and_the_rest_goes_on() {
    let project = Project::new();
    project.write("past/good.jsonl", lines(&broken_build(4)));
    project.write(
        "past/torn.jsonl",
        lines(&broken_build(1)) + "{\"type\":\"tool_res\nnonsense\n" + &lines(&broken_build(1)),
    );
    project.write("past/cut.jsonl.zst", [0x28, 0xb5, 0x2f, 0xfd, 0]);
    let output = project
        .run(&["report", "--json", "past", "missing.jsonl"])
        .fails_with("past/torn.jsonl: line 2: not JSON");
    let report = output.json();
    assert_eq!([&report["sessions"], &report["calls"], &report["findings"]], [2, 6, 1]);
    let unreadable =
        report["unreadable"].as_array().unwrap().iter().map(|it| json!([it["file"], it["lines"]]));
    assert_eq!(
        unreadable.collect::<Value>(),
        json!([["past/cut.jsonl.zst", 1], ["past/torn.jsonl", 2], ["missing.jsonl", 1]])
    );
    let shown =
        project.run(&["report", "past", "missing.jsonl"]).fails_with("cannot read missing.jsonl");
    assert!(shown.stdout.contains("3 paths could not be read in full"), "{shown:?}");
}

#[test]
fn a_transcript_that_an_editor_saved_reads_the_same() {
    let project = Project::new();
    let clean = std::fs::read_to_string(example("claude-card-payments.jsonl")).unwrap();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let escaped_keys = clean.replace("\"content\"", "\"c\\u006fntent\"");
    let forms = [clean.replace('\n', "\r\n\r\n"), format!("\u{feff}{clean}"), escaped_keys];
    project.write("session.jsonl", &clean);
    let expected = report(&project, &["session.jsonl"]);
    for bytes in forms.map(String::into_bytes).into_iter().chain([utf16]) {
        project.write("session.jsonl", bytes);
        assert_eq!(report(&project, &["session.jsonl"]), expected);
    }
}
