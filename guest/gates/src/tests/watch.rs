//! What is noticed after the fact.

use harness_policy::testing::shell;
use harness_policy::{Verdict, files};

use super::*;

const RECORDS: &str = ".harness/gates/Forge_App.json";
const RULE: &str = "undecided-change";

fn waiting() -> Space {
    let mut space = at("Spec_Eval_Completed");
    assert_eq!(next(&mut space), "gate Spec_Eval");
    space
}

/// An agent runs a line of which the host can predict nothing.
fn script(space: &mut Space, line: &str, effect: impl FnOnce(&mut Space)) -> Verdict {
    assert_eq!(judged(space, shell(line)), "pass");
    effect(space);
    space.tool_result(shell(line).succeeds(""))
}

fn moves_to(value: &str) -> impl FnOnce(&mut Space) {
    move |space| _ = space.write(PHASE, text(value))
}

fn remove(path: &str) {
    match files::list_dir(path) {
        Ok(entries) => entries.iter().for_each(|it| remove(&format!("{path}/{}", it.name))),
        Err(_) => files::remove(path).unwrap(),
    }
}

fn is_ready(space: &mut Space) -> bool {
    space.mc_ready("7", "", &[]).decision == Decision::Pass
}

fn restore(space: &mut Space) -> String {
    space.agent_command("restore", json!({"project": NAME})).unwrap().text
}

type Harm = (&'static str, fn(&mut Space));

const HARMS: [Harm; 7] = [
    ("though nobody approved Spec_Eval", |space| moves_to("Plan_Started")(space)),
    ("though nobody approved Spec_Eval", |space| _ = space.write(PHASE, "Phase: Complete")),
    ("Forge_App_Phase.md is gone", |_| remove(PHASE)),
    ("now cannot be read", |space| _ = space.write(PHASE, "")),
    ("its `task` is no longer 7", |space| _ = space.write(PHASE, "Phase: Spec_Eval_Completed")),
    ("no longer among its `human_gates`", |space| {
        space.write(PHASE, "---\ntask: 7\nhuman_gates: []\n---\nPhase: Spec_Eval_Completed");
    }),
    ("Forge_App.json cannot be read", |space| _ = space.write(RECORDS, "")),
];

#[test]
fn a_change_is_told_once_and_held_until_it_is_put_back() {
    for (words, harm) in HARMS {
        let mut space = waiting();
        let verdict = script(&mut space, "make", harm);
        assert_eq!((verdict.decision, verdict.findings[0].rule.as_str()), (Decision::Block, RULE));
        let notice = verdict.notice.unwrap();
        assert!(notice.contains(words) && notice.contains("gates restore Forge/App"), "{notice}");
        assert_eq!(script(&mut space, "ls", |_| {}).findings, []);

        space.new_session("other");
        assert!(!is_ready(&mut space), "{words}");
        assert_eq!(space.mc_ready("8", "", &[]).decision, Decision::Pass);
        assert!(on_project(&mut space, "route")["error"].as_str().unwrap().contains(words));
        assert!(space.command("status", json!({})).unwrap().text.contains(words));
        assert_eq!(inbox(&mut space).len(), 1);
        assert_eq!(step(&mut space, "Spec_Started"), RULE);
        assert!(space.agent_command("accept", json!({"project": NAME})).is_err());
        assert!(space.agent_command("create", json!({"project": NAME})).is_err());

        assert!(restore(&mut space).starts_with("Put back"));
        assert_eq!(space.read(PHASE).unwrap(), text("Spec_Eval_Completed"));
        assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("gate Spec_Eval", 1));
    }
}

#[test]
fn the_projects_own_records_hold_it_where_the_policy_has_no_folder() {
    for (words, harm) in &HARMS[..6] {
        let mut space = at("Spec_Eval_Completed");
        space.cx.extra = "{}".to_owned();
        next(&mut space);
        // Without the folder, only a line that speaks of projects starts the policy.
        assert!(script(&mut space, "./tidy Forge/Projects", harm).notice.unwrap().contains(words));
        assert!(!is_ready(&mut space), "{words}");
        assert_eq!(inbox(&mut space).len(), 1);
        on_project(&mut space, "accept");
        assert!(!space.command("status", json!({})).unwrap().text.contains("waited"), "{words}");
    }
}

