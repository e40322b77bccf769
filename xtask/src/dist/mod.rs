//! The packages of a release. All carry the built policies, and all but the crate the same binary.

mod archive;
pub mod npm;
mod source;
pub mod wheel;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use self::bundle::POLICIES;
use crate::host::{cargo, repository, stdout, succeed, target_dir};

#[path = "../../../host/bundle.rs"]
mod bundle;

const PROGRAM: &str = "harness-host";
const LICENSES: [&str; 2] = ["LICENSE-MIT", "LICENSE-APACHE"];
const README: &str = "README.md";

/// What every package says of itself, from the host's manifest.
#[derive(Clone, Deserialize)]
pub struct About {
    pub version: String,
    description: String,
    license: String,
    keywords: Vec<String>,
    /// Known only to the release workflow.
    repository: Option<String>,
    metadata: Value,
}

impl About {
    fn read() -> Result<Self> {
        let listed = stdout(&mut cargo("", &["metadata", "--no-deps", "--format-version=1"]))?;
        let listed: Value = serde_json::from_str(&listed)?;
        let mut packages = listed["packages"].as_array().into_iter().flatten();
        let host = packages.find(|it| it["name"] == PROGRAM).context("no host in the workspace")?;
        Ok(Self { repository: setting("HARNESS_HOST_REPOSITORY"), ..Self::deserialize(host)? })
    }

    /// The name of the top folder in the archive and in the crate.
    fn folder(&self) -> String {
        format!("{PROGRAM}-{}", self.version)
    }
}

pub struct Release {
    pub about: About,
    pub binary: PathBuf,
    pub folder: PathBuf,
    pub source: PathBuf,
    pub archive: PathBuf,
}

pub fn make() -> Result<Release> {
    let (about, out, components) = (About::read()?, repository().join("dist"), components()?);
    let binary = binary(&components)?;
    // An earlier version's packages must not get into this one's checksums.
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    fs::create_dir_all(&out)?;
    let source = source::pack(&about, &components, &out)?;
    let archive = archive::pack(&about, &binary, &out)?;
    npm::pack(&about, &binary, &out)?;
    wheel::pack(&about, &binary, &out)?;
    write_checksums(&out)?;
    Ok(Release { about, binary, folder: out, source, archive })
}

/// The binary for the archive, npm and the wheel: the one that `HARNESS_HOST_BIN` names, else a new build.
fn binary(components: &Path) -> Result<PathBuf> {
    if let Some(ready) = setting("HARNESS_HOST_BIN") {
        return fs::canonicalize(&ready).with_context(|| format!("cannot open {ready}"));
    }
    let mut build = cargo("", &["rustc", "--profile", "dist", "--locked"]);
    build.args(["--package", PROGRAM, "--bin", PROGRAM, "--"]);
    if cfg!(target_os = "linux") {
        // Every tool call starts it. Still at a random address, it loads no library and relocates quickly.
        build.args(["-Ctarget-feature=+crt-static", "-Clink-arg=-Wl,-z,pack-relative-relocs"]);
    }
    succeed(build.env("HARNESS_HOST_COMPONENTS", components))?;
    Ok(target_dir().join("dist").join(PROGRAM))
}

/// In the form that `sha256sum --check` reads.
fn write_checksums(out: &Path) -> Result<()> {
    let mut files = fs::read_dir(out)?.collect::<Result<Vec<_>, _>>()?;
    files.sort_by_key(fs::DirEntry::file_name);
    let mut list = String::new();
    for file in files {
        let hash = hex::encode(Sha256::digest(fs::read(file.path())?));
        list += &format!("{hash}  {}\n", file.file_name().display());
        println!("{}", file.path().display());
    }
    Ok(fs::write(out.join("SHA256SUMS"), list)?)
}

fn host_target() -> Result<String> {
    Ok(stdout(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned())
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The folder of the built policies, chosen by the same variables as in the host's build.
fn components() -> Result<PathBuf> {
    if let Some(folder) = setting("HARNESS_HOST_COMPONENTS") {
        return Ok(std::path::absolute(folder)?);
    }
    crate::test::add_wasm_target()?;
    let target = setting("HARNESS_HOST_GUEST_TARGET").unwrap_or("wasm32-wasip2".to_owned());
    let folder = setting("HARNESS_HOST_GUEST_DIR").unwrap_or("target".to_owned());
    let mut build = cargo("guest", &["build", "--release", "--locked", "--target", &target]);
    build.args(["--target-dir", &folder]).args(POLICIES.iter().flat_map(|name| ["-p", name]));
    succeed(&mut build)?;
    Ok(repository().join("guest").join(folder).join(target).join("release"))
}

/// The tracked files at or below these paths, with links to folders followed.
fn tracked(paths: &[&str]) -> Result<Vec<PathBuf>> {
    let mut git = Command::new("git");
    let listed = stdout(git.current_dir(repository()).args(["ls-files", "-z", "--"]).args(paths))?;
    let (mut open, mut files): (Vec<_>, _) =
        (listed.split_terminator('\0').map(PathBuf::from).collect(), Vec::new());
    while let Some(path) = open.pop() {
        match fs::read_dir(repository().join(&path)) {
            Ok(entries) => {
                for entry in entries {
                    open.push(path.join(entry?.file_name()));
                }
            }
            Err(_) => files.push(path),
        }
    }
    Ok(files)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().context("a copy has no folder")?)?;
    fs::copy(repository().join(from), to)
        .with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}

fn copy_papers(folder: &Path) -> Result<()> {
    LICENSES.iter().chain([&README]).try_for_each(|name| copy(name.as_ref(), &folder.join(name)))
}
