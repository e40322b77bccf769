//! Changes to files, all worked out before any is made.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::store::disk;

const BOM: &str = "\u{feff}";

/// `None` is a file that does not exist.
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    let cannot_read = || format!("cannot read {}", path.display());
    match fs::metadata(path) {
        Ok(metadata) => ensure!(metadata.is_file(), "{} is not a regular file", path.display()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            ensure!(!path.is_symlink(), "{} is a link to nothing", path.display());
            return Ok(None);
        }
        Err(error) => return Err(error).with_context(cannot_read),
    }
    fs::read(path).map(Some).with_context(cannot_read)
}

/// The text of a settings file, without its byte order mark; empty if there is no file.
pub fn read_settings(path: &Path) -> Result<String> {
    let text = String::from_utf8(read_if_present(path)?.unwrap_or_default())
        .context("it is not UTF-8 text")?;
    Ok(text.trim_start_matches(BOM).to_owned())
}

impl FileChange {
    /// Edits a settings file, keeping its byte order mark and line ends. An edit that gives `None` removes it.
    pub fn edit(path: PathBuf, edit: impl FnOnce(&str) -> Result<Option<String>>) -> Result<Self> {
        let before = read_if_present(&path)?;
        let cannot_edit = || format!("cannot edit {}", path.display());
        let saved = str::from_utf8(before.as_deref().unwrap_or_default())
            .context("it is not UTF-8 text")
            .with_context(cannot_edit)?;
        let (mark, text) = saved.split_at(if saved.starts_with(BOM) { BOM.len() } else { 0 });
        let is_crlf =
            text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
        let line_end = if is_crlf { "\r\n" } else { "\n" };
        let edited = edit(&text.replace(line_end, "\n")).with_context(cannot_edit)?;
        let after =
            edited.map(|text| format!("{mark}{}", text.replace('\n', line_end)).into_bytes());
        Ok(Self { path, before, after })
    }

    pub fn make(&self) -> Result<()> {
        match &self.after {
            Some(contents) => write(&self.path, contents),
            None => fs::remove_file(&self.path),
        }
        .with_context(|| format!("cannot change {}", self.path.display()))
    }
}

/// Writes a file whole or not at all. A script becomes executable.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    disk::replace(path, contents)?;
    if contents.starts_with(b"#!") {
        fs::set_permissions(path, Permissions::from_mode(0o755))?;
    }
    Ok(())
}
