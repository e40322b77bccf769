//! Compiles components, and calls each in a sandbox.

pub mod address_space;
mod cache;
pub mod commit;
mod compiler;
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
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Engine, Store};

use self::cache::Compiled;
pub use self::cache::{Trouble, memo, remember, remembered};
use self::compiler::Compiler;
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
    is_hurried: bool,
    engines: [OnceLock<(Engine, Ticker)>; 2],
    linked: Mutex<HashMap<String, Linked>>,
    /// Instances of the policies that allow it, between their calls.
    idle: Mutex<Vec<Live>>,
    trouble: OnceLock<Trouble>,
}

struct Live {
    sha256: String,
    policy: String,
    compiler: Compiler,
    store: Instance,
    exports: wit::Policy,
}

type Linked = (wit::PolicyPre<Sandbox>, Compiler);

impl Runtime {
    pub fn new(folders: Arc<Folders>) -> Self {
        Self {
            folders,
            owns_process: false,
            is_hurried: false,
            engines: Default::default(),
            linked: Mutex::default(),
            idle: Mutex::default(),
            trouble: OnceLock::new(),
        }
    }

    /// Lets the runtime keep its deadlines with a signal.
    pub fn owning_process(self, owns_process: bool) -> Self {
        Self { owns_process, ..self }
    }

    /// Has it make do with quickly compiled code, where no better is cached.
    pub fn hurried(self, is_hurried: bool) -> Self {
        Self { is_hurried, ..self }
    }

    fn engine(&self, compiler: Compiler) -> Result<&(Engine, Ticker)> {
        let slot = &self.engines[compiler as usize];
        if let Some(started) = slot.get() {
            return Ok(started);
        }
        let started = compiler.start(self.owns_process)?;
        Ok(slot.get_or_init(|| started))
    }

    fn cached<'a>(&'a self, source: &'a Source, compiler: Compiler) -> Result<Compiled<'a>> {
        Ok(Compiled::of(&self.engine(compiler)?.0, compiler, &self.folders.cache_dir, source))
    }

    fn load(&self, source: &Source, is_hurried: bool) -> Result<(Component, Compiler)> {
        let optimised = self.cached(source, Compiler::Optimising)?;
        let quick = || self.cached(source, Compiler::Quick)?.load_or_compile();
        let ((component, trouble), compiler) = match optimised.load() {
            Some(loaded) => (loaded, Compiler::Optimising),
            // The quick compiler lacks some processors and some instructions.
            None if is_hurried && let Ok(loaded) = quick() => (loaded, Compiler::Quick),
            None => (optimised.load_or_compile()?, Compiler::Optimising),
        };
        trouble.into_iter().for_each(|trouble| drop(self.trouble.set(trouble)));
        Ok((component, compiler))
    }

    fn linked(&self) -> MutexGuard<'_, HashMap<String, Linked>> {
        self.linked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Live>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn link(&self, source: &Source, is_hurried: bool) -> Result<Linked> {
        let mut linked = self.linked();
        let is_good_enough = |it: &&Linked| is_hurried || it.1 == Compiler::Optimising;
        if let Some(ready) = linked.get(&source.sha256).filter(is_good_enough) {
            return Ok(ready.clone());
        }
        let (component, compiler) = self.load(source, is_hurried)?;
        wit::check_contract(&component)?;
        let mut linker = Linker::new(component.engine());
        wasi::link(&mut linker, &component)?;
        wit::Policy::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
        let ready = linker.instantiate_pre(&component).and_then(wit::PolicyPre::new);
        let ready = ready
            .map_err(anyhow::Error::from)
            .context("does not fit the contract harness:policy@1")?;
        linked.insert(source.sha256.clone(), (ready.clone(), compiler));
        Ok((ready, compiler))
    }

    /// Compiles the component as well as can be, unless that is cached.
    pub fn warm(&self, source: &Source) -> Result<()> {
        self.link(source, false)?;
        self.cached(source, Compiler::Quick).iter().for_each(Compiled::discard);
        Ok(())
    }

