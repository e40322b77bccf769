//! Events and verdicts, and what the host works out about a tool call. Imports no other layer.

pub mod call;
mod event;
pub mod json;
pub mod lines;
#[cfg(test)]
pub mod mutation;
mod patch;
pub mod path;
pub mod ready;
pub mod shell;
#[cfg(test)]
mod tests;
mod verdict;

pub use event::{Event, EventKind, Origin, ToolResult};
pub use verdict::{Decision, Edit, Finding, Question, Severity, Verdict};
