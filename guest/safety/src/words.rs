//! Lists of words, written with spaces between them, and paths as text.

use fast_glob::glob_match;

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Whether a name fits one of the list's globs.
pub fn fits(name: &str, list: &str) -> bool {
    list.split(' ').any(|glob| glob_match(glob, name))
}

/// Whether a name fits one of the user's globs, in any letter case.
pub fn fits_any(name: &str, globs: &[String]) -> bool {
    // In a name such as a branch's, `*` takes slashes too.
    let plain = |text: &str| text.to_ascii_lowercase().replace('/', ":");
    globs.iter().any(|glob| glob_match(plain(glob).as_str(), plain(name).as_str()))
}

/// Whether a word has a part that only the running shell knows.
pub fn is_computed(word: &str) -> bool {
    word.contains(['$', '`']) || word.contains("{}")
}

pub fn name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// The path, and each folder above it but the root.
pub fn upwards(path: &str) -> impl Iterator<Item = &str> {
    let paths = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
    paths.filter(|path| !path.is_empty())
}

/// What follows `folder` in a path at or below it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// `a, b, c and 2 more`. The model pays for each name on every later turn.
pub fn listed(names: &[String]) -> String {
    const SHOWN: usize = 8;
    match names.split_at(names.len().min(SHOWN)) {
        (shown, []) => shown.join(", "),
        (shown, rest) => format!("{} and {} more", shown.join(", "), rest.len()),
    }
}
