//! The test command and the lints.

use std::process::Command;

use anyhow::Result;

use crate::host::{self, cargo, succeed};
use crate::{docs, node};

/// The folders that are Cargo workspaces.
const WORKSPACES: [&str; 3] = ["", "guest", "examples/policies/guard"];

pub fn add_wasm_target() -> Result<()> {
    match std::env::var_os("HARNESS_HOST_GUEST_TARGET") {
        Some(_) => Ok(()),
        None => succeed(Command::new("rustup").args(["target", "add", "wasm32-wasip2"])),
    }
}

pub fn test() -> Result<()> {
    add_wasm_target()?;
    succeed(&mut cargo("guest", &["test", "--locked", "--workspace"]))?;
    // In release, so that wasmtime is built once for the tests, the benchmarks and use.
    succeed(&mut cargo("", &["test", "--locked", "--release"]))?;
    let binary = host::target_dir().join("release/harness-host");
    docs::generate(&binary, true)?;
    succeed(node::npm(&["test"])?.env("HARNESS_HOST_BIN", binary))
}

fn clippy(workspace: &str, arguments: &str) -> Result<()> {
    succeed(
        cargo(workspace, &["clippy", "--locked"])
            .args(arguments.split(' '))
            .args(["--", "-D", "warnings"]),
    )
}

pub fn lint() -> Result<()> {
    add_wasm_target()?;
    succeed(Command::new("rustup").args(["target", "add", "wasm32-unknown-unknown"]))?;
    for workspace in WORKSPACES {
        succeed(&mut cargo(workspace, &["fmt", "--all", "--check"]))?;
    }
    // In release, to share build scripts and macros with the build that is tested.
    clippy("", "--workspace --all-targets --release")?;
    clippy("", "--no-default-features --lib --example embed --release")?;
    clippy("guest", "--workspace --all-targets")?;
    clippy("guest", "--package probe --package harness-policy --target wasm32-wasip2")?;
    clippy(
        "guest",
        "--package probe --package harness-policy --features harness-policy/extism --target wasm32-unknown-unknown",
    )?;
    clippy("examples/policies/guard", "--all-targets")?;
    succeed(&mut node::npm(&["run", "lint"])?)?;
    succeed(&mut node::npm(&["run", "typecheck"])?)
}