    /// Whether hooks run its quickly compiled code, as nobody has yet made better.
    pub fn is_unoptimised(&self, source: &Source) -> bool {
        let is_kept = |compiler| self.cached(source, compiler).is_ok_and(|it| it.is_kept());
        !is_kept(Compiler::Optimising) && is_kept(Compiler::Quick)
    }

    /// What was found wrong with the cache while loading components.
    pub fn trouble(&self) -> Option<&Trouble> {
        self.trouble.get()
    }

    /// Reads all of the component's compiled code, as no hook has the time to.
    pub fn discard_if_damaged(&self, source: &Source) {
        let both = [Compiler::Quick, Compiler::Optimising].map(|it| self.cached(source, it));
        both.iter().flatten().for_each(Compiled::discard_if_damaged);
    }

    /// Lets go of the components that are no longer configured.
    pub fn keep_only(&self, is_used: impl Fn(&str) -> bool) {
        self.linked().retain(|sha256, _| is_used(sha256));
        self.idle().clear();
    }

    /// Calls one hook. What it staged is the caller's to commit.
    ///
    /// The instance is a fresh one, unless `shared_by` names a policy whose calls may share one.
    pub fn call<T: Send>(
        &self,
        source: &Source,
        shared_by: Option<&str>,
        surroundings: Surroundings,
        hook: impl FnOnce(&wit::Hooks, &mut Instance) -> wasmtime::Result<Result<T, String>> + Send,
    ) -> Result<(T, Staged), Failure> {
        if tokio::runtime::Handle::try_current().is_err() {
            return self.call_here(source, shared_by, surroundings, hook);
        }
        // WASI blocks on a future when a policy prints, which panics on an async embedder's thread.
        let called = std::thread::scope(|scope| {
            scope.spawn(|| self.call_here(source, shared_by, surroundings, hook)).join()
        });
        called.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn call_here<T>(
        &self,
        source: &Source,
        shared_by: Option<&str>,
        surroundings: Surroundings,
        hook: impl FnOnce(&wit::Hooks, &mut Instance) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<(T, Staged), Failure> {
        let unloadable = |error| Failure::unloadable(source, &error);
        let is_own = |it: &Live| Some(&*it.policy) == shared_by && it.sha256 == source.sha256;
        let kept = self.idle().extract_if(.., |it| is_own(it)).next();
        let (mut live, _ticking) = match kept {
            Some(mut live) => {
                Sandbox::renew(&mut live.store, surroundings);
                let ticking = self.engine(live.compiler).map_err(unloadable)?.1.run();
                (live, ticking)
            }
            None => {
                let (linked, compiler) = self.link(source, self.is_hurried).map_err(unloadable)?;
                let (engine, ticker) = self.engine(compiler).map_err(unloadable)?;
                let (mut store, ticking) = (Sandbox::store(engine, surroundings), ticker.run());
                let exports =
                    linked.instantiate(&mut store).map_err(|error| store.data().explain(&error))?;
                let (sha256, policy) =
                    (source.sha256.clone(), shared_by.unwrap_or_default().into());
                (Live { sha256, policy, compiler, store, exports }, ticking)
            }
        };
        let value = hook(live.exports.harness_policy_hooks(), &mut live.store)
            .map_err(|error| live.store.data().explain(&error))?
            .map_err(|refusal| Failure::Refused(refusal.chars().take(limits::MESSAGE).collect()))?;
        let staged = live.store.data_mut().take_staged();
        if shared_by.is_some() && live.store.data().is_worth_keeping() {
            self.idle().push(live);
        }
        Ok((value, staged))
    }

    /// The manifest under these settings, from the cache where it can be.
    pub fn describe(&self, source: &Source, settings: &str) -> Result<wit::Manifest, Failure> {
        memo(
            &self.folders.cache_dir,
            "manifest",
            [source.sha256.as_bytes(), settings.as_bytes()],
            || {
                let surroundings = Surroundings::bare(Files::denied(self.folders.clone()));
                let (manifest, _) = self.call(source, None, surroundings, |hooks, store| {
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
