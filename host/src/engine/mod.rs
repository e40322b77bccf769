//! Hands each event to the policies that want it, and merges what they say.

mod active_session;
mod allow_once;
mod answers;
pub mod check;
pub mod commands;
pub mod compiling;
mod dispatch;
pub mod dormant;
mod in_force;
mod journal;
mod opinion;
mod options;
pub mod own_commands;
mod routing;
pub mod rules;
mod seen;
pub mod subscriptions;
pub mod supervision;
mod trial;
mod worktrees;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};

pub use self::options::Options;
use self::supervision::Supervision;
use crate::config::{Inputs, Mode, Plan, Policy, Settled};
use crate::events::shell::Known;
use crate::events::{Event, Finding, Origin};
use crate::sandbox::stage::Overlay;
use crate::sandbox::{Failure, Runtime, wit};
use crate::store::Folders;
use crate::store::ledger::OpenCall;
use crate::store::session::{Facts, Saved, SessionState};
use crate::text::did_you_mean;

/// The policies of one workspace. A change to the configuration or to a component takes effect at
/// the next event.
pub struct Host {
    pub(crate) folders: Arc<Folders>,
    pub(crate) plan: Plan,
    pub(crate) options: Options,
    runtime: Runtime,
    shell: Arc<Known>,
    stamp: Vec<u8>,
    /// Set where that stamp is known to hold for as long as these do.
    settled: Option<Settled>,
    memory: Mutex<Memory>,
    seen: Option<Mutex<seen::Seen>>,
    supervision: Option<Supervision>,
}

type SessionAndAgent = (Option<String>, Option<String>);

/// What is kept off the disk: all of a replay, and the state of events that name no session.
#[derive(Default)]
struct Memory {
    states: VecDeque<(SessionAndAgent, SessionState)>,
    facts: VecDeque<(Option<String>, Facts)>,
    last_saved: Option<Saved>,
    overlay: Arc<Overlay>,
    /// Seeds a replay, so that it comes out the same each time.
    seeds_drawn: u64,
}

impl Host {
    /// Opens the workspace. A faulty configuration is no error here: verdicts report it.
    pub fn open(options: Options) -> Result<Self, crate::Error> {
        Ok(Self::at(options.folders().map_err(crate::Error)?, options))
    }

    pub(crate) fn at(mut folders: Folders, options: Options) -> Self {
        let supervision = Supervision::of_this_process().filter(|run| {
            !options.replay && !options.managed_only && run.workspace == folders.workspace
        });
        folders.chosen_config =
            folders.chosen_config.or_else(|| supervision.as_ref()?.config.clone());
        let folders = Arc::new(folders);
        let runtime =
            Runtime::new(folders.clone()).owning_process(options.one_shot).hurried(options.hurried);
        let mut host = Self {
            folders,
            plan: Plan::default(),
            options,
            runtime,
            shell: Arc::default(),
            stamp: Vec::new(),
            settled: None,
            memory: Mutex::default(),
            seen: None,
            supervision,
        };
        host.refresh();
        host
    }

    pub(crate) fn refresh(&mut self) {
        if self.settled.as_ref().is_some_and(Settled::holds) && self.plan.has_current_components() {
            return;
        }
        let began = std::time::SystemTime::now();
        let inputs = Inputs::read(&self.folders, !self.options.without_bundled);
        if !self.options.one_shot {
            self.settled = Settled::before(began, inputs.places(&self.folders));
        }
        if inputs.stamp != self.stamp || !self.plan.has_current_components() {
            self.plan = inputs.plan(&self.folders, &self.runtime, !self.options.replay);
            self.shell = Arc::new(worktrees::shell_knowledge(&self.folders, &self.plan.wrappers));
            self.stamp = inputs.stamp;
            self.runtime.keep_only(|sha256| {
                self.plan.policies.iter().any(|policy| policy.source.sha256 == sha256)
            });
        }
    }

    /// Begins a replay's next file.
    pub(crate) fn forget(&mut self) {
        self.memory = Mutex::default();
    }

    /// Replays in another project from here on. The configuration stays as it was read.
    pub(crate) fn replay_in(&mut self, folders: Arc<Folders>) {
        let mut shell = worktrees::shell_knowledge(&folders, &self.plan.wrappers);
        // This process's environment may name another project.
        for (_, project) in &mut shell.variables {
            *project = crate::events::path::text(&folders.workspace);
        }
        (self.shell, self.folders) = (Arc::new(shell), folders);
    }

    /// The policies that are on and can be loaded.
    pub(crate) fn working(&self) -> impl Iterator<Item = &Policy> {
        self.plan
            .policies
            .iter()
            .filter(|policy| policy.mode != Mode::Off && policy.broken.is_none())
    }

    /// The policies that are on and cannot be loaded.
    pub(crate) fn broken(&self) -> impl Iterator<Item = (&Policy, Failure)> {
        let on = self.plan.policies.iter().filter(|policy| policy.mode != Mode::Off);
        on.filter_map(|policy| Some((policy, Failure::stopped(policy.broken.clone()?))))
    }

    pub(crate) fn policy(&self, name: &str) -> Result<&Policy> {
        let names = self.plan.policies.iter().map(|policy| policy.name.as_str());
        let found = self.plan.policies.iter().find(|policy| policy.name == name);
        if found.is_none() && self.plan.waiting_policies.iter().any(|waiting| waiting == name) {
            bail!(
                "the policy {name} waits for trust; `harness-host trust --dry-run` shows what it would get"
            );
        }
        found.with_context(|| format!("there is no policy `{name}`{}", did_you_mean(name, names)))
    }

    pub(crate) fn manifest(&self, policy: &Policy) -> Result<wit::Manifest> {
        if let Some(cause) = &policy.broken {
            bail!("the policy {} cannot be used: {cause}", policy.name);
        }
        self.runtime
            .describe(&policy.source, &policy.settings)
            .with_context(|| format!("the policy {} failed", policy.name))
    }

    /// The agent's calls that had a `tool_call` and no result yet, oldest first.
    pub(crate) fn unfinished_calls(&self, origin: &Origin) -> Vec<OpenCall> {
        self.in_session(origin, |session| session.ledger().open_calls().cloned().collect())
    }

    /// Journals a fault of the set-up, unless the event's session has met it before.
    pub(crate) fn journal_once(&self, event: &Event, fault: Finding) {
        self.in_session(&event.origin, |session| session.fault(fault, false, event));
    }

    /// The harness says that the model's latest reply brings no more calls.
    pub(crate) fn end_reply(&self, origin: &Origin) {
        self.in_session(origin, |session| session.ledger().end_reply());
    }
}
