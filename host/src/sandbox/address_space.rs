//! Living within `ulimit -v`.

use rustix::process::{Resource, getrlimit};
use wasmtime::Config;

use crate::limits::MEMORY;

fn limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// Wasmtime reserves over 4 GB for each memory, to spare the code its bounds checks. Under a limit
/// it reserves what a policy may use, and the code is compiled with checks and cached apart.
pub fn fit_memories(config: &mut Config) {
    if limit().is_some() {
        config
            .memory_reservation(MEMORY as u64)
            .memory_reservation_for_growth(0)
            .memory_guard_size(64 << 10);
    }
}

/// Each thread that compiles or checks takes a heap of its own, and a guest's memory.
#[cfg(feature = "cli")]
pub fn fit_threads() {
    const PER_THREAD: u64 = 2 * MEMORY as u64;
    let Some(room) = limit().map(|limit| (limit / PER_THREAD).max(1) as usize) else { return };
    if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > room) {
        let _ = rayon::ThreadPoolBuilder::new().num_threads(room).build_global();
    }
}
