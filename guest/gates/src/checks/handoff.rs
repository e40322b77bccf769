use harness_policy::Finding;

use super::records::{Field, Page, Record, Shape};
use super::run_evidence::{MISSING_RUN_EVIDENCE, is_missing};
use crate::Gates;
use crate::lifecycle::{folded, shortened};
use crate::packet::{LABELS, STATUSES};
use crate::projects::Project;

harness_policy::rule! {
    /// A handoff packet with a missing, empty or impossible field.
    ///
    /// The next role starts from the packet alone, so it needs all eleven fields.
    ///
    /// Example: In a project's plan:
    ///
    /// ```markdown
    /// ## Handoff
    ///
    /// Project: Forge/Release_Notes
    /// Status: completed
    /// ```
    ///
    /// Instead: Copy the packet that `harness-host gates route PROJECT` prints.
    pub HANDOFF_PACKET = "handoff-packet";
}

/// How the labels begin, in the order of [`LABELS`].
const STARTS: [&[&str]; 11] = [
    &["department"],
    &["project"],
    &["currentphase", "phase"],
    &["responsible", "role", "agentrole"],
    &["skill"],
    &["workproduct"],
    &["status"],
    &["nextaction"],
    &["userdecision"],
    &["spawnedjob", "jobid"],
    &["runcost", "runandcost"],
];
const JOB: usize = 9;
const EVIDENCE: usize = 10;

fn fields(record: &Record) -> [Option<&Field>; 11] {
    STARTS.map(|starts| {
        let fits = |field: &&Field| starts.iter().any(|start| field.label.starts_with(start));
        record.fields.iter().filter(fits).min_by_key(|field| field.label.len())
    })
}

pub fn is_packet(page: &Page, record: &Record) -> bool {
    let fields = fields(record);
    let given = fields.iter().flatten().count();
    let title = page.heading(record.span.start).map(|it| folded(&it.text)).unwrap_or_default();
    // "Handoff design" is about handoffs, and may have a status and a project of its own.
    let is_titled = title.ends_with("handoff") || title.contains("handoffpacket");
    let titled = is_titled || (title.contains("handoff") && given >= 3);
    // A report's header has a department, a project, a phase and a status too.
    let routes = fields[7].is_some() || fields[8].is_some();
    record.shape != Shape::Frontmatter && ((titled && given >= 2) || (routes && given >= 6))
}

fn is_given(index: usize, field: &Field) -> bool {
    if index == EVIDENCE { !is_missing(field) } else { !folded(&field.value).is_empty() }
}

pub fn check(settings: &Gates, project: &Project, page: &Page) -> Vec<Finding> {
    let mut findings = Vec::new();
    for record in page.records.iter().filter(|record| is_packet(page, record)) {
        let mut missing = Vec::new();
        for (index, field) in fields(record).into_iter().enumerate() {
            match field {
                Some(field) if is_given(index, field) => {
                    let fault = fault(settings, project, index, &field.value);
                    let finding = |fault| {
                        Finding::error(HANDOFF_PACKET, format!("{}: {fault}", LABELS[index]))
                    };
                    findings.extend(fault.map(|fault| finding(fault).at(field.span.clone())));
                }
                // A job's id is given only where there is one.
                Some(_) if index == JOB => {}
                Some(field) if index == EVIDENCE => {
                    let message = "the packet's Run / Cost Evidence is empty";
                    let finding =
                        Finding::error(MISSING_RUN_EVIDENCE, message).at(field.span.clone());
                    findings.push(finding.help("link to the run summary, or write `unavailable`"));
                }
                _ => missing.push(LABELS[index]),
            }
        }
        if !missing.is_empty() {
            let message = format!("the handoff packet lacks {}", missing.join(", "));
            findings.push(Finding::error(HANDOFF_PACKET, message).at(record.span.clone()));
        }
    }
    findings
}

fn fault(settings: &Gates, project: &Project, index: usize, value: &str) -> Option<String> {
    let (word, shown) = (folded(value), shortened(value));
    match LABELS[index] {
        "Department" if word != folded(&project.folder.department) => {
            Some(format!("`{shown}` is not this project's, which is {}", project.folder.department))
        }
        "Project" if !value.contains('/') => {
            Some(format!("`{shown}` is not a full name, as {} is", project.id()))
        }
        "Current Phase" => settings.lifecycle.position(value).err().map(|fault| fault.to_string()),
        "Status" if !STATUSES.iter().any(|status| word.starts_with(&folded(status))) => {
            Some(format!("`{shown}` is none of {}", STATUSES.join(", ")))
        }
        "User Decision Needed" if word == "yes" => Some("`yes` needs its options".to_owned()),
        "User Decision Needed" if !word.starts_with("yes") && !word.starts_with("no") => {
            Some(format!("`{shown}` must start with yes or no"))
        }
        _ => None,
    }
}
