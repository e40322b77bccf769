//! Installs the host in each way that users can, outside the checkout, and runs its main job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::dist::{self, NAME};
use crate::host::{Scratch, cargo, repository, stdout, succeed, target_dir};

/// A real target that no toolchain for this project has, in place of a missing `wasm32-wasip2`.
const ABSENT_TARGET: &str = "wasm64-unknown-unknown";

pub fn run() -> Result<()> {
    names_the_missing_target()?;
    let release = dist::make()?;

    let from_archive =
        check("the archive", |user| Ok(unpack(&release.archive, user)?.join("harness-host")))?;
    let from_crate = check("the crate", |user| {
        let source = unpack(&release.package, user)?;
        install(user, |cargo| {
            cargo.env("HARNESS_HOST_GUEST_TARGET", ABSENT_TARGET).arg("--path").arg(&source)
        })
    })?;
    ensure!(from_crate == from_archive, "the crate and the archive embed different files");

    crate::test::add_wasm_target()?;
    let url = format!("file://{}", repository().display());
    check("the last commit", |user| {
        install(user, |cargo| cargo.args(["--git", &url, "harness-host"]))
    })?;
    Ok(())
}

fn names_the_missing_target() -> Result<()> {
    let mut build = cargo("", &["build", "--release", "--locked"]);
    build.env("HARNESS_HOST_COMPONENTS", "").env("HARNESS_HOST_GUEST_TARGET", ABSENT_TARGET);
    let output = build.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        !output.status.success() && said.contains(&format!("rustup target add {ABSENT_TARGET}")),
        "a build without the Wasm target does not name the command that adds it:\n{said}"
    );
    println!("ok: a missing Wasm target names its command");
    Ok(())
}

fn unpack(file: &Path, user: &Scratch) -> Result<PathBuf> {
    let folder = user.home.with_file_name(NAME);
    succeed(Command::new("tar").arg("-xzf").arg(file).arg("-C").arg(user.home.join("..")))?;
    Ok(folder)
}

/// Keeps only the toolchain, cargo's downloads and the built dependencies from this user.
fn install(user: &Scratch, source: impl Fn(&mut Command) -> &mut Command) -> Result<PathBuf> {
    let root = user.home.with_file_name("installed");
    let home = env::home_dir().context("no home folder")?;
    let mut cargo = cargo("", &["install", "--locked", "--root"]);
    cargo.arg(&root).current_dir(&user.workspace).env("HOME", &user.home);
    cargo.env("CARGO_TARGET_DIR", target_dir()).env("HARNESS_HOST_COMPONENTS", "");
    cargo.env_remove("HARNESS_HOST_GUEST_DIR");
    for (variable, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        cargo.env(variable, env::var_os(variable).unwrap_or(home.join(folder).into()));
    }
    succeed(source(&mut cargo))?;
    Ok(root.join("bin/harness-host"))
}

/// Runs what `get` installs for a new user, and gives the files of the policy crate that it scaffolds.
fn check(
    way: &str,
    get: impl Fn(&Scratch) -> Result<PathBuf>,
) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let user = Scratch::new(Path::new("harness-host"))?;
    let binary = get(&user).with_context(|| format!("cannot install from {way}"))?;
    let host = |arguments: &[&str]| {
        stdout(user.program(&binary).env_remove("XDG_CACHE_HOME").args(arguments))
    };

    let session = repository().join("examples/sessions/stuck-build.jsonl");
    fs::copy(session, user.workspace.join("session.jsonl"))?;
    let mut speakers = Vec::new();
    for line in host(&["run", "--json", "session.jsonl"])?.lines() {
        let verdict: Value = serde_json::from_str(line)?;
        for finding in verdict["findings"].as_array().into_iter().flatten() {
            ensure!(finding["rule"] != "policy-failed", "from {way}: {finding}");
            speakers.push(finding["policy"].clone());
        }
    }
    for policy in ["drift", "paths"] {
        ensure!(speakers.contains(&policy.into()), "from {way}, {policy} found nothing");
    }

    host(&["policy", "new", "mine"])?;
    let mut files = BTreeMap::new();
    read_tree(&user.workspace, Path::new("mine"), &mut files)?;
    println!("ok: installed from {way}");
    Ok(files)
}

fn read_tree(root: &Path, path: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
    if root.join(path).is_file() {
        files.insert(path.to_owned(), fs::read(root.join(path))?);
        return Ok(());
    }
    fs::read_dir(root.join(path))?
        .try_for_each(|entry| read_tree(root, &path.join(entry?.file_name()), files))
}
