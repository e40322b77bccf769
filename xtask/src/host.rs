//! The built binary, and a scratch home to run it in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the repository")
}

pub fn target_dir() -> PathBuf {
    repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Cargo in a folder of the repository.
pub fn cargo(folder: &str, arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(repository().join(folder)).args(arguments);
    // What `cargo run` tells this program would make build scripts that watch it run again.
    for (name, _) in env::vars_os().filter(|(name, _)| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
    }) {
        cargo.env_remove(name);
    }
    cargo
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(
        status.success(),
        "{} {:?} ended with {status}",
        command.get_program().display(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok(())
}

pub fn stdout(command: &mut Command) -> Result<String> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(
        output.status.success(),
        "{} ended with {}",
        command.get_program().display(),
        output.status
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// The binary that `HARNESS_HOST_BIN` names, else a fresh release build.
pub fn binary() -> Result<PathBuf> {
    if let Some(named) = env::var_os("HARNESS_HOST_BIN") {
        return Ok(std::path::absolute(named)?);
    }
    succeed(&mut cargo("", &["build", "--release", "--locked"]))?;
    Ok(target_dir().join("release/harness-host"))
}

/// An empty workspace and home, so that nobody's own configuration counts.
pub struct Scratch {
    _folder: TempDir,
    pub binary: PathBuf,
    pub home: PathBuf,
    pub workspace: PathBuf,
}

impl Scratch {
    pub fn new(binary: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [home, workspace] = ["home", "project"].map(|name| folder.path().join(name));
        fs::create_dir_all(&home)?;
        fs::create_dir_all(workspace.join(".git"))?;
        Ok(Self { _folder: folder, binary: binary.to_owned(), home, workspace })
    }

    /// With all seven policies on and compiled, and the rules that `init` gives a Rust project.
    pub fn with_all_policies(binary: &Path) -> Result<Self> {
        let scratch = Self::new(binary)?;
        stdout(scratch.program("git").args(["init", "-q"]))?;
        fs::write(scratch.workspace.join("Cargo.toml"), "")?;
        let commit = "-c user.name=a -c user.email=a@example.com commit -qm Start --allow-empty";
        stdout(scratch.program("git").args(commit.split(' ')))?;
        let arguments = ["init", "--yes", "--harness", "cursor", "--with", "gates,paths,pipeline"];
        stdout(&mut scratch.host(&arguments))?;
        Ok(scratch)
    }

    /// Any program in the workspace, with only `HOME`, `PATH` and the shared compile cache.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.workspace).env_clear().env("HOME", &self.home);
        command
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("XDG_CACHE_HOME", target_dir().join("tmp/cache"));
        command
    }

    pub fn host(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }
}
