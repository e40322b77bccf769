//! The ignore files in a skills folder, as pi reads them.

use harness_policy::files::{self, Entry};

const NAMES: [&str; 3] = [".gitignore", ".ignore", ".fdignore"];

struct Pattern {
    /// In lower case, from the skills folder.
    glob: String,
    only_folders: bool,
    ignores: bool,
    file: String,
}

#[derive(Default)]
pub struct IgnoreFiles(Vec<Pattern>);

impl IgnoreFiles {
    /// `below` is the folder's path from the skills folder: empty, or with a closing slash.
    pub fn add(&mut self, folder: &str, below: &str, entries: &[Entry]) {
        for name in NAMES.into_iter().filter(|name| entries.iter().any(|entry| entry.name == *name))
        {
            let file = format!("{folder}/{name}");
            let contents = files::read(&file).unwrap_or_default();
            let text = String::from_utf8_lossy(&contents).to_lowercase();
            for line in text
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
            {
                // pi joins each pattern to its folder, which anchors all but those of the top one.
                let pattern =
                    line.trim_start_matches('!').trim_start_matches('/').trim_end_matches('/');
                let start = if below.is_empty() && !pattern.contains('/') { "**/" } else { below };
                self.0.push(Pattern {
                    glob: format!("{}{pattern}", start.to_lowercase()).replace('{', "\\{"),
                    only_folders: line.ends_with('/'),
                    ignores: !line.starts_with('!'),
                    file: file.clone(),
                });
            }
        }
    }

    /// The file that hides this one, or a folder above it.
    pub fn hiding(&self, path: &str) -> Option<&str> {
        let path = path.to_lowercase();
        let mut steps =
            path.match_indices('/').map(|(at, _)| (&path[..at], true)).chain([(&*path, false)]);
        steps.find_map(|(step, is_folder)| {
            let fits = |it: &&Pattern| {
                (is_folder || !it.only_folders) && fast_glob::glob_match(&it.glob, step)
            };
            self.0.iter().rfind(fits).filter(|last| last.ignores).map(|last| last.file.as_str())
        })
    }
}
