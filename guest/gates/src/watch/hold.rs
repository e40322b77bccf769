//! A change that nobody decided on, and how it is told.

use harness_policy::{Context, Finding};

use super::change::Change;
use super::sighting::{Sighting, Waits};
use crate::approvals::Approvals;
use crate::packet::shell_word;

harness_policy::rule! {
    /// A project that left its stop with no decision, or whose Phase file or records vanished.
    ///
    /// The project is held, and its task cannot be handed in, until it is as it was.
    ///
    /// Example: A project waits at the gate after Spec_Eval, and a script sets its Phase file to
    /// `Plan_Started`.
    ///
    /// Instead: `harness-host gates restore PROJECT` puts it back. If the change was meant, a
    /// person runs `harness-host gates accept PROJECT`.
    pub UNDECIDED_CHANGE = "undecided-change";
}

pub struct Hold {
    pub seen: Sighting,
    pub change: Change,
    /// The project is on another branch or in another worktree, and this is where.
    pub elsewhere: Option<String>,
}

impl Hold {
    /// Whether work on the project stops. Otherwise only its task is kept from being handed in.
    pub fn stops_work(&self) -> bool {
        self.elsewhere.is_none() && self.change != Change::LostTodo
    }

    /// Whether a sighting has all that it takes to put the project back.
    pub fn can_be_restored(&self) -> bool {
        self.elsewhere.is_none() && self.change != Change::LostReport
    }

    /// Whether setting the gates is a person's answer to it.
    pub fn is_about_gates(&self) -> bool {
        matches!(self.change, Change::LostGate(_))
    }

    pub fn finding(&self, cx: &Context) -> Finding {
        let Sighting { folder, value, phase_path, .. } = &self.seen;
        let (id, name) = (folder.id(), shell_word(folder));
        let was = match self.seen.waits {
            Some(Waits::AtGate) => format!("waited at the human gate at {value}"),
            Some(Waits::OutOfRounds) => format!("waited for a person at {value}"),
            None => format!("was at {value}"),
        };
        let accept = format!("a person runs `harness-host gates accept {name}`");
        if let Some(place) = &self.elsewhere {
            return Finding::error(
                UNDECIDED_CHANGE,
                format!("{id} {was} {place}, and is not here"),
            )
            .help(format!("have it decided there; if that work was dropped, {accept}"));
        }
        let records = Approvals::path(cx, folder);
        let what = match &self.change {
            Change::Gone => format!("now {phase_path} is gone"),
            Change::Unreadable(cause) => format!("now cannot be read: {cause}"),
            Change::PassedGate { gate, now } => {
                format!("is now at {now}, though nobody approved {gate}")
            }
            Change::Lapsed { gate, now } => {
                format!("is now at {now}, though the work changed after {gate} was approved")
            }
            Change::LostApprover => {
                format!("its `approver` is no longer {}", self.seen.approvers.join(", "))
            }
            Change::LostGate(gate) => format!("{gate} is no longer among its `human_gates`"),
            Change::LostTask(task) => format!("its `task` is no longer {task}"),
            Change::LostReport => "its reports no longer stop it".to_owned(),
            Change::LeftStop { now } => format!("is now at {now}, though nobody decided"),
            Change::LostDecisions => format!("decisions are gone from {}", cx.relative(&records)),
            Change::LostTodo => "the record of that, or its todo, is gone".to_owned(),
            Change::AgentDecided => "an agent's command recorded a decision".to_owned(),
        };
        let restore = format!("`harness-host gates restore {name}`");
        let help = match self.change {
            Change::LostTodo => format!("{restore} puts it back"),
            Change::LostReport => format!("put them back as they were; if it is meant, {accept}"),
            _ => format!("if this was a mistake, {restore} puts it back; if it is meant, {accept}"),
        };
        Finding::error(UNDECIDED_CHANGE, format!("{id} {was}, and {what}")).help(help)
    }
}
