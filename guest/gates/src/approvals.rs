//! What people decided about a project: `gates/<slug>.json` in the harness folder.

use std::collections::BTreeMap;

use harness_policy::{Context, Result};
use policy_common::hash::sha256;
use serde::{Deserialize, Serialize};

use crate::lifecycle::{Lifecycle, Progress};
use crate::phase_file::PhaseFile;
use crate::projects::Folder;
use crate::stored::{self, Unrecognized, VERSION};

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Choice {
    Approved,
    Rejected,
}

impl Choice {
    pub fn word(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Rejected => "rejected",
        }
    }
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub decision: Choice,
    pub phase: String,
    /// The phase value at which it was made.
    pub phase_value: String,
    pub by: String,
    pub at: String,
    pub why: Option<String>,
    /// Of all the work-products together.
    pub hash: String,
    pub work_products: BTreeMap<String, String>,
    /// The number of the phase's newest report.
    pub report: u64,
    /// The project has since been seen at another phase value, so its cycle is over.
    pub spent: bool,
    #[serde(flatten)]
    pub unrecognized: Unrecognized,
}

impl Decision {
    /// Otherwise it is about a block, and opens no gate.
    pub fn is_of_completed_phase(&self) -> bool {
        self.phase_value.ends_with(Progress::Completed.word())
    }

    /// Whether the two are one decision, spent or not.
    pub fn is(&self, other: &Self) -> bool {
        (self.decision, &self.phase_value, &self.at)
            == (other.decision, &other.phase_value, &other.at)
    }
}

/// A person took the project as they found it, or changed its gates.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Acceptance {
    /// None where its Phase file was gone or unreadable.
    pub phase_value: Option<String>,
    /// The gates behind it that need no approval on this account.
    pub gates: Vec<String>,
    pub by: String,
    pub at: String,
    pub why: Option<String>,
    #[serde(flatten)]
    pub unrecognized: Unrecognized,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Approvals {
    pub version: u32,
    pub project: String,
    /// The todo that routing filed for the present stop.
    pub todo: Option<String>,
    /// The task that the present stop holds back, should the Phase file be lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The oldest first.
    pub decisions: Vec<Decision>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Acceptance>,
    #[serde(flatten)]
    pub unrecognized: Unrecognized,
}

/// The hash of what `sha256sum` prints for these files.
pub fn combined_hash(hashes: &BTreeMap<String, String>) -> String {
    sha256(hashes.iter().map(|(path, hash)| format!("{hash}  {path}\n")).collect::<String>())
}

impl Approvals {
    pub fn folder(cx: &Context) -> String {
        format!("{}/gates", cx.harness_dir)
    }

    pub fn path(cx: &Context, folder: &Folder) -> String {
        format!("{}/{}.json", Self::folder(cx), folder.id().replace('/', "_"))
    }

    pub fn load(cx: &Context, folder: &Folder) -> Result<Self> {
        let fresh = || Self { version: VERSION, project: folder.id(), ..Self::default() };
        Ok(stored::load(cx, &Self::path(cx, folder))?.unwrap_or_else(fresh))
    }

    pub fn save(&self, cx: &Context, folder: &Folder) -> Result<()> {
        stored::save(&Self::path(cx, folder), self)
    }

    /// The names of the projects whose records say that they wait.
    pub fn waiting(cx: &Context) -> impl Iterator<Item = String> {
        let entries = stored::entries(&Self::folder(cx)).unwrap_or_default().into_iter();
        let load = |name| stored::load::<Self>(cx, &format!("{}/{name}", Self::folder(cx))).ok()?;
        let all = entries.filter_map(move |entry| load(entry.name));
        all.filter(|it| it.todo.is_some()).map(|it| it.project)
    }

    /// Gives the todo of the stop that is now over.
    pub fn end_wait(&mut self) -> Option<String> {
        self.task = None;
        self.todo.take()
    }

    /// The names of the gates that the project is past, though nobody let it pass.
    pub fn unapproved(&self, lifecycle: &Lifecycle, file: &PhaseFile) -> Vec<String> {
        let is_excused = |gate: usize| {
            let value = lifecycle.completed(gate);
            let last = self.decisions.iter().rfind(|it| it.phase_value == value);
            last.is_some_and(|it| it.decision == Choice::Approved)
                || self.accepted.iter().any(|it| it.gates.contains(&lifecycle[gate].name))
        };
        let passed = file.gates.iter().filter(|&&it| it < file.position.phase && !is_excused(it));
        passed.map(|&gate| lifecycle[gate].name.clone()).collect()
    }

    /// Ends the cycle of each decision that was made at another phase value.
    pub fn spend_all_but(&mut self, phase_value: &str) {
        for decision in &mut self.decisions {
            decision.spent |= decision.phase_value != phase_value;
        }
    }

    /// The decision of this cycle.
    pub fn current(&self, phase_value: &str) -> Option<&Decision> {
        self.decisions.last().filter(|it| !it.spent && it.phase_value == phase_value)
    }
}
