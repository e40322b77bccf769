//! The crate and the binary archive. Both carry the built policies, so neither needs a Wasm target.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use self::bundle::{ASSETS, DISGUISE, POLICIES};
use crate::host::{cargo, repository, stdout, succeed, target_dir};

#[path = "../../host/bundle.rs"]
mod bundle;

pub const NAME: &str = concat!("harness-host-", env!("CARGO_PKG_VERSION"));
const PAPERS: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];

pub struct Release {
    pub package: PathBuf,
    pub archive: PathBuf,
}

pub fn make() -> Result<Release> {
    let (out, stage) = (repository().join("dist"), tempfile::tempdir()?);
    fs::create_dir_all(&out)?;
    let components = components()?;
    let release = Release {
        package: package(&components, &stage.path().join("crate"), &out)?,
        archive: archive(&components, stage.path(), &out)?,
    };
    println!("{}\n{}", release.package.display(), release.archive.display());
    Ok(release)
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

/// The host's manifest with the workspace's shared tables, and without the tests outside its folder.
fn standalone_manifest() -> Result<String> {
    let [host, workspace] =
        ["host/Cargo.toml", "Cargo.toml"].map(|path| fs::read_to_string(repository().join(path)));
    let (host, workspace) = (host?, workspace?);
    let own: Vec<_> = host.split("\n[").filter(|table| !table.starts_with("[test]]")).collect();
    let shared = workspace.find("[workspace.package]").context("no [workspace.package] table")?;
    // Outside a repository, cargo packs hidden files only when they are included.
    let own = own.join("\n[").replacen("[package]", "[package]\ninclude = [\"**\"]", 1);
    Ok(format!("{own}\n{}", &workspace[shared..]))
}

fn package(components: &Path, stage: &Path, out: &Path) -> Result<PathBuf> {
    let mut files = Vec::new();
    for path in tracked(&[&["host", "Cargo.lock"], &PAPERS[..]].concat())? {
        files.push((path.strip_prefix("host").unwrap_or(&path).to_owned(), path));
    }
    for path in tracked(ASSETS)? {
        let disguise = if path.ends_with("Cargo.toml") { DISGUISE } else { "" };
        files.push((format!("bundled/{}{disguise}", path.display()).into(), path));
    }
    for name in POLICIES.map(|name| format!("{}.wasm", name.replace('-', "_"))) {
        files.push((Path::new("bundled/components").join(&name), components.join(name)));
    }
    files.iter().try_for_each(|(name, source)| copy(source, &stage.join(name)))?;
    fs::write(stage.join("Cargo.toml"), standalone_manifest()?)?;

    // Verifying would build wasmtime once more; `install-check` installs the crate instead.
    let mut pack = cargo("", &["package", "--quiet", "--no-verify", "--target-dir"]);
    succeed(pack.arg(target_dir()).current_dir(stage))?;
    let name = format!("{NAME}.crate");
    let package = out.join(&name);
    copy(&target_dir().join("package").join(name), &package)?;

    let packed = stdout(Command::new("tar").arg("-tzf").arg(&package))?;
    for (name, _) in files {
        let is_packed = packed.lines().any(|line| Path::new(NAME).join(&name) == Path::new(line));
        ensure!(is_packed, "cargo left {} out of the crate", name.display());
    }
    Ok(package)
}

fn archive(components: &Path, stage: &Path, out: &Path) -> Result<PathBuf> {
    let mut build = cargo("", &["build", "--release", "--locked"]);
    succeed(build.env("HARNESS_HOST_COMPONENTS", components))?;
    let (binary, folder) = (target_dir().join("release/harness-host"), stage.join(NAME));
    copy(&binary, &folder.join("harness-host"))?;
    for path in tracked(
        &[&["docs", "examples/sessions", "examples/policies", "schemas", "wit"], &PAPERS[..]]
            .concat(),
    )? {
        copy(&path, &folder.join(&path))?;
    }

    let platform = stdout(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let archive = out.join(format!("{NAME}-{}.tar.gz", platform.trim()));
    succeed(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(stage).arg(NAME))?;
    Ok(archive)
}
