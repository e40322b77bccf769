//! Programs from PyPI, each in a virtual environment in the target folder.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::host::{stdout, succeed, target_dir};

pub fn tool(name: &str, version: &str) -> Result<PathBuf> {
    let folder = target_dir().join(format!("tools/{name}-{version}"));
    let program = folder.join("bin").join(name);
    if !program.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))
            .with_context(|| format!("{name} needs Python 3 with venv"))?;
        let wanted = format!("{name}=={version}");
        succeed(Command::new(folder.join("bin/pip")).args(["install", "--quiet", &wanted]))?;
    }
    Ok(program)
}

/// The Python on PATH, past any version manager's shim, which would need the user's home.
pub fn interpreter() -> Result<PathBuf> {
    let path = stdout(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))?;
    Ok(path.trim_end().into())
}
