//! What a harness's settings must say for it to call this program.
//!
//! The plugins and packages under `integrations/` are the one source of that.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use super::program::{is_ours, program};
use crate::assets;

/// The program's name, which is also that of its MCP server, plugins and packages.
pub const NAME: &str = "harness-host";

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
