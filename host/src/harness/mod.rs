//! The adapters. Each knows one harness, and no policy.

pub mod doctor;
pub mod hook;
pub mod install;
mod places;
pub mod wiring;

pub use self::places::Scope;
use self::wiring::Hooked;
pub use crate::model::DISABLE_VARIABLE;

/// Whether this process serves the judge's own harness, whose hooks must not call us back.
pub fn is_disabled() -> bool {
    std::env::var_os(DISABLE_VARIABLE).is_some_and(|value| !value.is_empty())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Harness {
    Pi,
    /// Claude Code
    Claude,
    Codex,
}

impl Harness {
    pub const ALL: [Self; 3] = [Self::Pi, Self::Claude, Self::Codex];

    /// Also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pi => "pi",
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn hooked(self) -> Option<Hooked> {
        match self {
            Self::Pi => None,
            Self::Claude => Some(Hooked::Claude),
            Self::Codex => Some(Hooked::Codex),
        }
    }
}
