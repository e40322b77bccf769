//! Wakes running components often enough to stop one that has had its time.

use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(25);

pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// A thread that advances the engine's epoch while any call runs, and sleeps otherwise.
pub struct Ticker {
    /// Its count is one, plus the calls that are running.
    alive: Option<Arc<()>>,
    thread: Thread,
}

impl Ticker {
    pub fn start(engine: Engine) -> Self {
        let alive = Arc::new(());
        let watched = Arc::downgrade(&alive);
        Self {
            alive: Some(alive),
            thread: thread::spawn(move || tick(&engine, &watched)).thread().clone(),
        }
    }

    /// Keeps the epoch moving while the guard lives.
    pub fn run(&self) -> impl Sized + use<> {
        let guard = self.alive.clone();
        self.thread.unpark();
        guard
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.alive = None;
        self.thread.unpark();
    }
}

fn tick(engine: &Engine, alive: &Weak<()>) {
    while alive.strong_count() > 0 {
        thread::sleep(TICK);
        engine.increment_epoch();
        if alive.strong_count() == 1 {
            thread::park();
        }
    }
}
