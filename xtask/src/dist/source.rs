//! The crate. It carries the built policies, so it needs no Wasm target.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::bundle::{ASSETS, DISGUISE, POLICIES};
use super::{About, LICENSES, README, copy, tracked};
use crate::host::{cargo, repository, stdout, succeed, target_dir};

/// The host's manifest with the workspace's shared tables, and without the tests outside its folder.
fn standalone_manifest(about: &About) -> Result<String> {
    let [host, workspace] =
        ["host/Cargo.toml", "Cargo.toml"].map(|path| fs::read_to_string(repository().join(path)));
    let (host, workspace) = (host?, workspace?);
    let own: Vec<_> = host.split("\n[").filter(|table| !table.starts_with("[test]]")).collect();
    let shared = workspace.find("[workspace.package]").context("no [workspace.package] table")?;
    // Outside a repository, cargo packs hidden files only when they are included.
    let mut head = "[package]\ninclude = [\"**\"]".to_owned();
    head.extend(about.repository.iter().map(|url| format!("\nrepository = {}", json!(url))));
    let own = own.join("\n[").replacen("[package]", &head, 1);
    Ok(format!("{own}\n{}", &workspace[shared..]))
}

pub fn pack(about: &About, components: &Path, out: &Path) -> Result<PathBuf> {
    let (stage, top) = (tempfile::tempdir()?, about.folder());
    let stage = stage.path();
    let mut files = Vec::new();
    for path in tracked(&[&["host", "Cargo.lock", README], &LICENSES[..]].concat())? {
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
    fs::write(stage.join("Cargo.toml"), standalone_manifest(about)?)?;

    // Verifying would build wasmtime once more; `install-check` installs the crate instead.
    let mut pack = cargo("", &["package", "--quiet", "--no-verify", "--target-dir"]);
    succeed(pack.arg(target_dir()).current_dir(stage))?;
    let name = format!("{top}.crate");
    let package = out.join(&name);
    copy(&target_dir().join("package").join(name), &package)?;

    let packed = stdout(Command::new("tar").arg("-tzf").arg(&package))?;
    for (name, _) in files {
        let is_packed = packed.lines().any(|line| Path::new(&top).join(&name) == Path::new(line));
        ensure!(is_packed, "cargo left {} out of the crate", name.display());
    }
    let mut manifest = Command::new("tar");
    let manifest = stdout(manifest.arg("-xzOf").arg(&package).arg(format!("{top}/Cargo.toml")))?;
    for table in ["[profile.release]", "[profile.release.package.", "[package.metadata.binstall]"] {
        ensure!(manifest.contains(table), "cargo left {table} out of the crate's manifest");
    }
    Ok(package)
}
