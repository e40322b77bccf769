//! Words with their places, for rules about what a text says.

use std::ops::Range;

use policy_common::markdown::Document;
use policy_common::prose;

use super::condemnation;

/// A run of letters, digits, `_` and inner hyphens, in lower case.
pub struct Word {
    pub text: String,
    pub span: Range<usize>,
}

impl Word {
    pub fn is(&self, choices: &[&str]) -> bool {
        choices.contains(&self.text.as_str())
    }
}

pub fn words(text: &str, part: Range<usize>) -> Vec<Word> {
    let mut at = part.start;
    let mut found = Vec::new();
    for piece in text[part].split_inclusive(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
    {
        let rest = piece.trim_start_matches(|c: char| !c.is_alphanumeric());
        let word = rest.trim_end_matches(|c: char| !c.is_alphanumeric());
        let start = at + piece.len() - rest.len();
        if !word.is_empty() {
            found.push(Word { text: word.to_lowercase(), span: start..start + word.len() });
        }
        at += piece.len();
    }
    found
}

/// The sentences of the prose, and the lines of the code blocks, in order.
pub fn statements(text: &str, document: &Document) -> Vec<Range<usize>> {
    let mut all: Vec<_> = document
        .prose
        .iter()
        .flat_map(|passage| prose::sentences(text, passage.span.clone()))
        .collect();
    for block in document.code.iter().filter(|code| code.language.is_some()) {
        let lines = policy_common::text::lines(&text[block.span.clone()]);
        all.extend(
            lines.map(|(at, line)| block.span.start + at..block.span.start + at + line.len()),
        );
    }
    all.sort_by_key(|span| span.start);
    all
}

/// Whether the mention at `at` is forbidden or denied, by its statement or by what leads into it.
pub fn is_denied(text: &str, document: &Document, statement: &Range<usize>, at: usize) -> bool {
    prose::forbids(&text[statement.clone()], at - statement.start)
        || prose::is_forbidden(text, document, at)
        || condemnation::covers(text, statement, at)
}

/// A heading's words without letter case, numbering or punctuation: `3. Stop / Go` is `stop go`.
pub fn title_key(title: &str) -> String {
    let title = title.to_lowercase().replace('&', " and ").replace("behaviour", "behavior");
    let parts = title.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    parts.skip_while(|part| part.chars().all(|c| c.is_ascii_digit())).collect::<Vec<_>>().join(" ")
}
