use harness_policy::Finding;

use crate::json_file::{Fault, JsonFile};
use crate::provenance::{self, Provenance};
use crate::run::Run;

harness_policy::rule! {
    /// A run's `.provenance.json` is damaged, or disagrees with its folder.
    ///
    /// It holds seven strings: `mc_id`, `agent`, `model`, `timestamp` (in UTC), `skill`, `client`
    /// and `run_id`. One that names another client, skill, task or run than its path does was
    /// copied or moved, and no longer says where the evidence came from.
    ///
    /// Example: `acme/mc-7/evidence/` is copied to `acme/mc-8/evidence/`, and its record still says
    /// `"mc_id": "7"`.
    ///
    /// Instead: Make each run's folder with `harness-host paths resolve`, and copy only the
    /// evidence into it.
    pub INVALID_PROVENANCE = "invalid-provenance";
}

pub fn invalid_provenance(contents: &[u8], run: Option<&Run>) -> Vec<Finding> {
    let faults = match (provenance::open(contents), run) {
        (Ok(file), Some(run)) => faults_in(&file, run),
        (Err(fault), Some(_)) => vec![fault],
        (Ok(file), None) if file.has("mc_id") && file.has("run_id") => {
            let message = "its folder is none of <client>/<skill>/<run_id>, <client>/mc-N/evidence \
                           and <client>/mc-N/forge";
            vec![file.fault("run_id", message.into())]
        }
        // Another tool's file of the same name.
        (_, None) => Vec::new(),
    };
    faults
        .into_iter()
        .map(|fault| Finding::error(INVALID_PROVENANCE, fault.message).at(fault.at))
        .collect()
}

fn faults_in(file: &JsonFile, run: &Run) -> Vec<Fault> {
    let record = match Provenance::read(file) {
        Ok(record) => record,
        Err(faults) => return faults,
    };
    let disagreements = record.disagreements(run).into_iter();
    let mut faults: Vec<Fault> =
        disagreements.map(|(key, message)| file.fault(key, message)).collect();
    let in_utc = ["Z", "z", "+00:00"].iter().any(|zone| record.timestamp.ends_with(zone));
    if !in_utc || record.began_unix_ms().is_none() {
        faults.push(file.wrong_field("timestamp", "a time in UTC, such as 2026-05-05T21:26:00Z"));
    }
    faults
}
