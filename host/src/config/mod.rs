//! Reads the user's and the project's configuration, and works out which policies run, and how.

pub mod file;
#[cfg(feature = "cli")]
pub mod json_text;
mod jsonc;
mod layers;
mod plan;
mod read;
mod resolve;
pub mod schema;
pub mod trust;

pub use file::{Level, Mode, OnFailure};
pub use plan::{Inputs, Plan, Policy};
pub use read::ConfigFile;

/// The host's own commands, which no policy may be named after.
pub const RESERVED_NAMES: &[&str] = &[
    "ask-model",
    "check",
    "completions",
    "doctor",
    "exec",
    "explain",
    "help",
    "hook",
    "host",
    "install",
    "jobs",
    "log",
    "mc-ready",
    "mcp",
    "policy",
    "run",
    "schema",
    "serve",
    "start",
    "trust",
    "uninstall",
    "wiki",
];
