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

pub fn npm_program() -> Result<PathBuf> {
    let path = path()?;
    let mut programs = env::split_paths(&path).map(|folder| folder.join("npm"));
    programs.find(|program| program.is_file()).context("npm is not on PATH")
}

/// A program from npm, in the target folder.
pub fn tool(name: &str, version: &str) -> Result<PathBuf> {
    let folder = target_dir().join(format!("tools/{name}-{version}"));
    let program = folder.join("node_modules/.bin").join(name);
    if !program.exists() {
        let mut npm = Command::new("npm");
        npm.env("PATH", path()?).args(["install", "--no-audit", "--no-fund", "--prefix"]);
        succeed(npm.arg(&folder).arg(format!("{name}@{version}")))?;
    }
    Ok(program)
}

pub fn folder() -> PathBuf {
    repository().join("tests/harnesses")
}

pub fn npm(arguments: &[&str]) -> Result<Command> {
    among_tests("npm", arguments)
}

/// A program among the harness tests, once their packages are installed.
pub fn among_tests(program: &str, arguments: &[&str]) -> Result<Command> {
    let path = path()?;
    let command = |program: &str, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.current_dir(folder()).env("PATH", &path).args(arguments);
        command
    };
    let (wanted, installed) =
        (fs::read(folder().join("package.json"))?, folder().join("node_modules/.installed-from"));
    if fs::read(&installed).ok().as_ref() != Some(&wanted) {
        let install =
            ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"];
        succeed(&mut command("npm", &install))?;
        fs::write(installed, wanted)?;
    }
    Ok(command(program, arguments))
}
