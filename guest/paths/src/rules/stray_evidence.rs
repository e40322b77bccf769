use harness_policy::Finding;

use crate::places::Places;
use crate::references::Reference;

harness_policy::rule! {
    /// A task is handed in with a reference to a temporary or personal folder.
    ///
    /// Such folders are wiped or never shared, so the reviewer finds nothing there. Instead of
    /// `Proof is in /tmp/99292-evidence/`, copy the files into the run's `evidence/` folder and
    /// cite that. A legacy link that leads into the root is fine.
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
