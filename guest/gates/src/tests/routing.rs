use super::*;

#[test]
fn each_value_routes() {
    for (value, expected, role) in [
        ("Create_Completed", "dispatch Vision", "project-thinker"),
        ("Vision_Started", "wait Vision", "project-thinker"),
        ("Vision_Eval_Completed", "dispatch Research", "project-thinker"),
        ("Spec_Completed", "dispatch Spec_Eval", "project-evaluator"),
        ("Spec_Eval_Completed", "gate Spec_Eval", "project-evaluator"),
        ("Execute_Blocked", "blocked Execute", "project-worker"),
        ("Execute_Eval_Completed", "dispatch Verify", "project-evaluator"),
        ("Verify_Completed", "gate Verify", "project-evaluator"),
        ("Extract_Eval_Completed", "dispatch Complete", "project-runner"),
        ("Complete_Completed", "complete Complete", "project-runner"),
        ("Complete", "complete Complete", "project-runner"),
    ] {
        let mut space = at(value);
        assert_eq!(next(&mut space), expected, "{value}");
        assert_eq!(on_project(&mut space, "route")["role"], role, "{value}");
    }
}

#[test]
fn a_phase_file_reads_as_people_write_it() {
    for source in [
        "---\nhuman_gates: [Research]\nPhase: Research_Completed\n---\n",
        "\u{feff}---\r\nhuman_gates:\r\n  - Research\r\n---\r\nPhase: Research_Completed\r\n",
        "\n---\nHuman-Gates: [g2]\n---\n**Phase:** `research_completed`  ",
        "---\nhuman_gates: ['Research']\n---\n- Phase: Research_Completed",
        "---\nhuman_gates: [G2]\n---\n```\nPhase: Plan_Started\n```\nPhase: Research_Completed\n\n- Phase: Vision_Started\n",
    ] {
        assert_eq!(next(&mut with_phase_file(source)), "gate Research", "{source:?}");
    }
    let mut none = with_phase_file("---\nhuman_gates: []\n---\nPhase: Spec_Eval_Completed");
    assert_eq!(next(&mut none), "dispatch Plan");
}

#[test]
fn an_unreadable_phase_file_stops_with_its_cause() {
    for (head, cause) in [
        ("---\nhuman_gates: [Spec_Eval\n---\n", "not valid YAML"),
        ("---\nhuman_gates: []\n", "no closing `---`"),
        ("---\nhuman_gates:\n---\n", "is empty, not a list"),
        ("---\nhuman_gates: Verify\n---\n", "is text, not a list"),
        ("---\nhuman_gates: [Spec_Evl]\n---\n", "did you mean `Spec_Eval`?"),
        ("---\nhuman_gate: [Research]\n---\n", "did you mean `human_gates`?"),
        ("---\nhuman_gates: []\nhumanGates: [G1]\n---\n", "given twice"),
        ("---\nmeta:\n  human_gates: [G2]\n---\n", "top-level key"),
        ("# App\nhuman_gates: [G2]\n", "top-level key"),
        ("---\nPhase: Plan_Started\n---\n", "keep one"),
    ] {
        let mut space = with_phase_file(&format!("{head}Phase: Research_Completed\n"));
        let reply = space.command("route", json!({"project": NAME})).unwrap();
        assert!(reply.notice.as_ref().unwrap().contains(cause), "{head:?}: {reply:?}");
        assert_eq!((reply.exit_code, next(&mut space).as_str()), (1, "blocked -"));
        assert_eq!(step(&mut space, "Spec_Started"), "unreadable-phase-file");
    }
}

#[test]
fn a_gate_has_one_todo_until_it_is_decided() {
    let mut space = at("Spec_Eval_Completed");
    space.write(&product("Spec"), "spec").write(&product("Spec_Eval_1"), "verdict: pass");
    let id = on_project(&mut space, "route")["todo"].clone();
    run(&mut space, "trashTodoItem", json!({"id": id}));
    assert_eq!(next(&mut space), "gate Spec_Eval");
    let [todo] = &inbox(&mut space)[..] else { panic!("one todo") };
    assert_eq!(todo["id"], id);
    assert_eq!(todo["links"], json!([product("Spec_Eval_1"), product("Spec")]));

    let approval = on_project(&mut space, "approve");
    assert_eq!(
        (&approval["by"], &approval["at"]),
        (&json!("user"), &json!("2026-05-05T21:26:00Z"))
    );
    assert_eq!(approval["workProducts"][product("Spec")], policy_common::hash::sha256("spec"));
    assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("dispatch Plan", 0));
    assert!(
        space
            .command("approve", json!({"project": NAME}))
            .unwrap_err()
            .contains("already approved")
    );
}

