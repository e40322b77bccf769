use super::*;

fn create(space: &mut Space, name: &str) -> Result<String, String> {
    space.command("create", json!({"project": name})).map(|reply| reply.text)
}

#[test]
fn create_writes_a_phase_file_that_routes() {
    let mut space = Space::default();
    run(&mut space, "create", json!({"project": NAME, "gates": ["verify,G1"], "task": "a: b"}));
    let expected = "---\nproject: Forge/App\nowner: user\ntask: \"a: b\"\nhuman_gates: [Vision_Eval, Verify]\n---\n\n# Forge/App\n\nPhase: Create_Completed\n";
    assert_eq!(space.read(PHASE).unwrap(), expected);
    assert_eq!(next(&mut space), "dispatch Vision");
}

#[test]
fn names_are_qualified_and_unique() {
    let mut space = at("Vision_Started");
    space.write("src/main.rs", "");
    assert!(create(&mut space, "Web_Shop").unwrap().starts_with("Created Forge/Web_Shop"));
    for taken in ["Forge/App", "forge/APP", "Forge_Web/Shop", "Forge_App"] {
        assert!(create(&mut space, taken).unwrap_err().contains("already exists"), "{taken}");
    }
    create(&mut space, "Sales/App").unwrap();
    let refusal = create(&mut space, "Site").unwrap_err();
    assert_eq!(refusal, "`Site` needs a department; choose one of Forge/Site, Sales/Site");
    assert!(create(&mut space, "Sales_Site").unwrap().starts_with("Created Sales/Site"));
    assert!(space.command("route", json!({"project": "App"})).unwrap_err().contains("several"));
    for bad in ["../App", "Forge/a/b", "Forge/", "", "Forge/a b"] {
        assert!(create(&mut space, bad).unwrap_err().contains("cannot be part"), "{bad}");
    }
}

#[test]
fn set_leaves_the_rest_as_it_was() {
    const BODY: &str = "Phase: Vision_Started\n";
    for (before, gates, after) in [
        (
            "---\na: 1 # x\nhuman_gates: [G1] # y\nb: 2\n---\n",
            "G2",
            "---\na: 1 # x\nhuman_gates: [Research] # y\nb: 2\n---\n",
        ),
        (
            "---\r\nhuman_gates:\r\n  - Oops\r\nb: 2\r\n---\r\n",
            "G6 G2",
            "---\r\nhuman_gates:\r\n  - Research\r\n  - Verify\r\nb: 2\r\n---\r\n",
        ),
        ("---\nhuman_gates:\n- G1\n- G2\n# z\n---\n", "none", "---\nhuman_gates: []\n# z\n---\n"),
        (
            "---\nhuman_gates: # a\n  - Verify # b\n  # c\n  - G1\n---\n",
            "G6 G7",
            "---\nhuman_gates: # a\n  - Verify # b\n  # c\n  - Extract_Eval\n---\n",
        ),
        (
            "---\nhuman_gates: # a\n  # b\n  - G1\n---\n",
            "none",
            "---\nhuman_gates: [] # a\n  # b\n---\n",
        ),
        ("---\nhuman_gates:\nb: 2\n---\n", "G6", "---\nhuman_gates: [Verify]\nb: 2\n---\n"),
        ("---\nb: 2\n---\n", "G6", "---\nb: 2\nhuman_gates: [Verify]\n---\n"),
        ("\u{feff}# App\n", "G6", "\u{feff}---\nhuman_gates: [Verify]\n---\n# App\n"),
    ] {
        let mut space = with_phase_file(&format!("{before}{BODY}"));
        run(&mut space, "set", json!({"project": NAME, "names": [gates]}));
        assert_eq!(space.read(PHASE).unwrap(), format!("{after}{BODY}"));
    }
}

#[test]
fn removing_a_gate_withdraws_its_todo() {
    let mut space = at("Verify_Completed");
    assert_eq!(next(&mut space), "gate Verify");
    run(&mut space, "set", json!({"project": NAME, "gates": ["none"]}));
    assert_eq!((inbox(&mut space).len(), next(&mut space).as_str()), (0, "dispatch Extract"));
}

#[test]
fn an_agent_decides_nothing() {
    let mut space = at("Verify_Completed");
    for (command, arguments) in [
        ("approve", json!({"project": NAME})),
        ("reject", json!({"project": NAME, "why": "x"})),
        ("set", json!({"project": NAME, "names": ["none"]})),
        ("mark", json!({"project": NAME, "value": "Extract_Started"})),
    ] {
        assert!(space.agent_command(command, arguments).unwrap_err().contains("a person"));
    }
}

