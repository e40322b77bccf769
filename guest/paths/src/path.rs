//! Paths as text.

/// The last part of a path.
pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A path without its last part.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// What follows `folder` in `path`: empty for the folder itself, else it begins with a slash.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = without_private(path).strip_prefix(without_private(folder))?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

/// On macOS, `/tmp` and `/var` are links into `/private`.
pub fn without_private(path: &str) -> &str {
    path.strip_prefix("/private")
        .filter(|rest| {
            rest.starts_with('/') && matches!(rest.split('/').nth(1), Some("tmp" | "var"))
        })
        .unwrap_or(path)
}

/// A glob that matches this folder alone.
pub fn glob(folder: &str) -> String {
    let mut glob = String::new();
    for character in folder.trim_end_matches('/').chars() {
        if "*?[]{}\\".contains(character) {
            glob.push('\\');
        }
        glob.push(character);
    }
    glob
}
