//! The state of a run.

use std::collections::BTreeSet;

use harness_policy::Context;
use serde::{Deserialize, Serialize};

use crate::critic::Judgement;
use crate::early::Early;
use crate::evidence::Evidence;
use crate::plan::Progress;
use crate::tools::Tools;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize, Serialize)]
pub enum Phase {
    #[default]
    #[serde(rename = "l1-spec")]
    Spec,
    #[serde(rename = "l2-plan")]
    Plan,
    #[serde(rename = "l3-execute")]
    Execute,
    #[serde(rename = "l4-verify")]
    Verify,
    #[serde(rename = "p20-gate")]
    Gate,
    #[serde(rename = "l5-l8-trace")]
    Trace,
    #[serde(rename = "idle")]
    Idle,
}

impl Phase {
    pub const ORDER: [Self; 6] =
        [Self::Spec, Self::Plan, Self::Execute, Self::Verify, Self::Gate, Self::Trace];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spec => "l1-spec",
            Self::Plan => "l2-plan",
            Self::Execute => "l3-execute",
            Self::Verify => "l4-verify",
            Self::Gate => "p20-gate",
            Self::Trace => "l5-l8-trace",
            Self::Idle => "idle",
        }
    }
}

/// What only the user can release.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Hold {
    Checkpoint,
    Critic,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    pub request: String,
    pub session: String,
    /// Tells the newer of two copies.
    pub revision: u64,
    /// The worktree that the run works in, and the others that its session has been in.
    pub workspace: String,
    pub visited: BTreeSet<String>,
    pub started_at: String,
    pub drift_off: bool,
    pub phase: Phase,
    /// Why the phase's artifact does not do yet.
    pub obstacle: Option<String>,
    pub hold: Option<Hold>,
    pub send_backs: u32,

    pub question_rounds: u32,
    pub awaits_answers: bool,
    /// Questions put in a dialog, kept so that their answers outlast a compaction.
    pub asked: Vec<Asked>,

    /// Stamps of the specs that were there before this run's.
    pub other_specs: BTreeSet<String>,
    pub spec: Option<AdoptedSpec>,
    pub plan: Option<AdoptedPlan>,
    /// Finished tasks, in order.
    pub done: Vec<String>,
    /// How many of those lie behind a checkpoint that was passed.
    pub verified: usize,
    /// The task that the run is held after.
    pub checkpoint: Option<String>,
    pub progress: Progress,

    pub verdicts: Vec<Judgement>,
    pub failed_rounds: u32,
    /// The task that stands for the critic's last failures.
    pub repair: Option<String>,
    pub needs_debate: bool,

    pub tools: Tools,
    /// A check is due for which no command is known.
    pub lacks_command: bool,
    pub evidence: Evidence,
    /// The harness gave the last shell call's exit code, so checks need no `exec`.
    pub has_exit_codes: bool,
    pub early: Early,
    /// Why edits cannot be seen.
    pub blindness: Option<String>,
    /// Project files that the run's calls wrote, from the workspace.
    pub changed: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Asked {
    pub id: String,
    pub question: String,
    pub answer: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AdoptedSpec {
    pub hash: String,
    pub digest: String,
    pub intent: String,
    /// The stamp of a wiki page that an earlier run of this spec left.
    pub old_page: Option<String>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AdoptedPlan {
    pub spec_digest: String,
    pub stamp: String,
}

impl Run {
    pub fn hash(&self) -> &str {
        self.spec.as_ref().map_or("", |spec| &spec.hash)
    }

    /// A command in a sandbox, or a tracker's hook, has no session; it can only mean this run.
    pub fn concerns(&self, cx: &Context) -> bool {
        ["", "unnamed", &self.session].contains(&cx.session.as_str())
    }

    pub fn is_at_home(&self, cx: &Context) -> bool {
        self.workspace == cx.workspace
    }

    pub fn waits_for_user(&self) -> bool {
        let is_stuck = self.blindness.is_some() && self.phase >= Phase::Execute;
        self.awaits_answers || self.lacks_command || is_stuck || self.hold.is_some()
    }

    /// The line that the agent must run for a check to count.
    pub fn line_for(&self, command: &str) -> String {
        let exec = if self.has_exit_codes { "" } else { "harness-host exec -- " };
        format!("{exec}{command}")
    }

    pub fn enter(&mut self, phase: Phase) {
        if phase == self.phase {
            return;
        }
        if phase > self.phase {
            self.send_backs = 0;
        }
        self.phase = phase;
        self.question_rounds = 0;
        self.awaits_answers = false;
        self.needs_debate = false;
    }

    pub fn pass_checkpoint(&mut self) {
        self.checkpoint = None;
        self.verified = self.done.len();
        self.send_backs = 0;
    }

    /// The user lets a held run go on.
    pub fn release(&mut self) -> Result<(), &'static str> {
        if self.early.has_edits() {
            self.early = Early::default();
            return Ok(());
        }
        match self.hold.take().ok_or("the run is not waiting for you to let it continue")? {
            Hold::Checkpoint => self.pass_checkpoint(),
            Hold::Critic => self.failed_rounds = 0,
        }
        Ok(())
    }

    /// The id and the description of the task at hand.
    pub fn current_task(&self) -> Option<(&str, &str)> {
        if self.phase != Phase::Execute || self.checkpoint.is_some() {
            return None;
        }
        let repair = self.repair.as_deref().map(|id| (id, "mend the critic's failures"));
        repair.or(self.progress.next.as_ref().map(|(id, about)| (id.as_str(), about.as_str())))
    }
}
