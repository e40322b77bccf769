use super::*;

/// Each finding's rule and message, for one more file in a workspace with a project.
fn found(path: &str, contents: &str) -> Vec<String> {
    let mut space = at("Spec_Started");
    let findings = space.write(path, contents).check(&[path]);
    findings.iter().map(|it| format!("{}: {}", it.rule, it.message)).collect()
}

#[track_caller]
fn expect(path: &str, cases: &[(&str, &str)]) {
    for (contents, expected) in cases {
        assert_eq!(found(path, contents).join("\n"), *expected, "{contents}");
    }
}

#[test]
fn phase_files() {
    expect(
        PHASE,
        &[
            ("---\nowner: ada\napprover: pending\n---\nPhase: Spec_Started", ""),
            (
                "Phase: Plan_Startd",
                "unknown-phase: `Plan_Startd` is not a phase value; did you mean `Plan_Started`?",
            ),
            (
                "---\nhuman_gates: [Plan]\n---\nPhase: Plan_Started",
                "unknown-gate: `Plan` is not a gate point; did you mean `Plan_Eval`?",
            ),
            (
                "Phase: Spec_Eval",
                "unknown-phase: `Spec_Eval` is not a phase value; did you mean `Spec_Eval_Started`?",
            ),
            ("Phase: Spec_Started\n\n**Owner:**\n\nSome text.", "empty-owner: the owner is empty"),
            ("Phase: Spec_Started\r\n\r\nOwner:\r\nAda", ""),
            ("---\napprover: ''\n---\nPhase: Spec_Started", "empty-owner: the approver is empty"),
            (
                "Phase: Spec_Blocked",
                "blocked-without-todo: Spec is blocked, and no open todo tells anyone",
            ),
        ],
    );
    let mut space = at("Spec_Blocked");
    next(&mut space);
    assert_eq!(space.check(&[PHASE]), []);
}

#[test]
fn names() {
    let rules = |path: &str| found(path, "Phase: Plan_Started\nCost: unavailable").join("");
    for good in ["Plan_2", "Spec_Eval_10", "Execute_State", "Verification", "Audit_Results", "Runs"]
    {
        assert_eq!(rules(&product(good)), "", "{good}");
    }
    for bad in [
        product("Spec_Eval"),
        product("Visoin"),
        product("WIP"),
        product("Spec_Evaluation_1"),
        format!("{FOLDER}/Spec.md"),
    ] {
        assert!(rules(&bad).starts_with("work-product-name"), "{bad}");
    }
    assert!(
        rules("Ops/Projects/Site/Site_Phase.md").contains("does not start with its department")
    );
    assert!(rules("Forge/Projects/Forge_APP/Forge_APP_Phase.md").contains("shares its slug"));
}

#[test]
fn handoff_packets() {
    let packet = at("Spec_Eval_Completed").prompt(NAME).context.unwrap();
    let rows: String =
        packet.lines().map(|line| format!("| {} |\n", line.replacen(": ", " | ", 1))).collect();
    let table = format!("| Field | Value |\n|---|---|\n{rows}");
    expect(
        &product("Spec"),
        &[
            (&packet, ""),
            (&table, ""),
            ("## Handoff design\n\nStatus: draft\nProject: by mail", ""),
            (
                "Department: Forge\nProject: App\nPhase: Spec\nStatus: Draft\nNext action: review",
                "",
            ),
            (
                &table
                    .replace("Field | Value", "Item | Detail")
                    .replace("Skill | project-evaluator", "Skill | —"),
                "handoff-packet: the handoff packet lacks Skill",
            ),
            (
                &packet.replace("unavailable", "TBD"),
                "missing-run-evidence: the packet's Run / Cost Evidence is empty",
            ),
            (&format!("{packet}\n\n{packet}"), ""),
            (
                "Department: Forge\nProject: Forge/App\nPhase: Spec\nRole: thinker\nStatus: draft",
                "",
            ),
            (
                &packet.replace("Skill: project-evaluator\n", ""),
                "handoff-packet: the handoff packet lacks Skill",
            ),
            (
                &table.replace("decision-needed", "meh"),
                "handoff-packet: Status: `meh` is none of started, completed, blocked, evaluating, decision-needed",
            ),
            (
                &packet.replace("unavailable", ""),
                "missing-run-evidence: the packet's Run / Cost Evidence is empty",
            ),
        ],
    );
}

