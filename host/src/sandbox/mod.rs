//! Compiles components, and calls each in a fresh sandbox.

pub mod address_space;
mod cache;
pub mod commit;
mod deadline;
pub mod files;
pub mod git;
pub mod glob;
pub mod grants;
mod imports;
mod instance;
mod repo;
pub mod stage;
mod wasi;
pub mod wit;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Config, Engine, Store};

use self::cache::Compiled;
pub use self::cache::{Trouble, memo, remember, remembered};
use self::deadline::Ticker;
use self::files::Files;
use self::instance::Sandbox;
pub use self::instance::{Failure, Staged, Surroundings};
use crate::limits;
use crate::store::Folders;

/// A component, known by its hash. One without a file is bundled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub sha256: String,
    pub file: Option<PathBuf>,
}

/// The instance's side of a call.
pub type Instance = Store<Sandbox>;

/// Starts nothing until a component is called, so an event that no policy wants costs no engine.
pub struct Runtime {
    folders: Arc<Folders>,
    owns_process: bool,
    engine: OnceLock<(Engine, Ticker)>,
    linked: Mutex<HashMap<String, wit::PolicyPre<Sandbox>>>,
    trouble: OnceLock<Trouble>,
}

impl Runtime {
    pub fn new(folders: Arc<Folders>) -> Self {
        Self {
            folders,
            owns_process: false,
            engine: OnceLock::new(),
            linked: Mutex::default(),
            trouble: OnceLock::new(),
        }
    }

    /// Lets the runtime keep its deadlines with a signal.
    pub fn owning_process(self, owns_process: bool) -> Self {
        Self { owns_process, ..self }
    }

    fn engine(&self) -> Result<&(Engine, Ticker)> {
        if let Some(started) = self.engine.get() {
            return Ok(started);
        }
        let mut config = Config::new();
        config.epoch_interruption(true);
        // Nobody reads a guest's backtrace, and registering its frames slows each hook.
        config
            .wasm_backtrace_max_frames(None)
            .native_unwind_info(false)
            .generate_address_map(false);
        address_space::fit_memories(&mut config);
        let engine = Engine::new(&config)?;
        Ok(self.engine.get_or_init(|| (engine.clone(), Ticker::start(&engine, self.owns_process))))
    }

    fn link(&self, source: &Source) -> Result<wit::PolicyPre<Sandbox>> {
        let mut linked = self.linked.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ready) = linked.get(&source.sha256) {
            return Ok(ready.clone());
        }
        let (engine, _) = self.engine()?;
        let (component, trouble) =
            Compiled::of(engine, &self.folders.cache_dir, source).load_or_compile()?;
        trouble.into_iter().for_each(|trouble| drop(self.trouble.set(trouble)));
        wit::check_contract(&component)?;
        let mut linker = Linker::new(engine);
        wasi::link(&mut linker, &component)?;
        wit::Policy::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
        let ready = linker.instantiate_pre(&component).and_then(wit::PolicyPre::new);
        let ready = ready
            .map_err(anyhow::Error::from)
            .context("does not fit the contract harness:policy@1")?;
        Ok(linked.entry(source.sha256.clone()).or_insert(ready).clone())
    }

    /// Compiles the component unless that is cached.
    pub fn warm(&self, source: &Source) -> Result<()> {
        self.link(source).map(drop)
    }

    /// What was found wrong with the cache while loading components.
    pub fn trouble(&self) -> Option<&Trouble> {
        self.trouble.get()
    }

    /// Reads all of the component's compiled code, as no hook has the time to.
    pub fn discard_if_damaged(&self, source: &Source) {
        if let Ok((engine, _)) = self.engine() {
            Compiled::of(engine, &self.folders.cache_dir, source).discard_if_damaged();
        }
    }

    /// Lets go of the components that are no longer configured.
    pub fn keep_only(&self, is_used: impl Fn(&str) -> bool) {
        self.linked
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|sha256, _| is_used(sha256));
    }

    /// Calls one hook on a fresh instance. What it staged is the caller's to commit.
    pub fn call<T: Send>(
        &self,
        source: &Source,
        surroundings: Surroundings,
        hook: impl FnOnce(&wit::Hooks, &mut Instance) -> wasmtime::Result<Result<T, String>> + Send,
    ) -> Result<(T, Staged), Failure> {
        if tokio::runtime::Handle::try_current().is_err() {
            return self.call_here(source, surroundings, hook);
        }
        // WASI blocks on a future when a policy prints, which panics on an async embedder's thread.
        let called = std::thread::scope(|scope| {
            scope.spawn(|| self.call_here(source, surroundings, hook)).join()
        });
        called.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn call_here<T>(
        &self,
        source: &Source,
        surroundings: Surroundings,
        hook: impl FnOnce(&wit::Hooks, &mut Instance) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<(T, Staged), Failure> {
        let linked = self.link(source).map_err(|error| Failure::unloadable(source, &error))?;
        let (engine, ticker) =
            self.engine().map_err(|error| Failure::unloadable(source, &error))?;
        let mut store = Sandbox::store(engine, surroundings);
        let _ticking = ticker.run();
        let answer = linked
            .instantiate(&mut store)
            .and_then(|policy| hook(policy.harness_policy_hooks(), &mut store));
        let sandbox = store.into_data();
        match answer {
            Ok(Ok(value)) => Ok((value, sandbox.into_staged())),
            Ok(Err(refusal)) => {
                Err(Failure::Refused(refusal.chars().take(limits::MESSAGE).collect()))
            }
            Err(error) => Err(sandbox.explain(&error)),
        }
    }

    /// The manifest under these settings, from the cache where it can be.
    pub fn describe(&self, source: &Source, settings: &str) -> Result<wit::Manifest, Failure> {
        memo(
            &self.folders.cache_dir,
            "manifest",
            [source.sha256.as_bytes(), settings.as_bytes()],
            || {
                let surroundings = Surroundings::bare(Files::denied(self.folders.clone()));
                let (manifest, _) = self.call(source, surroundings, |hooks, store| {
                    hooks.call_describe(store, &settings.to_owned())
                })?;
                wit::check_manifest(&manifest).map_err(|fault| {
                    Failure::unloadable(source, &anyhow!("has a bad manifest: {fault}"))
                })?;
                Ok(manifest)
            },
        )
    }
}
