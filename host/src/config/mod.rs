//! Reads the configuration's layers, and works out which policies run, and how.

#[cfg(feature = "cli")]
pub mod editor;
pub mod file;
mod in_force;
mod inputs;
#[cfg(feature = "cli")]
pub mod json_text;
mod jsonc;
mod last_good;
mod layer;
mod merge;
mod pins;
mod plan;
mod policy;
mod read;
mod remote;
mod resolve;
pub mod schema;
mod settings_file;
mod settled;
pub mod shared;
mod standing;
pub mod trust;
mod version;

pub use file::{Level, Mode, OnFailure};
pub use in_force::{lost_rules, note_in_force};
pub use inputs::Inputs;
pub use layer::Owner;
#[cfg(feature = "cli")]
pub use plan::Origin;
pub use plan::{Plan, Policy};
pub use read::ConfigFile;
pub use settled::Settled;

/// Commands that came after release 1. A policy that has such a name keeps it; no new one gets it.
pub const LATER_COMMANDS: &[&str] = &["allow", "extend", "init", "report"];

/// The host's first commands, which no policy may be named after.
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
