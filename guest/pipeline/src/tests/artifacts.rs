use super::*;

/// Each finding as `rule: message`.
fn check(path: &str, contents: impl AsRef<[u8]>) -> Vec<String> {
    let mut workspace = Workspace::<Pipeline>::default();
    workspace.write(&format!(".harness/specs/{}.yaml", hash(SPEC)), SPEC).write(path, contents);
    workspace.check(&[path]).iter().map(|it| format!("{}: {}", it.rule, it.message)).collect()
}

fn check_plan(tasks: &str) -> Vec<String> {
    let hash = hash(SPEC);
    check(&format!(".harness/plans/{hash}.yaml"), format!("specHash: {hash}\ntasks:\n{tasks}"))
}

fn task(id: &str, needs: &str) -> String {
    format!(
        "- {{id: {id}, description: x, dependsOn: [{needs}], doneCriteria: [{{type: lint_passes}}]}}\n"
    )
}

#[test]
fn a_diamond_is_no_cycle() {
    let tasks = [task("d", "b, c"), task("b", "a"), task("c", "a"), task("a", "")];
    assert_eq!(check_plan(&tasks.concat()), [""; 0]);
}

#[test]
fn a_cycle_is_named_by_its_path_without_the_way_in() {
    let tasks = [task("in", "a"), task("a", "b"), task("b", "3"), task("3", "a"), task("z", "z")];
    let cycle = |path| format!("task-cycle: tasks depend on each other in a cycle: {path}");
    assert_eq!(check_plan(&tasks.concat()), [cycle("a → b → 3 → a"), cycle("z → z")]);
}

#[test]
fn a_cycle_through_ten_thousand_tasks_is_one_short_finding() {
    let link = |n: usize| task(&format!("t{n}"), &format!("t{}", (n + 1) % 10_000));
    let findings = check_plan(&(0..10_000).map(link).collect::<String>());
    assert_eq!(findings.len(), 1);
    assert_has(&findings[0], "t14 → (9970 more) → t9985");
}

#[test]
fn each_fault_of_a_plan_gives_one_finding() {
    let with = |rest: &str| format!("- {{id: a, description: x, {rest}}}");
    let lint = "doneCriteria: [{type: lint_passes}]";
    for (tasks, expected) in [
        (task("a", "") + &task("a", ""), "duplicate-task: an earlier task also has the id `a`"),
        (task("a", "b"), "unknown-task: task `a` depends on `b`"),
        (with("doneCriteria: []"), "no-done-criteria: task `a`"),
        (with("checkpoint: true"), "no-done-criteria: task `a`"),
        (
            with("doneCriteria: [{type: test_pass}]"),
            "unknown-criterion: unknown criterion `test_pass`; the nearest is `tests_pass`",
        ),
        (with("doneCriteria: [{type: tests_pass}]"), "invalid-plan: `pattern` is missing"),
        (with("doneCriteria: [{type: tests_pass, pattern: --version}]"), "cannot begin with `-`"),
        (with(&format!("{lint}, depends_on: []")), "the nearest is `dependsOn`"),
        (with(&format!("{lint}, checkpoint: yes")), "`checkpoint` must be true or false"),
        (String::new(), "invalid-plan: the plan has no `tasks`"),
    ] {
        let findings = check_plan(&tasks);
        assert_eq!(findings.len(), 1, "{tasks}: {findings:?}");
        assert_has(&findings[0], expected);
    }
}

#[test]
fn a_plan_needs_a_spec_of_its_hash_and_that_name() {
    let plan = |hash: &str| format!("specHash: {hash}\ntasks:\n{ONE_TASK}");
    assert_eq!(
        check(".harness/plans/0012345678901e34.yaml", plan("0012345678901e34")),
        ["unknown-spec: no valid spec in .harness/specs/ has the hash 0012345678901e34"]
    );
    assert_has(&check(".harness/plans/plan.yaml", plan(&hash(SPEC)))[0], "must be named");
}

#[test]
fn each_fault_of_a_spec_gives_one_finding() {
    for (spec, expected) in [
        ("", "the file is empty"),
        ("acceptanceCriteria: {freeform: [a]}", "`intent` is missing"),
        ("intent: a\nacceptanceCriteria: {freeform: []}", "no acceptance criterion"),
        ("intent: a\nacceptanceCriteria: [a]", "must be a map"),
        ("intent: a\nacceptanceCriteria:\n  freeform:\n  - Note: b", "quote text"),
        ("intent: a\nacceptanceCriteria: {freeForm: [a]}", "the nearest is `freeform`"),
    ] {
        let findings = check(".harness/specs/draft.yaml", spec);
        assert_eq!(findings.len(), 1, "{spec}: {findings:?}");
        assert_has(&findings[0], expected);
    }
    assert_eq!(check(".harness/specs/draft.yaml", SPEC), [""; 0]);
    assert_has(&check(".harness/specs/other.yaml", SPEC)[0], "wrong-spec-hash");
}

#[test]
fn the_way_a_spec_is_saved_does_not_change_its_hash() {
    let spec = "intent: |\n  Grüße\n  an alle\nacceptanceCriteria:\n  freeform: [a]\n";
    assert_eq!(hash(&format!("\u{feff}{}", spec.replace('\n', "\r\n"))), hash(spec));
    let json = r#"{"acceptanceCriteria": {"freeform": ["a"]}, "intent": "Gr\u00fcße\nan alle\n"}"#;
    assert_eq!(hash(json), hash(spec));
}

#[test]
fn settings_that_could_never_pass_or_fail_are_refused() {
    let gate = |command: &str| json!({"gate": {"commands": [command]}});
    let refusal = |settings: Value| Workspace::<Pipeline>::describe(&settings).err();
    for command in ["a && b", "a | b", "CI=1 a", "a src/*.ts", "a \"$X\""] {
        assert_has(&refusal(gate(command)).unwrap(), "needs a shell");
    }
    assert_eq!(refusal(gate("sh -c 'cd web && a \"$X\"'")), None);
    assert_has(&refusal(json!({"gate": {"commands": []}})).unwrap(), "is empty");
    assert_has(&refusal(json!({"wiki": "."})).unwrap(), "a folder of its own");
}
