mod incomplete_run;
mod invalid_provenance;
mod invalid_result;
mod missing_evidence;
mod stray_evidence;
mod stray_write;

use harness_policy::{Context, Finding, Level, Ready, Rule, Severity};

use crate::places::Places;
use crate::references::Scanner;
use crate::run::{EVIDENCE, FORGE, Run};
use crate::task::Task;
use crate::{path, provenance, search};
pub use stray_write::stray_write;

/// Each path costs a look at the disk, and each warning costs the model on every later turn.
const MAX_PATHS: usize = 2_000;
const MAX_WARNINGS_A_RULE: usize = 50;
const MAX_NOTICE_LINES: usize = 5;

pub fn all() -> impl IntoIterator<Item = Rule> {
    harness_policy::rules![
        stray_evidence::STRAY_EVIDENCE,
        missing_evidence::MISSING_EVIDENCE,
        incomplete_run::INCOMPLETE_RUN,
        stray_write::STRAY_WRITE,
        invalid_provenance::INVALID_PROVENANCE,
        invalid_result::INVALID_RESULT,
    ]
}

/// The warnings of `mc-ready`.
pub fn at_hand_in(cx: &Context, ready: &Ready, places: &Places) -> Vec<Finding> {
    let task = Task::parse(&ready.task);
    let mut runs =
        task.iter().flat_map(|task| search::current_runs(&places.root, task)).collect::<Vec<_>>();
    let right_place = places.right_place(task.as_ref(), &runs);
    let scanner = Scanner::new(cx, places);
    let mut cited = scanner.cited(ready);
    cited.retain(|cited| {
        cited.listed || !cited.path.starts_with('/') || places.concern(&cited.path)
    });
    let unread = cited.split_off(cited.len().min(MAX_PATHS)).len();

    let (mut stray, mut missing) = (Vec::new(), Vec::new());
    for reference in &cited {
        match stray_evidence::stray_evidence(reference, places, &right_place) {
            Some(finding) => stray.push(finding),
            None => {
                missing.extend(missing_evidence::missing_evidence(cx, reference, places, &runs))
            }
        }
        let holder =
            places.in_root(&reference.path).and_then(|path| Run::holding(&path, &places.root));
        runs.extend(holder.filter(|run| Some(&run.task) == task.as_ref() && !runs.contains(run)));
    }
    let mut seen = cited.into_iter().map(|cited| cited.path).collect();
    for run in &runs {
        stray.extend(stray_evidence::in_outcome(run, &scanner, places, &mut seen));
    }
    let incomplete = runs.iter().filter_map(incomplete_run::incomplete_run).collect();

    let mut findings: Vec<Finding> =
        [stray, missing, incomplete].into_iter().flat_map(capped).collect();
    if unread > 0 {
        let message = format!("only the first {MAX_PATHS} paths were examined, not {unread} more");
        findings.push(Finding::note(stray_evidence::STRAY_EVIDENCE, message));
    }
    findings
}

/// What the user sees of the warnings, since they are the one who will look for the evidence.
pub fn notice(cx: &Context, findings: &[Finding]) -> Option<String> {
    let is_shown = |finding: &&Finding| {
        finding.severity != Severity::Note
            && cx.level(&finding.rule).is_none_or(|level| level >= Level::Warning)
    };
    let mut shown = findings.iter().filter(is_shown).map(|finding| finding.message.clone());
    let mut lines: Vec<_> = shown.by_ref().take(MAX_NOTICE_LINES).collect();
    lines.extend(
        Some(shown.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")),
    );
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn capped(mut findings: Vec<Finding>) -> Vec<Finding> {
    let rest = findings.split_off(findings.len().min(MAX_WARNINGS_A_RULE));
    let more = |next: &Finding| {
        Finding::warning(&next.rule, format!("and {} more like these", rest.len()))
    };
    findings.extend(rest.first().map(more));
    findings
}

/// Many tools write a `result.json`, so only one in a run's folder is ever opened.
pub fn checked_files() -> impl Iterator<Item = String> {
    let runs =
        ["????-??-??-*-??????".to_owned(), format!("mc-*/{EVIDENCE}"), format!("mc-*/{FORGE}")];
    let results = runs.into_iter().map(|run| format!("**/{run}/{}", invalid_result::FILE));
    results.chain([format!("**/{}", provenance::FILE)])
}

/// The findings of `check`.
pub fn in_file(file: &str, contents: &[u8]) -> Vec<Finding> {
    let run = Run::at(path::parent(file));
    if path::name(file).eq_ignore_ascii_case(provenance::FILE) {
        return invalid_provenance::invalid_provenance(contents, run.as_ref());
    }
    run.map(|run| invalid_result::invalid_result(contents, &run)).unwrap_or_default()
}
