//! The one list of the harnesses. Each has a folder of its name.

macro_rules! harnesses {
    ($($name:ident),*) => {
        $(
            #[cfg(feature = "cli")]
            use super::$name;
            #[cfg(not(feature = "cli"))]
            mod $name {
                pub mod dialect;
            }
        )*
        pub const DIALECTS: &[crate::events::dialect::Dialect] = &[$($name::dialect::DIALECT),*];
        #[cfg(feature = "cli")]
        pub const ALL: &[super::AnyHarness] = &[$(&$name::Adapter),*];
    };
}

harnesses![pi, claude, codex, copilot, gemini, opencode, cursor];

/// Names that a job may give, only to hear that they cannot be used.
pub const UNSUPPORTED: [&str; 1] = ["cursor"];
