use std::collections::BTreeMap;

use harness_policy::files::{self, EntryKind};
use harness_policy::{Finding, rule};
use percent_encoding::percent_decode_str;
use policy_common::markdown;

use super::entry::line_start;
use crate::report::{Report, shown};
use crate::skill::Skill;

rule! {
    /// A relative link leads to no file.
    ///
    /// The model is sent to read something that is not there. Only Markdown links and images outside
    /// code count, and not placeholders such as `[title](url)`.
    ///
    /// Example: In a skill that has no `reference.md`:
    ///
    /// ```markdown
    /// See [the format](reference.md).
    /// ```
    ///
    /// Instead: Add the file, or write its path from the skill's folder.
    pub BROKEN_LINK = "broken-link";

    /// A link leads more than one folder down.
    ///
    /// The specification advises keeping a skill's files one level deep.
    ///
    /// Example: The skill links to its file `references/api/v2.md`.
    ///
    /// Instead: Move the file up, to `references/api-v2.md`.
    pub DEEP_LINK = "deep-link";
}

pub fn check(skill: &Skill, report: &mut Report) {
    let mut known = BTreeMap::new();
    let mut is_missing = |path: &str| {
        *known.entry(path.to_owned()).or_insert_with(|| {
            match files::stat(&format!("{}/{path}", skill.folder())) {
                Ok(entry) => entry.kind == EntryKind::Missing,
                Err(error) => error.is_not_found(),
            }
        })
    };
    // Most skills have no faulty link, and that shows without parsing the Markdown.
    let body = &skill.text[skill.body..];
    let suspects = possible_targets(body).filter(|(_, target)| {
        relative_path(target).is_some_and(|path| is_deep(&path) || is_missing(&path))
    });
    let Some((last, _)) = suspects.last() else { return };
    // What follows the last one's paragraph matters only through link definitions.
    let has_definitions = possible_targets(body).any(|(at, _)| body[at..].starts_with("]:"));
    let end = body[last..].find("\n\n").filter(|_| !has_definitions);
    let end = end.map_or(skill.text.len(), |end| skill.body + last + end);
    for link in markdown::parse(&skill.text[..end], skill.body).links {
        let Some(path) = relative_path(&link.target) else { continue };
        if is_missing(&path) {
            let finding = Finding::warning(
                BROKEN_LINK,
                format!("the link leads to {}, which does not exist", shown(&path)),
            );
            report.add(
                finding
                    .at(link.span)
                    .help("add the file, or write its path from the skill's folder"),
            );
        } else if is_deep(&path) {
            let finding = Finding::note(
                DEEP_LINK,
                format!("{} lies more than one folder down", shown(&path)),
            );
            report.add(finding.at(link.span).help("move the file up"));
        }
    }
}

/// What follows each `](`, and each `]:` of a link definition, in code or not, with the place of that `]`.
fn possible_targets(body: &str) -> impl Iterator<Item = (usize, &str)> {
    const LONGEST: usize = 1024;
    memchr::memchr_iter(b']', body.as_bytes()).filter_map(move |at| {
        let rest = &body[at + 1..body.floor_char_boundary(at + LONGEST)];
        let target = match rest.strip_prefix('(') {
            Some(target) => target,
            None => rest.strip_prefix(':').filter(|_| {
                let near = &body[body.ceil_char_boundary(at.saturating_sub(LONGEST))..at];
                near[line_start(near, near.len())..]
                    .trim_start_matches([' ', '>', '-', '*'])
                    .starts_with('[')
            })?,
        };
        let target = target.trim_start();
        let target = match target.strip_prefix('<') {
            Some(inside) => inside.split('>').next(),
            None => target.split([')', ' ', '\t', '\r', '\n']).next(),
        };
        Some((at, target?))
    })
}

/// The file that a link's target names, unless it is an address, an anchor or a placeholder.
fn relative_path(target: &str) -> Option<String> {
    let path = &target[..target.find(['#', '?']).unwrap_or(target.len())];
    let is_elsewhere = path.is_empty()
        || path.starts_with(['/', '~'])
        || path.starts_with("www.")
        || path.contains(':');
    if is_elsewhere || is_placeholder(path) {
        return None;
    }
    Some(percent_decode_str(path).decode_utf8_lossy().trim_start_matches("./").to_owned())
}

fn is_placeholder(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let is_word = !path.contains(['.', '/']);
    path.contains(['{', '<', '[', '$', '*', '…'])
        || path.contains("...")
        || lower.contains("path/to/")
        || (is_word
            && ["url", "uri", "link", "href", "path"].iter().any(|word| lower.contains(word)))
}

fn is_deep(path: &str) -> bool {
    !path.starts_with("..") && path.trim_end_matches('/').matches('/').count() > 1
}
