use harness_policy::testing::{edit, shell, write};

use super::*;

#[test]
fn phases_follow_in_order() {
    for (from, to, expected) in [
        ("Spec_Started", "Spec_Completed", "pass"),
        ("Spec_Started", "Spec_Blocked", "pass"),
        ("Spec_Blocked", "Spec_Started", "pass"),
        ("Spec_Completed", "Spec_Eval_Started", "pass"),
        ("Execute_Eval_Completed", "Execute_Started", "pass"),
        ("Spec_Started", "Spec_Eval_Started", "skipped-phase"),
        ("Spec_Completed", "Plan_Started", "skipped-phase"),
        ("Spec_Eval_Blocked", "Plan_Started", "skipped-phase"),
        ("Spec_Eval_Completed", "Plan_Started", "human-gate"),
        ("Spec_Eval_Completed", "Complete", "human-gate"),
        ("Spec_Started", "Spec_Done", "unknown-phase"),
    ] {
        assert_eq!(step(&mut at(from), to), expected, "{from} to {to}");
    }
}

#[test]
fn a_known_role_writes_only_its_own_values() {
    for (role, expected) in [
        ("project-evaluator", "pass"),
        ("general-purpose", "pass"),
        ("project-thinker", "wrong-role"),
        ("plugin:project-worker", "wrong-role"),
    ] {
        let mut space = at("Spec_Completed");
        space.cx.role = Some(role.to_owned());
        assert_eq!(step(&mut space, "Spec_Eval_Started"), expected, "{role}");
    }
}

#[test]
fn a_fragment_is_judged_by_its_result() {
    let source = "---\r\ntask: 7\r\nhuman_gates: [Spec_Eval, G6]\r\n---\r\nPhase: Spec_Eval_Completed\r\nNotes";
    for (old, new, expected) in [
        ("Spec_Eval_C", "Plan_C", "human-gate"),
        ("Spec_Eval, ", "", "gates-changed"),
        ("human_gates: [Spec_Eval, G6]\n", "", "gates-changed"),
        ("task: 7", "task: 8", "human-gate"),
        ("G6", "Verify", "pass"),
        ("Notes\n", "More notes\n", "pass"),
        ("G6]", "G6", "unreadable-phase-file"),
        ("", "Phase: Plan_Started\n", "unreadable-phase-file"),
        ("Phase:  Spec_Eval_Completed", "Phase: Plan_Started", "opaque-phase-write"),
    ] {
        assert_eq!(judged(&mut with_phase_file(source), edit(PHASE, old, new)), expected, "{old}");
    }
}

#[test]
fn one_call_cannot_change_the_work_and_use_its_approval() {
    let mut space = at("Spec_Eval_Completed");
    space.write(&product("Spec"), "spec");
    on_project(&mut space, "approve");
    let mut call = write(PHASE, &text("Plan_Started"));
    call.writes.push(space.cx.absolute(&product("Spec")));
    assert_eq!(judged(&mut space, call), "human-gate");
}

#[test]
fn a_new_project_begins_at_the_beginning() {
    let (mut space, path) = (at("Spec_Started"), "Ops/Projects/Ops_X/Ops_X_Phase.md");
    assert_eq!(judged(&mut space, write(path, "Phase: Create_Completed")), "pass");
    assert_eq!(judged(&mut space, write(path, "Phase: Plan_Started")), "skipped-phase");
    assert_eq!(judged(&mut space, write("docs/Projects/moon/design_phase.md", "Notes")), "pass");
}

#[test]
fn stores_and_configuration_are_protected_before_they_exist() {
    let mut space = at("Spec_Started");
    for path in [
        ".harness/config.json",
        ".pi/harness/config.json",
        ".harness/gates/Forge_App.json",
        ".harness/todos/items/a/a-1.json",
        "~/.config/harness-host/config.json",
    ] {
        assert_eq!(judged(&mut space, write(path, "{}")), "protected-file", "{path}");
    }
    assert_eq!(judged(&mut space, write(".harness/notes.md", "")), "pass");
}

#[test]
fn only_a_complete_project_may_be_removed() {
    for (value, expected) in
        [("Verify_Completed", "protected-file"), ("Complete_Completed", "pass")]
    {
        for path in [PHASE, FOLDER, "Forge", "*", "F?rge/*/*", ".."] {
            let mut space = at(value);
            let call = removing(path);
            assert_eq!(judged(&mut space, call), expected, "{value} {path}");
        }
    }
}

#[test]
fn only_what_a_line_is_sure_to_change_is_refused() {
    for (path, expected) in [
        (PHASE, "opaque-phase-write"),
        ("Forge/*/*/*.md", "opaque-phase-write"),
        ("**/*.md", "opaque-phase-write"),
        (".harness/**/*.bak", "pass"),
        (".harness/gates.toml", "protected-file"),
        (".harness/gates/*", "protected-file"),
        ("*/gates/*", "pass"),
        ("Forge/*/*/*_Spec.md", "pass"),
        ("$dir/Projects/x", "pass"),
        (FOLDER, "pass"),
        (".harness/todos", "pass"),
        (".", "pass"),
    ] {
        let mut space = at("Spec_Eval_Completed");
        next(&mut space);
        let call = shell(&format!("sed -i s/Spec_Eval/Plan/ {path}"));
        assert_eq!(judged(&mut space, call), expected, "{path}");
    }
}

#[test]
fn an_edit_that_would_be_huge_is_refused_without_being_made() {
    let mut call = edit(PHASE, "e", &"e".repeat(500_000));
    call.input = r#"{"replace_all":true}"#.to_owned();
    let verdict = at("Spec_Started").tool_call(call);
    assert!(verdict.findings[0].message.ends_with("at most 1 MB"));
}

#[test]
fn a_linked_department_is_guarded_by_either_path() {
    let mut space = Space::default();
    let real = format!("teams/{PHASE}");
    space.write(&real, text("Spec_Eval_Completed"));
    harness_policy::files::link("Forge", "teams/Forge").unwrap();
    for path in [PHASE, &real] {
        assert_eq!(judged(&mut space, write(path, &text("Plan_Started"))), "human-gate");
    }
    space.write(&real, text("Spec_Started"));
    for path in [PHASE, &real] {
        assert_eq!(judged(&mut space, write(path, &(text("Spec_Started") + "A note.\n"))), "pass");
    }
}
