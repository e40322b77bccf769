//! Events and verdicts, and what the host works out about a tool call. Imports no other layer.

mod event;
pub mod json;
#[cfg(feature = "cli")]
pub mod lines;
#[cfg(test)]
pub mod mutation;
pub mod ready;
mod shared;
#[cfg(test)]
mod tests;
mod verdict;

pub use event::{Event, EventKind, Origin, Reply, Reporter, ToolResult};
use shared::patch;
pub use shared::{call, dialect, effects, matching, path, shell};
pub use verdict::{Decision, Edit, Finding, Question, Severity, Verdict};
