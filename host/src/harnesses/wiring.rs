//! What a harness's settings must say for it to call this program.
//!
//! The plugins and packages under `integrations/` are the one source of that.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::assets;

/// The program's name, which is also that of its MCP server, plugins and packages.
pub const NAME: &str = "harness-host";

/// A file for the folder of our code. A project's prettier then skips what lacks a pragma.
pub const NOT_FOR_PRETTIER: (&str, &str) =
    (".prettierrc", "{ \"parser\": \"markdown\", \"requirePragma\": true }\n");

/// A file below `integrations/`.
pub fn integration(path: &str) -> Result<&'static [u8]> {
    let found = assets::under("integrations").find(|(name, _)| *name == path);
    Ok(found.with_context(|| format!("this build lacks integrations/{path}"))?.1)
}

/// The files of one of the repository's folders, by the paths that they get in `destination`.
pub fn embedded(
    folder: &str,
    destination: impl AsRef<Path>,
) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    assets::under(folder)
        .map(move |(path, contents)| (destination.as_ref().join(path), contents.to_vec()))
}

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