#[test]
fn check_names_a_project_that_moved_or_is_gone() {
    let (mut space, other) = (waiting(), "Ops/Projects/Ops_X/Ops_X_Phase.md");
    space.write(other, "Phase: Vision_Started").write(PHASE, text("Plan_Started"));
    let rules = |space: &mut Space, path| -> Vec<_> {
        space.check(&[path]).into_iter().map(|finding| finding.rule).collect()
    };
    assert_eq!((rules(&mut space, PHASE), rules(&mut space, other)), (vec![RULE.into()], vec![]));
    remove(PHASE);
    assert_eq!(rules(&mut space, other), [RULE]);
}

#[test]
fn a_person_accepts_the_new_state() {
    for command in ["accept", "approve"] {
        let mut space = waiting();
        space.write(PHASE, text("Plan_Started"));
        assert_eq!(on_project(&mut space, command)["gates"], json!(["Spec_Eval"]));
        assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("wait Plan", 0));
        assert!(is_ready(&mut space) && space.check(&[PHASE]).is_empty());

        let mut space = waiting();
        remove(PHASE);
        on_project(&mut space, command);
        assert!(is_ready(&mut space) && inbox(&mut space).is_empty());
    }
    assert!(
        waiting().command("accept", json!({"project": NAME})).unwrap_err().contains("not held")
    );
}

#[test]
fn what_restore_replaces_is_kept_and_an_edit_may_undo_a_change_too() {
    let mut space = waiting();
    space.write(PHASE, text("Plan_Started") + "A person's note\n");
    let said = restore(&mut space);
    let aside = said.lines().next().unwrap().rsplit(' ').next().unwrap();
    assert!(space.read(aside).unwrap().contains("A person's note"));

    space.write(PHASE, text("Plan_Started"));
    assert_eq!(step(&mut space, "Spec_Eval_Completed"), "pass");
    assert_eq!(next(&mut space), "gate Spec_Eval");
}

#[test]
fn a_lost_todo_is_filed_again_and_lost_decisions_hold() {
    let mut space = waiting();
    let verdict = script(&mut space, "git clean -fd", |_| remove(".harness"));
    assert!(verdict.notice.unwrap().contains("its todo, is gone"));
    assert!(on_project(&mut space, "route")["warnings"].to_string().contains("its todo, is gone"));
    assert_eq!(inbox(&mut space).len(), 1);

    on_project(&mut space, "approve");
    space.write(PHASE, text("Plan_Eval_Completed"));
    assert_eq!(next(&mut space), "gate Plan_Eval");
    let records = space.read(RECORDS);
    let verdict = script(&mut space, "git clean -fd", |_| remove(".harness"));
    assert!(verdict.notice.unwrap().contains("decisions are gone"));
    assert_eq!(next(&mut space), "blocked Plan_Eval");
    restore(&mut space);
    assert_eq!((space.read(RECORDS), inbox(&mut space).len()), (records, 1));
}

#[test]
fn a_project_that_nobody_routed_is_watched_from_the_start_of_a_session() {
    let mut space = at("Spec_Eval_Completed");
    assert_eq!(space.session("start").findings, []);
    assert!(files::stat(".harness").is_err());
    assert_eq!(script(&mut space, "make", moves_to("Plan_Started")).decision, Decision::Block);
}

#[test]
fn a_line_that_speaks_of_phases_cannot_jump_a_gate_that_is_still_ahead() {
    let line = "./replace Spec_Started";
    let mut space = at("Spec_Started");
    assert_eq!(script(&mut space, line, moves_to("Spec_Completed")).findings, []);
    assert_eq!(script(&mut space, line, moves_to("Plan_Started")).decision, Decision::Block);
    assert!(!is_ready(&mut space));
    restore(&mut space);
    assert_eq!(next(&mut space), "dispatch Spec_Eval");
    // Nothing waits, so a person's edit is their own affair.
    space.write(PHASE, text("Plan_Started"));
    assert!(script(&mut space, line, |_| {}).findings.is_empty() && is_ready(&mut space));
}

