use super::*;

#[test]
fn only_a_session_of_the_project_gets_its_packet() {
    for (prompt, belongs) in [
        ("Go on with Forge/App.", true),
        ("look at `forge_app`", true),
        ("fix @Forge_App_Spec_Eval_1.md", true),
        ("see Forge/Projects/Forge_App/notes.md", true),
        ("Fix the App in the Forge", false),
        ("Go on with Forge/Apple and Forge_App_Two", false),
    ] {
        let verdict = at("Spec_Eval_Completed").prompt(prompt);
        assert_eq!(verdict.context.is_some(), belongs, "{prompt}");
        assert_eq!(verdict.findings.is_empty(), !belongs);
    }
}

#[test]
fn the_packet_is_rebuilt_after_a_compaction() {
    let mut space = at("Spec_Started");
    assert_eq!(space.session("compact").context, None);
    space.tool_result(testing::write(PHASE, &text("Spec_Started")).succeeds(""));
    let question = json!({"title": "Which store?", "options": ["SQL", "files"], "project": NAME});
    let id = run(&mut space, "createTodoItem", question)["id"].as_str().unwrap().to_owned();
    let expected = format!(
        "Department: Forge
Project: Forge/App
Current Phase: Spec_Started
Responsible Bot / Agent Role: project-thinker
Skill: project-thinker
Work-Product Path or Link: Forge/Projects/Forge_App/Forge_App_Spec.md
Status: started
Next Action: project-thinker finishes Spec, then sets Spec_Completed or Spec_Blocked.
User Decision Needed: yes: Which store? SQL / files (todo {id})
Spawned Job ID: none
Run / Cost Evidence: unavailable"
    );
    assert_eq!(space.session("compact").context.unwrap(), expected);
    space.new_session("other");
    assert_eq!(space.prompt("go on").context, None);
    space.cx.cwd = space.cx.absolute(FOLDER);
    assert_eq!(space.prompt("go on").context.unwrap(), expected);
}

#[test]
fn a_waiting_project_is_not_handed_in() {
    let mut space = at("Verify_Completed");
    assert_eq!(space.mc_ready("#7", "", &[]).decision, Decision::Block);
    assert_eq!(space.mc_ready("77", "", &[]).decision, Decision::Pass);
    space.prompt(NAME);
    assert_eq!(space.mc_ready("77", "", &[]).decision, Decision::Block);
    on_project(&mut space, "approve");
    assert_eq!(space.mc_ready("7", "", &[]).decision, Decision::Pass);

    let mut broken = with_phase_file("---\ntask: '7'\nhuman_gates: [\n---\n");
    assert_eq!(broken.mc_ready("7", "", &[]).findings[0].rule, "unreadable-phase-file");
    assert_eq!(broken.mc_ready("8", "", &[]).decision, Decision::Pass);
}

fn asked() -> (Space, String) {
    let mut space = at("Spec_Eval_Completed");
    space.cx.interactive = true;
    space.prompt(NAME);
    let id = space.take_questions().remove(0).id;
    (space, id)
}

#[test]
fn a_person_who_is_present_is_asked() {
    let (mut space, id) = asked();
    space.answer("model", &id, Ok("Approve"));
    assert_eq!(inbox(&mut space).len(), 1);
    assert!(space.answer("person", &id, Ok("Approve")).context.unwrap().contains("Dispatch Plan"));

    let (mut space, id) = asked();
    space.answer("person", &id, Ok("Reject"));
    let why = space.take_questions().remove(0).id;
    assert!(space.answer("person", &why, Ok("too vague")).context.unwrap().contains("too vague"));

    let (mut space, id) = asked();
    space.answer("person", &id, Err("dismissed"));
    assert!(space.prompt("go on").notice.is_some() && space.take_questions().is_empty());
}

#[test]
fn an_answer_counts_only_for_what_was_shown() {
    let (mut space, id) = asked();
    space.write(&product("Spec"), "changed meanwhile");
    assert!(
        space.answer("person", &id, Ok("Approve")).notice.unwrap().contains("nothing was recorded")
    );
    assert_eq!(next(&mut space), "gate Spec_Eval");
}
