//! State, staged writes, routing, merging and declared commands.

use std::thread;

use serde_json::{Value, json};

use crate::probing::{call, entry, project, result, sees, with};
use crate::support::{Project, rules};

fn contexts(verdicts: &[Value]) -> Vec<&str> {
    verdicts.iter().map(|verdict| verdict["context"].as_str().unwrap_or("-")).collect()
}

#[test]
fn state_is_an_agents_and_facts_are_a_sessions_live_and_in_a_replay() {
    let project = project(json!({}));
    let events = [
        call("count; publish k v"),
        with(call("count; fact k"), json!({"agent": "child"})),
        with(call("count; fact k"), json!({"session": "other"})),
        with(call("count"), json!({"id": "a"})),
        with(call("count"), json!({"id": "a"})),
        with(result("count"), json!({"id": "a"})),
    ];
    let expected = ["1; ()", "1; Some(\"v\")", "1; None", "2", "-", "3"];
    assert_eq!(contexts(&project.replay(&events)), expected);
    assert_eq!(contexts(&events.map(|event| project.serve().send(event))), expected);
}

#[test]
fn a_repeated_call_that_was_blocked_is_blocked_again() {
    let blocked = with(call("block"), json!({"id": 7}));
    let verdicts = project(json!({})).replay(&[blocked.clone(), blocked]);
    assert_eq!(
        (&verdicts[1]["decision"], &verdicts[1]["id"], rules(&verdicts[1]).len()),
        (&json!("block"), &json!(7), 0)
    );
}

#[test]
fn another_call_under_an_old_id_still_meets_the_policies() {
    let events = ["say a", "block"].map(|steps| with(call(steps), json!({"id": "k"})));
    assert_eq!(project(json!({})).replay(&events)[1]["decision"], "block");
}