#[test]
fn going_back_from_a_gate_is_for_an_edit_or_a_person() {
    let mut space = waiting();
    assert_eq!(script(&mut space, "make", moves_to("Spec_Started")).decision, Decision::Block);
    assert!(!is_ready(&mut space));

    let mut space = waiting();
    space.write(PHASE, text("Spec_Started")).prompt("Fix the build");
    assert_eq!(script(&mut space, "make", |_| {}).findings, []);
    assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("wait Spec", 0));
}

#[test]
fn deleting_reports_does_not_end_a_stop() {
    let mut space = at("Execute_Eval_Completed");
    for round in 1..=3 {
        space.write(&product(&format!("Execute_Eval_{round}")), "verdict: fail");
    }
    assert_eq!(next(&mut space), "blocked Execute_Eval");
    let verdict = script(&mut space, "make", |_| remove(&product("Execute_Eval_3")));
    assert!(verdict.notice.unwrap().contains("its reports no longer stop it"));
    assert!(!is_ready(&mut space));
}

#[test]
fn a_decision_counts_unless_an_agents_line_made_it() {
    let approves = |space: &mut Space| _ = on_project(space, "approve");
    let mut space = waiting();
    assert!(script(&mut space, "sleep 99", approves).findings.is_empty() && is_ready(&mut space));

    let mut space = waiting();
    let verdict = script(&mut space, r#"python -c "run([host, 'gates', 'approve'])""#, approves);
    assert!(verdict.notice.unwrap().contains("an agent's command recorded a decision"));
    assert!(!is_ready(&mut space));
    restore(&mut space);
    assert_eq!((next(&mut space).as_str(), inbox(&mut space).len()), ("gate Spec_Eval", 1));
}

#[test]
fn a_teammates_decision_arrives_without_alarm() {
    let moved_on = text("Plan_Started");
    let ungated = "---\ntask: 7\nhuman_gates: []\n---\nPhase: Plan_Started\n";
    for (command, arguments, phase_file, is_sound) in [
        ("approve", json!({"project": NAME}), moved_on.as_str(), true),
        ("set", json!({"project": NAME, "names": ["none"]}), ungated, true),
        ("reject", json!({"project": NAME, "why": "no"}), &text("Spec_Started"), true),
        ("reject", json!({"project": NAME, "why": "no"}), &moved_on, false),
        ("approve", json!({"project": NAME}), &text("Execute_Started"), false),
    ] {
        let mut theirs = waiting();
        run(&mut theirs, command, arguments);
        let records = theirs.read(RECORDS).unwrap();
        let mut space = waiting();
        let pulled = |space: &mut Space| _ = space.write(RECORDS, records).write(PHASE, phase_file);
        assert_eq!(
            script(&mut space, "git pull", pulled).findings.is_empty(),
            is_sound,
            "{command}"
        );
        assert_eq!(is_ready(&mut space), is_sound && command != "reject");
    }
}

#[test]
fn a_branch_without_the_project_raises_no_alarm_and_takes_no_hand_in() {
    let mut space = at("Spec_Eval_Completed");
    next(space.commit("feature"));
    let switch = |space: &mut Space| {
        [PHASE, ".harness"].into_iter().for_each(remove);
        space.commit("main");
    };
    assert_eq!(script(&mut space, "git switch main", switch).findings, []);
    assert!(space.mc_ready("7", "", &[]).findings[0].message.contains("on `feature`"));
    on_project(&mut space, "accept");
    assert!(is_ready(&mut space) && space.read(RECORDS).is_none());
}

#[test]
fn a_commit_or_a_new_branch_explains_nothing() {
    for branch in ["main", "other"] {
        let mut space = at("Spec_Eval_Completed");
        next(space.commit("main"));
        let commit =
            |space: &mut Space| _ = space.write(PHASE, text("Plan_Started")).commit(branch);
        assert_eq!(script(&mut space, "git switch", commit).decision, Decision::Block);
    }
    let mut space = at("Spec_Eval_Completed");
    next(space.commit("main"));
    let commit = |space: &mut Space| {
        remove(PHASE);
        space.commit("main");
    };
    assert_eq!(script(&mut space, "git commit -a", commit).decision, Decision::Block);
}

#[test]
fn a_shell_result_starts_the_policy_only_until_a_gate_is_passed() {
    let events = Space::describe(&json!({})).unwrap().events;
    let of_tools = events.iter().filter(|it| it.event.starts_with("tool_"));
    let unworded: Vec<_> = of_tools.filter(|it| it.mentions.is_empty()).collect();
    assert!(
        matches!(unworded[..], [it] if it.event == "tool_result:shell" && it.files == ["$own/stops/*"])
    );

    let mut space = waiting();
    let sightings = || files::list_dir("~/.own/stops").unwrap().len();
    assert_eq!(sightings(), 1);
    on_project(&mut space, "approve");
    run(&mut space, "mark", json!({"project": NAME, "value": "Plan_Started"}));
    assert_eq!(sightings(), 0);
}

#[test]
fn a_gate_is_not_left_by_losing_its_report_but_a_new_one_may_fail() {
    let report = |round: u8| product(&format!("Spec_Eval_{round}"));
    let passed = || {
        let mut space = at("Spec_Eval_Completed");
        space.write(&report(1), "verdict: fail").write(&report(2), "verdict: pass");
        assert_eq!(next(&mut space), "gate Spec_Eval");
        space
    };
    let mut space = passed();
    assert_eq!(script(&mut space, "make", |_| remove(&report(2))).decision, Decision::Block);
    assert!(!is_ready(&mut space));
    space.write(&report(2), "verdict: pass\n\nWritten again.");
    assert_eq!(next(&mut space), "gate Spec_Eval");

    let mut space = passed();
    let fails = |space: &mut Space| _ = space.write(&report(3), "verdict: fail");
    assert_eq!(script(&mut space, "make", fails).findings, []);
    assert_eq!(next(&mut space), "dispatch Spec");
}

#[test]
fn an_approval_that_a_failing_report_overtook_opens_no_gate() {
    let mut space = waiting();
    on_project(&mut space, "approve");
    space.write(&product("Spec_Eval_1"), "verdict: fail");
    let verdict = script(&mut space, "./set Plan_Started", moves_to("Plan_Started"));
    assert_eq!(verdict.decision, Decision::Block);
}

const WAYS_BACK: [fn(&mut Space); 3] = [
    |space| _ = run(space, "reject", json!({"project": NAME, "why": "no"})),
    |space| _ = run(space, "mark", json!({"project": NAME, "value": "Spec_Started"})),
    |space| _ = space.write(&product("Spec_Eval_1"), "verdict: fail"),
];

fn gone_back() -> impl Iterator<Item = Space> {
    WAYS_BACK.into_iter().map(|goes_back| {
        let mut space = waiting();
        goes_back(&mut space);
        assert!(!is_ready(&mut space) && next(&mut space).ends_with(" Spec"));
        space
    })
}

#[test]
fn a_gate_that_was_reached_stands_until_it_is_approved() {
    for mut space in gone_back() {
        assert_eq!(script(&mut space, "make", moves_to("Spec_Completed")).findings, []);
        assert_eq!(script(&mut space, "make", moves_to("Plan_Started")).decision, Decision::Block);
        restore(&mut space);
        assert!(next(&mut space) == "dispatch Spec_Eval" && !is_ready(&mut space));
        space.write(&product("Spec_Eval_2"), "verdict: pass");
        assert_eq!(step(&mut space, "Spec_Eval_Completed"), "pass");
        on_project(&mut space, "approve");
        assert_eq!(script(&mut space, "make", moves_to("Plan_Started")).findings, []);
        assert!(is_ready(&mut space));
    }
}

#[test]
fn a_person_may_drop_the_work_or_the_gate_that_it_went_back_from() {
    for mut space in gone_back() {
        assert_eq!(script(&mut space, "make", |_| remove(PHASE)).findings, []);
        assert!(!is_ready(&mut space));
        on_project(&mut space, "accept");
        assert!(is_ready(&mut space));
    }
    for mut space in gone_back() {
        run(&mut space, "set", json!({"project": NAME, "names": ["none"]}));
        assert!(is_ready(&mut space));
    }
}
