//! The npm packages: a launcher, and the binary in a package for this platform. Neither has a script.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::{About, PROGRAM, copy, copy_papers};
use crate::host::stdout;

/// Each as Rust names it, and as npm does.
const PLATFORMS: [([&str; 2], [&str; 2]); 4] = [
    (["linux", "x86_64"], ["linux", "x64"]),
    (["linux", "aarch64"], ["linux", "arm64"]),
    (["macos", "x86_64"], ["darwin", "x64"]),
    (["macos", "aarch64"], ["darwin", "arm64"]),
];
/// Where each package has its one program.
const BIN: &str = "bin/harness-host";

fn name([os, cpu]: [&str; 2]) -> String {
    format!("{PROGRAM}-{os}-{cpu}")
}

pub fn pack(about: &About, binary: &Path, out: &Path) -> Result<()> {
    let here = PLATFORMS.into_iter().find(|(platform, _)| *platform == [OS, ARCH]);
    let (_, [os, cpu]) = here.with_context(|| format!("npm has no package for {OS} on {ARCH}"))?;
    let native = json!({
        "name": name([os, cpu]),
        "description": format!("The binary of {PROGRAM} for {os} on {cpu}"),
        "os": [os],
        "cpu": [cpu],
    });
    pack_one(about, native, binary, out)?;

    let all: Map<_, _> = PLATFORMS.iter().map(|it| (name(it.1), json!(about.version))).collect();
    // It names no `os`, which would stop a teammate on Windows from installing the project's other packages.
    let launcher = json!({
        "name": PROGRAM,
        "description": format!("{}. For Linux, macOS and WSL", about.description),
        "keywords": about.keywords,
        "bin": {PROGRAM: BIN},
        "optionalDependencies": all,
    });
    pack_one(about, launcher, Path::new("packaging/npm/harness-host"), out)
}

fn pack_one(about: &About, mut manifest: Value, program: &Path, out: &Path) -> Result<()> {
    manifest["version"] = json!(about.version);
    manifest["license"] = json!(about.license);
    if let Some(url) = &about.repository {
        manifest["repository"] = json!({"type": "git", "url": format!("git+{url}.git")});
    }
    let stage = tempfile::tempdir()?;
    fs::write(stage.path().join("package.json"), format!("{manifest:#}\n"))?;
    copy(program, &stage.path().join(BIN))?;
    copy_papers(stage.path())?;

    let mut npm = Command::new("npm");
    npm.current_dir(stage.path()).env("PATH", crate::node::path()?);
    stdout(npm.args(["pack", "--loglevel=error", "--pack-destination"]).arg(out)).map(drop)
}
