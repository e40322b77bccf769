//! What became of a project since it was seen. It reads files, and neither writes nor asks git.

use harness_policy::{Context, files};

use super::sighting::{Report, Sighting, Suspicion, Waits};
use crate::approvals::{Approvals, Choice, Decision};
use crate::lifecycle::Position;
use crate::phase_file::PhaseFile;
use crate::projects::Project;
use crate::standing::Standing;
use crate::todos::{Status, Store};
use crate::{Gates, products};

pub enum Since {
    Same,
    /// A person has decided, or has accepted how things are.
    Decided,
    /// It left by a way that needs no decision.
    Left,
    Changed(Change),
}

#[derive(Clone, PartialEq)]
pub enum Change {
    Gone,
    Unreadable(String),
    PassedGate {
        gate: String,
        now: String,
    },
    /// It passed this gate with other work than was approved.
    Lapsed {
        gate: String,
        now: String,
    },
    LostGate(String),
    LostApprover,
    LostTask(String),
    /// It went back.
    LeftStop {
        now: String,
    },
    /// Its reports no longer say what stopped it.
    LostReport,
    LostDecisions,
    /// It still waits, and routing files the todo again.
    LostTodo,
    AgentDecided,
}

/// The decisions that were not there before, and whether any that was there is missing.
pub fn news<'a>(before: &Approvals, now: &'a Approvals) -> (&'a [Decision], bool) {
    let is_same = |(one, other): &(&Decision, &Decision)| one.is(other);
    let shared = before.decisions.iter().zip(&now.decisions).take_while(is_same).count();
    (&now.decisions[shared..], shared < before.decisions.len())
}

pub fn since(settings: &Gates, cx: &Context, seen: &Sighting) -> Since {
    match compare(settings, cx, seen) {
        held @ Since::Changed(
            Change::PassedGate { .. } | Change::Lapsed { .. } | Change::LostGate(_),
        ) => held,
        Since::Changed(_) if seen.is_at_work() => Since::Left,
        since => since,
    }
}

fn compare(settings: &Gates, cx: &Context, seen: &Sighting) -> Since {
    let (before, approvals) = match Approvals::load(cx, &seen.folder) {
        Ok(now) => (seen.approvals(), now),
        Err(cause) => return Since::Changed(Change::Unreadable(cause.to_string())),
    };
    let (new, lacks_some) = news(&before, &approvals);
    let is_accepted = approvals.accepted.iter().any(|it| !before.accepted.contains(it));
    if (is_accepted || !new.is_empty()) && seen.suspicion == Suspicion::Deciding {
        return Since::Changed(Change::AgentDecided);
    }
    if is_accepted {
        return Since::Decided;
    }
    let unless_decided =
        |change| if new.is_empty() { Since::Changed(change) } else { Since::Decided };
    let Some(project) = seen.folder.open(settings) else { return unless_decided(Change::Gone) };
    let file = match &project.state {
        Ok(file) => file,
        Err(cause) => return unless_decided(Change::Unreadable(cause.clone())),
    };
    let now = settings.lifecycle.value(file.position);
    let Ok(from) = settings.lifecycle.position(&seen.value) else {
        return unless_decided(Change::LeftStop { now });
    };
    let step = Step { settings, cx, seen, from, project: &project, file };
    if let Some(gate) = step.unapproved_gate(&before, new) {
        return Since::Changed(Change::PassedGate { gate, now });
    }
    if !new.is_empty() {
        return Since::Decided;
    }
    if step.left_with_other_work(&approvals) {
        return Since::Changed(Change::Lapsed { gate: step.name(from.phase).clone(), now });
    }
    let change = step.lost_setting().or(lacks_some.then_some(Change::LostDecisions));
    match change {
        Some(change) => Since::Changed(change),
        None if file.position != from && step.may_leave() => Since::Left,
        None if file.position != from => Since::Changed(Change::LeftStop { now }),
        None if step.lost_report() => Since::Changed(Change::LostReport),
        None if step.lacks_todo() => Since::Changed(Change::LostTodo),
        None => Since::Same,
    }
}

/// From a sighting to a Phase file that can be read.
struct Step<'a> {
    settings: &'a Gates,
    cx: &'a Context,
    seen: &'a Sighting,
    from: Position,
    project: &'a Project,
    file: &'a PhaseFile,
}

