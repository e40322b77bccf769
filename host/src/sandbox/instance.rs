//! One call's store: what the component may use, what it staged, and why it was stopped.

use std::sync::Arc;
use std::time::Duration;

use wasmtime::component::ResourceTable;
use wasmtime::{Engine, ResourceLimiter, Store, Trap, UpdateDeadline};
use wasmtime_wasi::WasiCtx;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

use super::deadline::thread_cpu_time;
use super::files::Files;
use super::git::Git;
use super::stage::StagedChange;
use super::wasi;
use crate::events::Question;
use crate::events::shell::Known;
use crate::store::session::Facts;
use crate::{limits, text};

const MAX_TABLE: usize = 100_000;
const MAX_TABLES: usize = 64;
const MAX_KEPT_MEMORY: usize = 8 * limits::MB;

/// All that a call can reach.
pub struct Surroundings {
    pub files: Files,
    pub state: Vec<u8>,
    pub facts: Facts,
    /// Or why the policy cannot ask it.
    pub git: Result<Arc<Git>, &'static str>,
    pub shell: Arc<Known>,
    /// How many questions the model will still take.
    pub model_calls: usize,
    pub has_person: bool,
    pub unix_ms: u64,
    pub seed: u64,
    pub cpu_time: Duration,
    pub memory: usize,
}

impl Surroundings {
    pub fn bare(files: Files) -> Self {
        Self {
            files,
            state: Vec::new(),
            facts: Facts::new(),
            git: Err("there is no project yet"),
            shell: Arc::default(),
            model_calls: 0,
            has_person: false,
            unix_ms: 0,
            seed: 0,
            cpu_time: limits::EVENT_TIME,
            memory: limits::MEMORY,
        }
    }
}

/// What a call that returned wants done.
#[derive(Default)]
pub struct Staged {
    pub changes: Vec<StagedChange>,
    pub state: Option<Vec<u8>>,
    pub facts: Vec<(String, String)>,
    /// Each one's id and prompt.
    pub model_questions: Vec<(String, String)>,
    /// Their `policy` is still to be filled in.
    pub questions: Vec<Question>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The policy itself returned this error.
    #[error("{0}")]
    Refused(String),
    /// `component` is its file, or other words for it.
    #[error("{component} {cause}")]
    Unloadable { component: String, cause: String },
    /// `output` is the end of what the component printed, such as a panic's message.
    #[error("{cause}")]
    Stopped { cause: String, output: Option<String> },
}

impl Failure {
    pub fn unloadable(source: &super::Source, error: &anyhow::Error) -> Self {
        let file = source.file.as_ref().map(|file| file.display().to_string());
        Self::Unloadable {
            component: file.unwrap_or_else(|| "its component".to_owned()),
            cause: text::one_line(&format!("{error:#}"), 400),
        }
    }

    pub fn stopped(cause: String) -> Self {
        Self::Stopped { cause, output: None }
    }

    pub fn output(&self) -> Option<&str> {
        if let Self::Stopped { output, .. } = self { output.as_deref() } else { None }
    }
}

/// A bound that the component broke.
#[derive(Debug, thiserror::Error)]
pub enum Breach {
    #[error("it ran past its deadline of {0:.1?} of CPU time")]
    Deadline(Duration),
    #[error("it asked for more than its {} MB of memory", limits::MEMORY / limits::MB)]
    Memory,
    #[error("it tried to sleep, and a policy's clock stands still")]
    Sleep,
    #[error("it saved more than the limit of {} MB of state", limits::STATE / limits::MB)]
    State,
    #[error("it went past the limit of {} facts and questions a call, of {} kB each", limits::MESSAGES, limits::MESSAGE >> 10)]
    Messages,
}

pub struct Sandbox {
    pub(super) wasi: WasiCtx,
    pub(super) table: ResourceTable,
    pub(super) surroundings: Surroundings,
    pub(super) staged: Staged,
    stderr: MemoryOutputPipe,
    memory: usize,
    /// The thread's CPU time when the call began.
    started: Duration,
}

impl Sandbox {
    pub(super) fn store(engine: &Engine, surroundings: Surroundings) -> Store<Self> {
        let stderr = MemoryOutputPipe::new(limits::MB);
        let wasi = wasi::context(&surroundings, stderr.clone());
        let sandbox = Self {
            wasi,
            table: ResourceTable::new(),
            surroundings,
            staged: Staged::default(),
            stderr,
            memory: 0,
            started: thread_cpu_time(),
        };
        let mut store = Store::new(engine, sandbox);
        store.limiter(|sandbox| sandbox);
        store.set_hostcall_fuel(limits::REPLY);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            let Self { surroundings, started, .. } = store.data();
            let for_reading = limits::time_for(surroundings.files.bytes_read) - limits::EVENT_TIME;
            let allowed = surroundings.cpu_time + for_reading;
            match thread_cpu_time() - *started > allowed {
                true => Err(Breach::Deadline(allowed).into()),
                false => Ok(UpdateDeadline::Continue(1)),
            }
        });
        store
    }

    /// Readies a store that has ended one call for the next.
    pub(super) fn renew(store: &mut Store<Self>, surroundings: Surroundings) {
        let sandbox = store.data_mut();
        sandbox.wasi = wasi::context(&surroundings, sandbox.stderr.clone());
        (sandbox.surroundings, sandbox.started) = (surroundings, thread_cpu_time());
        store.set_epoch_deadline(1);
    }

    /// Ends the call, and lets go of all that it could reach.
    pub(super) fn take_staged(&mut self) -> Staged {
        let bare = Surroundings::bare(Files::denied(self.surroundings.files.folders.clone()));
        let files = std::mem::replace(&mut self.surroundings, bare).files;
        Staged { changes: files.into_changes(), ..std::mem::take(&mut self.staged) }
    }

    /// What it has printed or allocated would count against the next call.
    pub(super) fn is_worth_keeping(&self) -> bool {
        self.memory <= MAX_KEPT_MEMORY && self.stderr.contents().is_empty()
    }

    pub(super) fn explain(&self, error: &wasmtime::Error) -> Failure {
        let cause = match (error.downcast_ref::<Breach>(), error.downcast_ref::<Trap>()) {
            (Some(breach), _) => breach.to_string(),
            (_, Some(Trap::StackOverflow)) => "it overflowed its stack".to_owned(),
            (_, Some(Trap::UnreachableCodeReached)) => "it panicked".to_owned(),
            (_, Some(trap)) => format!("it was stopped by a {trap}"),
            _ => format!(
                "it made a bad reply or call, or one past the limit of {} MB: {}",
                limits::REPLY / limits::MB,
                text::one_line(&error.root_cause().to_string(), 300)
            ),
        };
        let printed = self.stderr.contents();
        let tail = String::from_utf8_lossy(&printed[printed.len().saturating_sub(600)..]);
        let lines: Vec<&str> =
            tail.lines().filter(|line| !line.contains("RUST_BACKTRACE")).collect();
        Failure::Stopped {
            cause,
            output: Some(text::one_line(&lines.join(" "), 600)).filter(|output| !output.is_empty()),
        }
    }
}

impl ResourceLimiter for Sandbox {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory = self.memory.saturating_add(desired - current);
        if self.memory > self.surroundings.memory { Err(Breach::Memory.into()) } else { Ok(true) }
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE { Err(Breach::Memory.into()) } else { Ok(true) }
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }
}
