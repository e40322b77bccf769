use harness_policy::Finding;

use crate::run::Run;

harness_policy::rule! {
    /// A task is handed in while its run has no `brief.md` or no `outcome.md`.
    ///
    /// The brief says what was asked and the outcome what came of it; without both, a reviewer
    /// cannot judge the evidence. A run that `--new` has replaced counts only where it is cited.
    ///
    /// Example: Task 7 is handed in, and its run folder holds only `brief.md` and `evidence/`.
    ///
    /// Instead: Write `outcome.md` there first. `harness-host paths resolve --brief FILE` saves the
    /// brief when a run begins.
    pub INCOMPLETE_RUN = "incomplete-run";
}

pub fn incomplete_run(run: &Run) -> Option<Finding> {
    let lacking = run.lacks().ok().filter(|lacking| !lacking.is_empty())?;
    let message = format!("the run {} has no {}", run.folder, lacking.join(" and no "));
    Some(
        Finding::warning(INCOMPLETE_RUN, message)
            .help(format!("write {} there", lacking.join(" and "))),
    )
}
