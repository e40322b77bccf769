//! The name or path by which a harness's settings call this program.
//!
//! It must lead to the binary when the harness starts, which is outside `npx` or `uvx`, and after
//! an upgrade.

use std::ffi::OsStr;
use std::io::{Read, read_to_string};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use etcetera::base_strategy::{BaseStrategy, Xdg};

use super::wiring::NAME;
use crate::process;
use crate::store::disk;

/// What `--version` prints.
pub const VERSION: &str = concat!("harness-host ", env!("CARGO_PKG_VERSION"));
const DEADLINE: Duration = Duration::from_secs(20);

/// How settings should name this program: bare where PATH leads to it, so that they can be shared,
/// and else by a path that lasts. Run from a package runner's cache, it keeps a copy of itself.
pub fn program() -> Result<String> {
    let this = env::current_exe()
        .and_then(fs::canonicalize)
        .context("cannot find this program's own path")?;
    if find(NAME).is_some_and(|found| leads_to(&found, &this)) {
        return Ok(NAME.to_owned());
    }
    let path = if is_cached(&this) || is_named_for_its_version(&this) {
        launcher_of(&this).map_or_else(|| keep_copy(&this), Ok)?
    } else {
        this
    };
    Ok(path.to_str().with_context(|| format!("{} is not a UTF-8 path", path.display()))?.to_owned())
}

/// Whether `program` names some copy of harness-host.
pub fn is_ours(program: &str) -> bool {
    let name = Path::new(program).file_name();
    name == Some(NAME.as_ref()) || env::current_exe().is_ok_and(|this| this.file_name() == name)
}

/// The file that a harness would run for `program`.
pub fn find(program: &str) -> Option<PathBuf> {
    let is_path = program.contains('/');
    which::which_all(program).ok()?.find(|found| is_path || !is_lent_by_a_runner(found))
}

/// What `program --version` prints, or why it does not run.
pub fn version_of(program: &Path) -> Result<String> {
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let ended = process::within(DEADLINE, &mut command, |child| {
        let output = child.stdout.take().map(read_to_string).transpose()?.unwrap_or_default();
        let errors = child.stderr.take().map(read_to_string).transpose()?.unwrap_or_default();
        Ok((child.wait()?, output, errors))
    });
    let (status, output, errors) = ended?;
    ensure!(status.success(), "{} ({status})", errors.trim());
    Ok(output.trim().to_owned())
}

/// The Python virtual environment that has `program` among its scripts.
pub fn virtual_environment(program: &Path) -> Option<&Path> {
    program.ancestors().nth(2).filter(|folder| folder.join("pyvenv.cfg").exists())
}

/// Whether it lies where `npx`, `pnpm dlx`, `bunx`, `uvx` or `pipx run` put what they fetch.
pub fn is_cached(program: &Path) -> bool {
    let is_cache = |name: &str| {
        matches!(name, ".cache" | "Caches" | "_npx" | "dlx")
            || ["bunx-", "archive-v", "environments-v"].iter().any(|start| name.starts_with(start))
    };
    (node_modules(program).is_some() || virtual_environment(program).is_some())
        && (names(program).any(is_cache)
            || Xdg::new().is_ok_and(|user| program.starts_with(user.cache_dir())))
}

/// pnpm gives each version of a package a folder of its own.
fn is_named_for_its_version(program: &Path) -> bool {
    node_modules(program).is_some() && names(program).any(|name| name.contains('@'))
}

/// Whether it is on PATH only for this one command.
fn is_lent_by_a_runner(program: &Path) -> bool {
    let is_set = |variable| env::var_os(variable).is_some();
    let is_in_bin = program.parent().is_some_and(|folder| folder.ends_with("node_modules/.bin"));
    is_cached(program)
        || (is_in_bin && is_set("npm_config_user_agent"))
        || (virtual_environment(program).is_some() && is_set("UV_RUN_RECURSION_DEPTH"))
}

fn names(path: &Path) -> impl Iterator<Item = &str> {
    path.iter().filter_map(OsStr::to_str)
}

/// The outermost one that holds `path`.
fn node_modules(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|folder| folder.ends_with("node_modules")).last()
}

/// A script, such as the npm launcher or a version manager's shim, is known by its answer.
fn leads_to(found: &Path, this: &Path) -> bool {
    let mut start = [0; 2];
    let read = fs::File::open(found).and_then(|mut file| file.read_exact(&mut start));
    if read.is_ok() && start == *b"#!" {
        return version_of(found).is_ok_and(|version| version == VERSION);
    }
    fs::canonicalize(found).is_ok_and(|found| found == this)
}

/// The launcher that a package manager points at each new version.
fn launcher_of(this: &Path) -> Option<PathBuf> {
    let beside = node_modules(this).map(|folder| folder.join(".bin").join(NAME));
    let on_path = which::which(NAME).ok().and_then(|found| std::path::absolute(found).ok());
    beside.into_iter().chain(on_path).find(|found| !is_cached(found) && leads_to(found, this))
}

fn keep_copy(this: &Path) -> Result<PathBuf> {
    let user = Xdg::new().context("cannot tell the home folder; set HOME")?;
    let folder = user.data_dir().join(NAME).join("bin");
    let copy = folder.join(NAME);
    let replace = || -> Result<()> {
        if fs::read(&copy).ok() != Some(fs::read(this)?) {
            disk::make_private_dir(&folder)?;
            // Hooks may be running the earlier copy.
            let next = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
            fs::copy(this, &next)?;
            next.persist(&copy)?;
        }
        Ok(())
    };
    replace()
        .with_context(|| format!("cannot keep a copy of this program at {}", copy.display()))?;
    Ok(copy)
}
