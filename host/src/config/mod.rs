//! Reads the user's and the project's configuration, and works out which policies run, and how.

pub mod file;
mod in_force;
mod inputs;
#[cfg(feature = "cli")]
pub mod json_text;
mod jsonc;
mod last_good;
mod layers;
mod plan;
mod policy;
mod read;
mod resolve;
pub mod schema;
mod settings_file;
pub mod trust;

pub use file::{Level, Mode, OnFailure};
pub use in_force::{lost_rules, note_in_force};
pub use inputs::Inputs;
pub use plan::{Plan, Policy};
pub use read::ConfigFile;

/// The host's own commands, which no policy may be named after.
pub const RESERVED_NAMES: &[&str] = &[
    "allow",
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