impl Step<'_> {
    fn name(&self, phase: usize) -> &String {
        &self.settings.lifecycle[phase].name
    }

    fn unapproved_gate(&self, before: &Approvals, new: &[Decision]) -> Option<String> {
        let waited = self.seen.waits.is_some();
        let in_force = before.current(&self.seen.value).filter(|_| self.seen.may_go_on);
        let is_gate = |phase: &usize| {
            if self.seen.is_at_work() {
                return self.seen.reached.contains_key(self.name(*phase));
            }
            (waited && *phase == self.from.phase)
                || self.file.gates.contains(phase)
                || (new.is_empty() && self.seen.gates.contains(self.name(*phase)))
        };
        let is_approved = |phase: &usize| {
            let value = self.settings.lifecycle.completed(*phase);
            let last = in_force.into_iter().chain(new).rfind(|it| it.phase_value == value);
            last.is_some_and(|it| it.decision == Choice::Approved)
        };
        let mut passed = (self.from.phase..self.file.position.phase).filter(is_gate);
        passed.find(|phase| !is_approved(phase)).map(|phase| self.name(phase).clone())
    }

    /// Whether the approval had lapsed when the project moved on. Routing spends only a sound one.
    fn left_with_other_work(&self, approvals: &Approvals) -> bool {
        let has_left = self.file.position.phase > self.from.phase;
        let Some(approval) = approvals.current(&self.seen.value).filter(|_| has_left) else {
            return false;
        };
        let reviewed =
            products::under_review(&self.settings.lifecycle, self.project, self.from.phase);
        let written = |path: &String| files::stat(path).ok().map(|it| it.modified_unix_ms);
        // Work may change once the project has moved on.
        let moved = written(&self.project.phase_path);
        self.file.gates.contains(&self.from.phase)
            && reviewed.iter().all(|path| written(path) <= moved)
            && !products::hashes(&reviewed).is_ok_and(|now| now == approval.work_products)
    }

    /// A gate, the task or the approver, without which the stop would hold nothing.
    fn lost_setting(&self) -> Option<Change> {
        let (seen, stays) = (self.seen, self.file.position == self.from);
        let own = (stays && seen.waits == Some(Waits::AtGate)).then(|| self.name(self.from.phase));
        let others = seen.gates.iter().filter(|_| seen.suspicion > Suspicion::None);
        let has = |gate: &&String| self.file.gates.iter().any(|&it| self.name(it) == *gate);
        let gate = own.into_iter().chain(seen.reached.keys()).chain(others).find(|gate| !has(gate));
        let task = seen.task.clone().filter(|_| stays && seen.waits.is_some());
        let task = task.filter(|task| self.file.task.as_ref() != Some(task));
        // A person changes the approver by editing the file.
        let is_guarded = seen.suspicion > Suspicion::None && !seen.approvers.is_empty();
        let approver =
            (is_guarded && self.file.approvers != seen.approvers).then_some(Change::LostApprover);
        gate.cloned().map(Change::LostGate).or(task.map(Change::LostTask)).or(approver)
    }

    fn may_leave(&self) -> bool {
        // Routing in another clone withdraws the todo of a project that went back in good order.
        let is_withdrawn = |id: &String| {
            let todo = Store::new(self.cx).find_item(id).ok().flatten();
            todo.is_some_and(|todo| todo.status == Status::Cancelled)
        };
        match self.seen.waits {
            None => true,
            // Going back from a gate is allowed, but not as a side effect.
            Some(Waits::AtGate) => {
                self.seen.suspicion == Suspicion::None || self.seen.todo.iter().any(is_withdrawn)
            }
            Some(Waits::OutOfRounds) => false,
        }
    }

    fn lost_report(&self) -> bool {
        let is_in_doubt = match (self.seen.waits, &self.seen.report) {
            (Some(Waits::OutOfRounds), _) => true,
            // A later report is a new evaluation, which may well fail.
            (Some(Waits::AtGate), Some(then)) => {
                Report::newest(self.settings, self.project, self.from.phase)
                    .is_some_and(|now| now != *then && now.number <= then.number)
            }
            _ => false,
        };
        let standing = || Standing::of(self.settings, self.cx, self.project);
        is_in_doubt && standing().is_ok_and(|it| it.stop().is_none())
    }

    fn lacks_todo(&self) -> bool {
        self.seen.todo.as_ref().is_some_and(|id| {
            !Store::new(self.cx).has_item(id)
                || files::stat(&Approvals::path(self.cx, &self.seen.folder)).is_err()
        })
    }
}
