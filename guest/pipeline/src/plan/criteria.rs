//! A task's done criteria.

use harness_policy::rule;
use policy_common::spelling::nearest;
use policy_common::yaml::Node;
use serde::{Deserialize, Serialize};

use crate::document::{self, Reader, field};

rule! {
    /// A task with no done criteria.
    ///
    /// Nothing could tell whether it is finished.
    ///
    /// Example: In a plan:
    ///
    /// ```yaml
    /// tasks:
    ///   - {id: count, description: Count failed logins.}
    /// ```
    ///
    /// Instead: Give it at least one, such as `doneCriteria: [{type: tests_pass, pattern: login}]`.
    pub NO_DONE_CRITERIA = "no-done-criteria";

    /// A done criterion of a type that does not exist.
    ///
    /// The types are `tests_pass`, `lint_passes`, `typescript_compiles`, `no_regression`,
    /// `spec_requirement` and `no_new_dead_code`.
    ///
    /// Example: A task has `doneCriteria: [{type: test_passes, pattern: login}]`.
    ///
    /// Instead: Write `tests_pass`. For what only a reader can judge, use `spec_requirement`.
    pub UNKNOWN_CRITERION = "unknown-criterion";
}

const TYPES: [&str; 6] = [
    "tests_pass",
    "lint_passes",
    "typescript_compiles",
    "no_regression",
    "spec_requirement",
    "no_new_dead_code",
];

/// A criterion that a command decides.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Check {
    /// With no pattern, all of them.
    Tests(Option<String>),
    Lint,
    Types,
    DeadCode,
}

/// The task's criteria in words, and the checks among them.
pub fn read(reader: &mut Reader, task: &Node, id: &str) -> (Vec<String>, Vec<Check>) {
    if field(task, "doneCriteria").is_none_or(|list| list.as_list().is_some_and(<[_]>::is_empty)) {
        let message = format!("task `{id}` has no done criteria");
        reader.faults.push(document::error(NO_DONE_CRITERIA, task, message));
    }
    let items = reader.maps(task, "doneCriteria", "a `type`");
    let (words, checks): (_, Vec<_>) = items.into_iter().map(|item| one(reader, item)).unzip();
    (words, checks.into_iter().flatten().collect())
}

fn one(reader: &mut Reader, item: &Node) -> (String, Option<Check>) {
    match reader.text(item, "type") {
        "tests_pass" => {
            let pattern = reader.text(item, "pattern");
            // `--version` would pass without running a test.
            if pattern.starts_with('-') || pattern.contains(char::is_control) {
                let message = "a `pattern` must be one line, and cannot begin with `-`";
                reader.fault(item.get("pattern").unwrap_or(item), message.to_owned());
            }
            (format!("tests pass for {pattern}"), Some(Check::Tests(Some(pattern.to_owned()))))
        }
        "no_regression" => {
            let baseline = reader.text(item, "baseline");
            (format!("no regression from {baseline}"), Some(Check::Tests(None)))
        }
        "lint_passes" => ("lint passes".to_owned(), Some(Check::Lint)),
        "typescript_compiles" => ("types check".to_owned(), Some(Check::Types)),
        "no_new_dead_code" => ("no new dead code".to_owned(), Some(Check::DeadCode)),
        "spec_requirement" => (reader.text(item, "requirement").to_owned(), None),
        "" => (String::new(), None),
        other => {
            let meant = nearest(other, TYPES).unwrap_or_default();
            let message = format!("unknown criterion `{other}`; the nearest is `{meant}`");
            let node = item.get("type").unwrap_or(item);
            reader.faults.push(document::error(UNKNOWN_CRITERION, node, message));
            (String::new(), None)
        }
    }
}
