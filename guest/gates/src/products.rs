//! A project's work-products, and the verdicts of its reports.

use std::collections::BTreeMap;

use harness_policy::{Result, files};
use policy_common::frontmatter;
use policy_common::hash::sha256;

use crate::labels;
use crate::lifecycle::{Lifecycle, folded, shortened};
use crate::projects::{Folder, Project, after};

/// A file of a phase.
#[derive(Clone)]
pub struct Product {
    pub path: String,
    /// 0 where the name has no number.
    pub number: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Pass,
    Fail,
    Unstated,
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

/// A report's verdict. One that is given and not understood is an error, never a pass.
pub fn outcome(path: &str) -> Result<Outcome> {
    let bytes = files::read(path)?;
    let source = labels::decode(&bytes).map_err(|error| format!("{path}: {error}"))?;
    let Some(stated) = stated_verdict(source) else { return Ok(Outcome::Unstated) };
    let lower = stated.to_lowercase();
    match lower.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()) {
        Some("pass" | "passed") => Ok(Outcome::Pass),
        Some("fail" | "failed") => Ok(Outcome::Fail),
        _ => {
            Err(format!("{path}: the verdict `{}` is neither pass nor fail", shortened(&stated))
                .into())
        }
    }
}

/// From the frontmatter, else from the first `Verdict:` line, else from below a Verdict heading.
fn stated_verdict(source: &str) -> Option<String> {
    let is_verdict = |label: &str| matches!(label, "verdict" | "overallverdict" | "finalverdict");
    let head = frontmatter::parse(source).ok();
    let in_head = head.as_ref().and_then(|(head, _)| {
        let is_key = |key: Option<&str>| key.is_some_and(|key| is_verdict(&folded(key)));
        head.as_map()?.iter().find(|(key, _)| is_key(key.text()))?.1.text()
    });
    let in_line = || {
        let stated =
            labels::all(source, 0).filter(|it| is_verdict(&it.label) && !it.value.is_empty());
        stated.min_by_key(|line| line.listed).map(|line| line.value)
    };
    let below_heading = || {
        let lines = labels::live_lines(source, 0).map(|(_, line)| line);
        lines.skip_while(|line| !is_verdict(&folded(line))).skip(1).find(|it| !it.trim().is_empty())
    };
    in_head.or_else(in_line).or_else(below_heading).map(str::to_owned)
}
