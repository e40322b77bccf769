//! English sentences, and whether one forbids what it mentions.
//!
//! This goes by words and punctuation, not by meaning.

mod words;

use std::ops::Range;

use crate::markdown::Document;
use words::{BANS, CONDITIONS, LABELS, PREDICATES, Words};

const CLAUSE_BREAKS: &[&str] = &[
    ";",
    " but ",
    ", then ",
    ", so ",
    ", just ",
    ", always ",
    " and always ",
    " instead,",
    " — ",
    " -- ",
];

/// The sentences in a part of the text. A full stop in inline code ends none.
pub fn sentences(text: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let source = &text[part.clone()];
    let mut ends = Vec::new();
    let mut in_code = false;
    for (at, mark) in source.match_indices(['.', '!', '?', '`']) {
        let after = source[at + 1..].trim_start_matches(['*', '_', '"', '\'', ')', '”']);
        let abbreviated =
            ["e.g", "i.e", " vs", " cf"].iter().any(|short| source[..at].ends_with(short));
        if mark == "`" {
            in_code = !in_code;
        } else if !in_code && !abbreviated && after.starts_with(char::is_whitespace) {
            ends.push(source.len() - after.len());
        }
    }
    ends.push(source.len());
    let mut start = 0;
    let trimmed = ends.into_iter().map(|end| {
        let sentence = source[std::mem::replace(&mut start, end)..end].trim_start();
        let from = part.start + end - sentence.len();
        from..from + sentence.trim_end().len()
    });
    trimmed.filter(|sentence| !sentence.is_empty()).collect()
}

/// Whether the sentence forbids or denies the thing that it mentions at byte `at`.
///
/// True for "Never read X", "Use Y instead of X" and "X is forbidden". False for "If Y is not
/// there, read X", "Never guess; read X" and "Do not forget to read X".
pub fn forbids(sentence: &str, at: usize) -> bool {
    // No clause is this long, and the bound keeps a text of one endless sentence linear.
    const REACH: usize = 400;
    let flat = |part: &str| part.replace(['\n', '\r'], " ").to_lowercase();
    let before = flat(&sentence[sentence.ceil_char_boundary(at.saturating_sub(REACH))..at]);
    let after = flat(&sentence[at..sentence.floor_char_boundary(at + REACH)]);
    let start =
        CLAUSE_BREAKS.iter().filter_map(|mark| Some(before.rfind(mark)? + mark.len())).max();
    let end = CLAUSE_BREAKS.iter().filter_map(|mark| after.find(mark)).min();
    let before = Words::of(main_clause(&before[start.unwrap_or(0)..]));
    let after = Words::of(&after[..end.unwrap_or(after.len())])
        .up_to(&["if", "when", "unless", "because", "which", "that"]);
    before.denies() || after.has(BANS) || after.has(PREDICATES)
}

/// Whether the mention at byte `at` of a Markdown text is forbidden: by its sentence, by a lead-in
/// such as "Never do these:", or by a heading such as "Forbidden".
pub fn is_forbidden(text: &str, document: &Document, at: usize) -> bool {
    let passage = last_from(&document.prose, at, |passage| passage.span.start)
        .filter(|it| it.span.contains(&at));
    let code =
        last_from(&document.code, at, |code| code.span.start).filter(|it| it.span.contains(&at));
    let heading = last_from(&document.headings, at, |heading| heading.span.start);
    let (own, lead_in) = match (passage, code) {
        (Some(passage), _) => {
            let near = around(text, &passage.span, at);
            let sentence =
                sentences(text, near).into_iter().find(|sentence| sentence.contains(&at));
            (sentence.is_some_and(|it| forbids(&text[it.clone()], at - it.start)), &passage.lead_in)
        }
        (None, Some(code)) => {
            (comment_forbids(&text[around(text, &code.span, at).start..at]), &code.lead_in)
        }
        (None, None) => {
            let heading = heading.filter(|it| it.span.contains(&at));
            return heading.is_some_and(|it| forbids(&text[it.span.clone()], at - it.span.start));
        }
    };
    own || lead_in.as_ref().is_some_and(|lead_in| introduces_bans(text, lead_in))
        || heading.is_some_and(|heading| is_ban_title(&heading.text))
}

fn last_from<T>(items: &[T], at: usize, start: impl Fn(&T) -> usize) -> Option<&T> {
    items[..items.partition_point(|item| start(item) <= at)].last()
}

/// The part of a span that is near enough to `at` to bear on it.
fn around(text: &str, span: &Range<usize>, at: usize) -> Range<usize> {
    const REACH: usize = 2000;
    text.ceil_char_boundary(at.saturating_sub(REACH).max(span.start))
        ..text.floor_char_boundary(span.end.min(at + REACH))
}

fn introduces_bans(text: &str, lead_in: &Range<usize>) -> bool {
    let Some(last) = sentences(text, around(text, lead_in, lead_in.end)).pop() else {
        return false;
    };
    let sentence = text[last].trim_end_matches(['*', '_']);
    let is_label = !sentence.ends_with('.') && is_ban_title(sentence);
    is_label || (sentence.ends_with(':') && forbids(sentence, sentence.len()))
}

/// "Forbidden", "What not to do", "Bad example"; not "Dos and don'ts" or "If there is no index".
fn is_ban_title(title: &str) -> bool {
    let words = Words::of(title);
    let both_sides = words.has(&[
        "allowed and",
        "and allowed",
        "do and",
        "dos and",
        "good and",
        "good vs",
        "right and",
    ]);
    let bans = words.has(BANS)
        || words.has(&["not to", "not allowed", "to avoid", "must not", "must never"]);
    let label = words.starts_with(LABELS) && words.count() <= 2;
    !both_sides
        && !words.starts_with(CONDITIONS)
        && (bans || label || words.starts_with(&["never", "do not", "avoid"]))
}

/// Whether the nearest comment line above, with no blank line between, marks the code as bad.
fn comment_forbids(code_before: &str) -> bool {
    let above = code_before
        .rsplit('\n')
        .enumerate()
        .take_while(|(up, line)| *up == 0 || !line.trim().is_empty());
    let mut comments = above.filter_map(|(_, line)| {
        let line = line.trim_start();
        line.strip_prefix('#').or_else(|| line.strip_prefix("//"))
    });
    comments
        .next()
        .is_some_and(|comment| is_ban_title(comment.split(':').next().unwrap_or(comment)))
}

/// Drops a leading "If …," whose denial is no part of the instruction.
fn main_clause(clause: &str) -> &str {
    match clause.split_once(", ") {
        Some((first, rest)) if Words::of(first).starts_with(CONDITIONS) => rest,
        _ => clause,
    }
}
