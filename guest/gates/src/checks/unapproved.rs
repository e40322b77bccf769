use harness_policy::{Context, Finding};

use crate::Gates;
use crate::approvals::Approvals;
use crate::packet::shell_word;
use crate::projects::Project;

harness_policy::rule! {
    /// A project that is past one of its gates, with no approval on record.
    ///
    /// Its Phase file was edited past the gate, or the harness folder's `gates/` was not committed.
    /// Raise the rule to `error` to have CI refuse that.
    ///
    /// Example: A fresh clone has a project at `Plan_Started` with `human_gates: [Spec_Eval]`, and
    /// no record in `.harness/gates/`.
    ///
    /// Instead: Commit the approvals. For work that was reviewed in another way, a person runs
    /// `harness-host gates accept PROJECT`.
    pub UNAPPROVED_GATE = "unapproved-gate";
}

pub fn check(settings: &Gates, cx: &Context, project: &Project) -> Option<Finding> {
    let file = project.state.as_ref().ok()?;
    let gates = Approvals::load(cx, &project.folder).ok()?.unapproved(&settings.lifecycle, file);
    gates.first()?;
    let (id, value) = (project.id(), settings.lifecycle.value(file.position));
    let message = format!("{id} is at {value}, with no approval of {}", gates.join(", "));
    let accept = format!("harness-host gates accept {}", shell_word(&project.folder));
    let help = format!("commit its approvals, or a person runs `{accept}`");
    let finding = Finding::warning(UNAPPROVED_GATE, message).help(help);
    Some(finding.path(&project.phase_path).at(file.value_spans[0].clone()))
}
