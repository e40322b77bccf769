//! A project's work-products.

use std::collections::BTreeMap;

use harness_policy::{Result, files};
use policy_common::hash::sha256;

use crate::lifecycle::Lifecycle;
use crate::projects::{Folder, Project, after};

/// A file of a phase.
#[derive(Clone)]
pub struct Product {
    pub path: String,
    /// 0 where the name has no number.
    pub number: u64,
}

/// What follows the slug in a file's name, without `.md`. A folder whose name lacks the department
/// may have files that do not.
pub fn kind<'a>(folder: &Folder, name: &'a str) -> Option<&'a str> {
    let (stem, extension) = name.rsplit_once('.')?;

    let prefixes = [folder.slug.clone(), folder.id().replace('/', "_"), folder.short_name().into()];
    let kind = prefixes.iter().find_map(|prefix| after(stem, prefix));
    kind.filter(|_| extension.eq_ignore_ascii_case("md"))
}

/// The phase that a kind such as `Spec_Eval_2` belongs to, and what follows the phase's name.
pub fn phase_of<'a>(lifecycle: &Lifecycle, kind: &'a str) -> Option<(usize, &'a str)> {
    let names = lifecycle.iter().map(|phase| phase.name.as_str()).enumerate();
    let verification = lifecycle.find("Verify").map(|phase| (phase, "Verification"));
    let fitting = names.chain(verification).filter_map(|(phase, name)| {
        let rest = if kind.eq_ignore_ascii_case(name) { Some("") } else { after(kind, name) };
        Some((phase, rest?))
    });
    fitting.min_by_key(|(_, rest)| rest.len())
}

/// A phase's files, the newest last.
pub fn of(lifecycle: &Lifecycle, project: &Project, phase: usize) -> Vec<Product> {
    let product = |name: &String| {
        let (owner, rest) = phase_of(lifecycle, kind(&project.folder, name)?)?;
        let number = rest.split('_').next()?.parse().ok();
        let is_named_well =
            number.is_some() || rest.is_empty() || lifecycle[phase].judges.is_none();
        (owner == phase && is_named_well)
            .then(|| Product { path: project.folder.file(name), number: number.unwrap_or(0) })
    };
    let mut products: Vec<_> = project.files.iter().filter_map(product).collect();
    products.sort_by_key(|product| product.number);
    products
}

/// Where a phase's next piece of work goes.
pub fn next_path(lifecycle: &Lifecycle, project: &Project, phase: usize) -> String {
    let (name, newest) = (&lifecycle[phase].name, of(lifecycle, project, phase).pop());
    match newest {
        _ if phase == 0 || phase == lifecycle.last_phase() => project.phase_path.clone(),
        newest if lifecycle[phase].judges.is_some() => {
            let number = newest.map_or(0, |report| report.number).saturating_add(1);
            project.folder.product(&format!("{name}_{number}"))
        }
        Some(product) => product.path,
        None => project.folder.product(name),
    }
}

/// What a person reads at the end of a phase: for an evaluation, its newest report and what it judged.
pub fn under_review(lifecycle: &Lifecycle, project: &Project, phase: usize) -> Vec<String> {
    let mut products = of(lifecycle, project, phase);
    if let Some(judged) = lifecycle.judged_by(phase) {
        products = products.pop().into_iter().chain(of(lifecycle, project, judged)).collect();
    }
    products.into_iter().map(|product| product.path).collect()
}

/// Each file's SHA-256, by its path.
pub fn hashes(paths: &[String]) -> Result<BTreeMap<String, String>> {
    paths.iter().map(|path| Ok((path.clone(), sha256(files::read(path)?)))).collect()
}
