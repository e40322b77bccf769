//! A store that only the tool may touch, and how paths and texts name it.

use std::ops::Range;

const DATABASES: [&str; 7] = ["db", "db-wal", "db-shm", "sqlite", "sqlite3", "idx", "index"];
const DATA_FOLDERS: [&str; 5] = ["share", "state", ".cache", "application support", "lib"];

pub struct Store<'a> {
    /// As the settings have it.
    pub title: &'a str,
    /// In lower case, without slashes at its ends.
    pub key: String,
    /// Whether it is a folder or a file, and not a product's name.
    is_path: bool,
}

impl<'a> Store<'a> {
    pub fn new(title: &'a str) -> Self {
        let key = title
            .trim_start_matches("./")
            .trim_start_matches("~/")
            .trim_matches('/')
            .to_ascii_lowercase();
        Self { title, key, is_path: title.contains(['/', '.']) }
    }

    /// Whether a path leads into the store. A product's store is `.name`, `name.db` and the like, a
    /// database in a folder `name`, or that folder among a user's data; `src/name/lib.rs` is none.
    pub fn holds(&self, path: &str) -> bool {
        let path = format!("/{}/", path.to_ascii_lowercase());
        if self.is_path {
            return path.contains(&format!("/{}/", self.key));
        }
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let is_database = |name: &str| {
            name.rsplit_once('.').is_some_and(|(_, extension)| DATABASES.contains(&extension))
        };
        let ends_in_database = parts.last().is_some_and(|last| is_database(last));
        parts.iter().enumerate().any(|(index, part)| {
            let is_data = index > 0
                && DATA_FOLDERS.contains(&parts[index - 1])
                && (parts[index - 1] != "lib" || path.starts_with("/var/"));
            let pieces = || part.split(['.', '-', '_']);
            part.strip_prefix('.') == Some(&self.key)
                || (*part == self.key && is_data)
                || (ends_in_database
                    && (*part == self.key || pieces().any(|piece| piece == self.key)))
        })
    }

    /// Where a text names the store.
    pub fn mentions(&self, text: &str, part: &Range<usize>) -> Vec<Range<usize>> {
        let lower = text[part.clone()].to_ascii_lowercase();
        let joins = |c: char| c.is_alphanumeric() || c == '_';
        let is_whole = |at: &usize| {
            let after = &lower[at + self.key.len()..];
            let longer_name =
                after.strip_prefix(['.', '-']).is_some_and(|rest| rest.starts_with(joins));
            let is_joined = lower[..*at].ends_with(joins) || after.starts_with(joins);
            !(is_joined || (self.is_path && longer_name))
        };
        let found = lower.match_indices(&self.key).map(|(at, _)| at).filter(is_whole);
        found.map(|at| part.start + at..part.start + at + self.key.len()).collect()
    }

    /// Whether a word of a command, which may be a script, holds a path into the store.
    pub fn is_in_argument(&self, argument: &str) -> bool {
        argument
            .split(|c: char| c.is_whitespace() || "\"'`()=,;:<>?".contains(c))
            .any(|piece| self.holds(piece))
    }
}
