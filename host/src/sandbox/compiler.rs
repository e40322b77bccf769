//! The two ways to make machine code of a component.

use anyhow::Result;
use wasmtime::{Config, Engine, Strategy};

use super::address_space;
use super::deadline::Ticker;

#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    /// One pass, for when someone waits and nothing is cached.
    Quick,
    /// Many times slower to compile, and its code is faster and smaller.
    Optimising,
}

impl Compiler {
    pub fn start(self, owns_process: bool) -> Result<(Engine, Ticker)> {
        let mut config = Config::new();
        config.strategy(if self == Self::Quick { Strategy::Winch } else { Strategy::Cranelift });
        config.epoch_interruption(true);
        // Nobody reads a guest's backtrace, and registering its frames slows each hook.
        config
            .wasm_backtrace_max_frames(None)
            .native_unwind_info(false)
            .generate_address_map(false);
        // A Mach port's thread does not survive the fork that starts git or a job.
        config.macos_use_mach_ports(false);
        address_space::fit_memories(&mut config);
        let engine = Engine::new(&config)?;
        let ticker = Ticker::start(&engine, owns_process);
        Ok((engine, ticker))
    }

    /// Of its files in the cache.
    pub fn extension(self) -> &'static str {
        if self == Self::Quick { "quick" } else { "cwasm" }
    }
}
