//! Events and verdicts, and what the host works out about a tool call. Imports no other layer.

pub mod call;
pub mod dialect;
pub mod effects;
mod event;
pub mod json;
#[cfg(feature = "cli")]
pub mod lines;
#[cfg(test)]
pub mod mutation;
mod patch;
pub mod path;
pub mod ready;
pub mod shell;
#[cfg(all(test, feature = "cli"))]
mod tests;
mod verdict;

pub use event::{Event, EventKind, Origin, Reply, Reporter, ToolResult};
pub use verdict::{Decision, Edit, Finding, Question, Severity, Verdict};
