use harness_policy::Finding;

use super::records::{Field, Page, Record, Shape};
use super::{handoff, is_placeholder};
use crate::lifecycle::folded;
use crate::projects::Project;
use crate::{Gates, products};

harness_policy::rule! {
    /// Run and cost evidence that is neither given nor declared unavailable.
    ///
    /// It belongs in `{Slug}_Runs.md`, or else in each report.
    ///
    /// Example: A report has the line `Run / Cost Evidence: TBD`.
    ///
    /// Instead: Give the cost or the tokens. Where the harness does not tell, write
    /// `Run / Cost Evidence: unavailable` and the job or session that is known.
    pub MISSING_RUN_EVIDENCE = "missing-run-evidence";
}

const HELP: &str = "give the run's cost or tokens, or write `Run / Cost Evidence: unavailable`";
const TITLES: [&str; 4] = ["runcost", "runandcost", "costevidence", "runevidence"];

fn is_runs(project: &Project, name: &str) -> bool {
    products::kind(&project.folder, name).is_some_and(|kind| kind.eq_ignore_ascii_case("Runs"))
}

pub fn is_missing(field: &Field) -> bool {
    is_placeholder(&field.value) && !matches!(folded(&field.value).as_str(), "na" | "unknown")
}

pub fn check(settings: &Gates, project: &Project, name: &str, page: &Page) -> Vec<Finding> {
    let in_runs = is_runs(project, name);
    let is_evidence = |field: &&Field| {
        let words: &[&str] = if in_runs { &["cost", "token"] } else { &TITLES };
        words.iter().any(|word| field.label.contains(word))
    };
    let empty = |span| {
        Finding::error(MISSING_RUN_EVIDENCE, "the run and cost evidence is empty")
            .help(HELP)
            .at(span)
    };
    let declares = |text: &str| {
        ["unavailable", "not available"].iter().any(|it| text.to_lowercase().contains(it))
    };
    let (mut findings, mut is_addressed) = (Vec::new(), false);
    for record in &page.records {
        let evidence: Vec<_> = record.fields.iter().filter(is_evidence).collect();
        is_addressed |= !evidence.is_empty();
        let is_declared = |row: &Record| {
            row.shape == Shape::Row && row.fields.iter().any(|it| declares(&it.value))
        };
        if let Some(first) = evidence.first()
            && evidence.iter().all(|field| is_missing(field))
            && !is_declared(record)
            && !handoff::is_packet(page, record)
        {
            findings.push(empty(first.span.clone()));
        }
    }
    for section in page.sections(&TITLES) {
        is_addressed = true;
        findings
            .extend((!page.has_text(section.section.clone())).then(|| empty(section.span.clone())));
    }
    is_addressed |= page.source.lines().any(|line| {
        let lower = line.to_lowercase();
        let has_figure = line.contains(|c: char| c.is_ascii_digit());
        (lower.contains("cost") || lower.contains("token") || (in_runs && line.contains('$')))
            && (has_figure || declares(line))
    });
    let phase = products::kind(&project.folder, name)
        .and_then(|kind| products::phase_of(&settings.lifecycle, kind));
    let is_report = phase.is_some_and(|(phase, _)| settings.lifecycle[phase].judges.is_some());
    let has_runs = project.files.iter().any(|name| is_runs(project, name));
    if !is_addressed && (in_runs || (is_report && !has_runs)) {
        let message = "run and cost evidence is neither given nor declared unavailable";
        findings.push(Finding::warning(MISSING_RUN_EVIDENCE, message).help(HELP));
    }
    findings
}