#[test]
fn status_shows_the_way() {
    let mut space = at("Plan_Eval_Completed");
    space.write("Ops/Projects/Ops_X/Ops_X_Phase.md", "no value");
    space.write("docs/Projects/moon/design_phase.md", "No project of ours.");
    let text = space.command("status", json!({})).unwrap().text;
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(
        lines[0],
        "Forge/App  ● ● ● ● ● ●|● ●!○ ○ ○|○ ○ ○  Plan_Eval_Completed (gate: Plan_Eval)"
    );
    assert!(lines[1].ends_with("there is no `Phase:` line") && lines[2].is_empty(), "{text}");
    assert!(inbox(&mut space).is_empty());
}

#[test]
fn the_inventory_has_live_files_with_hashes() {
    let mut space = at("Spec_Started");
    for path in [
        ".agents/skills/a/SKILL.md",
        "Forge/Prompts/a.txt",
        "Forge/Skills/Templates/a.md",
        "Forge/Archive/Prompts/b.md",
        "src/a.md",
        &product("Spec"),
    ] {
        space.write(path, "x");
    }
    let listed = run(&mut space, "inventory", json!({}));
    let kinds: Vec<_> =
        listed.as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["phase-file", "prompt", "skill", "template", "work-product"]);
    assert_eq!(listed[1]["sha256"], policy_common::hash::sha256("x"));
}

#[test]
fn only_an_approver_decides() {
    for approver in ["Ada", "'@ada'", "[bo, ada]", "bo, ada"] {
        let source = format!("---\napprover: {approver}\n---\nPhase: Verify_Completed\n");
        let mut space = with_phase_file(&source);
        space.cx.interactive = true;
        assert!(space.prompt(NAME).notice.is_some() && space.take_questions().is_empty());
        for (command, arguments) in [
            ("approve", json!({"project": NAME})),
            ("reject", json!({"project": NAME, "why": "x"})),
            ("set", json!({"project": NAME, "names": ["none"]})),
        ] {
            assert!(space.command(command, arguments).unwrap_err().contains("and you are user"));
        }
        let taken_over = testing::edit(PHASE, approver, "user");
        assert_eq!(judged(&mut space, taken_over), "gates-changed");

        space.write(PHASE, "Phase: Extract_Started\n");
        assert!(space.command("accept", json!({"project": NAME})).is_err());
        space.write(PHASE, source).cx.user = "ada".to_owned();
        assert_eq!(on_project(&mut space, "approve")["by"], "ada");
    }
}

#[test]
fn check_audits_the_gates_that_a_project_is_past() {
    let audit = |space: &mut Space| -> Vec<String> {
        let findings = space.check(&[PHASE]).into_iter().filter(|it| it.rule == "unapproved-gate");
        findings.map(|finding| finding.message).collect()
    };
    let mut space = at("Spec_Eval_Completed");
    assert_eq!(audit(&mut space), [""; 0]);
    on_project(&mut space, "approve");
    space.write(PHASE, text("Extract_Started"));
    let expected = "Forge/App is at Extract_Started, with no approval of Plan_Eval, Verify";
    assert_eq!(audit(&mut space), [expected]);
    // A gate that is set behind the project was never due.
    run(&mut space, "set", json!({"project": NAME, "names": ["G1,G3,G4,G6"]}));
    assert_eq!(audit(&mut space), [expected]);
    assert_eq!(on_project(&mut space, "accept")["gates"], json!(["Plan_Eval", "Verify"]));
    assert_eq!(audit(&mut space), [""; 0]);
}

#[test]
fn a_bare_name_needs_no_department() {
    for folders in [&["src"][..], &["Sources", "Tests"]] {
        let mut space = Space::default();
        folders.iter().for_each(|folder| _ = space.write(&format!("{folder}/a"), ""));
        for name in ["Discounts", "Returns"] {
            let said = create(&mut space, name).unwrap();
            assert!(said.starts_with(&format!("Created General/{name}")), "{said}");
            assert_eq!(run(&mut space, "route", json!({"project": name}))["phase"], "Vision");
        }
    }
}

#[test]
fn a_new_project_offers_its_gates() {
    let mut space = Space::default();
    space.cx.interactive = true;
    assert!(create(&mut space, NAME).unwrap().contains("G2 Research"));
    let (id, created) = (space.take_questions().remove(0).id, space.read(PHASE));
    space.answer("person", &id, Ok(" "));
    space.answer("model", &id, Ok("none"));
    assert!(space.answer("person", &id, Ok("G9")).notice.unwrap().contains("not a gate point"));
    assert_eq!(space.read(PHASE), created);
    space.answer("person", &id, Ok("g2 verify"));
    assert!(space.read(PHASE).unwrap().contains("[Research, Verify]"));

    run(&mut space, "create", json!({"project": "Other", "gates": ["G1"]}));
    assert!(space.take_questions().is_empty());
}