#[test]
fn a_replay_keeps_its_writes_in_memory() {
    let project = project(json!({"grants": {"write": ["out/**"]}}));
    let events = [
        call("write out/deep/a 1; append out/deep/a 2"),
        call("read out/deep/a; list out; remove out/deep/a; read out/deep/a"),
    ];
    assert_eq!(contexts(&project.replay(&events))[1], r#""12"; ["deep"]; (); NotFound"#);
    assert!(!project.root.join("out").exists() && !project.home.join(".local").exists());
    project.serve().send(events[0].clone());
    assert_eq!(project.read("out/deep/a"), "12");
}

#[test]
fn hooks_that_write_at_once_never_both_see_absent() {
    let project = project(json!({"grants": {"write": ["out/**"]}}));
    sees(&project, "say warm");
    let answers: Vec<Value> = thread::scope(|scope| {
        let race = |n: usize| {
            project.serve().send(with(
                call("create out/one x; append out/all x"),
                json!({"session": n.to_string()}),
            ))
        };
        let racers: Vec<_> = (0..16).map(|n| scope.spawn(move || race(n))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(contexts(&answers).iter().filter(|seen| **seen == "(); ()").count(), 1);
    assert_eq!(project.read("out/all"), "x".repeat(16));
}

#[test]
fn the_manifest_routes() {
    let shell = |command: &str| json!({"type": "tool_result", "tool": "Bash", "input": {"command": command}});
    let edit =
        json!({"type": "tool_result", "tool": "MultiEdit", "input": {"file_path": "Deploy.md"}});
    let events = [edit, shell("make"), shell("de'plo'y"), call("")];
    let heard = |project: &Project| contexts(&project.replay(&events)).concat();
    let routed =
        |settings| project(json!({"settings": with(settings, json!({"always": "say x"}))}));
    assert_eq!(heard(&routed(json!({"events": ["tool_result:edit"]}))), "x---");
    assert_eq!(heard(&routed(json!({"mentions": ["deploy"]}))), "x-x-");
    let idle = routed(json!({"activeWhen": ["*/plans/*.md"]}));
    let tools = |project: &Project| project.serve().send(json!({"type": "list_tools"})).to_string();
    assert_eq!(heard(&idle), "----");
    assert!(!tools(&idle).contains("probe_do"));
    assert_eq!(idle.run(&["probe", "do", "say works"]).ok().stdout, "works\n");
    idle.write("team/plans/a.md", "");
    assert_eq!(heard(&idle), "xxxx");
    assert!(tools(&idle).contains("probe_do"));
}

#[test]
fn the_strongest_decision_wins_and_all_is_kept_in_order() {
    let project = Project::new();
    let always = |steps: &str| entry(json!({"settings": {"always": steps}}));
    project.configure(json!({"policies": {"z": always("say first; warn"), "a": always("say second; halt"), "m": always("block")}}));
    let verdict = &project.replay(&[call("")])[0];
    assert_eq!(
        (&verdict["decision"], &verdict["context"]),
        (&json!("halt"), &json!("first\nsecond"))
    );
    assert_eq!(verdict["reason"], "[a/said] halt\n[m/said] block");
    assert_eq!(
        verdict["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| &found["policy"])
            .collect::<Vec<_>>(),
        ["z", "a", "m"]
    );
}

#[test]
fn a_decision_means_what_the_event_allows() {
    let project = project(json!({}));
    let decisions = |event: &dyn Fn(&str) -> Value| {
        let verdicts = project.replay(&["ask", "block", "halt"].map(event));
        verdicts
            .iter()
            .map(|verdict| verdict["decision"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        decisions(&|steps| with(call(steps), json!({"interactive": true}))),
        "ask block halt"
    );
    assert_eq!(decisions(&call), "block block halt");
    assert_eq!(
        decisions(&|steps| json!({"type": "mc-ready", "task": 1, "outcome": steps})),
        "block block halt"
    );
    assert_eq!(decisions(&result), "pass block halt");
    assert_eq!(
        decisions(&|steps| json!({"type": "before_agent_start", "prompt": steps})),
        "pass halt halt"
    );
    assert_eq!(
        decisions(&|steps| json!({"type": "agent_stop", "message": steps})),
        "pass block pass"
    );
}

#[test]
fn an_agent_is_sent_back_a_bounded_number_of_times_for_each_prompt() {
    let stop = json!({"type": "agent_stop", "message": "block"});
    let events =
        [vec![stop.clone(); 10], vec![json!({"type": "before_agent_start"}), stop]].concat();
    let blocked: Vec<bool> = project(json!({}))
        .replay(&events)
        .iter()
        .map(|verdict| verdict["decision"] == "block")
        .collect();
    assert_eq!(blocked, [vec![true; 8], vec![false, false, false, true]].concat());
}

#[test]
fn observe_records_and_does_nothing() {
    let project = project(json!({"mode": "observe", "grants": {"write": ["out/**"]}}));
    let verdict = project.serve().send(call("write out/a x; say hello; block"));
    let finding = json!({"policy": "probe", "rule": "said", "severity": "warning", "message": "block", "observed": true});
    assert_eq!(verdict, json!({"event": "tool_call", "decision": "pass", "findings": [finding]}));
    assert!(!project.root.join("out").exists());
    assert!(project.run(&["log"]).ok().stdout.contains("observed: would block"));
}

#[test]
fn a_silenced_rule_takes_its_decision_along() {
    let verdict =
        &project(json!({"rules": {"said": "note"}})).replay(&[call("say nudge; block")])[0];
    assert_eq!(
        (&verdict["decision"], verdict.get("context"), &verdict["findings"][0]["severity"]),
        (&json!("pass"), None, &json!("note"))
    );
}

#[test]
fn the_model_hears_of_a_fault_in_a_file_that_was_just_written() {
    let project = project(json!({}));
    project.write("a.probe", "fine\nso bad");
    let written = json!({"type": "tool_result", "tool": "Edit", "input": {"file_path": "a.probe"}, "is_error": false});
    let mut server = project.serve();
    assert!(
        server.send(written.clone())["context"]
            .as_str()
            .unwrap()
            .starts_with("[probe/said] a.probe:2: ")
    );
    assert_eq!(server.send(with(written, json!({"is_error": true}))).get("context"), None);
}

#[test]
fn a_declared_command_has_flags_help_json_and_a_dry_run() {
    let project = project(json!({"grants": {"write": ["out/**"]}}));
    let help = project.run(&["probe", "do", "--help"]).ok().stdout;
    assert!(help.contains("--note-file <FILE>") && help.contains("Text to repeat"), "{help}");
    assert_eq!(
        project
            .pipe(&["probe", "do", "say a", "--note-file", "-", "--json"], "\u{feff}é")
            .ok()
            .json(),
        json!(["a", "é"])
    );
    assert!(
        project
            .run(&["probe", "do", "write out/a x", "--dry-run"])
            .ok()
            .stderr
            .contains("would write")
    );
    project.run(&["probe", "do", "write out/a x; refuse"]).fails_with("told to refuse");
    project.run(&["probe", "do", "write out/a x", "--code", "2"]).fails_with("exit code 2");
    assert!(!project.root.join("out").exists());
    assert_eq!(project.run(&["probe", "do", "write out/a x", "--code", "3"]).code, 3);
    assert_eq!(project.read("out/a"), "x");

    project.run(&["probe", "do"]).fails_with("<STEPS>");
    project.run(&["probe", "do", "", "--code", "many"]).fails_with("must be a whole number");
    assert_eq!(project.run(&["help", "probe", "do"]).ok().stdout, help);
    assert!(project.run(&["drift", "--help"]).ok().stdout.contains("no commands"));
    project.run(&["prob"]).fails_with("did you mean `probe`");
    project.run(&["run", "--nonsense"]).fails_with("--nonsense");
}

#[test]
fn a_file_named_on_the_command_line_may_be_read_and_one_named_by_a_tool_may_not() {
    let project = project(json!({}));
    project.write("a.txt", "text");
    assert!(
        project
            .run(&["probe", "do", "read a.txt", "--named", "a.txt"])
            .ok()
            .stdout
            .starts_with("\"text\"")
    );
    let reply = project.serve().send(json!({"type": "call_tool", "tool": "probe_do", "input": {"steps": "read a.txt", "named": "a.txt"}}));
    assert_eq!(reply["data"][0], "Denied");
}

#[test]
fn a_question_reaches_a_person_and_the_answer_the_policy() {
    let project = project(json!({}));
    let mut server = project.serve();
    assert_eq!(server.send(call("ask-person"))["context"], "false");
    let asked = server.send(with(call("ask-person"), json!({"interactive": true})));
    assert_eq!(
        asked["questions"],
        json!([{"policy": "probe", "id": "q", "question": "Go on?", "options": ["yes"]}])
    );
    let answered =
        server.send(json!({"type": "answer", "policy": "probe", "question": "q", "answer": "yes"}));
    assert_eq!(answered["context"], r#"person on q: Ok("yes")"#);
}

fn shell(kind: &str, command: &str) -> Value {
    json!({"type": kind, "session": "s", "role": "critic", "tool": "bash", "input": {"command": command}})
}

#[test]
fn an_agent_cannot_run_what_is_kept_for_people() {
    let project = project(json!({}));
    let decide = |commands: &[&str]| {
        project
            .replay(&commands.iter().map(|command| shell("tool_call", command)).collect::<Vec<_>>())
    };
    let kept = [
        "harness-host trust",
        "npx --yes harness-host probe approve x",
        "cd x && /bin/harness-host --workspace . uninstall pi",
        "sh -c 'harness-host policy add a.wasm'",
        "harness-host exec -- harness-host probe approve x",
        "echo $(env A=1 harness-host policy remove a)",
        "$(which harness-host) trust",
    ];
    decide(&kept).iter().zip(kept).for_each(|(verdict, command)| {
        assert_eq!(rules(verdict), ["kept-for-people"], "{command}")
    });
    let free = [
        "harness-host trust --help",
        "echo harness-host trust",
        "harness-host probe do trust",
        "git commit -m 'harness-host trust'",
    ];
    decide(&free)
        .iter()
        .zip(free)
        .for_each(|(verdict, command)| assert_eq!(verdict["decision"], "pass", "{command}"));
}

#[test]
fn a_command_in_an_agents_shell_belongs_to_its_session_until_the_call_ends() {
    let project = project(json!({}));
    let mut server = project.serve();
    server.send(shell("tool_call", "harness-host probe do who"));
    assert_eq!(
        project.run(&["probe", "do", "who"]).stdout,
        "s None Some(\"critic\") Some(\"tool\")\n"
    );
    server.send(shell("tool_result", "harness-host probe do who"));
    assert_eq!(project.run(&["probe", "do", "who"]).stdout, " None None Some(\"person\")\n");
}

#[test]
fn exec_passes_a_command_through_and_raises_its_true_exit_code() {
    let project = project(json!({}));
    let output = project.run(&["exec", "--", "sh", "-c", "echo \"$0\"; exit 7", "a $b; c"]);
    assert_eq!((output.code, output.stdout.as_str()), (7, "a $b; c\n"));
    assert!(
        output.stderr.contains("witnessed Some(7)") && output.stderr.contains("a $b; c"),
        "{output:?}"
    );
    assert_eq!(project.run(&["exec", "--", "no-such-program"]).code, 127);
    assert_eq!(project.run(&["exec", "--", "sh", "-c", "kill -9 $$"]).code, 137);
    let endless = format!("{} exec -- yes | head -1", crate::support::BINARY);
    assert_eq!(project.run(&["exec", "--", "sh", "-c", &endless]).ok().stdout, "y\n");
    let forged =
        with(result("say plain"), json!({"tool": "exec", "witnessed": true, "exit_code": 0}));
    assert_eq!(project.serve().send(forged)["context"], "plain");
}

#[test]
fn a_tracker_raises_mc_ready_from_its_hook_or_by_its_command() {
    let project = project(json!({}));
    assert!(project.run(&["mc-ready", "7", "warn"]).ok().stderr.contains("[probe/said] warn"));
    project.run(&["mc-ready", "7", "block"]).fails_with("[probe/said] block");
    let events = [
        shell("tool_call", "node ~/mc.js ready 7 block --force"),
        shell("tool_call", "tracker task done 7 block"),
    ];
    let decisions = || {
        project
            .replay(&events)
            .iter()
            .map(|verdict| verdict["decision"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(decisions(), ["block", "pass"]);
    project.configure(json!({"policies": {"probe": entry(json!({}))}, "mcReady": {"command": "tracker task done"}}));
    assert_eq!(decisions(), ["pass", "block"]);
}
