//! The dependencies between tasks, checked in time linear in their number.

use std::collections::HashMap;

use harness_policy::rule;
use policy_common::yaml::Node;

use crate::document::{self, Reader, filled};

rule! {
    /// Two tasks with one id.
    ///
    /// Neither `dependsOn` nor `pipeline done` could tell them apart.
    ///
    /// Example: Two tasks of a plan have `id: tests`.
    ///
    /// Instead: Give each its own id, such as `login-tests` and `logout-tests`.
    pub DUPLICATE_TASK = "duplicate-task";

    /// A task that depends on an id that no task has.
    ///
    /// It would never be ready.
    ///
    /// Example: A task has `dependsOn: [counter]`, and the other task has `id: count`.
    ///
    /// Instead: Correct the id, or add the task.
    pub UNKNOWN_TASK = "unknown-task";

    /// Tasks that depend on each other in a circle.
    ///
    /// None of them would ever be ready. The message gives the path, as in `a → b → a`.
    ///
    /// Example: The task `a` has `dependsOn: [b]`, and `b` has `dependsOn: [a]`.
    ///
    /// Instead: Drop one dependency, or move what both need into a task of its own.
    pub TASK_CYCLE = "task-cycle";
}

/// Of a longer cycle, a message shows this many tasks from each end.
const SHOWN_AT_EACH_END: usize = 15;

struct Edge<'a> {
    to: usize,
    written: &'a Node,
}

/// For each task, the places of those that it depends on.
pub fn resolve(reader: &mut Reader, tasks: &[&Node]) -> Vec<Vec<usize>> {
    let ids: Vec<&str> =
        tasks.iter().map(|task| task.get("id").and_then(filled).unwrap_or_default()).collect();
    let mut places = HashMap::with_capacity(ids.len());
    for (place, (&id, task)) in ids.iter().zip(tasks).enumerate() {
        if *places.entry(id).or_insert(place) != place && !id.is_empty() {
            let message = format!("an earlier task also has the id `{id}`");
            let node = task.get("id").unwrap_or(task);
            reader.faults.push(document::error(DUPLICATE_TASK, node, message));
        }
    }
    let mut edges: Vec<Vec<Edge>> = Vec::with_capacity(ids.len());
    for (id, task) in ids.iter().zip(tasks) {
        let mut own = Vec::new();
        for written in reader.texts(task, "dependsOn") {
            let needed = written.text().unwrap_or_default();
            if let Some(&to) = places.get(needed) {
                own.push(Edge { to, written });
            } else {
                let message = format!("task `{id}` depends on `{needed}`, which is no task's id");
                reader.faults.push(document::error(UNKNOWN_TASK, written, message));
            }
        }
        edges.push(own);
    }
    report_cycles(reader, &ids, &edges);
    edges.iter().map(|own| own.iter().map(|edge| edge.to).collect()).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Pending,
    OnPathAt(usize),
    Finished,
}

/// Depth first, on a stack of our own: a chain may be as long as the plan.
fn report_cycles(reader: &mut Reader, ids: &[&str], edges: &[Vec<Edge>]) {
    let mut visits = vec![Visit::Pending; ids.len()];
    let mut followed = vec![0; ids.len()];
    let mut path = Vec::new();
    for root in 0..ids.len() {
        if visits[root] == Visit::Pending {
            visits[root] = Visit::OnPathAt(0);
            path.push(root);
        }
        while let Some(&task) = path.last() {
            let Some(edge) = edges[task].get(followed[task]) else {
                visits[task] = Visit::Finished;
                path.pop();
                continue;
            };
            followed[task] += 1;
            match visits[edge.to] {
                Visit::Pending => {
                    visits[edge.to] = Visit::OnPathAt(path.len());
                    path.push(edge.to);
                }
                Visit::OnPathAt(start) => {
                    let message = describe_cycle(ids, &path[start..]);
                    reader.faults.push(document::error(TASK_CYCLE, edge.written, message));
                }
                Visit::Finished => {}
            }
        }
    }
}

fn describe_cycle(ids: &[&str], cycle: &[usize]) -> String {
    let join = |part: &[usize]| part.iter().map(|&task| ids[task]).collect::<Vec<_>>().join(" → ");
    let path = match cycle.len().saturating_sub(2 * SHOWN_AT_EACH_END) {
        0 => join(cycle),
        hidden => {
            let (first, rest) = cycle.split_at(SHOWN_AT_EACH_END);
            format!("{} → ({hidden} more) → {}", join(first), join(&rest[hidden..]))
        }
    };
    format!("tasks depend on each other in a cycle: {path} → {}", ids[cycle[0]])
}
