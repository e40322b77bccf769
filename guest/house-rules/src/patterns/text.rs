//! Regular expressions. The engine never backtracks, so a search takes time linear in the text.

use std::collections::BTreeMap;
use std::ops::Range;

use policy_common::text::without_bom;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;

use crate::digest;
use crate::settings::Rule;

/// Room for `\w{30}`; the time of a search grows with this too.
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// An exception is sought this far to each side of a match, so that one long line costs no more.
const MAX_LINE_BYTES: usize = 1000;

pub fn check(pattern: &str) -> Result<(), String> {
    if compile(&[pattern])?.is_match("") && !pattern.contains(['^', '$']) {
        return Err("matches even where there is no text".to_owned());
    }
    Ok(())
}

fn compile(patterns: &[impl AsRef<str>]) -> Result<Regex, String> {
    let patterns: Vec<String> =
        patterns.iter().map(|it| with_ascii_boundaries(it.as_ref())).collect();
    let config = Regex::config()
        .nfa_size_limit(Some(MAX_COMPILED_BYTES))
        .which_captures(WhichCaptures::Implicit);
    let syntax = syntax::Config::new().multi_line(true).crlf(true);
    Regex::builder().configure(config).syntax(syntax).build_many(&patterns).map_err(|error| {
        match error.syntax_error().map(ToString::to_string) {
            Some(report) => {
                let cause = report.rsplit("error: ").next().unwrap_or_default();
                format!("is no regular expression: {cause}")
            }
            None => "is too large a regular expression; lower its counts".to_owned(),
        }
    })
}

/// A Unicode `\b` would put any text that is not ASCII through the slow engine.
fn with_ascii_boundaries(pattern: &str) -> String {
    if !pattern.is_ascii() || pattern.contains(r"\b{") {
        return pattern.to_owned();
    }
    let pieces: Vec<String> =
        pattern.split(r"\\").map(|it| it.replace(r"\b", r"(?-u:\b)")).collect();
    pieces.join(r"\\")
}

/// A rule's expressions.
pub struct Search {
    wanted: Regex,
    exceptions: Option<Regex>,
}

pub struct Match<'a> {
    /// The same for the same text, however it is spaced.
    pub key: u32,
    pub line: &'a str,
}

impl Search {
    pub fn new(rule: Rule) -> Result<Self, String> {
        let exceptions = (!rule.unless.is_empty()).then(|| compile(&rule.unless)).transpose()?;
        Ok(Self { wanted: compile(rule.patterns)?, exceptions })
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Match<'a>> {
        let text = without_bom(text);
        self.wanted.find_iter(text).filter_map(move |found| {
            let line = line_around(text, found.range());
            let letters: String = text[found.range()].split_whitespace().collect();
            let is_excepted = self.exceptions.as_ref().is_some_and(|it| it.is_match(line));
            (!is_excepted).then(|| Match { key: digest(letters) as u32, line })
        })
    }
}

/// A match such as that of `\s*print` may begin on an earlier line than the one meant.
fn line_around(text: &str, Range { start, end }: Range<usize>) -> &str {
    let found = &text[start..end];
    let start = if found.trim().is_empty() { start } else { end - found.trim_start().len() };
    let end = start + text[start..end].trim_end().len();
    let from = text.ceil_char_boundary(start.saturating_sub(MAX_LINE_BYTES));
    let to = text.floor_char_boundary(end + MAX_LINE_BYTES);
    let from = text[from..start].rfind('\n').map_or(from, |at| from + at + 1);
    &text[from..text[end..to].find(['\r', '\n']).map_or(to, |at| end + at)]
}

/// How often each match occurs.
pub type Counts = BTreeMap<u32, u32>;

pub fn count<'a>(counts: &mut Counts, matches: impl Iterator<Item = Match<'a>>) {
    matches.for_each(|found| *counts.entry(found.key).or_default() += 1);
}

pub fn add(counts: &mut Counts, more: &Counts) {
    more.iter().for_each(|(key, times)| *counts.entry(*key).or_default() += times);
}

/// How much more often each match is in `more`.
pub fn beyond(more: &Counts, less: &Counts) -> Counts {
    let rest =
        |(key, times): (&u32, &u32)| (*key, times.saturating_sub(*less.get(key).unwrap_or(&0)));
    more.iter().map(rest).filter(|(_, times)| *times > 0).collect()
}

/// The matches that are left once those that were there before are taken away.
pub fn new_matches<'a>(
    before: &Counts,
    now: impl Iterator<Item = Match<'a>>,
) -> impl Iterator<Item = Match<'a>> {
    let mut left = before.clone();
    now.filter(move |found| {
        let earlier = left.get_mut(&found.key).filter(|count| **count > 0);
        earlier.map(|count| *count -= 1).is_none()
    })
}
