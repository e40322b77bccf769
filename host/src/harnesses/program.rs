//! The name or path by which a harness's settings call this program.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};

use super::wiring::NAME;

/// How settings should name this program: bare where PATH leads to it, so that they can be shared.
pub fn program() -> Result<String> {
    let this = env::current_exe()
        .and_then(fs::canonicalize)
        .context("cannot find this program's own path")?;
    if which::which(NAME).ok().and_then(|found| fs::canonicalize(found).ok()).as_ref()
        == Some(&this)
    {
        return Ok(NAME.to_owned());
    }
    Ok(this.to_str().with_context(|| format!("{} is not a UTF-8 path", this.display()))?.to_owned())
}

/// Whether `program` names some copy of harness-host.
pub fn is_ours(program: &str) -> bool {
    let name = Path::new(program).file_name();
    name == Some(NAME.as_ref()) || env::current_exe().is_ok_and(|this| this.file_name() == name)
}
