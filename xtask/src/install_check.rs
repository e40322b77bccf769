//! Installs the host in each way that users can, outside the checkout, and has it block a call.
//!
//! This makes the packages and runs cargo; `tests/harnesses/install/ways.mjs` does the rest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::dist::{self, Release};
use crate::host::{Scratch, cargo, repository, stdout, succeed, target_dir};
use crate::{node, python};

const WAYS: [&str; 11] = [
    "npm",
    "npm-global",
    "npm-project",
    "npx",
    "pnpm",
    "wheel",
    "uv-tool",
    "uvx",
    "archive",
    "crate",
    "git",
];
/// A real target that no toolchain for this project has, in place of a missing `wasm32-wasip2`.
const ABSENT_TARGET: &str = "wasm64-unknown-unknown";

pub fn run(asked: &[&str]) -> Result<()> {
    if let Some(unknown) = asked.iter().find(|way| !WAYS.contains(way)) {
        bail!("there is no way named {unknown}; they are {}", WAYS.join(", "));
    }
    let (release, next) = (dist::make()?, tempfile::tempdir()?);
    // Installing with cargo may overwrite the binary in the target folder.
    let embedded = use_embedded_files(&release.binary)?;
    pack_next_version(&release, next.path())?;

    for &way in if asked.is_empty() { &WAYS[..] } else { asked } {
        let user = Scratch::new(Path::new("harness-host"))?;
        let installer = match way {
            "npm" | "npm-global" | "npm-project" | "npx" => node::npm_program()?,
            "pnpm" => node::tool("pnpm", "12.31.0")?,
            "wheel" => python::interpreter()?,
            "uv-tool" | "uvx" => python::tool("uv", "0.14.0")?,
            "archive" => release.archive.clone(),
            "crate" => {
                let binary = install_crate(&release, &user)?;
                let is_whole = use_embedded_files(&binary)? == embedded;
                ensure!(is_whole, "the crate and the archive embed different files");
                binary
            }
            _ => {
                let binary = install_last_commit(&user)?;
                use_embedded_files(&binary)?;
                binary
            }
        };
        let mut check = node::among_tests("node", &["--test-reporter=spec"])?;
        check.args(["install/ways.mjs", way]).args([&installer, &release.folder, next.path()]);
        succeed(check.env("HARNESS_HOST_BIN", &release.binary))
            .with_context(|| format!("the way {way} does not work"))?;
    }
    Ok(())
}

/// The same binary under a later version, to upgrade to.
fn pack_next_version(release: &Release, out: &Path) -> Result<()> {
    let mut about = release.about.clone();
    let major: u32 = about.version.split('.').next().unwrap_or_default().parse()?;
    about.version = format!("{}.0.0", major + 1);
    dist::npm::pack(&about, &release.binary, out)?;
    dist::wheel::pack(&about, &release.binary, out)
}

fn install_crate(release: &Release, user: &Scratch) -> Result<PathBuf> {
    let source = user.home.with_file_name("source");
    fs::create_dir(&source)?;
    let mut unpack = Command::new("tar");
    succeed(
        unpack.arg("-xzf").arg(&release.source).arg("--strip-components=1").current_dir(&source),
    )?;
    install(user, |cargo| {
        cargo.env("HARNESS_HOST_GUEST_TARGET", ABSENT_TARGET).arg("--path").arg(&source)
    })
}

fn install_last_commit(user: &Scratch) -> Result<PathBuf> {
    names_the_missing_target()?;
    crate::test::add_wasm_target()?;
    let url = format!("file://{}", repository().display());
    install(user, |cargo| cargo.args(["--git", &url, "harness-host"]))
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

/// Runs the bundled policies, and gives the files of the policy crate that the binary scaffolds.
fn use_embedded_files(binary: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let (user, shown) = (Scratch::new(binary)?, binary.display());
    let host = |arguments: &[&str]| stdout(&mut user.host(arguments));

    let session = repository().join("examples/sessions/stuck-build.jsonl");
    fs::copy(session, user.workspace.join("session.jsonl"))?;
    let mut speakers = Vec::new();
    for line in host(&["run", "--json", "session.jsonl"])?.lines() {
        let verdict: Value = serde_json::from_str(line)?;
        for finding in verdict["findings"].as_array().into_iter().flatten() {
            ensure!(finding["rule"] != "policy-failed", "{shown}: {finding}");
            speakers.push(finding["policy"].clone());
        }
    }
    for policy in ["drift", "paths"] {
        ensure!(speakers.contains(&policy.into()), "in {shown}, {policy} found nothing");
    }

    host(&["policy", "new", "mine"])?;
    let mut files = BTreeMap::new();
    read_tree(&user.workspace, Path::new("mine"), &mut files)?;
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
