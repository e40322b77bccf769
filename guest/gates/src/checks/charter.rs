use harness_policy::Finding;

use super::records::{Page, Record, Shape};
use super::{is_blank, is_placeholder};
use crate::lifecycle::{folded, shortened};

harness_policy::rule! {
    /// A row of a Charter matrix with a gap and no resolution.
    ///
    /// A Charter is a list of principles that a project is held against. A matrix is a table with a
    /// `Principle` column, or under a heading that names the Charter. A gap stands in a `Gap`
    /// column or as the status.
    ///
    /// Example: In a project's report:
    ///
    /// ```markdown
    /// | Principle | Gap | Resolution |
    /// |---|---|---|
    /// | Every task has an owner | Cleanup has none | TBD |
    /// ```
    ///
    /// Instead: Record the correction, or the user's decision, beside each gap.
    pub UNRESOLVED_CHARTER_GAP = "unresolved-charter-gap";
}

const RESOLUTION: [&str; 5] = ["resolution", "correction", "decision", "remediation", "resolved"];

pub fn check(page: &Page) -> Vec<Finding> {
    let sections = page.sections(&["charter"]);
    let is_matrix_row = |row: &&Record| {
        row.shape == Shape::Row
            && (row.field(&["principle", "charter"]).is_some()
                || sections.iter().any(|it| it.section.contains(&row.span.start)))
    };
    page.records.iter().filter(is_matrix_row).filter_map(unresolved).collect()
}

fn unresolved(row: &Record) -> Option<Finding> {
    let resolves = |label: &str| RESOLUTION.iter().any(|word| label.contains(word));
    let gap = row.fields.iter().find(|it| it.label.contains("gap") && !resolves(&it.label));
    if gap.is_none() && row.field(&RESOLUTION).is_none() {
        return None;
    }
    let lower = gap.map(|gap| gap.value.to_lowercase()).unwrap_or_default();
    let denied = is_blank(&lower)
        || (["none", "no gap", "no known"].iter().any(|it| lower.starts_with(it))
            && !lower.starts_with("none of"));
    let status = folded(row.value(&["status", "compliance"]));
    let has_gap =
        !denied || matches!(status.as_str(), "gap" | "noncompliant" | "notcompliant" | "violation");
    let is_open = |value: &str| {
        is_placeholder(value) || matches!(folded(value).as_str(), "open" | "unresolved" | "noneyet")
    };
    let is_resolved = row.fields.iter().any(|it| resolves(&it.label) && !is_open(&it.value));
    (has_gap && !is_resolved).then(|| {
        let subject = row.field(&["principle", "charter"]).unwrap_or(&row.fields[0]);
        let message = format!("the gap in `{}` has no resolution", shortened(&subject.value));
        Finding::error(UNRESOLVED_CHARTER_GAP, message)
            .help("record the correction, or the user's decision")
            .at(row.span.clone())
    })
}
