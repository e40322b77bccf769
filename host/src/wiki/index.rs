//! The generated part of the index page.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::page::key;
use super::{BrokenLink, Snapshot};
use crate::store::disk;
use crate::{limits, text};

pub const NAME: &str = "index.md";
const BEGIN: &str = "<!-- harness-host: generated from here -->";
const END: &str = "<!-- harness-host: to here -->";

/// A link may name a file by any end of its path, or by the way there from its page or the folder.
pub fn broken_links<'a>(
    folder: &Path,
    files: impl Iterator<Item = &'a String>,
    pages: &Snapshot,
) -> Vec<BrokenLink> {
    let mut known = HashSet::from([key(NAME)]);
    for name in files.map(|name| key(name)) {
        known.extend(name.match_indices('/').map(|(at, _)| name[at + 1..].to_owned()));
        known.insert(name);
    }
    let current = pages.iter().filter(|(_, page)| !page.is_archived);
    let links =
        current.flat_map(|(name, page)| page.links.iter().map(move |target| (name, target)));
    links
        .filter(|(name, target)| {
            let target = target.trim_start_matches('/');
            let is_file = |target: &str| {
                folder.join(target).is_file() || folder.join(name).with_file_name(target).is_file()
            };
            !known.contains(&key(target)) && !is_file(target) && !is_file(&format!("{target}.md"))
        })
        .map(|(page, target)| BrokenLink { page: page.clone(), target: target.clone() })
        .collect()
}

/// One line of an author's text, which Markdown shows as it is.
fn literal(text: &str) -> String {
    let escaped = |c| "\\`*_[]<>".contains(c).then_some('\\').into_iter().chain([c]);
    text::one_line(text, 200).chars().flat_map(escaped).collect()
}

fn listing(pages: &Snapshot, broken: &[BrokenLink]) -> String {
    let mut bearers: HashMap<&str, usize> = HashMap::new();
    pages.values().for_each(|page| *bearers.entry(&page.slug).or_default() += 1);
    let link = |name: &str| {
        let path = &name[..name.len() - ".md".len()];
        let is_unique = bearers[pages[name].slug.as_str()] == 1;
        let target = if is_unique { path.rsplit('/').next().unwrap_or(path) } else { path };
        format!("[[{}]]", text::one_line(target, usize::MAX).replace('<', "&lt;"))
    };
    let mut sections: BTreeMap<(u8, String), String> = BTreeMap::new();
    for (name, page) in pages {
        let section = match &page.kind {
            _ if page.is_archived => (2, "Archived".to_owned()),
            Some(kind) => (0, format!("Type: {}", literal(kind))),
            None => (1, "Other pages".to_owned()),
        };
        let title =
            page.title.as_ref().map(|title| format!(": {}", literal(title))).unwrap_or_default();
        *sections.entry(section).or_default() += &format!("- {}{title}\n", link(name));
    }
    for BrokenLink { page, target } in broken {
        *sections.entry((3, "Broken links".to_owned())).or_default() +=
            &format!("- {} links to {}\n", link(page), literal(target));
    }
    sections.iter().map(|((_, title), lines)| format!("\n## {title}\n\n{lines}")).collect()
}

/// What stands before and after the generated part.
fn around(page: &[u8]) -> Option<(&[u8], &[u8])> {
    let begin = page.windows(BEGIN.len()).rposition(|it| it == BEGIN.as_bytes())?;
    let (head, rest) = page.split_at(begin);
    let end = rest.windows(END.len()).position(|it| it == END.as_bytes())?;
    Some((head, &rest[end + END.len()..]))
}

/// What people have written around the generated part is kept, byte for byte.
pub fn write(folder: &Path, pages: &Snapshot, broken: &[BrokenLink]) -> Result<()> {
    let path = folder.join(NAME);
    let name = path.display();
    ensure!(!path.is_symlink() && !folder.is_symlink(), "{name} is a link, so it is not rebuilt");
    let old = match disk::read(&path, limits::FILE) {
        Err(error) if error.kind() == ErrorKind::NotFound => b"# Index\n".to_vec(),
        read => read.with_context(|| format!("cannot read {name}"))?,
    };
    // Only in UTF-16 can our part not stand among the bytes as they are.
    let old = if old.contains(&0) { text::decode(&old).into_owned().into_bytes() } else { old };
    let newline = if old.windows(2).any(|it| it == b"\r\n") { "\r\n" } else { "\n" };
    let part = format!("{BEGIN}\n{}\n{END}", listing(pages, broken)).replace('\n', newline);
    let (part, newline) = (part.as_bytes(), newline.as_bytes());
    let new = match around(&old) {
        Some((head, tail)) => [head, part, tail].concat(),
        None => [old.trim_ascii_end(), newline, newline, part, newline].concat(),
    };
    if new != old {
        disk::replace(&path, &new).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}
