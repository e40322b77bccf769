use harness_policy::Finding;
use serde_json::Value;

use crate::json_file::{Fault, JsonFile};
use crate::run::Run;
use crate::task::Task;

pub const FILE: &str = "result.json";

harness_policy::rule! {
    /// A run's `result.json` is damaged, or its counts disagree with its criteria.
    ///
    /// It holds `mc_id`, `pass_count`, `fail_count` and the list `acs`. A reader who trusts the
    /// counts would miss a failure in that list. A `result.json` outside a run's folder, or with
    /// none of these fields, is another tool's and is left alone.
    ///
    /// Example: `{"mc_id": "7", "pass_count": 1, "fail_count": 0, "acs": [{"status": "fail"}]}`
    ///
    /// Instead: Count from the list: here `"pass_count": 0, "fail_count": 1`.
    pub INVALID_RESULT = "invalid-result";
}

pub fn invalid_result(contents: &[u8], run: &Run) -> Vec<Finding> {
    let is_ours = |file: &JsonFile| {
        ["mc_id", "pass_count", "fail_count", "acs"].iter().any(|key| file.has(key))
    };
    let faults = match JsonFile::parse(contents) {
        Ok(Some(file)) if is_ours(&file) => {
            wrong_task(&file, run).into_iter().chain(wrong_counts(&file)).collect()
        }
        Ok(_) => Vec::new(),
        Err(fault) => vec![fault],
    };
    faults
        .into_iter()
        .map(|fault| Finding::error(INVALID_RESULT, fault.message).at(fault.at))
        .collect()
}

fn wrong_task(file: &JsonFile, run: &Run) -> Option<Fault> {
    let id = match file.fields.get("mc_id") {
        Some(Value::String(id)) => id.clone(),
        Some(Value::Number(id)) => id.to_string(),
        _ => return Some(file.wrong_field("mc_id", "the task's number or key")),
    };
    let message = format!("`mc_id` is {id:?}, but the folder says \"{}\"", run.task);
    (Task::parse(&id).as_ref() != Some(&run.task)).then(|| file.fault("mc_id", message))
}

fn wrong_counts(file: &JsonFile) -> Vec<Fault> {
    let count = |key| {
        // To JSON, 2.0 is the number 2.
        let number = file.fields.get(key).and_then(Value::as_f64);
        let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
        whole.map(|number| number as u64).ok_or_else(|| file.wrong_field(key, "a whole number"))
    };
    let criteria = file.fields.get("acs").and_then(Value::as_array);
    let criteria = criteria.ok_or_else(|| file.wrong_field("acs", "a list of criteria"));
    let (passes, failures, criteria) = match (count("pass_count"), count("fail_count"), criteria) {
        (Ok(passes), Ok(failures), Ok(criteria)) => (passes, failures, criteria),
        (passes, failures, criteria) => {
            return [passes.err(), failures.err(), criteria.err()].into_iter().flatten().collect();
        }
    };

    let marks: Vec<Mark> = criteria.iter().map(Mark::of).collect();
    let [passed, failed, undecided, unknown] =
        [Mark::Passed, Mark::Failed, Mark::Undecided, Mark::Unknown]
            .map(|wanted| marks.iter().filter(|mark| **mark == wanted).count() as u64);
    let total = marks.len() as u64;
    let miscount = |key: &str, stated: u64, actual: u64, leeway: u64, verb: &str| {
        let message = format!("`{key}` is {stated}, but {actual} of the {total} criteria {verb}");
        (!(actual..=actual + leeway).contains(&stated)).then(|| file.fault(key, message))
    };
    let mut faults = Vec::new();
    faults.extend(miscount("pass_count", passes, passed, unknown, "passed"));
    faults.extend(miscount("fail_count", failures, failed, unknown + undecided, "failed"));
    if faults.is_empty() && !(total - undecided..=total).contains(&(passes + failures)) {
        let message =
            format!("the counts add up to {}, but there are {total} criteria", passes + failures);
        faults.push(file.fault("acs", message));
    }
    faults
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Passed,
    Failed,
    /// Counted as a failure or not at all, as the writer prefers.
    Undecided,
    /// Counted as one or the other.
    Unknown,
}

impl Mark {
    fn of(criterion: &Value) -> Self {
        match criterion {
            Value::Bool(true) => Self::Passed,
            Value::Bool(false) => Self::Failed,
            Value::String(word) => match word.trim().to_ascii_lowercase().as_str() {
                "pass" | "passed" | "ok" | "success" | "met" => Self::Passed,
                "fail" | "failed" | "failure" | "error" | "unmet" => Self::Failed,
                "skip" | "skipped" | "n/a" | "pending" | "blocked" | "partial" => Self::Undecided,
                _ => Self::Unknown,
            },
            Value::Object(fields) => {
                ["verdict", "status", "result", "outcome", "pass", "passed", "ok", "met"]
                    .iter()
                    .filter_map(|key| fields.get(*key).map(Self::of))
                    .find(|mark| *mark != Self::Unknown)
                    .unwrap_or(Self::Unknown)
            }
            _ => Self::Unknown,
        }
    }
}
