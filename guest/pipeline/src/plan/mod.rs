//! The plan: a graph of tasks, each with its done criteria.

mod criteria;
mod graph;
mod progress;

use harness_policy::rule;
use policy_common::yaml::Node;

pub use criteria::{Check, NO_DONE_CRITERIA, UNKNOWN_CRITERION};
pub use graph::{DUPLICATE_TASK, TASK_CYCLE, UNKNOWN_TASK};
pub use progress::{Progress, TaskState};

use crate::document::{self, Faults, Reader, field};
use crate::project::Project;
use crate::{papers, spec};

rule! {
    /// A plan that is not YAML, has no tasks, or has a field that is missing, unknown or of the wrong type.
    ///
    /// A misspelt `dependsOn` or `checkpoint` would silently change the order of the work.
    ///
    /// Example: A task has `depends_on: [count]`.
    ///
    /// Instead: Write `dependsOn`. `harness-host check FILE` lists every fault, and the skill
    /// `harness-plan` shows a plan's shape.
    pub INVALID_PLAN = "invalid-plan";

    /// A plan whose `specHash` matches no valid spec, or is not its file's name.
    ///
    /// The spec was changed or removed after the plan was made, so the plan may serve another goal.
    ///
    /// Example: A spec gains a criterion and is saved under its new hash, and the plan still has
    /// the old one.
    ///
    /// Instead: Plan for the spec as it is now, with its hash as `specHash` and as the file's name.
    pub UNKNOWN_SPEC = "unknown-spec";
}

const TASK_FIELDS: [&str; 6] =
    ["id", "description", "dependsOn", "doneCriteria", "estimatedTokens", "checkpoint"];

pub struct Plan {
    pub tasks: Vec<Task>,
}

pub struct Task {
    pub id: String,
    pub description: String,
    /// Places in the plan's list.
    pub depends_on: Vec<usize>,
    /// The done criteria, in words.
    pub criteria: Vec<String>,
    pub checks: Vec<Check>,
    pub checkpoint: bool,
}

/// The plan in a file of this name.
pub fn read(project: Project, name: &str, contents: &[u8]) -> Result<Plan, Faults> {
    let (top, mut reader) = document::parse(INVALID_PLAN, contents)?;
    check_spec_hash(project, &mut reader, &top, name);
    let nodes = reader.maps(&top, "tasks", "`id`, `description` and `doneCriteria`");
    if field(&top, "tasks").is_none_or(|tasks| tasks.as_list().is_some_and(<[_]>::is_empty)) {
        reader.fault(&top, "the plan has no `tasks`".to_owned());
    }
    let edges = graph::resolve(&mut reader, &nodes);
    let tasks = nodes.iter().zip(edges).map(|(node, edges)| task(&mut reader, node, edges));
    let plan = Plan { tasks: tasks.collect() };
    reader.finish(plan)
}

/// The plan for this spec, or what is wrong with it.
pub fn load(project: Project, hash: &str) -> Result<Plan, String> {
    let path = project.plan(hash);
    let contents = papers::read(project, &path)?;
    read(project, &format!("{hash}.yaml"), &contents)
        .map_err(|faults| format!("{path}, {}", document::first_fault(&contents, &faults)))
}

fn check_spec_hash(project: Project, reader: &mut Reader, top: &Node, name: &str) {
    let hash = reader.text(top, "specHash");
    let Some(node) = field(top, "specHash").filter(|_| !hash.is_empty()) else { return };
    let message = if !spec::exists(project, hash) {
        format!("no valid spec in {} has the hash {hash}", project.harness("specs/"))
    } else if name != format!("{hash}.yaml") {
        format!("the plan for this spec must be named {hash}.yaml")
    } else {
        return;
    };
    reader.faults.push(document::error(UNKNOWN_SPEC, node, message));
}

fn task(reader: &mut Reader, node: &Node, depends_on: Vec<usize>) -> Task {
    reader.only(node, &TASK_FIELDS);
    let id = reader.text(node, "id");
    // An id is typed into a shell, as an argument.
    if id.starts_with('-') || id.contains(char::is_control) {
        let message = "an `id` must be one line, and cannot begin with `-`";
        reader.fault(node.get("id").unwrap_or(node), message.to_owned());
    }
    reader.optional(node, "estimatedTokens", "a number", |tokens| {
        tokens.to_json().as_f64().filter(|&tokens| tokens >= 0.0)
    });
    let (criteria, checks) = criteria::read(reader, node, id);
    Task {
        id: id.to_owned(),
        description: reader.text(node, "description").to_owned(),
        depends_on,
        criteria,
        checks,
        checkpoint: reader.optional(node, "checkpoint", "true or false", Node::as_bool)
            == Some(true),
    }
}
