//! How far a plan has come.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{Check, Plan};
use crate::brief::one_line;

/// Kept with the run, so that an event need not read the plan.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub tasks: usize,
    /// The id and the description of the first ready task.
    pub next: Option<(String, String)>,
    pub next_criteria: String,
    /// The first few other tasks that are left.
    pub later: Vec<String>,
    /// Of the tasks finished since the last checkpoint.
    pub recent_checks: Vec<Check>,
    /// Of all tasks, once none is left.
    pub final_checks: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TaskState {
    Done,
    Ready,
    Blocked,
}

const LATER_TASKS_SHOWN: usize = 3;

impl Plan {
    pub fn states(&self, done: &[String]) -> Vec<TaskState> {
        let done: HashSet<_> = done.iter().collect();
        let is_done: Vec<_> = self.tasks.iter().map(|task| done.contains(&task.id)).collect();
        let states = self.tasks.iter().zip(&is_done).map(|(task, &done)| match done {
            true => TaskState::Done,
            false if task.depends_on.iter().all(|&needed| is_done[needed]) => TaskState::Ready,
            false => TaskState::Blocked,
        });
        states.collect()
    }

    pub fn progress(&self, done: &[String], verified: usize) -> Progress {
        let tasks = || self.tasks.iter().zip(self.states(done));
        let next = tasks().find(|(_, state)| *state == TaskState::Ready).map(|(task, _)| task);
        let later = tasks()
            .filter(|(task, state)| {
                *state != TaskState::Done && next.is_some_and(|next| next.id != task.id)
            })
            .map(|(task, _)| one_line(&task.id));
        Progress {
            tasks: self.tasks.len(),
            next: next.map(|task| (task.id.clone(), one_line(&task.description))),
            next_criteria: next.map(|task| one_line(&task.criteria.join("; "))).unwrap_or_default(),
            later: later.take(LATER_TASKS_SHOWN).collect(),
            recent_checks: self.checks_of(done.get(verified..).unwrap_or_default()),
            final_checks: if next.is_none() { self.checks_of(done) } else { Vec::new() },
        }
    }

    fn checks_of(&self, ids: &[String]) -> Vec<Check> {
        let ids: HashSet<_> = ids.iter().collect();
        let tasks = self.tasks.iter().filter(|task| ids.contains(&task.id));
        let checks: BTreeSet<_> = tasks.flat_map(|task| &task.checks).collect();
        checks.into_iter().cloned().collect()
    }
}
