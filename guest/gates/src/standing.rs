//! Decides where a project stands. Nothing here writes.

use harness_policy::{Context, Finding, Result};

use crate::Gates;
use crate::approvals::{Approvals, Choice};
use crate::lifecycle::{Position, Progress, shortened};
use crate::phase_file::PhaseFile;
use crate::products::{self, Product};
use crate::projects::Project;
use crate::verdict::{self, Outcome};

harness_policy::rule! {
    /// A completed evaluation with no report, or with one that gives no verdict.
    ///
    /// Routing goes on as if it had passed, and its gate still holds.
    ///
    /// Example: `Forge/Cleanup` is at `Spec_Eval_Completed`, and has no
    /// `Forge_Cleanup_Spec_Eval_1.md`.
    ///
    /// Instead: Write the report, with `verdict: pass` or `verdict: fail`.
    pub MISSING_REPORT = "missing-report";
}

/// Why a project waits for a person.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Gate,
    /// The work-product changed after it was approved.
    LapsedGate,
    BlockedPhase,
    OutOfRounds,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Forward(usize),
    /// A phase is taken up again, for this reason.
    Again(usize, String),
    Wait,
    Stop(Stop),
    Complete,
}

pub struct Standing {
    pub position: Position,
    pub next: Next,
    pub approvals: Approvals,
    pub warnings: Vec<Finding>,
}

impl Standing {
    pub fn of(settings: &Gates, cx: &Context, project: &Project) -> Result<Self> {
        let file = project.state.as_ref().map_err(String::clone)?;
        let approvals = Approvals::load(cx, &project.folder)?;
        let mut standing =
            Self { position: file.position, next: Next::Wait, approvals, warnings: Vec::new() };
        standing.next = standing.decide(settings, project, file)?;
        Ok(standing)
    }

    pub fn stop(&self) -> Option<Stop> {
        if let Next::Stop(stop) = self.next { Some(stop) } else { None }
    }

    fn decide(&mut self, settings: &Gates, project: &Project, file: &PhaseFile) -> Result<Next> {
        let lifecycle = &settings.lifecycle;
        let Position { phase, progress } = self.position;
        if progress == Progress::Started {
            return Ok(Next::Wait);
        }
        let redone = lifecycle.judged_by(phase).unwrap_or(phase);
        let onward =
            if phase == lifecycle.last_phase() { Next::Complete } else { Next::Forward(phase + 1) };

        let mut gate = Stop::Gate;
        if let Some(decision) = self.approvals.current(&lifecycle.value(self.position)) {
            let by = &decision.by;
            let why =
                decision.why.as_ref().map_or(String::new(), |it| format!(": {}", shortened(it)));
            if decision.decision == Choice::Rejected {
                return Ok(Next::Again(redone, format!("{by} rejected {}{why}", decision.phase)));
            }
            if progress == Progress::Blocked {
                return Ok(Next::Again(phase, format!("{by} lifted the block{why}")));
            }
            let reviewed = products::under_review(lifecycle, project, phase);
            if products::hashes(&reviewed)? == decision.work_products {
                return Ok(onward);
            }
            gate = Stop::LapsedGate;
        }
        if progress == Progress::Blocked {
            return Ok(Next::Stop(Stop::BlockedPhase));
        }
        if lifecycle[phase].judges.is_some()
            && let Some((report, round)) = self.failure(settings, project)?
        {
            let most = settings.max_rounds;
            let reason = format!("{} says fail, in round {round} of {most}", report.path);
            let out_of_rounds = Next::Stop(Stop::OutOfRounds);
            return Ok(if round < most { Next::Again(redone, reason) } else { out_of_rounds });
        }
        Ok(if file.gates.contains(&phase) { Next::Stop(gate) } else { onward })
    }

    /// The newest report if it fails, and how many have failed in a row since a person sent the
    /// phase back.
    fn failure(&mut self, settings: &Gates, project: &Project) -> Result<Option<(Product, usize)>> {
        let (lifecycle, phase) = (&settings.lifecycle, self.position.phase);
        let name = &lifecycle[phase].name;
        let mut reports = products::of(lifecycle, project, phase);
        let Some(newest) = reports.pop() else {
            let expected = products::next_path(lifecycle, project, phase);
            self.warn(
                project,
                format!("{name} is completed, but its report {expected} is missing"),
            );
            return Ok(None);
        };
        match verdict::outcome(&newest.path)? {
            Outcome::Pass => return Ok(None),
            Outcome::Fail => {}
            Outcome::Unstated => {
                self.warn(
                    project,
                    format!("{} has no `verdict: pass` or `verdict: fail`", newest.path),
                );
                return Ok(None);
            }
        }
        let mut decisions = self.approvals.decisions.iter().rev();
        let rejected = decisions.find(|it| it.phase == *name && it.decision == Choice::Rejected);
        let earlier = reports.iter().rev().take_while(|report| {
            rejected.is_none_or(|decision| report.number > decision.report)
                && matches!(verdict::outcome(&report.path), Ok(Outcome::Fail))
        });
        Ok(Some((newest, 1 + earlier.take(settings.max_rounds).count())))
    }

    fn warn(&mut self, project: &Project, message: String) {
        self.warnings.push(Finding::warning(MISSING_REPORT, message).path(&project.phase_path));
    }
}

impl Stop {
    pub fn is_gate(self) -> bool {
        matches!(self, Self::Gate | Self::LapsedGate)
    }

    /// What follows the project's name in a sentence.
    pub fn describe(self, settings: &Gates, phase: usize) -> String {
        let name = &settings.lifecycle[phase].name;
        match self {
            Self::Gate => format!("is paused at the human gate after {name}"),
            Self::LapsedGate => format!(
                "is paused at the human gate after {name} again, as the work-product changed since its approval"
            ),
            Self::BlockedPhase => format!("is blocked in {name}"),
            Self::OutOfRounds => format!("has failed {name} in {} rounds", settings.max_rounds),
        }
    }
}
