//! What a tool call does, and which subscriptions an event meets.
//!
//! The SDK's fake host compiles this folder too, as its `crate::events`. So it holds no tests, and
//! uses only `crate::DIALECTS` and the crates that `guest/sdk/Cargo.toml` names.

pub mod call;
pub mod dialect;
pub mod effects;
pub mod matching;
pub mod patch;
pub mod path;
pub mod shell;
