//! A project as it was seen, with enough of it to put it back.

use harness_policy::{Context, files};
use serde::{Deserialize, Serialize};

use super::reached::Reached;
use crate::approvals::Approvals;
use crate::projects::{Folder, Project};
use crate::standing::{MISSING_REPORT, Next, Standing, Stop};
use crate::stored::VERSION;
use crate::todos::Store;
use crate::{Gates, products, router};

/// The stops that only a person ends. An agent may take up a phase that it blocked.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Waits {
    AtGate,
    OutOfRounds,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// A report may be large, so it is read again only once it has been written.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub number: u64,
    size: u64,
    modified_unix_ms: u64,
}

impl Report {
    pub fn newest(settings: &Gates, project: &Project, phase: usize) -> Option<Self> {
        settings.lifecycle.judged_by(phase)?;
        let newest = products::of(&settings.lifecycle, project, phase).pop()?;
        let file = files::stat(&newest.path).ok()?;
        Some(Self {
            number: newest.number,
            size: file.size,
            modified_unix_ms: file.modified_unix_ms,
        })
    }
}

/// How a change came to light, and so how much of it is put down to an agent.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suspicion {
    /// A person may have done it, so only what gets round the stop counts.
    #[default]
    None,
    /// It followed an agent's shell line.
    Shell,
    /// It followed an agent's shell line that could record a decision.
    Deciding,
}

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sighting {
    pub version: u32,
    /// Tells a change that happens again from one that a session has heard of.
    pub nonce: u64,
    pub workspace: String,
    pub folder: Folder,
    pub value: String,
    pub waits: Option<Waits>,
    #[serde(default)]
    pub reached: Reached,
    /// Nothing kept it from its next phase.
    pub may_go_on: bool,
    /// The report that brought it to its gate.
    pub report: Option<Report>,
    pub gates: Vec<String>,
    pub task: Option<String>,
    pub approvers: Vec<String>,
    pub todo: Option<String>,
    pub phase_path: String,
    pub phase_text: Option<String>,
    pub approvals_text: Option<String>,
    pub head: Option<Head>,
    pub suspicion: Suspicion,
}

fn approvals_text(cx: &Context, folder: &Folder) -> Option<String> {
    String::from_utf8(files::read(&Approvals::path(cx, folder)).ok()?).ok()
}

impl Sighting {
    pub fn of(
        settings: &Gates,
        cx: &Context,
        project: &Project,
        standing: &Standing,
    ) -> Option<Self> {
        let (file, lifecycle) = (project.state.as_ref().ok()?, &settings.lifecycle);
        Some(Self {
            version: VERSION,
            nonce: cx.seed,
            workspace: cx.workspace.clone(),
            folder: project.folder.clone(),
            value: lifecycle.value(file.position),
            waits: standing.stop().and_then(|stop| match stop {
                Stop::Gate | Stop::LapsedGate => Some(Waits::AtGate),
                Stop::OutOfRounds => Some(Waits::OutOfRounds),
                Stop::BlockedPhase => None,
            }),
            may_go_on: matches!(standing.next, Next::Forward(_)),
            report: Report::newest(settings, project, file.position.phase)
                .filter(|_| standing.warnings.iter().all(|it| it.rule != MISSING_REPORT)),
            gates: lifecycle.names(&file.gates).into_iter().map(str::to_owned).collect(),
            task: file.task.clone(),
            approvers: file.approvers.clone(),
            todo: standing.approvals.todo.clone().filter(|id| Store::new(cx).has_item(id)),
            phase_path: project.phase_path.clone(),
            phase_text: String::from_utf8(project.bytes.clone()).ok(),
            approvals_text: approvals_text(cx, &project.folder),
            ..Self::default()
        })
    }

    /// The stop that the project's own records say it waits at. They are all that a fresh clone
    /// has, or a host that gives a policy no folder of its own.
    pub fn in_records(settings: &Gates, cx: &Context, folder: &Folder) -> Option<Self> {
        let (approvals, lifecycle) = (Approvals::load(cx, folder).ok()?, &settings.lifecycle);
        let todo = approvals.todo.as_ref()?;
        let (phase, waits) = (0..lifecycle.len())
            .flat_map(|phase| [(phase, Waits::AtGate), (phase, Waits::OutOfRounds)])
            .find(|&(phase, waits)| {
                let value = lifecycle.completed(phase);
                router::todo_id(folder, &value, waits == Waits::AtGate, &approvals) == *todo
            })?;
        let gate = (waits == Waits::AtGate).then(|| lifecycle[phase].name.clone());
        Some(Self {
            version: VERSION,
            workspace: cx.workspace.clone(),
            folder: folder.clone(),
            value: lifecycle.completed(phase),
            waits: Some(waits),
            reached: gate.map(|gate| (gate, approvals.task.clone())).into_iter().collect(),
            task: approvals.task,
            todo: approvals.todo,
            phase_path: folder.product("Phase"),
            approvals_text: approvals_text(cx, folder),
            ..Self::default()
        })
    }

    /// The project does not wait, and is watched only for how it passes a gate that it reached.
    pub fn is_at_work(&self) -> bool {
        self.waits.is_none() && self.suspicion == Suspicion::None
    }

    pub fn approvals(&self) -> Approvals {
        let json = self.approvals_text.as_deref().map(policy_common::text::without_bom);
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}
