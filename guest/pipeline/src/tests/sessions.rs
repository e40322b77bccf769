use harness_policy::state;

use super::*;

#[test]
fn only_a_prompt_that_begins_with_the_command_starts_a_run() {
    for (prompt, request, drift_off) in [
        ("/harness fix it", json!("fix it"), false),
        (" /harness\n“fix it”\r\n", json!("fix it"), false),
        ("/harness --no-drift-monitor \"fix it\"", json!("fix it"), true),
        ("/harness 'fix it' --no-drift-monitor", json!("fix it"), true),
        ("/harness \"document --no-drift-monitor\"", json!("document --no-drift-monitor"), false),
        ("/harness \"a\" or \"b\"", json!("\"a\" or \"b\""), false),
        ("/harness resume uploads", json!("resume uploads"), false),
        ("/harness-spec fix it", Value::Null, false),
        ("what does /harness do?", Value::Null, false),
    ] {
        let mut agent = Agent(Workspace::default());
        agent.0.prompt(prompt);
        assert_eq!(agent.status()["request"], request, "{prompt}");
        assert_eq!(state::fact("drift.off").is_some(), drift_off, "{prompt}");
    }
}

#[test]
fn an_order_that_cannot_be_carried_out_is_not_sent() {
    let mut workspace = Workspace::<Pipeline>::default();
    let mut refusal = |prompt| workspace.prompt(prompt).findings.pop().map(|it| it.message);
    assert_has(&refusal("/harness").unwrap(), "no task");
    assert_has(&refusal("/harness --fast go").unwrap(), "unknown flag `--fast`");
    assert_has(&refusal("/harness help").unwrap(), "`status` or `abort`");
    assert_has(&refusal("/harness resume").unwrap(), "no run is active");
    assert_eq!(refusal("/harness one"), None);
    assert_has(&refusal("/harness two").unwrap(), "the run for \"one\" is in phase l1-spec");
}

#[test]
fn another_session_hears_nothing_until_it_resumes() {
    let mut agent = Agent::at_gate();
    agent.0.new_session("other");
    let verdicts = [
        agent.0.session("start"),
        agent.0.prompt("hello"),
        agent.0.tool_call(testing::write("a.ts", "")),
        agent.shell(BIOME),
        agent.exec(BIOME, 0),
        agent.0.mc_ready("1", "", &[]),
        agent.0.agent_stop(""),
    ];
    assert!(verdicts.iter().all(|verdict| *verdict == Verdict::pass()), "{verdicts:?}");
    assert_has(&agent.verdict(PASS).unwrap_err(), "another session's");
    assert_has(&told(agent.0.prompt("/harness resume")), BIOME);
    agent.0.new_session("session");
    assert_eq!(agent.0.agent_stop(""), Verdict::pass());
}

#[test]
fn a_command_without_a_session_counts() {
    let mut agent = Agent::verifying();
    agent.0.new_session("");
    agent.verdict(PASS).unwrap();
    agent.exec(BIOME, 0);
    assert_eq!(agent.status()["due"], json!([TSC]));
}

#[test]
fn a_subagent_is_neither_briefed_nor_sent_back() {
    let mut agent = Agent::verifying();
    agent.0.cx.agent = Some("critic".to_owned());
    assert_eq!(agent.shell("git diff"), Verdict::pass());
    assert_eq!(agent.0.agent_stop(""), Verdict::pass());
}

#[test]
fn a_stopping_agent_is_sent_back_three_times_for_each_step_forward() {
    let mut agent = Agent::started(json!({}));
    let stops = |agent: &mut Agent| {
        (0..10).filter(|_| agent.0.agent_stop("Shall I go on?").decision == Decision::Block).count()
    };
    assert_eq!(stops(&mut agent), 3);
    assert_has(&agent.0.agent_stop("").notice.unwrap(), "/harness resume");
    agent.save_spec(SPEC);
    assert_eq!(stops(&mut agent), 3);
}

#[test]
fn drift_comes_back_however_the_run_ends() {
    let mut agent = Agent::past_gate();
    agent.0.prompt("/harness resume --no-drift-monitor");
    assert!(state::fact("drift.off").is_some());
    agent.write(&format!("wiki/runs/{}.md", hash(SPEC)), PAGE);
    assert_eq!(state::fact("drift.off"), None);

    agent.0.prompt("/harness --no-drift-monitor again");
    assert!(state::fact("drift.off").is_some());
    assert_has(&agent.0.agent_command("abort", json!({})).unwrap_err(), "only the user");
    agent.0.command("abort", json!({})).unwrap();
    agent.0.prompt("something else");
    assert_eq!(state::fact("drift.off"), None);
}

fn ask(agent: &mut Agent) -> Result<String, String> {
    let questions = json!([{"id": "tone", "question": "Formal?", "options": ["yes", "no"]}]);
    agent.0.agent_command("ask", json!({"questions": questions})).map(|reply| reply.text)
}

#[test]
fn without_a_dialog_the_agent_asks_and_may_wait_for_three_rounds() {
    let mut agent = Agent::started(json!({}));
    for _ in 0..3 {
        assert_has(&ask(&mut agent).unwrap(), "tone: Formal? Options: yes | no");
        assert_eq!(agent.0.agent_stop("Formal?").decision, Decision::Pass);
        agent.0.prompt("yes");
        assert_eq!(agent.0.agent_stop("").decision, Decision::Block);
    }
    assert_has(&ask(&mut agent).unwrap_err(), "3 rounds of questions are spent");
}

#[test]
fn a_dialogs_answers_outlast_a_compaction() {
    let mut agent = Agent::started(json!({}));
    agent.0.cx.interactive = true;
    ask(&mut agent).unwrap();
    assert_eq!(agent.0.take_questions()[0].options, ["yes", "no"]);
    assert_eq!(told(agent.0.answer("person", "tone", Ok("no"))), "tone: no");
    assert_has(&agent.brief(), "Formal? Answer: no");
    assert_eq!(agent.0.agent_stop("").decision, Decision::Block);
}

#[test]
fn no_tool_event_starts_the_policy_outside_a_run() {
    let manifest = Workspace::<Pipeline>::describe(&json!({})).unwrap();
    let is_started = |agent: &Agent| {
        let exists = |glob: &String| agent.0.read(&glob.replace("$harness", ".harness")).is_some();
        let mut on_tools = manifest.events.iter().filter(|it| it.event.starts_with("tool_"));
        on_tools.any(|it| it.files.is_empty() || it.files.iter().any(exists))
    };
    let mut agent = Agent::past_gate();
    assert!(is_started(&agent));
    agent.write(&format!("wiki/runs/{}.md", hash(SPEC)), PAGE);
    assert!(!is_started(&agent));
}

#[test]
fn asking_for_the_status_does_not_set_the_agent_to_work() {
    let mut agent = Agent::at_gate();
    assert_has(&told(agent.0.prompt("/harness status")), "and stop");
    assert_eq!(agent.0.agent_stop("At the gate").decision, Decision::Pass);
    agent.0.prompt("go on");
    assert_eq!(agent.0.agent_stop("").decision, Decision::Block);
}

#[test]
fn the_judge_learns_the_goal_of_a_resumed_run() {
    let mut agent = Agent::started(json!({}));
    agent.0.new_session("other");
    agent.0.prompt("/harness resume");
    assert_eq!(state::fact("subtask").unwrap(), "write a spec (goal: greet people)");
    agent.0.prompt("/harness abort");
    assert_eq!(state::fact("subtask"), None);
}
