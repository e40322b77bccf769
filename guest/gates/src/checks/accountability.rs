use harness_policy::Finding;

use super::records::Page;
use crate::lifecycle::folded;

harness_policy::rule! {
    /// An owner or approver field that is empty.
    ///
    /// A reader cannot tell an open question from an oversight.
    ///
    /// Example: A project's spec has the line `Owner:` with nothing after it.
    ///
    /// Instead: Name the person, or write `Owner: pending`.
    pub EMPTY_OWNER = "empty-owner";
}

const LABELS: [&str; 7] =
    ["owner", "owners", "approver", "approvers", "approvedby", "responsibleowner", "projectowner"];

pub fn check(page: &Page) -> Vec<Finding> {
    // An ambiguity's owner is that rule's business.
    let ambiguities = page.sections(&["ambiguit"]);
    let fields = page.records.iter().flat_map(|record| &record.fields).filter(|field| {
        LABELS.contains(&field.label.as_str())
            && folded(&field.value).is_empty()
            && !ambiguities.iter().any(|it| it.section.contains(&field.span.start))
    });
    let findings = fields.map(|field| {
        let who = if field.label.contains("owner") { "owner" } else { "approver" };
        Finding::error(EMPTY_OWNER, format!("the {who} is empty"))
            .help("name the person, or write `pending`")
            .at(field.span.clone())
    });
    findings.collect()
}
