use std::collections::BTreeSet;

use harness_policy::{Finding, files};

use super::MAX_PATHS;
use crate::places::Places;
use crate::references::{Reference, Scanner};
use crate::run::Run;

/// An outcome with a pasted log must not cost the task its other warnings.
const OUTCOME_BYTES: usize = 1 << 20;

harness_policy::rule! {
    /// A task is handed in with a reference to a temporary or personal folder.
    ///
    /// Such folders are wiped or never shared, so the reviewer finds nothing there. The
    /// `outcome.md` of each of the task's runs is read too. A legacy link that leads into the root
    /// is fine.
    ///
    /// Example: A task is handed in with "Proof is in /tmp/99292-evidence/".
    ///
    /// Instead: Copy the files into the run's `evidence/` folder, and cite that.
    pub STRAY_EVIDENCE = "stray-evidence";
}

pub fn stray_evidence(
    reference: &Reference,
    places: &Places,
    right_place: &str,
) -> Option<Finding> {
    let place = places.lost_in(&places.stray, &reference.path)?;
    let message = format!("evidence at {} is in {place}/, where it will get lost", reference.path);
    Some(Finding::warning(STRAY_EVIDENCE, message).help(format!("keep it in {right_place}")))
}

/// The stray paths in a run's `outcome.md`, but for those already `seen`.
pub fn in_outcome(
    run: &Run,
    scanner: &Scanner,
    places: &Places,
    seen: &mut BTreeSet<String>,
) -> Vec<Finding> {
    let Some(file) = run.outcome() else { return Vec::new() };
    let unread = |cause: String| Finding::note(STRAY_EVIDENCE, format!("not examined: {cause}"));
    let bytes = match files::read(&file) {
        Ok(bytes) => bytes,
        Err(error) => return vec![unread(error.to_string())],
    };
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(OUTCOME_BYTES)]);
    let right_place = places.right_place(None, std::slice::from_ref(run));
    let mentioned = scanner.in_text(&text).take(MAX_PATHS).filter(|path| seen.insert(path.clone()));
    let stray = mentioned.filter_map(|path| {
        let finding = stray_evidence(&Reference { path, listed: false }, places, &right_place)?;
        Some(Finding { message: format!("{}; {file} cites it", finding.message), ..finding })
    });
    let rest = (bytes.len() > OUTCOME_BYTES).then(|| unread(format!("{file} past its first 1 MB")));
    stray.chain(rest).collect()
}
