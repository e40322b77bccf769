//! The Markdown that a wiki job's prompt is joined from.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::store::{Folders, disk};
use crate::{assets, limits, text};

pub const BASE: [&str; 3] = ["base/purpose", "base/notability", "base/syntax"];

pub struct Prompt {
    pub text: String,
    /// The project's file, where that took the place of ours.
    pub file: Option<PathBuf>,
}

pub fn load(folders: &Folders, name: &str) -> Result<Prompt> {
    let folder = folders.harness_dir.join("prompts");
    let stays_inside = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
    ensure!(
        stays_inside && !name.is_empty() && !name.contains('\\'),
        "`{name}` is no prompt's name: it must be a path inside {}",
        folder.display()
    );
    let name = format!("{}.md", name.strip_suffix(".md").unwrap_or(name));
    let file = folder.join(&name);
    match file.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let (_, bytes) = assets::under("prompts")
                .find(|(path, _)| *path == name)
                .with_context(|| format!("there is no prompt {}", file.display()))?;
            Ok(Prompt { text: text::decode(bytes).into_owned(), file: None })
        }
        real => {
            let cannot_read = || format!("cannot read {}", file.display());
            let real = real.with_context(cannot_read)?;
            // A link in a cloned project must not send one of the user's files to the model.
            ensure!(
                real.starts_with(&folder),
                "{} leads out of the prompts folder",
                file.display()
            );
            let bytes = disk::read(&real, limits::CONFIG).with_context(cannot_read)?;
            Ok(Prompt { text: text::decode(&bytes).replace("\r\n", "\n"), file: Some(file) })
        }
    }
}

/// Empty parts are left out, so an empty file turns a prompt off.
pub fn join(parts: &[String]) -> String {
    let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n---\n\n")
}
