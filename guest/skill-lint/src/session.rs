//! Tells the user, once a session, of the project's skills that this harness will not load.

use harness_policy::{Context, Finding, Result, Severity, Verdict, files, state};

use crate::harness::{Harness, ROOTS, SHARED_ROOT};
use crate::report::Report;
use crate::rules::layout;
use crate::rules::location::SHARED_FOLDER;
use crate::skill::split_path;
use crate::{SkillLint, check, walk};

const MOST_NAMED: usize = 5;

pub fn greet(settings: &SkillLint, cx: &Context) -> Result<Verdict> {
    if state::load::<bool>() {
        return Ok(Verdict::pass());
    }
    state::save(&true)?;
    // A replay or an embedding host has no loader of its own, so all that matter stand in.
    let running = Harness::named(&cx.harness);
    let harnesses: Vec<_> = settings
        .harnesses(cx)
        .iter()
        .copied()
        .filter(|it| running.is_none_or(|running| running == *it))
        .collect();
    let is_read = |root: &&str| harnesses.iter().any(|harness| harness.roots().contains(root));
    let roots = ROOTS
        .into_iter()
        .filter(|root| is_read(root) || (*root == SHARED_ROOT && !harnesses.is_empty()));
    let mut findings = Vec::new();
    for root in roots {
        let paths = walk::skills_below(&cx.absolute(root));
        findings.extend(
            paths.iter().filter_map(|path| why_not_loaded(path, &harnesses, is_read(&root))),
        );
        // A hidden folder is how people put a skill aside.
        let mut report = Report::new(&harnesses);
        layout::check(cx, &format!("{}/", cx.workspace), root, &mut report);
        report
            .findings
            .retain(|it| it.severity > Severity::Note && it.rule != layout::HIDDEN_FOLDER);
        report.findings.retain(|it| findings.iter().all(|known: &Finding| known.path != it.path));
        findings.extend(report.findings);
    }
    if findings.is_empty() {
        return Ok(Verdict::pass());
    }
    let notice = notice(cx, running, &findings);
    Ok(Verdict::report(findings).context("").notice(notice))
}

fn why_not_loaded(path: &str, harnesses: &[Harness], is_in_reach: bool) -> Option<Finding> {
    let contents = files::read(path).ok()?;
    let mut report = Report::new(harnesses);
    check::loading(path, &contents, &mut report);
    let index = match is_in_reach {
        true => report.first_fatal?,
        false => report.findings.iter().position(|finding| finding.rule == SHARED_FOLDER)?,
    };
    let mut finding = report.findings.swap_remove(index).path(path);
    finding.severity = finding.severity.max(Severity::Warning);
    Some(finding)
}

fn notice(cx: &Context, running: Option<Harness>, findings: &[Finding]) -> String {
    let who = running.map_or("A harness", Harness::title);
    let mut lines = vec![format!("{who} cannot use {} of this project's skills:", findings.len())];
    for finding in findings.iter().take(MOST_NAMED) {
        let path = cx.relative(finding.path.as_deref().unwrap_or_default());
        let folder =
            Some(split_path(path).0).filter(|folder| !ROOTS.contains(folder)).unwrap_or(path);
        let cause = finding.message.rsplit_once("; ").map_or(&*finding.message, |(cause, _)| cause);
        lines.push(format!("  {folder}: {cause}"));
    }
    if findings.len() > MOST_NAMED {
        lines.push(format!("  and {} more", findings.len() - MOST_NAMED));
    }
    if findings.iter().any(|finding| finding.rule != SHARED_FOLDER) {
        // Projects often keep these folders out of Git, and `check` then enters them only by name.
        let is_faulty = |root: &&str| {
            let mut paths = findings.iter().filter_map(|finding| finding.path.as_deref());
            paths.any(|path| cx.relative(path).starts_with(root))
        };
        let roots = ROOTS.into_iter().filter(is_faulty).collect::<Vec<_>>().join(" ");
        lines.push(format!(
            "Run `harness-host check {roots}` for details, with `--fix` to mend what is safe to mend."
        ));
    }
    if findings.iter().any(|finding| finding.rule == SHARED_FOLDER) {
        lines.push("A link in `.claude/skills` lets Claude Code see a shared skill.".to_owned());
    }
    lines.join("\n")
}
