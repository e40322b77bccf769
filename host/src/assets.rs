//! What the build embeds, so that one binary is the whole install.

pub struct Bundled {
    pub name: &'static str,
    pub sha256: &'static str,
    pub bytes: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn bundled(name: &str) -> Option<&'static Bundled> {
    COMPONENTS.iter().find(|component| component.name == name)
}

/// The files below one of the repository's folders, by their paths from there.
pub fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(move |&(path, bytes)| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?, bytes))
    })
}
