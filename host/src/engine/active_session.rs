//! An agent's session while one event or command holds its lock, and the calls into policies made in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;

use super::{Host, Memory};
use crate::config::{Level, Mode, Policy};
use crate::events::path::{self, Base};
use crate::events::{Origin, Question};
use crate::limits;
use crate::sandbox::commit::commit;
use crate::sandbox::files::{ExtraPaths, Files};
use crate::sandbox::git::Git;
use crate::sandbox::stage::{StagedChange, View};
use crate::sandbox::{Failure, Instance, Staged, Surroundings, wit};
use crate::store::disk;
use crate::store::ledger::{Ledger, digest};
use crate::store::session::{Bytes, Session, remember};

const MAX_SESSIONS_IN_MEMORY: usize = 256;

pub struct ActiveSession<'a> {
    pub host: &'a Host,
    pub origin: &'a Origin,
    pub stored: Session,
    /// The number of the model reply that the event belongs to.
    pub turn: u32,
    /// The event has been counted, so the policies are asked and nothing is kept.
    pub is_repeat: bool,
    /// What the call at hand is known by, should a person allow it.
    pub allowance: Option<String>,
    pub is_allowed_once: bool,
    pub git: Arc<Git>,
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
    pub memory: usize,
    /// Nothing that the call stages is done.
    pub dry_run: bool,
    /// A command acts under `observe` too, and fails when its changes cannot be made.
    pub is_command: bool,
}

