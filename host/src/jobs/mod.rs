//! Runs an agent headless under the policies, and keeps a record and a log of each run.
//!
//! A supervisor process owns the run. For each attempt it starts a keeper, which starts the agent
//! and outlives everything that the agent starts.

mod attempt;
pub mod event;
mod grants;
pub mod keeper;
mod launch;
pub mod log;
pub mod record;
pub mod store;
pub mod supervisor;
mod tally;
mod verify;

use std::time::Duration;

/// How often a waiting process looks again.
pub const TICK: Duration = Duration::from_millis(25);
