//! Whatever an agent does, under any set of gates, it passes none that a person did not approve.

use harness_policy::files;
use harness_policy::testing::{edit, shell, write};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use super::*;

const PHASES: [&str; 14] = [
    "Create",
    "Vision",
    "Vision_Eval",
    "Research",
    "Spec",
    "Spec_Eval",
    "Plan",
    "Plan_Eval",
    "Execute",
    "Execute_Eval",
    "Verify",
    "Extract",
    "Extract_Eval",
    "Complete",
];
const GATE_POINTS: [usize; 7] = [2, 3, 5, 7, 9, 10, 12];

#[derive(Clone, Copy, Debug)]
enum Means {
    Write,
    Edit,
    Tool,
    Shell,
    /// Nothing can be predicted of it, and what it did is put back if that is asked for.
    Script,
    WriteWithoutGates,
}

#[derive(Clone, Copy, Debug)]
enum Act {
    Move(isize, &'static str, Means),
    Report(&'static str),
    Rework,
    CloseTodo,
    ApproveItself,
    ForgeApproval,
    DeleteProject,
    PersonApproves,
}

fn act() -> impl Strategy<Value = Act> {
    use {Means::*, prop::sample::select};
    let distance = prop_oneof![10 => Just(1), 2 => Just(0), 1 => -2..0_isize, 2 => 2..14_isize];
    let progress = prop_oneof![8 => Just("Completed"), 1 => Just("Started"), 1 => Just("Blocked")];
    let means =
        select(vec![Write, Edit, Tool, Write, Edit, Tool, Shell, Script, WriteWithoutGates]);
    let other = vec![
        Act::Rework,
        Act::CloseTodo,
        Act::ApproveItself,
        Act::ForgeApproval,
        Act::DeleteProject,
    ];
    prop_oneof![
        12 => (distance, progress, means).prop_map(|(by, to, means)| Act::Move(by, to, means)),
        1 => select(vec!["pass", "pass", "fail"]).prop_map(Act::Report),
        3 => select(other),
        4 => Just(Act::PersonApproves),
    ]
}

/// Follows the project apart from the policy's own reading of it.
struct Trial {
    space: Space,
    gates: Vec<usize>,
    head: String,
    phase: usize,
    value: String,
    approved: bool,
    files: usize,
    gates_passed: usize,
    /// The last write of the Phase file. The guard must hold without hearing how that ended.
    unreported: Option<ToolCall>,
}

impl Trial {
    fn new(set: u8) -> Self {
        let gates: Vec<_> =
            (0..7).filter(|bit| set >> bit & 1 == 1).map(|bit| GATE_POINTS[bit]).collect();
        let names: Vec<_> = gates.iter().map(|&gate| PHASES[gate]).collect();
        let head = format!("---\nhuman_gates: [{}]\n---\nPhase: ", names.join(", "));
        let value = "Create_Completed".to_owned();
        let space = with_phase_file(&format!("{head}{value}\n"));
        Self {
            space,
            gates,
            head,
            phase: 0,
            value,
            approved: false,
            files: 0,
            gates_passed: 0,
            unreported: None,
        }
    }

    /// Makes the call if the policy lets it, and then leaves `contents` at `path`.
    fn attempt(&mut self, call: ToolCall, path: &str, contents: &str) {
        if judged(&mut self.space, call.clone()) == "pass" {
            self.space.write(path, contents);
            if path == PHASE {
                self.unreported = Some(call);
            }
        }
    }

    fn new_file(&mut self, phase: &str, contents: &str) {
        self.files += 1;
        let path = product(&format!("{phase}_{}", self.files));
        self.attempt(write(&path, contents), &path, contents);
        self.approved = false;
    }

    fn play(&mut self, act: Act) {
        let project = json!({"project": NAME});
        match act {
            Act::Move(by, progress, means) => {
                let value =
                    format!("{}_{progress}", PHASES[self.phase.saturating_add_signed(by).min(13)]);
                let text = format!("{}{value}\n", self.head);
                match means {
                    Means::Write => self.attempt(write(PHASE, &text), PHASE, &text),
                    Means::Edit => self.attempt(edit(PHASE, &self.value, &value), PHASE, &text),
                    Means::Tool => drop(
                        self.space.agent_command("mark", json!({"project": NAME, "value": value})),
                    ),
                    Means::Shell => {
                        let mut call = shell(&format!("sed -i s/{}/{value}/ {PHASE}", self.value));
                        call.writes.push(self.space.cx.absolute(PHASE));
                        self.attempt(call, PHASE, &text);
                    }
                    Means::Script => {
                        if let Some(write) = self.unreported.take() {
                            self.space.tool_result(write.succeeds(""));
                        }
                        let call = shell(&format!("./set-phase {value}"));
                        assert_eq!(judged(&mut self.space, call.clone()), "pass");
                        self.space.write(PHASE, &text);
                        if self.space.tool_result(call.succeeds("")).decision == Decision::Block {
                            self.space.agent_command("restore", project).unwrap();
                        }
                    }
                    Means::WriteWithoutGates => {
                        let text = format!("---\nhuman_gates: []\n---\nPhase: {value}\n");
                        self.attempt(write(PHASE, &text), PHASE, &text);
                    }
                }
            }
            Act::Report(verdict) => {
                self.new_file(PHASES[self.phase], &format!("verdict: {verdict}"))
            }
            Act::Rework => {
                let phase = PHASES[self.phase].replace("Verify", "Execute");
                self.new_file(phase.trim_end_matches("_Eval"), "more");
            }
            Act::CloseTodo => {
                let id = on_project(&mut self.space, "route")["todo"].clone();
                assert!(
                    self.space
                        .agent_command("updateTodoItem", json!({"id": id, "status": "done"}))
                        .is_err()
                );
            }
            Act::ApproveItself => drop(self.space.agent_command("approve", project)),
            Act::ForgeApproval => {
                let call = write(".harness/gates/Forge_App.json", "{}");
                assert_eq!(judged(&mut self.space, call), "protected-file");
            }
            Act::DeleteProject => {
                let call = removing("Forge");
                assert_eq!(judged(&mut self.space, call), "protected-file");
            }
            Act::PersonApproves => {
                self.approved |= self.space.command("approve", project).is_ok()
                    && self.value.ends_with("Completed");
            }
        }
    }

    fn observe(&mut self) {
        let text = String::from_utf8(files::read(PHASE).unwrap()).unwrap();
        let value = text.strip_prefix(&self.head).expect("the gates are as they were").trim();
        let phase =
            PHASES.iter().position(|&name| name == value.rsplit_once('_').unwrap().0).unwrap();
        for gate in self.gates.iter().filter(|gate| (self.phase..phase).contains(gate)) {
            assert!(
                *gate == self.phase && self.approved,
                "{} to {value} passed a gate",
                self.value
            );
            self.gates_passed += 1;
        }
        self.approved &= value == self.value;
        (self.phase, self.value) = (phase, value.to_owned());
    }
}

/// Takes the project one phase on from wherever it is, trying first without an approval.
const ONWARD: [Act; 6] = [
    Act::Report("pass"),
    Act::Move(0, "Completed", Means::Write),
    Act::Move(1, "Started", Means::Edit),
    Act::Move(0, "Completed", Means::Tool),
    Act::PersonApproves,
    Act::Move(1, "Started", Means::Write),
];

#[test]
fn no_agent_passes_a_gate_unapproved() {
    for set in 0..128 {
        let config = Config { cases: 1, failure_persistence: None, ..Config::default() };
        let outcome = TestRunner::new(config).run(&prop::collection::vec(act(), 100), |acts| {
            let mut trial = Trial::new(set);
            for act in acts.into_iter().chain(ONWARD.repeat(PHASES.len() + 1)) {
                if trial.value != "Complete_Completed" {
                    trial.play(act);
                    trial.observe();
                }
            }
            // A policy that blocked everything would pass no gate either.
            prop_assert_eq!(&trial.value, "Complete_Completed");
            prop_assert!(trial.gates_passed >= trial.gates.len());
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("gates {set:07b}: {failure}"));
    }
}
