use harness_policy::state;

use super::*;

const TASKS: &str = "
- {id: b, description: Second, dependsOn: [a], checkpoint: true, doneCriteria: [{type: lint_passes}]}
- {id: a, description: First, doneCriteria: [{type: tests_pass, pattern: it's $a}]}
- {id: c, description: Third, dependsOn: [b], doneCriteria: [{type: typescript_compiles}]}
";
const TESTS: &str = r#"npm test -- "it's "'$a'"#;

#[test]
fn each_phase_names_only_its_own_skill() {
    let skills = |brief: String| {
        let all = ["spec", "plan", "critic", "gate", "observe", "memory"];
        all.into_iter().filter(|it| brief.contains(&format!("harness-{it}"))).collect::<Vec<_>>()
    };
    let mut agent = Agent::started(json!({}));
    assert_eq!(skills(agent.brief()), ["spec"]);
    assert_eq!(skills(agent.save_spec(SPEC)), ["plan"]);
    assert_eq!(skills(agent.save_plan(SPEC, ONE_TASK)), [""; 0]);
    assert_eq!(skills(Agent::verifying().brief()), ["critic"]);
    assert_eq!(skills(Agent::at_gate().brief()), ["gate"]);
    assert_eq!(skills(Agent::past_gate().brief()), ["observe", "memory"]);
}

#[test]
fn the_project_is_locked_until_there_is_a_plan() {
    let mut agent = Agent::started(json!({}));
    agent.0.write(".gitignore", "scratch/\n").prompt("I have added an ignore file");
    let edit = || testing::write("src/a.ts", "");
    assert_eq!(agent.0.tool_call(edit()).findings[0].rule, "edit-out-of-turn");
    for free in ["wiki/a.md", "scratch/a.txt", "/elsewhere/a.txt"] {
        agent.write(free, "a");
    }
    agent.save_spec(SPEC);
    assert_has(&agent.save_plan(SPEC, "- {id: a}"), "Not valid yet");
    assert_eq!(agent.0.tool_call(edit()).decision, Decision::Block);
    agent.save_plan(SPEC, ONE_TASK);
    assert_eq!(agent.0.tool_call(edit()).decision, Decision::Pass);
}

#[test]
fn an_earlier_runs_spec_and_page_do_not_count() {
    let mut agent = Agent::past_gate();
    let page = format!("wiki/runs/{}.md", hash(SPEC));
    assert_has(&agent.write(&page, "No frontmatter"), "needs frontmatter");
    assert_has(&agent.write(&page, PAGE), "complete");
    agent.0.prompt("/harness again");
    assert_eq!(agent.phase(), "l1-spec");
    agent.save_spec(SPEC);
    agent.done("greet").unwrap();
    agent.verdict(PASS).unwrap();
    agent.exec(BIOME, 0);
    agent.exec(TSC, 0);
    assert_eq!(agent.phase(), "l5-l8-trace");
}

#[test]
fn tasks_come_in_order_and_a_checkpoint_holds_until_its_commands_pass() {
    let mut agent = Agent::executing(json!({}), TASKS);
    let summary = agent.brief();
    assert_has(&summary, "Next task `a`: First");
    assert_eq!(summary.lines().count(), 5);
    assert_eq!(state::fact("subtask").unwrap(), "a: First (goal: Greet by name)");
    assert_eq!(told(agent.shell("ls")), "");
    assert_has(&agent.done("b").unwrap_err(), "depends on `a`");
    assert_has(&agent.done("z").unwrap_err(), "no task `z`");
    agent.done("a").unwrap();
    assert_has(&agent.done("b").unwrap(), "held at a checkpoint");
    assert_has(&agent.done("c").unwrap_err(), "harness-host exec -- biome check .");
    agent.exec(BIOME, 0);
    agent.exec(TESTS, 1);
    assert_has(&agent.brief(), "failed with exit code 1");
    agent.exec(TESTS, 0);
    assert_has(&agent.brief(), "Next task `c`");

    agent.write("src/c.ts", "c");
    agent.done("c").unwrap();
    assert_has(&agent.verdict(PASS).unwrap_err(), "no verdict is due");
    assert_eq!(agent.status()["due"].as_array().unwrap().len(), 3);
    for command in [TESTS, BIOME, TSC] {
        agent.exec(command, 0);
    }
    assert_has(&agent.brief(), "l4-verify");
    assert_has(&state::fact("subtask").unwrap(), "have the work reviewed");
}

#[test]
fn a_checkpoint_that_no_command_decides_waits_for_the_user() {
    let first = ONE_TASK.replace("id: greet", "id: first, checkpoint: true");
    let mut agent = Agent::executing(json!({}), &format!("{first}\n{ONE_TASK}"));
    assert_has(&agent.done("first").unwrap(), "waits for the user");
    assert_eq!(agent.0.agent_stop("Look").decision, Decision::Pass);
    assert_eq!(agent.0.tool_call(testing::write("a.ts", "")).decision, Decision::Block);
    assert_has(&agent.0.agent_command("continue", json!({})).unwrap_err(), "only the user");
    assert_has(&told(agent.0.prompt("what is this?")), "waits for the user");
    assert_has(&told(agent.0.prompt("/harness continue")), "Next task `greet`");
}

#[test]
fn a_changed_spec_sends_the_run_back_to_planning() {
    let path = format!(".harness/specs/{}.yaml", hash(SPEC));
    let changed = SPEC.replace("hello", "hi");
    let mut agent = Agent::at_gate();
    assert_has(&agent.write(&path, &format!("{SPEC}issue: 12 # filed\n")), "p20-gate");
    assert_has(&agent.write(&path, &changed), &format!("name the file {}.yaml", hash(&changed)));
    assert_eq!(agent.phase(), "l2-plan");
    agent.save_spec(&changed);
    assert_has(&agent.save_plan(&changed, ONE_TASK), "0 of 1 tasks");

    let mut agent = Agent::at_gate();
    assert_has(&agent.save_spec(&changed), "The spec changed, so plan again");

    let mut agent = Agent::at_gate();
    assert_has(&agent.write(&path, &format!("{SPEC}constraints: [No emoji]\n")), "plan again");
    assert_has(&agent.save_plan(SPEC, ONE_TASK), "0 of 1 tasks");
}

#[test]
fn a_spec_that_a_pull_brings_is_not_this_runs() {
    let mut agent = Agent::verifying();
    let other = SPEC.replace("hello", "hi");
    agent.tick().write(&format!(".harness/specs/{}.yaml", hash(&other)), other);
    agent.shell("git pull");
    assert_eq!(agent.phase(), "l4-verify");
}

#[test]
fn a_task_added_later_reopens_execution_and_finished_ones_stay_finished() {
    let mut agent = Agent::at_gate();
    let more = format!("{ONE_TASK}\n{}", ONE_TASK.replace("id: greet", "id: more"));
    assert_has(&agent.save_plan(SPEC, &more), "1 of 2 tasks");
    assert_has(&agent.done("more").unwrap(), "l4-verify");
}

#[test]
fn the_record_holds_the_lines_that_the_run_added() {
    let mut agent = Agent::executing(json!({}), ONE_TASK);
    agent.0.write("a.ts", "old\n}\ngone\n").write("same.ts", "same\n");
    agent.write("a.ts", "  old\r\n}\n\nnew\n}\n");
    agent.write("same.ts", "same\n");
    let id = agent.status()["run"].take();
    agent.0.command("abort", json!({})).unwrap();
    let record = agent.0.read(&format!(".harness/pipeline/history/{}.json", id.as_str().unwrap()));
    let record: Value = serde_json::from_str(&record.unwrap()).unwrap();
    let [new, brace] = [b"new".as_slice(), b"}"].map(crc32fast::hash);
    let added = [new.min(brace), new.max(brace)];
    assert_eq!(record["files"], json!([{"path": "a.ts", "added": added, "twins": [brace]}]));
}

#[test]
fn npm_test_counts_without_its_idle_dashes() {
    let task = "- {id: a, description: A, doneCriteria: [{type: no_regression, baseline: main}]}";
    let mut agent = Agent::executing(json!({}), task);
    agent.done("a").unwrap();
    agent.exec("npm test -- one", 0);
    assert_eq!(agent.phase(), "l3-execute");
    agent.exec("npm test", 0);
    assert_eq!(agent.phase(), "l4-verify");
}
