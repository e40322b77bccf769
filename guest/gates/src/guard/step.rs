//! Whether an agent may turn a Phase file into a given text.

use harness_policy::{Context, Finding, Severity};

use crate::approvals::Choice;
use crate::lifecycle::{Position, Progress};
use crate::packet::{HUMAN_GATE, stop_finding};
use crate::phase_file::{self, PhaseFile, UNREADABLE_PHASE_FILE};
use crate::projects::Project;
use crate::standing::{Next, Standing, Stop};
use crate::{Gates, router};

harness_policy::rule! {
    /// An agent would skip a phase.
    ///
    /// A phase begins only when the one before it is completed, and not after a failed or rejected
    /// evaluation.
    ///
    /// Example: An agent changes `Phase: Spec_Completed` to `Phase: Plan_Started`, though Spec_Eval
    /// is next.
    ///
    /// Instead: Take up the phase that `harness-host gates route PROJECT` names.
    pub SKIPPED_PHASE = "skipped-phase";

    /// An agent would write the phase value of another role.
    ///
    /// Whoever did the work must not also pass it. This applies where the session's role is one of
    /// the lifecycle's.
    ///
    /// Example: The agent `project-thinker` changes `Phase: Spec_Completed` to
    /// `Phase: Spec_Eval_Started`.
    ///
    /// Instead: Hand the project to the role that the message names, here `project-evaluator`.
    pub WRONG_ROLE = "wrong-role";

    /// An agent would change `human_gates` or `approver`.
    ///
    /// They say where a person must decide, and who.
    ///
    /// Example: An agent changes `human_gates: [Spec_Eval]` to `human_gates: []`.
    ///
    /// Instead: Ask the user. A person sets gates with `harness-host gates set PROJECT GATE…`, and
    /// edits the approver.
    pub GATES_CHANGED = "gates-changed";
}

pub struct Write<'a> {
    pub settings: &'a Gates,
    pub cx: &'a Context,
    /// `None` where the file is new.
    pub project: Option<&'a Project>,
    /// The same call changes what an approval would be for.
    pub touches_reviewed: bool,
}

type Judged = Result<(), Finding>;

impl Write<'_> {
    pub fn judge(&self, path: &str, text: &str) -> Judged {
        let stopped = |cause: String| {
            Finding::error(UNREADABLE_PHASE_FILE, format!("the project is stopped: {cause}"))
                .help("ask the user to mend it")
        };
        let before =
            self.project.map(|it| it.state.as_ref().map_err(|cause| stopped(cause.clone())));
        let before = before.transpose()?;
        let after = phase_file::parse(self.settings, text.as_bytes()).map_err(|faults| {
            let cause = phase_file::cause(text.as_bytes(), &faults);
            Finding::error(&faults[0].rule, format!("this would leave {path} unreadable: {cause}"))
        })?;
        let (Some(project), Some(before)) = (self.project, before) else {
            return self.begins(&after);
        };
        if after.gates != before.gates {
            let gates = self.settings.lifecycle.names(&before.gates).join(", ");
            let message = format!("an agent may not change `human_gates`; keep it [{gates}]");
            let help = "the user changes gates with `harness-host gates set`";
            return Err(Finding::error(GATES_CHANGED, message).help(help));
        }
        if !before.approvers.is_empty() && after.approvers != before.approvers {
            let approvers = before.approvers.join(", ");
            let message = format!("an agent may not change `approver`; keep it {approvers}");
            return Err(Finding::error(GATES_CHANGED, message).help("ask the user"));
        }
        if after.position == before.position && after.task == before.task {
            return Ok(());
        }
        // Settling here ends the cycle of an approval that the project has left behind.
        let standing = router::settle(self.settings, self.cx, project)?;
        if before.task.is_some() && after.task != before.task {
            self.holds(project, &standing, |stop| stop != Stop::BlockedPhase)?;
        }
        if after.position == before.position {
            return Ok(());
        }
        self.moves(project, &standing, after.position)?;
        self.owns(after.position)
    }

    fn begins(&self, file: &PhaseFile) -> Judged {
        let first = &self.settings.lifecycle[0].name;
        if file.position.phase > 0 {
            let value = self.settings.lifecycle.value(file.position);
            let message = format!("a new project begins at {first}, not at {value}");
            let help = "run `harness-host gates create Department/Name`";
            return Err(Finding::error(SKIPPED_PHASE, message).help(help));
        }
        self.owns(file.position)
    }

    fn holds(&self, project: &Project, standing: &Standing, applies: fn(Stop) -> bool) -> Judged {
        let Some(stop) = standing.stop().filter(|&stop| applies(stop)) else { return Ok(()) };
        let todo = standing.approvals.todo.as_deref();
        let finding = stop_finding(self.settings, project, standing.position.phase, stop, todo);
        let help = finding.help.as_ref().map(|help| format!("stop here, until {help}"));
        Err(Finding { severity: Severity::Error, help, ..finding })
    }

    fn moves(&self, project: &Project, standing: &Standing, to: Position) -> Judged {
        let (lifecycle, from) = (&self.settings.lifecycle, standing.position);
        if to.phase <= from.phase {
            return self.holds(project, standing, |stop| stop == Stop::OutOfRounds);
        }
        self.holds(project, standing, |stop| stop != Stop::BlockedPhase)?;
        let skips = |cause: String| {
            let (from, to) = (lifecycle.value(from), lifecycle.value(to));
            Finding::error(SKIPPED_PHASE, format!("{to} cannot follow {from}: {cause}"))
        };
        let started = |phase| lifecycle.value(Position { phase, progress: Progress::Started });
        match &standing.next {
            Next::Forward(due) if *due == to.phase => {}
            Next::Forward(due) => return Err(skips(format!("{} is next", started(*due)))),
            Next::Again(due, reason) => {
                return Err(skips(reason.clone()).help(format!("{} is next", started(*due))));
            }
            _ => return Err(skips(format!("{} is not completed", lifecycle[from.phase].name))),
        }
        let decision = standing.approvals.current(&lifecycle.value(from));
        if self.touches_reviewed && decision.is_some_and(|it| it.decision == Choice::Approved) {
            let message =
                "this call also changes the approved work-product, so the approval would lapse";
            return Err(Finding::error(HUMAN_GATE, message));
        }
        Ok(())
    }

    fn owns(&self, position: Position) -> Judged {
        let lifecycle = &self.settings.lifecycle;
        let owner = &lifecycle[position.phase].role;
        match self.cx.role.as_deref().and_then(|role| lifecycle.known_role(role)) {
            Some(role) if role != owner => {
                let value = lifecycle.value(position);
                let message = format!("{value} is for {owner} to write, and you are {role}");
                Err(Finding::error(WRONG_ROLE, message)
                    .help(format!("hand the project to {owner}")))
            }
            _ => Ok(()),
        }
    }
}
