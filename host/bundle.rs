//! What the binary embeds. Shared by `build.rs` and `cargo xtask dist`.

// Here, it stops the build at its start.
#[cfg(windows)]
compile_error!("harness-host does not run on Windows itself. Build and run it inside WSL.");

pub const POLICIES: [&str; 7] =
    ["drift", "skill-lint", "gates", "paths", "pipeline", "house-rules", "safety"];
pub const ASSETS: &[&str] = &["templates", "prompts", "integrations", "guest/sdk"];

/// Ends the name of each `Cargo.toml` in the packaged crate, since cargo leaves out a folder that has one.
pub const DISGUISE: &str = ".bundled";
