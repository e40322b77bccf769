//! WASI with nothing in it: no folders, sockets or environment, a clock that stands still, and
//! seeded random numbers.

use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::StdRng;
use wasmtime::component::{Component, HasData, HasSelf, Linker, Resource, ResourceTable};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::clocks::{monotonic_clock, wall_clock};
use wasmtime_wasi::p2::bindings::{cli, io, random, sync};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::instance::{Breach, Sandbox, Surroundings};
use crate::limits;

pub fn context(surroundings: &Surroundings, stderr: MemoryOutputPipe) -> WasiCtx {
    let seed = surroundings.seed;
    let mut wasi = WasiCtx::builder();
    wasi.stderr(stderr).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    wasi.secure_random(StdRng::seed_from_u64(seed)).insecure_random(StdRng::seed_from_u64(!seed));
    wasi.insecure_random_seed(seed.into()).max_random_size(limits::MB as u64).build()
}

struct Table;

impl HasData for Table {
    type Data<'a> = &'a mut ResourceTable;
}

/// Links the interfaces that the component imports. Linking all of WASI would cost a hook more
/// than the call does, so that is kept for components that import files or sockets.
pub fn link(linker: &mut Linker<Sandbox>, component: &Component) -> wasmtime::Result<()> {
    let (imports, engine) = (component.component_type(), component.engine());
    linker.allow_shadowing(true);
    for (name, _) in imports.imports(engine) {
        let Some(interface) = name.strip_prefix("wasi:").and_then(|name| name.split('@').next())
        else {
            continue;
        };
        if !link_interface(linker, interface)? {
            wasmtime_wasi::p2::add_to_linker_sync(linker)?;
            link_interface(linker, "clocks/wall-clock")?;
            link_interface(linker, "clocks/monotonic-clock")?;
            break;
        }
    }
    Ok(())
}

fn link_interface(linker: &mut Linker<Sandbox>, interface: &str) -> wasmtime::Result<bool> {
    match interface {
        "io/error" => io::error::add_to_linker::<_, Table>(linker, |sandbox| &mut sandbox.table),
        "io/poll" => {
            sync::io::poll::add_to_linker::<_, Table>(linker, |sandbox| &mut sandbox.table)
        }
        "io/streams" => {
            sync::io::streams::add_to_linker::<_, Table>(linker, |sandbox| &mut sandbox.table)
        }
        "cli/environment" => cli::environment::add_to_linker::<_, WasiCli>(linker, Sandbox::cli),
        "cli/exit" => cli::exit::add_to_linker::<_, WasiCli>(linker, Sandbox::cli),
        "cli/stdin" => cli::stdin::add_to_linker::<_, WasiCli>(linker, Sandbox::cli),
        "cli/stdout" => cli::stdout::add_to_linker::<_, WasiCli>(linker, Sandbox::cli),
        "cli/stderr" => cli::stderr::add_to_linker::<_, WasiCli>(linker, Sandbox::cli),
        "cli/terminal-input" => {
            cli::terminal_input::add_to_linker::<_, WasiCli>(linker, Sandbox::cli)
        }
        "cli/terminal-output" => {
            cli::terminal_output::add_to_linker::<_, WasiCli>(linker, Sandbox::cli)
        }
        "cli/terminal-stdin" => {
            cli::terminal_stdin::add_to_linker::<_, WasiCli>(linker, Sandbox::cli)
        }
        "cli/terminal-stdout" => {
            cli::terminal_stdout::add_to_linker::<_, WasiCli>(linker, Sandbox::cli)
        }
        "cli/terminal-stderr" => {
            cli::terminal_stderr::add_to_linker::<_, WasiCli>(linker, Sandbox::cli)
        }
        "random/insecure-seed" => {
            random::insecure_seed::add_to_linker::<_, WasiRandom>(linker, Sandbox::random)
        }
        "clocks/wall-clock" => {
            wall_clock::add_to_linker::<_, HasSelf<_>>(linker, |sandbox| sandbox)
        }
        "clocks/monotonic-clock" => {
            monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker, |sandbox| sandbox)
        }
        _ => return Ok(false),
    }?;
    Ok(true)
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

fn datetime(time: Duration) -> wall_clock::Datetime {
    wall_clock::Datetime { seconds: time.as_secs(), nanoseconds: time.subsec_nanos() }
}

impl wall_clock::Host for Sandbox {
    fn now(&mut self) -> wasmtime::Result<wall_clock::Datetime> {
        Ok(datetime(Duration::from_millis(self.surroundings.unix_ms)))
    }

    fn resolution(&mut self) -> wasmtime::Result<wall_clock::Datetime> {
        Ok(datetime(Duration::from_millis(1)))
    }
}

impl monotonic_clock::Host for Sandbox {
    fn now(&mut self) -> wasmtime::Result<u64> {
        Ok(self.surroundings.unix_ms.saturating_mul(1_000_000))
    }

    fn resolution(&mut self) -> wasmtime::Result<u64> {
        Ok(1_000_000)
    }

    fn subscribe_instant(&mut self, _: u64) -> wasmtime::Result<Resource<DynPollable>> {
        Err(Breach::Sleep.into())
    }

    fn subscribe_duration(&mut self, _: u64) -> wasmtime::Result<Resource<DynPollable>> {
        Err(Breach::Sleep.into())
    }
}
