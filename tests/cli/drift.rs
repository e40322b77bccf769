//! The drift policy, as a component in the host.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, repository, rules};

fn replay_file(project: &Project, path: &str) -> Vec<Value> {
    project.run(&["run", "--json", repository(path).to_str().unwrap()]).ok().json_lines()
}

/// The tool results, from 0, at which drift raises a warning or an error.
fn alarms(verdicts: &[Value]) -> Vec<u64> {
    let is_alarm = |finding: &Value| finding["policy"] == "drift" && finding["severity"] != "note";
    let results = verdicts.iter().filter(|verdict| verdict["event"] == "tool_result").zip(0..);
    let alarmed =
        results.filter(|(verdict, _)| verdict["findings"].as_array().unwrap().iter().any(is_alarm));
    alarmed.map(|(_, call)| call).collect()
}

fn failure(command: &str, output: &str) -> Value {
    json!({"type": "tool_result", "tool": "Bash", "input": {"command": command}, "output": output, "is_error": true})
}

#[test]
fn every_labelled_case_comes_out_as_labelled() {
    let (project, folder) = (Project::new(), "tests/cli/fixtures/drift");
    let labels = fs::read_to_string(repository(folder).join("labels.jsonl")).unwrap();
    assert_eq!(labels.lines().count(), 54);
    for line in labels.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let alarms =
            alarms(&replay_file(&project, &format!("{folder}/{}", case["file"].as_str().unwrap())));
        match case["onset"].as_u64().zip(case["end"].as_u64()) {
            Some((onset, end)) => assert!(
                alarms.iter().any(|call| (onset..=end).contains(call)),
                "{case}: {alarms:?}"
            ),
            None => assert!(alarms.is_empty(), "{case}: {alarms:?}"),
        }
    }
}

#[test]
fn the_example_climbs_the_ladder_and_hands_in_stray_evidence() {
    let verdicts = replay_file(&Project::new(), "examples/sessions/stuck-build.jsonl");
    assert_eq!(
        verdicts.iter().flat_map(rules).collect::<Vec<_>>(),
        ["repetition", "repetition", "repetition", "stray-evidence"]
    );
    let nudges = verdicts.iter().filter_map(|verdict| verdict["context"].as_str());
    for (nudge, opening) in nudges.zip(["Drift:", "Stop:", "Start this task afresh:"]) {
        assert!(nudge.starts_with(opening), "{nudge}");
        assert!(
            nudge.contains("`npm run build`") && nudge.contains("Cannot find module"),
            "{nudge}"
        );
    }
    assert_eq!(verdicts.iter().filter(|verdict| verdict["restart"].is_string()).count(), 1);
}

#[test]
fn strict_and_halt_come_from_the_configuration() {
    let project = Project::new();
    project.configure(
        json!({"policies": {"drift": {"settings": {"preset": "strict", "halt": true}}}}),
    );
    let verdicts = project.replay(&vec![failure("make", "error: no rule"); 8]);
    assert_eq!(alarms(&verdicts), [2, 3, 4, 7]);
    assert_eq!(rules(&verdicts[2]), ["repetition", "failure-spiral"]);
    assert_eq!(verdicts[7]["decision"], "halt");
}

#[test]
fn a_rule_that_is_off_does_not_climb_the_ladder() {
    let project = Project::new();
    project.configure(json!({"policies": {"drift": {"rules": {"repetition": "off"}}}}));
    let mut events = vec![failure("make", "error: no rule"); 7];
    events.extend(["a", "b", "c", "d"].map(|name| failure(name, name)));
    events.extend((0..4).map(|n| failure(&format!("./try {n}"), "error: denied")));
    let verdicts = project.replay(&events);
    assert_eq!(alarms(&verdicts), [14]);
    assert!(verdicts[14]["context"].as_str().unwrap().starts_with("Drift:"));
}

#[test]
fn an_edit_through_the_shell_is_a_change() {
    let check = json!({"type": "tool_result", "tool": "bash", "input": {"command": "cat a.txt"}, "output": "same"});
    let change = |n| json!({"type": "tool_result", "tool": "bash", "input": {"command": format!("sed -i s/{n}/x/ b.txt")}, "output": ""});
    let events: Vec<_> = (0..6).flat_map(|n| [change(n), check.clone()]).collect();
    let project = Project::new();
    assert!(alarms(&project.replay(&events)).is_empty());
    assert_eq!(alarms(&project.replay(&vec![check; 4])), [3]);
}

#[test]
fn a_pause_in_a_shell_line_is_a_poll_unless_the_error_will_last() {
    let start = |output| vec![failure("node server.js & sleep 2; curl localhost:3000", output); 5];
    let project = Project::new();
    assert!(alarms(&project.replay(&start("curl: (7) Failed to connect"))).is_empty());
    assert_eq!(alarms(&project.replay(&start("SyntaxError: Unexpected token }"))), [3]);
}

#[test]
fn ten_megabyte_outputs_are_compared_whole() {
    let half = "test 17 of the suite took 12 ms\n".repeat(160_000);
    let run = |middle: usize| failure("make test", &format!("{half}FAILED case {middle}\n{half}"));
    let verdicts = Project::new().replay(&[1, 2, 2, 2, 2].map(run));
    assert_eq!(alarms(&verdicts), [4]);
    assert_eq!(verdicts.iter().flat_map(rules).filter(|rule| *rule == "policy-failed").count(), 0);
}

#[test]
fn the_journal_names_the_call_and_keeps_no_output() {
    let project = Project::new();
    let mut server = project.serve();
    let told = (0..4)
        .map(|_| server.send(failure("make", "error: the vault is sealed")))
        .collect::<Vec<_>>();
    drop(server);
    assert!(told[3]["context"].as_str().unwrap().contains("the vault is sealed"));
    let log = project.run(&["log", "--json"]).ok().stdout;
    assert!(log.contains("`make` failed the same way 4 times") && !log.contains("vault"), "{log}");
}
