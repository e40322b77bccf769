//! An agent's session while one event or command holds its lock, and the calls into policies made in it.

use std::path::PathBuf;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

use super::{Host, Memory};
use crate::config::{Mode, Policy};
use crate::events::path::{self, Base};
use crate::events::{Origin, Question};
use crate::limits;
use crate::sandbox::files::{ExtraPaths, Files};
use crate::sandbox::stage::{StagedChange, View};
use crate::sandbox::{Failure, Instance, Staged, Surroundings, wit};
use crate::store::disk;
use crate::store::ledger::{Ledger, digest};
use crate::store::session::{Session, remember};

const MAX_SESSIONS_IN_MEMORY: usize = 256;

pub struct ActiveSession<'a> {
    pub host: &'a Host,
    pub origin: &'a Origin,
    pub stored: Session,
    /// The number of the model reply that the event belongs to.
    pub turn: u32,
    /// The event has been counted, so the policies are asked and nothing is kept.
    pub is_repeat: bool,
    pub cwd: PathBuf,
    pub time: Timestamp,
    pub seed: u64,
    /// Why the session's state is not on disk, though it should be.
    pub unstored: Option<std::io::Error>,
}

/// How one call differs from an event's.
#[derive(Clone)]
pub struct CallOptions {
    pub caller: Option<&'static str>,
    pub named: ExtraPaths,
    pub cpu_time: Duration,
    /// Nothing that the call stages is done.
    pub dry_run: bool,
    /// A command is not worth running twice, so it takes the lock before it is known to write.
    pub is_command: bool,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self {
            caller: None,
            named: ExtraPaths::default(),
            cpu_time: limits::EVENT_TIME,
            dry_run: false,
            is_command: false,
        }
    }
}

pub struct Done<T> {
    pub value: T,
    pub questions: Vec<Question>,
    pub changes: Vec<StagedChange>,
}

pub trait Hook<T>:
    Fn(&wit::Hooks, &mut Instance, &wit::Context) -> wasmtime::Result<Result<T, String>> + Sync
{
}

impl<
    T,
    F: Fn(&wit::Hooks, &mut Instance, &wit::Context) -> wasmtime::Result<Result<T, String>> + Sync,
> Hook<T> for F
{
}

fn take<K: PartialEq, V: Default>(queue: &mut std::collections::VecDeque<(K, V)>, key: &K) -> V {
    let at = queue.iter().position(|(found, _)| found == key);
    at.and_then(|at| queue.remove(at)).map(|(_, value)| value).unwrap_or_default()
}

impl Host {
    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_seed(&self) -> u64 {
        if !self.options.replay {
            return rand::random();
        }
        let mut memory = self.memory();
        memory.seeds_drawn += 1;
        u64::from(digest(memory.seeds_drawn)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// Opens the agent's session, holds it through `work`, and saves it.
    pub(super) fn in_session<T>(
        &self,
        origin: &Origin,
        work: impl FnOnce(&mut ActiveSession) -> T,
    ) -> T {
        let opened = origin
            .session
            .as_ref()
            .filter(|_| !self.options.replay)
            .map(|id| Session::open(&self.folders, id, origin));
        let (stored, unstored) = match opened.transpose() {
            Ok(stored) => (stored, None),
            Err(error) => (None, Some(error)),
        };
        let key = (origin.session.clone(), origin.agent.clone());
        let in_memory = stored.is_none();
        let stored = stored.unwrap_or_else(|| {
            let (mut kept, mut memory) = (Session::default(), self.memory());
            (kept.state, kept.facts) =
                (take(&mut memory.states, &key), take(&mut memory.facts, &key.0));
            kept
        });
        let mut session = ActiveSession {
            host: self,
            origin,
            turn: origin.turn.unwrap_or(stored.state.ledger.reply),
            stored,
            is_repeat: false,
            cwd: path::clean(&self.folders.workspace.join(origin.cwd.clone().unwrap_or_default())),
            time: origin.time.unwrap_or_else(Timestamp::now),
            seed: self.next_seed(),
            unstored,
        };
        let result = work(&mut session);
        if in_memory {
            let mut memory = self.memory();
            remember(
                &mut memory.facts,
                (key.0.clone(), session.stored.facts),
                MAX_SESSIONS_IN_MEMORY,
            );
            remember(&mut memory.states, (key, session.stored.state), MAX_SESSIONS_IN_MEMORY);
        } else {
            // On a full disk the verdict still stands, and the last saved state stays whole.
            let _ = session.stored.save();
        }
        result
    }
}

impl ActiveSession<'_> {
    pub fn ledger(&mut self) -> &mut Ledger {
        &mut self.stored.state.ledger
    }

    pub fn base(&self) -> Base<'_> {
        Base { cwd: &self.cwd, home: &self.host.folders.home }
    }

