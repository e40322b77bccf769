//! Finds the files that a text refers to: in prose, quotes, backticks, Markdown links and URLs.

use std::collections::BTreeSet;

use harness_policy::{Context, Ready};
use percent_encoding::percent_decode_str;

use crate::places::Places;
use crate::run::EVIDENCE;

/// Longer than any path that Linux or macOS accepts.
const MAX_PATH: usize = 4096;
const QUOTES: [(char, char); 6] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('<', '>'), ('“', '”'), ('‘', '’')];

#[derive(Debug)]
pub struct Reference {
    /// Absolute, unless it was written as a relative path.
    pub path: String,
    /// Handed in as evidence, not just mentioned.
    pub listed: bool,
}

/// Whether a path that is not quoted stops at this character.
pub fn ends_path(c: char) -> bool {
    if c.is_ascii() {
        c.is_whitespace() || c.is_control() || "\"'`<>()[]|,;:\\#".contains(c)
    } else {
        // General and CJK punctuation; a name may hold any other sign.
        c.is_whitespace()
            || matches!(c, '«' | '»' | '\u{2010}'..='\u{21ff}' | '\u{3000}'..='\u{303f}')
            || matches!(c, '\u{feff}' | '（' | '）' | '，' | '：' | '；' | '！' | '？')
    }
}

pub struct Scanner<'a> {
    cx: &'a Context,
    /// The ways to write the home folder.
    homes: Vec<String>,
    /// Folders whose names are known, and so may hold spaces. Longest first.
    known: Vec<&'a str>,
}

impl<'a> Scanner<'a> {
    pub fn new(cx: &'a Context, places: &'a Places) -> Self {
        let homes = ["$HOME\"", "${HOME}\"", "$HOME", "${HOME}", &format!("~{}", cx.user), "~"];
        let folders = [&cx.home, &cx.workspace, &places.root].into_iter().chain(&places.stray);
        let mut known: Vec<&str> = folders.map(String::as_str).collect();
        known.sort_by_key(|folder| usize::MAX - folder.len());
        Self { cx, homes: homes.map(str::to_owned).into(), known }
    }

    /// What a task's evidence list and outcome refer to, each path once.
    pub fn cited(&self, ready: &Ready) -> Vec<Reference> {
        let (paths, remarks): (Vec<&str>, Vec<&str>) = (ready.evidence.iter())
            .map(|item| item.trim())
            .partition(|item| self.is_one_path(item) || is_relative_path(item));
        let listed = paths.iter().map(|path| (self.normalised(path), true));
        let texts = remarks.into_iter().chain([ready.outcome.as_str()]);
        let mentioned = texts.flat_map(|text| self.in_text(text)).map(|path| (path, false));
        let mut seen = BTreeSet::new();
        let distinct = listed.chain(mentioned).filter(|(path, _)| seen.insert(path.clone()));
        distinct.map(|(path, listed)| Reference { path, listed }).collect()
    }

    pub fn in_text<'t>(&'t self, text: &'t str) -> impl Iterator<Item = String> + 't {
        let mut at = 0;
        std::iter::from_fn(move || {
            loop {
                // Every form has a slash, and most of a text has none.
                let slash = at + text[at..].find('/')?;
                let Some(start) = self.start_of_path(text, at, slash) else {
                    at = slash + web_address_length(&text[..slash], &text[slash..]).max(1);
                    continue;
                };
                let (before, rest) = text.split_at(start);
                let written = self.quoted(before, rest).unwrap_or_else(|| self.bare(before, rest));
                at = (start + written.len()).max(slash + 1);
                if written.len() <= MAX_PATH {
                    let in_link = before.ends_with("](") || before.ends_with("](<");
                    return Some(self.normalised(&if in_link {
                        decoded(written)
                    } else {
                        written.into()
                    }));
                }
            }
        })
    }

    /// Where the path begins whose first slash this is, if it is a path that can be placed.
    fn start_of_path(&self, text: &str, from: usize, slash: usize) -> Option<usize> {
        let head = text.get(from..slash)?;
        let lead = self.homes.iter().map(String::as_str).chain(["file:", EVIDENCE]).find(|lead| {
            let tail = head.get(head.len().saturating_sub(lead.len())..);
            tail.is_some_and(|tail| {
                tail == *lead || (*lead == "file:" && tail.eq_ignore_ascii_case(lead))
            })
        });
        if lead.is_none() && head.ends_with(':') && text[slash..].starts_with("//") {
            return None;
        }
        let start = slash - lead.map_or(0, str::len);
        let before = &text[..start];
        let before = before.strip_suffix("./").filter(|_| lead == Some(EVIDENCE)).unwrap_or(before);
        may_begin_path(before).then_some(start)
    }

