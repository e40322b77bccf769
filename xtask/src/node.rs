//! Node 22, and the real harnesses that the tests run with it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::host::{repository, stdout, succeed, target_dir};

const MAJOR: u32 = 22;

fn is_recent(node: &mut Command) -> bool {
    let version = stdout(node.arg("--version")).unwrap_or_default();
    version
        .trim_start_matches('v')
        .split('.')
        .next()
        .and_then(|major| major.parse::<u32>().ok())
        .is_some_and(|major| major >= MAJOR)
}

/// A `PATH` with Node 22 first: the user's own, else conda-forge's in the target folder.
pub fn path() -> Result<OsString> {
    let own = env::var_os("PATH").unwrap_or_default();
    if is_recent(&mut Command::new("node")) {
        return Ok(own);
    }
    let prefix = target_dir().join("node");
    if !is_recent(&mut Command::new(prefix.join("bin/node"))) {
        let create = |tool| {
            succeed(
                Command::new(tool)
                    .args([
                        "create",
                        "--yes",
                        "--quiet",
                        "--channel",
                        "conda-forge",
                        &format!("nodejs={MAJOR}"),
                        "--prefix",
                    ])
                    .arg(&prefix),
            )
        };
        create("micromamba").or_else(|_| create("conda")).context(
            "the tests need Node 22 or later on PATH, or micromamba or conda to fetch it",
        )?;
    }
    Ok(env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&own)))?)
}

pub fn folder() -> PathBuf {
    repository().join("tests/harnesses")
}

/// npm among the harness tests, once their packages are installed.
pub fn npm(arguments: &[&str]) -> Result<Command> {
    let path = path()?;
    let npm = |arguments: &[&str]| {
        let mut npm = Command::new("npm");
        npm.current_dir(folder()).env("PATH", &path).args(arguments);
        npm
    };
    let (wanted, installed) =
        (fs::read(folder().join("package.json"))?, folder().join("node_modules/.installed-from"));
    if fs::read(&installed).ok().as_ref() != Some(&wanted) {
        succeed(&mut npm(&[
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--no-package-lock",
        ]))?;
        fs::write(installed, wanted)?;
    }
    Ok(npm(arguments))
}
