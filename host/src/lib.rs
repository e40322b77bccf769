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

mod assets;
mod cli;
mod config;
mod events;
mod harness;
mod host;
mod jobs;
mod limits;
mod model;
mod runtime;
mod store;
mod text;
mod transcripts;
mod wiki;

#[doc(hidden)]
pub use cli::run_command_line;
pub use events::{Decision, Event, Finding, Question, Severity, Verdict};
pub use host::commands::{Tool, ToolOutput};
pub use host::{Host, Options};

/// Why a host could not be opened, or an event not read. The message names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);