#[test]
fn an_approval_lapses_when_either_file_changes() {
    for changed in ["Spec", "Spec_Eval_1", "Spec_2"] {
        let mut space = at("Spec_Eval_Completed");
        space.write(&product("Spec"), "spec").write(&product("Spec_Eval_1"), "verdict: pass");
        on_project(&mut space, "approve");
        space.write(&product(changed), "verdict: pass\nand more");
        assert_eq!(step(&mut space, "Plan_Started"), "human-gate", "{changed}");
        assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("gate Spec_Eval", 1));
    }
}

#[test]
fn an_approval_is_for_one_cycle() {
    let mut space = at("Spec_Eval_Completed");
    on_project(&mut space, "approve");
    for value in ["Plan_Started", "Spec_Started", "Spec_Completed", "Spec_Eval_Completed"] {
        assert_eq!(step(&mut space, value), "pass");
    }
    assert_eq!(step(&mut space, "Plan_Started"), "human-gate");
}

#[test]
fn a_rejection_sends_the_work_back_with_its_reason() {
    let mut space = at("Spec_Eval_Completed");
    run(&mut space, "reject", json!({"project": NAME, "why": "no limits"}));
    assert_eq!(next(&mut space), "dispatch Spec");
    assert_eq!(step(&mut space, "Plan_Started"), "skipped-phase");
    assert_eq!(step(&mut space, "Spec_Started"), "pass");
    assert!(on_project(&mut space, "route")["nextAction"].as_str().unwrap().contains("no limits"));
}

#[test]
fn the_third_failure_goes_to_a_person() {
    let mut space = at("Plan_Eval_Completed");
    let mut fail = |number: u32, verdict: &str| {
        space.write(&product(&format!("Plan_Eval_{number}")), verdict);
        next(&mut space)
    };
    assert_eq!(fail(8, "---\nverdict: fail\n---\n"), "dispatch Plan");
    assert_eq!(fail(9, "**Verdict:** FAIL"), "dispatch Plan");
    assert_eq!(fail(10, "## Verdict\n\nFailed: no tests"), "blocked Plan_Eval");
    assert_eq!(inbox(&mut space).len(), 1);
    assert_eq!(step(&mut space, "Plan_Started"), "project-blocked");

    run(&mut space, "reject", json!({"project": NAME, "why": "split it"}));
    for value in ["Plan_Started", "Plan_Completed", "Plan_Eval_Completed"] {
        assert_eq!(step(&mut space, value), "pass");
    }
    space.write(&product("Plan_Eval_11"), "verdict: fail");
    assert_eq!(next(&mut space), "dispatch Plan");
    space.write(&product("Plan_Eval_12"), "verdict: pass");
    assert_eq!(next(&mut space), "gate Plan_Eval");
}

#[test]
fn a_missing_report_warns_and_an_odd_verdict_stops() {
    let mut space = at("Vision_Eval_Completed");
    let route = on_project(&mut space, "route");
    assert!(
        route["warnings"][0].as_str().unwrap().contains("Forge_App_Vision_Eval_1.md is missing")
    );
    for report in ["verdict: needs work", "# Report\rverdict: fail\r"] {
        space.write(&product("Vision_Eval_1"), report);
        assert_eq!(next(&mut space), "blocked Vision_Eval");
    }
}

#[test]
fn a_blocked_phase_keeps_the_todo_that_its_agent_filed() {
    let mut space = at("Execute_Blocked");
    let own = json!({"title": "Need a key", "kind": "blocked-phase", "project": "App", "phase": "Execute"});
    space.agent_command("createTodoItem", own).unwrap();
    assert_eq!(next(&mut space), "blocked Execute");
    assert_eq!(inbox(&mut space).len(), 1);
    on_project(&mut space, "approve");
    assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("dispatch Execute", 0));
}

