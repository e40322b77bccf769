//! Paths as text: nothing here touches the disk.

use std::path::{Component, Path, PathBuf};

/// Where a call's relative paths and `~` start.
#[derive(Clone, Copy)]
pub struct Base<'a> {
    pub cwd: &'a Path,
    pub home: &'a Path,
}

impl Base<'_> {
    pub fn absolute(&self, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("~") {
            Ok(rest) => clean(&self.home.join(rest)),
            Err(_) => clean(&self.cwd.join(path)),
        }
    }
}

/// The path without `.` and `..`.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(cleaned.pop()),
            part => cleaned.push(part),
        }
    }
    cleaned
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The path in a `file://` URL; other text as it is.
pub fn from_file_url(text: &str) -> String {
    match text.strip_prefix("file://") {
        Some(path) => percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned(),
        None => text.to_owned(),
    }
}
