//! English sentences, and whether one forbids what it mentions.
//!
//! This goes by words and punctuation, not by meaning.

use std::ops::Range;

use crate::markdown::Document;

/// Words that deny what follows them in a clause.
const DENIALS: &[&str] = &[
    "not",
    "never",
    "no",
    "nor",
    "neither",
    "nothing",
    "none",
    "cannot",
    "dont",
    "avoid",
    "avoids",
    "avoiding",
    "without",
    "instead of",
    "rather than",
    "stop",
    "refuse",
    "refuses",
    "reject",
    "rejects",
    "forbid",
    "forbids",
    "prohibit",
    "prohibits",
    "refrain",
    "replaces",
    "supersedes",
];
/// Words that condemn a thing from either side.
const BANS: &[&str] = &[
    "forbidden",
    "prohibited",
    "banned",
    "disallowed",
    "deprecated",
    "retired",
    "obsolete",
    "superseded",
    "abolished",
    "off limits",
    "out of bounds",
    "anti pattern",
    "anti patterns",
];
/// Words that deny the subject before them.
const PREDICATES: &[&str] = &[
    "not allowed",
    "not permitted",
    "not be",
    "never be",
    "not used",
    "never used",
    "never read",
    "never allowed",
    "no longer",
    "not supported",
    "is blocked",
    "are blocked",
    "is a violation",
    "been replaced",
    "been removed",
    "is replaced",
    "are replaced",
    "were replaced",
    "was replaced",
];
/// Words that only label an example as a bad one.
const LABELS: &[&str] = &["bad", "wrong", "incorrect", "donts"];
/// Denials that order a thing, or deny nothing.
const NOT_DENIALS: &[&str] = &[
    "not forget",
    "never forget",
    "not hesitate",
    "not only",
    "no matter",
    "not fail",
    "never fail",
    "stop and",
    "stop go",
];
const CONDITIONS: &[&str] = &[
    "if",
    "when",
    "whenever",
    "unless",
    "where",
    "because",
    "since",
    "while",
    "once",
    "without",
    "instead of",
    "rather than",
    "to avoid",
];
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
    let label = words.starts_with(LABELS) && words.0.split_whitespace().count() <= 2;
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

/// Lower-case words, each with a space on both sides, and with "n't" spelt out.
struct Words(String);

impl Words {
    fn of(text: &str) -> Self {
        let text = text
            .to_lowercase()
            .replace('’', "'")
            .replace("n'ts", "nts")
            .replace("n't", " not")
            .replace('❌', " never ");
        let mut words = String::from(' ');
        // A flag such as `--no-cache` denies nothing.
        for token in
            text.split_whitespace().filter(|token| !token.trim_start_matches('`').starts_with("--"))
        {
            for word in token.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
            {
                words.extend([word, " "]);
            }
        }
        Self(words)
    }

    fn position(&self, phrase: &str) -> Option<usize> {
        let is_whole = |at: &usize| {
            self.0[..*at].ends_with(' ') && self.0[at + phrase.len()..].starts_with(' ')
        };
        self.0.match_indices(phrase).map(|(at, _)| at).find(is_whole)
    }

    fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.position(phrase).is_some())
    }

    fn starts_with(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.position(phrase) == Some(1))
    }

    fn up_to(mut self, phrases: &[&str]) -> Self {
        let end = phrases.iter().filter_map(|phrase| self.position(phrase)).min();
        self.0.truncate(end.unwrap_or(self.0.len()));
        self
    }

    fn denies(self) -> bool {
        let rest = Self(NOT_DENIALS.iter().fold(self.0, |words, phrase| words.replace(phrase, "")));
        rest.has(DENIALS) || rest.has(BANS) || rest.starts_with(LABELS)
    }
}
