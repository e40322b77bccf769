//! `run` and `serve` as readers of lines.

use serde_json::json;

use crate::probing::{call, project};
use crate::support::{Project, lines, repository, rules};

#[test]
fn the_readmes_example_shows_a_loop_and_stray_evidence() {
    let example = repository("examples/sessions/stuck-build.jsonl");
    let timeline = Project::new().run(&["run", example.to_str().unwrap()]).ok().stdout;
    for part in [
        "bash: npm run build",
        "warning drift/repetition",
        "Cannot find module",
        "→ restart",
        "paths/stray-evidence",
        " calls: ",
    ] {
        assert!(timeline.contains(part), "{part}: {timeline}");
    }
}

#[test]
fn each_harnesss_transcript_gives_the_same_session() {
    let project = project(
        json!({"settings": {"always": "say x", "events": ["before_agent_start", "tool_result:edit", "agent_stop"]}}),
    );
    for harness in ["pi", "claude", "codex"] {
        let file = repository(&format!("tests/cli/fixtures/transcripts/{harness}.jsonl"));
        let verdicts = project.run(&["run", "--json", file.to_str().unwrap()]).ok().json_lines();
        let count =
            |event: &str| verdicts.iter().filter(|verdict| verdict["event"] == event).count();
        assert_eq!(
            ["before_agent_start", "tool_call", "tool_result", "agent_stop"].map(count),
            [1, 8, 8, 1],
            "{harness}"
        );
        assert!(verdicts.iter().all(|verdict| rules(verdict).is_empty()), "{harness}");
        assert!(verdicts.iter().any(|verdict| verdict["context"] == "x"
            && verdict["id"].as_str().is_some_and(|id| id.ends_with("badedit"))));
    }
}

#[test]
fn a_bad_line_gives_its_number_and_cause_and_the_rest_still_runs() {
    let project = Project::new();
    let input = "{\"type\":\"session_start\"}\n{oops\n\n{\"type\":\"tool_result\"}\n[1]\n{\"type\":\"tool_call\",\"tool\":\"a\",\"time\":\"noon\"}\n{\"type\":\"later\",\"time\":1}";
    let output = project.pipe(&["run", "--json", "-"], input).fails_with("line 2: not JSON");
    for cause in ["line 4: `tool` is missing", "line 5: not a JSON object", "line 6: `time`"] {
        assert!(output.stderr.contains(cause), "{output:?}");
    }
    assert_eq!(
        output.json_lines().iter().map(|verdict| &verdict["event"]).collect::<Vec<_>>(),
        ["session_start", "later"]
    );
    let served = project.pipe(&["serve"], input).ok().json_lines();
    assert_eq!(
        served.iter().map(|reply| reply["error"].is_string()).collect::<Vec<_>>(),
        [false, true, true, true, true, false]
    );
}

#[test]
fn an_unknown_type_is_counted_and_does_not_make_the_file_a_transcript() {
    let events =
        [json!({"type": "meta", "sessionId": "a"}), json!({"type": "tool-result"}), call("warn")];
    let timeline = project(json!({})).pipe(&["run", "-"], lines(&events)).ok().stdout;
    assert!(
        timeline.contains("probe/said")
            && timeline.contains("1  of an unknown type, such as `tool-result`"),
        "{timeline}"
    );
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_nothing_and_each_file_is_a_session() {
    let (project, clean) = (project(json!({})), lines(&[call("count"), call("count")]));
    let saved = format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n \r\n"));
    project.write("clean", &clean);
    project.write("utf16", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.write("saved", saved);
    let output = project
        .run(&["run", "--json", "clean", "missing", "saved", "utf16"])
        .fails_with("cannot read missing");
    assert_eq!(
        output.json_lines().iter().map(|verdict| &verdict["context"]).collect::<Vec<_>>(),
        ["1", "2", "1", "2", "1", "2"]
    );
}

#[test]
fn a_sessions_text_cannot_drive_the_terminal() {
    let event = json!({"type": "before_agent_start", "prompt": "say \u{1b}]0;title\u{7}"});
    let timeline = project(json!({})).pipe(&["run", "-"], event.to_string()).ok().stdout;
    assert!(timeline.contains("\\u{1b}]0;title") && !timeline.contains('\u{1b}'), "{timeline}");
}
