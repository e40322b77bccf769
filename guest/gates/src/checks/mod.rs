//! The file checks.

mod accountability;
mod ambiguity;
mod charter;
mod handoff;
mod names;
mod records;
mod retired;
mod run_evidence;
mod unapproved;

use std::collections::BTreeSet;

use harness_policy::{Context, Finding, Result, Rule, rules};
use policy_common::text;

use crate::lifecycle::{Progress, folded};
use crate::projects::{self, Folder, Project};
use crate::standing::Standing;
use crate::watch::Watch;
use crate::{Gates, departments, phase_file, router};
use records::Page;

harness_policy::rule! {
    /// A blocked phase that no open todo tells a person about.
    ///
    /// Nobody learns that the project waits.
    ///
    /// Example: A Phase file is edited by hand to say `Phase: Plan_Blocked`, and no todo is filed.
    ///
    /// Instead: Run `harness-host gates route PROJECT`, which files the todo.
    pub BLOCKED_WITHOUT_TODO = "blocked-without-todo";

    /// A work-product, or a record of approvals, that cannot be read.
    ///
    /// Work-products are UTF-8 text, and a report's verdict is `pass` or `fail`.
    ///
    /// Example: The newest report of a completed evaluation says `verdict: maybe`.
    ///
    /// Instead: Write `verdict: pass` or `verdict: fail`. The message names any other cause.
    pub UNREADABLE_WORK_PRODUCT = "unreadable-work-product";
}

pub const INSTRUCTION_FILES: [&str; 3] = ["SKILL.md", "AGENTS.md", "CLAUDE.md"];

pub fn rules() -> [Rule; 11] {
    rules![
        BLOCKED_WITHOUT_TODO,
        UNREADABLE_WORK_PRODUCT,
        unapproved::UNAPPROVED_GATE,
        names::PROJECT_NAME,
        names::WORK_PRODUCT_NAME,
        handoff::HANDOFF_PACKET,
        ambiguity::UNROUTED_AMBIGUITY,
        accountability::EMPTY_OWNER,
        run_evidence::MISSING_RUN_EVIDENCE,
        charter::UNRESOLVED_CHARTER_GAP,
        retired::RETIRED_WORKFLOW,
    ]
}

pub fn is_archive(folder: &str) -> bool {
    matches!(folded(folder).as_str(), "archive" | "archives" | "archived")
}

/// Nothing, or a mark that stands for nothing.
fn is_blank(value: &str) -> bool {
    matches!(folded(value).as_str(), "" | "none" | "na" | "null" | "no")
}

/// A value that says only that the real one is still to come.
pub fn is_placeholder(value: &str) -> bool {
    is_blank(value)
        || matches!(
            folded(value).as_str(),
            "tbd" | "tba" | "todo" | "pending" | "unassigned" | "unknown"
        )
}

pub fn file(settings: &Gates, cx: &Context, path: &str, bytes: &[u8]) -> Result<Vec<Finding>> {
    if cx.relative(path).split('/').any(is_archive) {
        return Ok(Vec::new());
    }
    let home = Folder::of(cx, path).and_then(|(folder, name)| Some((folder.open(settings)?, name)));
    let is_instruction = {
        let mut parts = cx.relative(path).rsplit('/');
        let is_listed = |part: &str| {
            settings.instruction_folders.iter().any(|it| it.eq_ignore_ascii_case(part))
        };
        parts.next().is_some_and(|name| INSTRUCTION_FILES.contains(&name)) || parts.any(is_listed)
    };
    if home.is_none() && !is_instruction {
        return Ok(Vec::new());
    }
    let mut findings = Vec::new();
    let is_phase_file = home.as_ref().is_some_and(|(it, _)| it.phase_path == cx.relative(path));
    if let Some((project, name)) = &home {
        findings.extend(names::work_product(settings, project, name));
        if is_phase_file {
            findings.extend(names::folder(project));
            findings.extend(phase(settings, cx, project, bytes)?);
        }
    }
    let page = match text::decode(bytes) {
        Ok(source) => Page::read(source),
        Err(error) => {
            let unreadable = Finding::error(UNREADABLE_WORK_PRODUCT, error.to_string());
            findings.extend((home.is_some() && !is_phase_file).then_some(unreadable));
            return Ok(findings);
        }
    };
    if is_instruction {
        findings.extend(retired::check(&page));
    }
    if let Some((project, name)) = home.as_ref().filter(|_| !is_instruction) {
        findings.extend(handoff::check(settings, project, &page));
        findings.extend(ambiguity::check(cx, &page));
        findings.extend(accountability::check(&page));
        findings.extend(run_evidence::check(settings, project, name, &page));
    }
    if !path.to_lowercase().contains("template") {
        findings.extend(charter::check(&page));
    }
    if home.is_none() && !findings.is_empty() && projects::all(settings, cx).next().is_none() {
        findings.clear();
    }
    Ok(findings)
}

pub fn set(settings: &Gates, cx: &Context, files: &[(String, String)]) -> Result<Vec<Finding>> {
    let is_phase_file = |path: &&str| {
        Folder::of(cx, path).is_some_and(|(folder, name)| folder.names_phase_file(name))
    };
    let paths = files.iter().map(|(path, _)| path.as_str());
    let phase_files: Vec<_> = paths.filter(is_phase_file).collect();
    let checked: BTreeSet<_> =
        phase_files.iter().filter_map(|path| Some(Folder::of(cx, path)?.0)).collect();
    let mut findings = names::twins(cx, &phase_files)?;
    findings.extend(departments::unreadable(cx));

    // A project that is gone has no file to be asked about.
    let is_asked = |folder: &Folder| checked.contains(folder) || folder.open(settings).is_none();
    let mut holds = Watch::new(settings, cx).holds(|_| true);
    holds.retain(|hold| hold.elsewhere.is_none() && is_asked(&hold.seen.folder));
    findings.extend(holds.iter().map(|hold| hold.finding(cx).path(&hold.seen.phase_path)));

    let free = checked.iter().filter(|it| holds.iter().all(|hold| hold.seen.folder != **it));
    findings.extend(free.filter_map(|it| unapproved::check(settings, cx, &it.open(settings)?)));
    Ok(findings)
}

fn phase(settings: &Gates, cx: &Context, project: &Project, bytes: &[u8]) -> Result<Vec<Finding>> {
    let file = match phase_file::parse(settings, bytes) {
        Ok(file) => file,
        Err(faults) => return Ok(faults),
    };
    let standing = match Standing::of(settings, cx, project) {
        Ok(standing) => standing,
        Err(cause) => return Ok(vec![Finding::error(UNREADABLE_WORK_PRODUCT, cause.to_string())]),
    };
    let name = &settings.lifecycle[file.position.phase].name;
    let waits = file.position.progress == Progress::Blocked && standing.stop().is_some();
    let mut findings = standing.warnings;
    if waits && router::blocked_todo(cx, project, name)?.is_none() {
        let message = format!("{name} is blocked, and no open todo tells anyone");
        let help = format!("run `harness-host gates route {}`", project.id());
        findings.push(Finding::error(BLOCKED_WITHOUT_TODO, message).help(help));
    }
    let at_value =
        |finding: Finding| Finding { path: None, ..finding }.at(file.value_spans[0].clone());
    Ok(findings.into_iter().map(at_value).collect())
}