#[test]
fn the_lifecycle_is_a_setting() {
    let lifecycle = json!([
        {"name": "Draft", "role": "writer"},
        {"name": "Review", "role": "editor", "judges": "Draft", "gate": "G1"},
        {"name": "Print", "role": "printer"},
    ]);
    let mut space = Space::with_settings(json!({"lifecycle": lifecycle, "maxRounds": 1}));
    space.write(PHASE, "Phase: Review_Completed");
    assert_eq!(next(&mut space), "gate Review");
    space.write(&product("Review_1"), "verdict: fail");
    assert_eq!(next(&mut space), "blocked Review");

    let backwards = json!([{"name": "A", "role": "a", "judges": "B"}, {"name": "B", "role": "b"}]);
    let refusal = Space::describe(&json!({"lifecycle": backwards})).unwrap_err();
    assert_eq!(refusal, "`lifecycle`: phase `A` must judge a phase that comes before it");
}

#[test]
fn approvals_of_a_later_release_are_refused_and_kept() {
    let mut space = at("Spec_Eval_Completed");
    space.write(".harness/gates/Forge_App.json", r#"{"version": 2}"#);
    assert!(space.command("approve", json!({"project": NAME})).unwrap_err().contains("version 2"));
    assert_eq!(next(&mut space), "blocked Spec_Eval");
    assert_eq!(space.read(".harness/gates/Forge_App.json").unwrap(), r#"{"version": 2}"#);
}

#[test]
fn a_stop_stands_where_its_todo_cannot_be_filed() {
    let id = on_project(&mut at("Spec_Eval_Completed"), "route")["todo"].clone();
    let mut space = at("Spec_Eval_Completed");
    let path = format!(".harness/todos/items/forge-app/{}.json", id.as_str().unwrap());
    space.write(&path, "<<<<<<< ours\n");
    assert_eq!(
        (next(&mut space), step(&mut space, "Plan_Started")),
        ("gate Spec_Eval".into(), "human-gate".into())
    );
    let verdict = space.mc_ready("7", "", &[]);
    assert_eq!(
        (verdict.decision, verdict.findings[1].rule.as_str()),
        (Decision::Block, "unrecorded-stop")
    );
}

#[test]
fn a_verdict_is_found_in_the_middle_of_a_long_log() {
    let log = "The verdict is not in yet, and verdicts vary.\n".repeat(30_000);
    let mut space = at("Vision_Eval_Completed");
    space.write(&product("Vision_Eval_1"), format!("{log}VERDICT: fail\n{log}"));
    assert_eq!(next(&mut space), "dispatch Vision");
    space.write(&product("Vision_Eval_1"), "Verdict: pass\n".repeat(20_001));
    assert!(on_project(&mut space, "route")["error"].as_str().unwrap().contains("its frontmatter"));
}

#[test]
fn a_verdict_is_read_wherever_a_report_puts_it() {
    let (passes, fails, stops) = ("dispatch Research", "dispatch Vision", "blocked Vision_Eval");
    for (report, expected) in [
        ("## R1\nVerdict: pass\n## R2\nVerdict: fail\n## All\nOverall verdict: fail", fails),
        ("## R1\nVerdict: fail\n## All\nFinal verdict: pass", passes),
        ("## R1\nVerdict: pass\n## R2\nVerdict: fail", fails),
        ("- Verdict: pass\n\n## 5. Verdict\n\nFail", fails),
        ("| Field | Value |\n|-|-|\n| **Verdict** | fail |", fails),
        ("> **Verdict: fail**", fails),
        ("```yaml\nverdict: fail\n```", fails),
        ("Evaluation verdict - FAIL", fails),
        ("---\nverdict: pass\n---\nVerdict: fail", passes),
        ("Verdict: pass\n\n> verdict: fail\n\n- Verdict: fail", passes),
        ("Previous verdict: fail\n\n| Verdict | pass |", passes),
        ("## Verdict\n\nAll is met.\n\nVerdict: pass (0 failed)", passes),
        ("verdict: pass | fail", stops),
        ("## Verdict\n\nNeeds work", stops),
    ] {
        let mut space = at("Vision_Eval_Completed");
        space.write(&product("Vision_Eval_1"), report);
        assert_eq!(next(&mut space), expected, "{report}");
    }
}
