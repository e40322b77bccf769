//! Wakes running components often enough to stop one that has had its time.
#![expect(unsafe_code, reason = "the standard library has neither CPU clocks nor timers")]

use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use signal_hook::SigId;
use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(25);

pub fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Advances the engine's epoch while any call runs.
pub enum Ticker {
    /// A CPU timer's signal. It is cheaper to start than a thread, and not a library's to take.
    Signal(SigId),
    Thread {
        /// Its count is one, plus the calls that are running.
        alive: Option<Arc<()>>,
        thread: Thread,
    },
}

impl Ticker {
    pub fn start(engine: &Engine, owns_process: bool) -> Self {
        // Only on Linux is the timer known to count, and to signal, as this needs.
        let by_signal = owns_process && cfg!(target_os = "linux");
        by_signal.then(|| Self::by_signal(engine.clone())).flatten().unwrap_or_else(|| {
            let (engine, alive) = (engine.clone(), Arc::new(()));
            let watched = Arc::downgrade(&alive);
            Self::Thread {
                alive: Some(alive),
                thread: thread::spawn(move || tick(&engine, &watched)).thread().clone(),
            }
        })
    }

    fn by_signal(engine: Engine) -> Option<Self> {
        let interval = libc::timeval { tv_sec: 0, tv_usec: TICK.as_micros() as _ };
        let timer = libc::itimerval { it_interval: interval, it_value: interval };
        // SAFETY: the handler is one atomic increment, which wasmtime documents as safe in a signal.
        // The set and the timer are live values, and the null pointers decline the old ones.
        unsafe {
            let handler =
                signal_hook::low_level::register(libc::SIGVTALRM, move || engine.increment_epoch())
                    .ok()?;
            // A process inherits the signals that its parent blocked.
            let mut signals = std::mem::zeroed();
            libc::sigemptyset(&raw mut signals);
            libc::sigaddset(&raw mut signals, libc::SIGVTALRM);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const signals, std::ptr::null_mut());
            (libc::setitimer(libc::ITIMER_VIRTUAL, &raw const timer, std::ptr::null_mut()) == 0)
                .then_some(Self::Signal(handler))
        }
    }

    /// Keeps the epoch moving while the guard lives.
    pub fn run(&self) -> impl Sized + use<> {
        let Self::Thread { alive, thread } = self else { return None };
        let guard = alive.clone();
        thread.unpark();
        guard
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        match self {
            Self::Signal(handler) => drop(signal_hook::low_level::unregister(*handler)),
            Self::Thread { alive, thread } => {
                *alive = None;
                thread.unpark();
            }
        }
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
