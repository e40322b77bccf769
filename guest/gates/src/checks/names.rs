use std::collections::BTreeMap;

use harness_policy::{Context, Finding, Result};

use super::INSTRUCTION_FILES;
use crate::projects::{self, Folder, Project, after};
use crate::{Gates, products};

harness_policy::rule! {
    /// A project folder that lacks its department, or shares its slug with another.
    ///
    /// A project's folder starts with its department, so that its name alone finds it. Slugs that
    /// differ only in letter case are one folder on some systems.
    ///
    /// Example: The project `Forge/Cleanup` lies in `Forge/Projects/Cleanup/`.
    ///
    /// Instead: Rename the folder `Forge_Cleanup`. `harness-host gates create` names it rightly.
    pub PROJECT_NAME = "project-name";

    /// A file in a project's folder that routing would overlook.
    ///
    /// Work-products are `{Slug}_{Phase}.md`, and reports `{Slug}_{Phase}_{N}.md`. Under another
    /// name a verdict is not read, and an approval does not cover the file.
    ///
    /// Example: `Forge/Projects/Forge_Cleanup/` holds `Spec.md`.
    ///
    /// Instead: Rename it `Forge_Cleanup_Spec.md`.
    pub WORK_PRODUCT_NAME = "work-product-name";
}

pub fn folder(project: &Project) -> Option<Finding> {
    let (name, slug) = (&project.folder.slug, project.id().replace('/', "_"));
    let message = format!("the folder `{name}` does not start with its department");
    (*name != slug)
        .then(|| Finding::error(PROJECT_NAME, message).help(format!("rename it `{slug}`")))
}

/// The projects of these Phase files whose slug another folder has too.
pub fn twins(cx: &Context, phase_files: &[&str]) -> Result<Vec<Finding>> {
    if phase_files.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_slug: BTreeMap<String, Vec<Folder>> = BTreeMap::new();
    for folder in projects::folders(cx) {
        by_slug.entry(folder.slug.to_lowercase()).or_default().push(folder);
    }
    let findings = phase_files.iter().filter_map(|path| {
        let (folder, _) = Folder::of(cx, path)?;
        let twin = by_slug.get(&folder.slug.to_lowercase())?.iter().find(|it| **it != folder)?;
        let message = format!("{} shares its slug with {}", folder.path(), twin.path());
        Some(Finding::error(PROJECT_NAME, message).help("rename one of them").path(*path))
    });
    Ok(findings.collect())
}

pub fn work_product(settings: &Gates, project: &Project, name: &str) -> Option<Finding> {
    let (lifecycle, slug) = (&settings.lifecycle, &project.folder.slug);
    let is_usual = ["readme.md", "index.md"].contains(&name.to_lowercase().as_str());
    if name.contains('/') || is_usual || INSTRUCTION_FILES.contains(&name) {
        return None;
    }
    let stem = name.rsplit_once('.')?.0;
    let misnamed = |fault: &str, kind: &str| {
        let finding = Finding::error(WORK_PRODUCT_NAME, format!("`{name}` {fault}"));
        Some(finding.help(format!("rename it `{slug}_{kind}.md`")))
    };
    let Some(kind) = stem.strip_prefix(slug.as_str()).and_then(|rest| rest.strip_prefix('_'))
    else {
        let kind = products::kind(&project.folder, name).unwrap_or(stem);
        return misnamed("does not start with the project's slug", kind);
    };
    if kind.eq_ignore_ascii_case("WIP") || after(kind, "WIP").is_some() {
        let finding = Finding::error(WORK_PRODUCT_NAME, format!("`{name}` is a WIP file"));
        return Some(finding.help("move what matters into the phase's work-product"));
    }
    if kind.eq_ignore_ascii_case("Phase") && name != format!("{slug}_Phase.md") {
        return misnamed("is in the wrong letter case", "Phase");
    }
    let numbered = kind.rsplit_once('_').filter(|(_, number)| number.parse::<u64>().is_ok());
    let (base, number) =
        numbered.map_or((kind, String::new()), |(base, n)| (base, format!("_{n}")));
    let near = lifecycle.iter().find(|phase| {
        let distance = strsim::osa_distance(&base.to_lowercase(), &phase.name.to_lowercase());
        distance == 1 && lifecycle.find(base).is_none_or(|found| lifecycle[found] == **phase)
    });
    if let Some(phase) = near {
        return misnamed("misspells a phase", &format!("{}{number}", phase.name));
    }
    let (phase, rest) = products::phase_of(lifecycle, kind)?;
    let judge = (0..lifecycle.len()).find(|&it| lifecycle.judged_by(it) == Some(phase));
    let is_report =
        rest.strip_suffix(&number).is_some_and(|it| it.eq_ignore_ascii_case("Evaluation"));
    if let Some(judge) = judge.filter(|_| is_report && !number.is_empty()) {
        return misnamed("misspells a phase", &format!("{}{number}", lifecycle[judge].name));
    }
    let has_number = rest.split('_').next().is_some_and(|number| number.parse::<u64>().is_ok());
    let needs_number =
        lifecycle[phase].judges.is_some() && (!rest.is_empty() || kind.ends_with("_Eval"));
    if needs_number && !has_number {
        return misnamed("is a report without a number", &format!("{}_1", lifecycle[phase].name));
    }
    None
}