    fn context(&self, policy: &Policy, options: &CallOptions) -> wit::Context {
        let (folders, origin) = (&self.host.folders, self.origin);
        let variable = |name: &str| std::env::var(name).ok();
        wit::Context {
            harness: self.host.options.harness_name().to_owned(),
            session: origin
                .session
                .clone()
                .unwrap_or_else(|| if options.is_command { "" } else { "unnamed" }.to_owned()),
            agent: origin.agent.clone(),
            role: origin.role.clone().or_else(|| self.host.supervision.as_ref()?.role.clone()),
            caller: options.caller.map(str::to_owned),
            user: variable("USER")
                .or_else(|| variable("LOGNAME"))
                .unwrap_or_else(|| "user".to_owned()),
            workspace: path::text(&folders.workspace),
            harness_dir: path::text(&folders.harness_dir),
            cwd: path::text(&self.cwd),
            home: path::text(&folders.home),
            env: policy
                .grants
                .env
                .iter()
                .filter_map(|name| Some((name.clone(), variable(name)?)))
                .collect(),
            unix_ms: self.time.as_millisecond().try_into().unwrap_or(0),
            seed: self.seed,
            turn: self.turn,
            interactive: origin.interactive,
            settings: policy.settings.clone(),
            extra: wit::no_extra(),
        }
    }

    /// Calls a hook, and does nothing of what it stages.
    pub fn attempt<T: Send>(
        &self,
        policy: &Policy,
        options: &CallOptions,
        hook: &impl Hook<T>,
    ) -> Result<(T, Staged), Failure> {
        let (host, cx) = (self.host, self.context(policy, options));
        let acts = policy.mode == Mode::Enforce && !options.dry_run && !self.is_repeat;
        let state = self
            .stored
            .state
            .states
            .get(&policy.name)
            .filter(|(saved_by, _)| *saved_by == policy.source.sha256);
        let view = View::new(host.memory().overlay.clone(), cx.unix_ms);
        let surroundings = Surroundings {
            files: Files::new(
                host.folders.clone(),
                policy.grants.clone(),
                options.named.clone(),
                view,
            ),
            state: state.map(|(_, bytes)| bytes.clone()).unwrap_or_default(),
            facts: self.stored.facts.clone(),
            model_calls: if acts && policy.grants.model { self.model_calls_left() } else { 0 },
            has_person: acts && host.options.dialogs && self.origin.interactive,
            unix_ms: cx.unix_ms,
            seed: self.seed,
            cpu_time: options.cpu_time,
        };
        host.runtime.call(&policy.source, surroundings, |hooks, store| hook(hooks, store, &cx))
    }

    /// Calls a hook and commits what it stages. A call that writes decides under the user's lock.
    pub fn call<T: Send>(
        &mut self,
        policy: &Policy,
        options: &CallOptions,
        hook: impl Hook<T>,
    ) -> Result<Done<T>, Failure> {
        let host = self.host;
        let acts = !options.dry_run
            && !self.is_repeat
            && (policy.mode == Mode::Enforce || options.is_command);
        let on_disk = acts && !host.options.replay;
        let take_lock = || {
            let file = host.folders.state_dir.join("write.lock");
            // A sandbox that forbids the lock's file still lets us lock the home folder.
            let locked = disk::lock(&file)
                .or_else(|error| disk::lock(&host.folders.home).map_err(|_| error));
            locked.map_err(|error| {
                Failure::stopped(format!("cannot lock {}: {error}", file.display()))
            })
        };
        let mut lock = (on_disk && options.is_command && !policy.grants.write.is_empty())
            .then(take_lock)
            .transpose()?;
        let (mut value, mut staged) = self.attempt(policy, options, &hook)?;
        if on_disk && lock.is_none() && !staged.changes.is_empty() {
            lock = Some(take_lock()?);
            (value, staged) = self.attempt(policy, options, &hook)?;
        }
        if on_disk {
            staged
                .changes
                .iter()
                .try_for_each(StagedChange::commit)
                .map_err(|error| Failure::Refused(format!("{error:#}")))?;
        } else if acts {
            staged.changes.iter().for_each(|change| change.lay_over(&mut host.memory().overlay));
        }
        drop(lock);

        if let Some(state) = staged.state.filter(|_| !options.dry_run) {
            self.stored
                .state
                .states
                .insert(policy.name.clone(), (policy.source.sha256.clone(), state));
        }
        if acts {
            self.stored
                .publish(staged.facts)
                .map_err(|error| Failure::stopped(format!("cannot save its facts: {error}")))?;
            staged
                .model_questions
                .into_iter()
                .for_each(|(id, prompt)| self.ask_model(policy, id, prompt));
        }
        let questions = staged
            .questions
            .into_iter()
            .map(|question| Question { policy: policy.name.clone(), ..question });
        Ok(Done { value, questions: questions.collect(), changes: staged.changes })
    }
}
