//! Builds the bundled policies, and embeds them with the files that `install` puts in place.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::bundle::{ASSETS, DISGUISE, POLICIES};

mod bundle;

fn main() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // A packaged crate carries in `bundled` what a checkout has one folder up.
    let bundled = package.join("bundled");
    let root = if bundled.is_dir() { bundled.clone() } else { package.join("..") };
    let components = match setting("HARNESS_HOST_COMPONENTS") {
        Some(folder) => PathBuf::from(folder),
        None if bundled.is_dir() => bundled.join("components"),
        None => build_policies(&root, &out)?,
    };

    let mut code = String::from("pub static COMPONENTS: &[Bundled] = &[\n");
    for name in POLICIES {
        let path = components.join(name.replace('-', "_")).with_extension("wasm");
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        if !path.starts_with(&out) && env::var_os("HARNESS_HOST_GUEST_DIR").is_none() {
            watch(&path);
        }
        let sha256 = hex::encode(Sha256::digest(bytes));
        writeln!(
            code,
            "Bundled {{ name: {name:?}, sha256: {sha256:?}, bytes: include_bytes!({path:?}) }},"
        )?;
    }
    code.push_str("];\nstatic FILES: &[(&str, &[u8])] = &[\n");
    for folder in ASSETS.iter().filter(|folder| root.join(folder).is_dir()) {
        watch(&root.join(folder));
        list_files(&root, folder, &mut code)?;
    }
    code.push_str("];\n");
    writeln!(code, "/// Keeps cached values from a build that lays them out differently.")?;
    writeln!(code, "pub const BUILD: &str = {:?};", layout_hash(&package)?)?;
    Ok(fs::write(out.join("assets.rs"), code)?)
}

fn layout_hash(package: &Path) -> Result<String> {
    let mut hash = Sha256::new_with_prefix(env::var("CARGO_PKG_VERSION")?);
    for folder in
        ["src/config", "src/model", "src/sandbox", "wit"].map(|folder| package.join(folder))
    {
        watch(&folder);
        for name in sorted_names(&folder)? {
            hash.update(fs::read(folder.join(name))?);
        }
    }
    Ok(hex::encode(&hash.finalize()[..8]))
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn sorted_names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !matches!(name.as_str(), "target" | "node_modules" | "__pycache__"));
    names.sort();
    Ok(names)
}

fn list_files(root: &Path, relative: &str, code: &mut String) -> Result<()> {
    let path = root.join(relative);
    if !path.is_dir() {
        let name = relative.trim_end_matches(DISGUISE);
        return Ok(writeln!(code, "({name:?}, include_bytes!({path:?})),")?);
    }
    sorted_names(&path)?
        .iter()
        .try_for_each(|name| list_files(root, &format!("{relative}/{name}"), code))
}

fn build_policies(root: &Path, out: &Path) -> Result<PathBuf> {
    let guest = root.join("guest");
    sorted_names(&guest)?.iter().for_each(|name| watch(&guest.join(name)));
    watch(&root.join("wit"));

    let target = setting("HARNESS_HOST_GUEST_TARGET").unwrap_or_else(|| "wasm32-wasip2".to_owned());
    let library = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", &target])
        .output()?;
    if !Path::new(String::from_utf8_lossy(&library.stdout).trim()).is_dir() {
        println!("cargo::error=the policies need a Wasm target; run: rustup target add {target}");
        std::process::exit(1);
    }

    // Cargo takes sources in its own git checkouts to be unchanging, so two commits cannot share a folder.
    let checkout = hex::encode(&Sha256::digest(guest.as_os_str().as_encoded_bytes())[..4]);
    let build_dir = setting("HARNESS_HOST_GUEST_DIR")
        .map_or_else(|| out.join(format!("guest-{checkout}")), PathBuf::from);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&guest).args(["build", "--release", "--locked", "--target", &target]);
    cargo.arg("--target-dir").arg(&build_dir);
    cargo.args(POLICIES.iter().flat_map(|name| ["--package", name]));
    // These are meant for the host: its CPU flags, or clippy in place of the compiler.
    for variable in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(variable);
    }
    ensure!(cargo.status()?.success(), "the bundled policies do not build");
    Ok(build_dir.join(target).join("release"))
}