    fn is_one_path(&self, text: &str) -> bool {
        let begins_path = |text: &str| {
            text.find('/').is_some_and(|slash| self.start_of_path(text, 0, slash) == Some(0))
        };
        let starts_anew =
            |(slash, _)| self.start_of_path(text, 0, slash).is_some_and(|start| start > 0);
        text.len() <= MAX_PATH
            && begins_path(text)
            && !text.contains('\n')
            && !text.match_indices('/').any(starts_anew)
    }

    /// A path that fills its quotes, and so may hold spaces.
    fn quoted<'t>(&self, before: &str, rest: &'t str) -> Option<&'t str> {
        let (_, close) = QUOTES.iter().find(|(open, _)| before.ends_with(*open))?;
        let inside = &rest[..rest[..rest.floor_char_boundary(MAX_PATH)].find(*close)?];
        self.is_one_path(inside).then_some(inside)
    }

    /// A path up to the first character that ends one, without the sentence's punctuation.
    fn bare<'t>(&self, before: &str, rest: &'t str) -> &'t str {
        let first_slash = rest.find('/').unwrap_or_default();
        let known = self.known.iter().find(|folder| rest.starts_with(**folder));
        let sure = known.map_or(first_slash + 1, |folder| folder.len());
        let end = rest[sure..].find(ends_path).map_or(rest.len(), |length| sure + length);
        let closes_emphasis = |c| matches!(c, '*' | '_') && before.ends_with(c);
        let path = &rest[..end + pattern_length(&rest[end..])];
        if path.ends_with("/..") || path.ends_with("...") {
            return path;
        }
        path.trim_end_matches(|c| matches!(c, '.' | '!' | '?' | '}') || closes_emphasis(c))
    }

    fn normalised(&self, written: &str) -> String {
        let path = match written.split_at_checked("file:".len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file:") => {
                let rest =
                    rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
                decoded(rest)
            }
            _ => written.to_owned(),
        };
        let in_home = |home: &String| path.strip_prefix(home).filter(|rest| rest.starts_with('/'));
        match self.homes.iter().find_map(in_home) {
            Some(rest) => self.cx.absolute(&format!("~{rest}")),
            None if path.starts_with('/') => self.cx.absolute(&path),
            None => path,
        }
    }
}

/// Unlike `out/report.html`, a branch, a version or `example.com/a.html` is no file of ours.
fn is_relative_path(item: &str) -> bool {
    let has_extension = item.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|c: char| c.is_ascii_alphabetic()) && !extension.contains('/')
    });
    let has_host =
        item.split_once('/').is_some_and(|(first, _)| first.trim_matches('.').contains('.'));
    (has_extension || item.ends_with('/')) && !has_host && !item.contains(ends_path)
}

/// How much of `rest` goes on with a pattern, as `[1-3].txt` does and a footnote's `[1]` does not.
fn pattern_length(rest: &str) -> usize {
    let Some(class) = rest.strip_prefix('[') else { return 0 };
    let Some(tail) = class.trim_start_matches(|c| !ends_path(c)).strip_prefix(']') else {
        return 0;
    };
    let name = tail[..tail.find(ends_path).unwrap_or(tail.len())].trim_end_matches(['.', '!', '?']);
    if name.is_empty() { 0 } else { rest.len() - tail.len() + name.len() }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Whether what follows `before` starts afresh, unlike the `/tmp` of `src/tmp` or `"$DIR"/tmp`.
fn may_begin_path(before: &str) -> bool {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(64))..];
    let before = before.trim_end_matches(['*', '_']);
    let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    match before.char_indices().next_back() {
        None | Some((_, '{' | '@')) => true,
        // A web address's query, also where the address has no scheme.
        Some((at, '=')) => {
            let owner = before[..at].trim_end_matches(is_word);
            !(owner.ends_with('?') || (owner.ends_with('&') && owner.contains('?')))
        }
        Some((_, ')' | ']' | '\\' | '…')) => false,
        Some((at, '"')) => !before[..at].trim_end_matches(is_word).ends_with(['$', '}', ')']),
        Some((at, '>')) => {
            !before[..at].trim_end_matches(is_word).ends_with('<') || before.ends_with("<code>")
        }
        // A shell leaves `\n` in a quoted text as it is.
        Some((_, last)) => ends_path(last) || before.ends_with("\\n"),
    }
}

/// How much of `rest`, which begins with a slash, belongs to a web address.
fn web_address_length(before: &str, rest: &str) -> usize {
    if !(before.ends_with(':') && rest.starts_with("//")) {
        return 0;
    }
    rest.find(|c: char| {
        c.is_whitespace() || "\"'`<>()|".contains(c) || (!c.is_ascii() && ends_path(c))
    })
    .unwrap_or(rest.len())
}
