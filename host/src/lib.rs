//! Runs sandboxed policies on a coding agent's events.
//!
//! A harness opens one [`Host`] for a workspace, hands it each [`Event`], and acts on the
//! [`Verdict`].
//!
//! ```no_run
//! use harness_host::{Decision, Event, Host, Options};
//!
//! let mut host = Host::open(Options::default().harness("mine"))?;
//! let event: Event = r#"{"type":"tool_call","tool":"bash","input":{"command":"make"}}"#.parse()?;
//! let verdict = host.handle(&event);
//! if verdict.decision != Decision::Pass {
//!     println!("refused: {}", verdict.reason.unwrap_or_default());
//! }
//! # Ok::<(), harness_host::Error>(())
//! ```

#![cfg_attr(
    not(feature = "cli"),
    expect(dead_code, reason = "some of the engine serves only `cli`")
)]

// The layers, from the bottom up. Each imports only those before it.
mod assets;
mod http;
mod limits;
mod process;
// A link to the policies' own finder, in `guest/common`.
#[expect(dead_code, unused_imports, reason = "some of it serves only the policies")]
mod secrets;
mod text;

mod events;

mod store;

mod model;
mod sandbox;

mod config;

mod engine;

// Without `cli`, a harness is only the names of its tools.
#[cfg_attr(not(feature = "cli"), path = "harnesses/list.rs")]
mod harnesses;

#[cfg(feature = "cli")]
mod wiki;

#[cfg(feature = "cli")]
mod jobs;

#[cfg(feature = "cli")]
mod report;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run_command_line;
pub use engine::check::CheckReport;
pub use engine::commands::{Tool, ToolOutput};
pub use engine::{Host, Options};
pub use events::{Decision, Edit, Event, Finding, Question, Severity, Verdict};
// All that the engine knows of the harnesses.
use harnesses::DIALECTS;

/// Why a host could not be opened, an event not read, or a path not checked. The message names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);