#[test]
fn ambiguities() {
    let row = |cells: &str| {
        format!(
            "## Ambiguities\n\n| Decision needed | Options | Owner | Status | Todo |\n|-|-|-|-|-|\n| Store | {cells} |\n"
        )
    };
    expect(
        &product("Spec"),
        &[
            (&row("a, b | ada | open | T-1"), ""),
            (&row("a, b | ada | resolved | "), ""),
            ("## Ambiguities\n\nNone.\n", ""),
            ("## Ambiguities\n### Store\nOwner: ada\nTodo: T-1\n#### Options\n- a\n- b\n", ""),
            (&row("- | - | - | -").replace("Store", "None identified"), ""),
            ("## Resolved ambiguities\n\n- The store is SQL.\n", ""),
            ("# Ambiguity cleanup\n\nOwner: ada\n\n| Step | File |\n|-|-|\n| a | b |\n", ""),
            (
                &row("a, b | ada | open | ").replace("Ambiguities", "Open questions"),
                "unrouted-ambiguity: this ambiguity has no todo",
            ),
            (
                "## Ambiguity 1\n\n- **Options:**\n  - a\n  - b\n- **Owner:** ada\n- **Todo:** T-1\n",
                "",
            ),
            (
                &row(" | | open | T-1"),
                "unrouted-ambiguity: this ambiguity has no owner and no options",
            ),
            (
                &row("a, b | ada | open | todo-0123456789"),
                "unrouted-ambiguity: this ambiguity has no todo in the store",
            ),
            (
                "## Ambiguities\n### Store\nOwner: ada\nOptions: a or b\n",
                "unrouted-ambiguity: this ambiguity has no todo",
            ),
            (
                "## Open ambiguities\n\n- Which store?\n",
                "unrouted-ambiguity: this ambiguity has no owner and no options and no todo",
            ),
        ],
    );
}

#[test]
fn run_evidence() {
    let absent =
        "missing-run-evidence: run and cost evidence is neither given nor declared unavailable";
    let empty = "missing-run-evidence: the run and cost evidence is empty";
    expect(
        &product("Spec_Eval_1"),
        &[
            ("verdict: pass\n\nRun / Cost Evidence: unavailable", ""),
            ("verdict: pass\n\nThe run used 1200 tokens.", ""),
            ("verdict: pass", absent),
            ("## Run and cost evidence\n\n## Next", empty),
        ],
    );
    expect(
        &product("Runs"),
        &[
            ("| Job | Cost |\n|-|-|\n| 1 | $0.20 |\n| 2 | unavailable |", ""),
            ("| Job | Cost |\n|-|-|\n| 1 | |", empty),
            ("# Runs", absent),
        ],
    );
}

#[test]
fn charter_gaps() {
    let row = |cells: &str| {
        format!(
            "| Principle | Status | Gap | Correction or decision |\n|-|-|-|-|\n| Privacy | {cells} |\n"
        )
    };
    let gap = "unresolved-charter-gap: the gap in `Privacy` has no resolution";
    expect(
        "Forge/Knowledge/Charter.md",
        &[
            (&row("met | None | "), ""),
            (&row("partial | No review | Added one"), ""),
            (&row("partial | No review | TBD"), gap),
            (&row("gap | | "), gap),
            (&row("partial | None of the logs is read | "), gap),
            (&row("partial | No review | Unresolved"), gap),
            (
                "| Principle | Status | Correction |\n|-|-|-|\n| Privacy | Gap | |\n| Cost | Met | |",
                gap,
            ),
        ],
    );
}

#[test]
fn retired_workflows() {
    let queue = "retired-workflow: this instruction still uses a flat-file todo queue";
    let wip = "retired-workflow: this instruction still uses a WIP file";
    expect(
        "Forge/Skills/run/SKILL.md",
        &[
            ("Append the request to `Agent_Todo.md`.", queue),
            ("Resume from {Project}_WIP.md.", wip),
            ("If no report exists, update the WIP file.", wip),
            ("Never write to Agent_Todo.md. Do not create WIP files.", ""),
            ("Use createTodoItem instead of Agent_Todo.md.", ""),
            ("Replace Agent_Todo.md with the todo tools.", ""),
            ("| Former behavior | Now |\n|-|-|\n| Append to Agent_Todo.md. | File a todo. |", ""),
            ("| Former behavior | Now |\n|-|-|\n| Send mail. | Append to Agent_Todo.md. |", queue),
            ("Commit with the title WIP. Files go in src.", ""),
        ],
    );
    for path in ["Forge/Guides/start.mdx", "Forge/Prompts/runner.txt"] {
        expect(path, &[("Append to Agent_Todo.md.", queue)]);
    }
    expect("Forge/Archive/Skills/old.md", &[("Append to Agent_Todo.md.", "")]);
    let mut empty = Space::default();
    assert_eq!(empty.write("AGENTS.md", "Append to Agent_Todo.md.").check(&["AGENTS.md"]), []);
}
