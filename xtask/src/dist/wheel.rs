//! The Python wheel, whose one script is the binary itself.
//!
//! maturin packs only what it has built. So it builds an empty program, with a linker that puts our
//! binary in its place, and then audits and tags that binary.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{About, LICENSES, PROGRAM, README, copy_papers, host_target};
use crate::host::{stdout, succeed};
use crate::python;

const MATURIN: &str = "1.17.2";
const LINKER: &str = r#"#!/bin/sh
while [ "$1" != -o ]; do shift || exit; done
exec cp "$READY_BINARY" "$2"
"#;

pub fn pack(about: &About, binary: &Path, out: &Path) -> Result<()> {
    let stage = tempfile::tempdir()?;
    let stage = stage.path();
    copy_papers(stage)?;
    fs::create_dir(stage.join("src"))?;
    fs::write(stage.join("src/main.rs"), "fn main() {}\n")?;
    fs::write(stage.join("Cargo.toml"), cargo_manifest(about))?;
    fs::write(stage.join("pyproject.toml"), python_manifest(about))?;
    let linker = stage.join("put-binary");
    fs::write(&linker, LINKER)?;
    fs::set_permissions(&linker, Permissions::from_mode(0o755))?;

    let target = host_target()?.to_uppercase().replace('-', "_");
    let mut maturin = Command::new(python::tool("maturin", MATURIN)?);
    maturin.current_dir(stage).env("CARGO_TARGET_DIR", stage.join("target"));
    maturin.env(format!("CARGO_TARGET_{target}_LINKER"), linker).env("READY_BINARY", binary);
    succeed(
        maturin.args(["build", "--quiet", "--auditwheel=check", "--out"]).arg(stage.join("out")),
    )?;

    for wheel in fs::read_dir(stage.join("out"))? {
        let (wheel, unpacked) = (wheel?, stage.join("unpacked"));
        let mut unzip = Command::new("python3");
        stdout(unzip.args(["-m", "zipfile", "--extract"]).arg(wheel.path()).arg(&unpacked))?;
        let script = format!("harness_host-{}.data/scripts/{PROGRAM}", about.version);
        ensure!(
            fs::read(unpacked.join(script))? == fs::read(binary)?,
            "the wheel has another binary"
        );
        fs::copy(wheel.path(), out.join(wheel.file_name()))?;
    }
    Ok(())
}

fn cargo_manifest(about: &About) -> String {
    let version = &about.version;
    format!(
        r#"[package]
name = "{PROGRAM}"
version = "{version}"
edition = "2024"

[workspace]

[profile.dev]
debug = false
strip = false
"#
    )
}

/// JSON's strings, and its lists of them, are also TOML's.
fn python_manifest(about: &About) -> String {
    let About { version, description, license, keywords, repository, .. } = about;
    let (description, keywords, files) = (json!(description), json!(keywords), json!(LICENSES));
    let urls = repository.as_ref().map(|url| format!("urls.Repository = {}", json!(url)));
    let urls = urls.unwrap_or_default();
    format!(
        r#"[build-system]
requires = ["maturin=={MATURIN}"]
build-backend = "maturin"

[project]
name = "{PROGRAM}"
version = "{version}"
description = {description}
readme = "{README}"
license = "{license}"
license-files = {files}
keywords = {keywords}
{urls}

[tool.maturin]
bindings = "bin"
# It would describe the empty program.
sbom.rust = false
"#
    )
}