impl Default for CallOptions {
    fn default() -> Self {
        Self {
            caller: None,
            named: ExtraPaths::default(),
            cpu_time: limits::EVENT_TIME,
            memory: limits::MEMORY,
            dry_run: false,
            is_command: false,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ContextExtra<'a> {
    levels: &'a BTreeMap<String, Level>,
    replay: bool,
    own_dir: String,
    can_rewrite: bool,
}

pub struct Done<T> {
    pub value: T,
    pub questions: Vec<Question>,
    pub changes: Vec<StagedChange>,
    /// Why nothing of what it staged was done. Its value still stands.
    pub uncommitted: Option<anyhow::Error>,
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
    pub(super) fn memory(&self) -> MutexGuard<'_, Memory> {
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
        let opened = origin.session.as_ref().filter(|_| !self.options.replay).map(|id| {
            let last = self.memory().last_saved.take();
            Session::open(&self.folders, id, origin, last)
        });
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
            allowance: None,
            is_allowed_once: false,
            git: Arc::default(),
            cwd: self.cwd_of(origin.cwd.as_deref()),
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
            let saved = session.stored.close().unwrap_or_default();
            self.memory().last_saved = saved;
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

    fn context(&self, policy: &Policy, options: &CallOptions, own_dir: &Path) -> wit::Context {
        let (folders, origin) = (&self.host.folders, self.origin);
        let variable = |name: &str| std::env::var(name).ok();
        let extra = ContextExtra {
            levels: &policy.rules,
            replay: self.host.options.replay,
            own_dir: path::text(own_dir),
            can_rewrite: origin.can_rewrite
                && policy.grants.rewrite
                && policy.mode == Mode::Enforce,
        };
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
            extra: serde_json::to_string(&extra).unwrap_or_default(),
        }
    }

    /// Calls a hook, and does nothing of what it stages.
    pub fn attempt<T: Send>(
        &self,
        policy: &Policy,
        options: &CallOptions,
        hook: &impl Hook<T>,
    ) -> Result<(T, Staged), Failure> {
        let (host, name) = (self.host, &policy.name);
        let own = host.once(|seen| &mut seen.own_dirs, name, || host.folders.own_dir(name));
        let cx = self.context(policy, options, &own);
        let acts = policy.mode == Mode::Enforce && !options.dry_run && !self.is_repeat;
        let state = self
            .stored
            .state
            .states
            .get(&policy.name)
            .filter(|(saved_by, _)| *saved_by == policy.source.sha256);
        let mut view = View::new(host.memory().overlay.clone(), cx.unix_ms);
        view.hidden = host.options.replay.then(|| own.clone());
        let named = ExtraPaths { own: Some(own), ..options.named.clone() };
        let surroundings = Surroundings {
            files: Files::new(host.folders.clone(), policy.grants.clone(), named, view),
            git: match (host.options.replay, policy.grants.repo) {
                (true, _) => Err("a replay cannot know how the files were"),
                (_, false) => Err("the policy lacks the grant `repo`"),
                _ => Ok(self.git.clone()),
            },
            shell: host.shell.clone(),
            state: state.map(|(_, bytes)| bytes.0.clone()).unwrap_or_default(),
            facts: self.stored.facts.clone(),
            model_calls: if acts && policy.grants.model { self.model_calls_left() } else { 0 },
            has_person: acts && host.options.dialogs && self.origin.interactive,
            unix_ms: cx.unix_ms,
            seed: self.seed,
            cpu_time: options.cpu_time,
            memory: options.memory,
        };
        let shared_by = policy.routes.is_reusable.then_some(policy.name.as_str());
        host.runtime
            .call(&policy.source, shared_by, surroundings, |hooks, store| hook(hooks, store, &cx))
    }

    /// Calls a hook and commits what it stages. A call that turns out to write is made
    /// again under a lock, so that two never both see "absent".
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
        let (mut value, mut staged) = self.attempt(policy, options, &hook)?;
        let mut committed = Ok(());
        if on_disk && !staged.changes.is_empty() {
            committed = match self.lock_for(policy, &staged.changes) {
                Ok(_lock) => {
                    (value, staged) = self.attempt(policy, options, &hook)?;
                    commit(&staged.changes)
                }
                Err(error) => Err(error),
            };
        } else if acts {
            staged.changes.iter().for_each(|change| change.lay_over(&mut host.memory().overlay));
        }
        let facts = std::mem::take(&mut staged.facts);
        if acts {
            committed = committed
                .and_then(|()| self.stored.publish(facts).context("cannot save its facts"));
        }
        if committed.is_err() {
            return Ok(Done {
                value,
                questions: Vec::new(),
                changes: Vec::new(),
                uncommitted: committed.err(),
            });
        }

        if let Some(state) = staged.state.filter(|_| !options.dry_run) {
            self.stored
                .state
                .states
                .insert(policy.name.clone(), (policy.source.sha256.clone(), Bytes(state)));
        }
        if acts {
            staged
                .model_questions
                .into_iter()
                .for_each(|(id, prompt)| self.ask_model(policy, id, prompt));
        }
        let questions = staged
            .questions
            .into_iter()
            .map(|question| Question { policy: policy.name.clone(), ..question });
        Ok(Done {
            value,
            questions: questions.collect(),
            changes: staged.changes,
            uncommitted: None,
        })
    }

    /// Each policy has a lock for each repository, and one for what lies outside them all.
    fn lock_for(&self, policy: &Policy, changes: &[StagedChange]) -> anyhow::Result<std::fs::File> {
        let folders = &self.host.folders;
        let is_inside = |it: &StagedChange| {
            it.path.starts_with(&folders.workspace) || it.path.starts_with(&folders.state_dir)
        };
        let (name, folder) = match changes.iter().all(is_inside) {
            true => (folders.key(&[&policy.name]), &folders.repository),
            false => (policy.name.clone(), &folders.home),
        };
        let file = folders.state_dir.join("locks").join(name);
        // A sandbox that forbids the lock's file still lets us lock a folder.
        let locked =
            disk::lock_within(&file, limits::LOCK_WAIT).or_else(|error| match error.kind() {
                std::io::ErrorKind::TimedOut => Err(error),
                _ => disk::lock_within(folder, limits::LOCK_WAIT),
            });
        locked.with_context(|| format!("cannot lock {}", file.display()))
    }
}
