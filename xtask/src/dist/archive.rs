//! The binary with its manual, where cargo-binstall and the GitHub Action look for it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{About, PROGRAM, copy, copy_papers, host_target, tracked};
use crate::host::succeed;

pub fn pack(about: &About, binary: &Path, out: &Path) -> Result<PathBuf> {
    let (stage, top, target) = (tempfile::tempdir()?, about.folder(), host_target()?);
    let folder = stage.path().join(&top);
    copy(binary, &folder.join(PROGRAM))?;
    copy_papers(&folder)?;
    for path in tracked(&["docs", "examples/sessions", "examples/policies", "schemas", "wit"])? {
        copy(&path, &folder.join(&path))?;
    }

    let name = format!("{top}-{target}.tar.gz");
    ensure!(
        binstall(about, "pkg-url", &target)?.ends_with(&format!("/v{}/{name}", about.version))
            && stage.path().join(binstall(about, "bin-dir", &target)?).is_file(),
        "[package.metadata.binstall] does not lead to the binary in {name}"
    );
    let archive = out.join(name);
    let mut tar = Command::new("tar");
    // Without it, macOS adds a `._` file beside each.
    tar.env("COPYFILE_DISABLE", "1");
    succeed(tar.arg("-czf").arg(&archive).arg("-C").arg(stage.path()).arg(top))?;
    Ok(archive)
}

/// One of cargo-binstall's templates, filled in.
fn binstall(about: &About, key: &str, target: &str) -> Result<String> {
    let template = about.metadata["binstall"][key].as_str();
    let template = template.with_context(|| format!("[package.metadata.binstall] lacks {key}"))?;
    Ok(template
        .replace("{ name }", PROGRAM)
        .replace("{ bin }", PROGRAM)
        .replace("{ version }", &about.version)
        .replace("{ target }", target))
}
