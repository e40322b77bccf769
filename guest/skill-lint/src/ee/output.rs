//! `skill-lint output`: checks the answer that a skill gave.

use std::ops::Range;

use harness_policy::{Finding, Reply, Result, rule};
use policy_common::markdown::{self, Document};
use policy_common::{prose, text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::sections::MISSING_SECTION;
use super::words::{Word, is_denied, title_key, words};
use super::{REFUSED, Standard, claims};
use crate::report::shown;

rule! {
    /// An answer claims more than its evidence carries (`skill-lint output`).
    ///
    /// That is proof with no artifact (a path, link, hash or id in the same paragraph), a risk level with
    /// no rubric, or a conclusion drawn from mock data. "Verified" needs an artifact anywhere in the answer.
    ///
    /// Example: An answer says "The migration is proven safe.", and cites nothing.
    ///
    /// Instead: Cite the artifact, name the rubric, or drop the claim.
    pub UNSUPPORTED_CLAIM = "unsupported-claim";
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The answer, in Markdown.
    #[schemars(extend("format" = "text-file"))]
    file: String,
}

const PROOF: [&str; 7] =
    ["proof", "proved", "proven", "proves", "provably", "guaranteed", "guarantees"];
const LEVELS: [&str; 8] =
    ["low", "medium", "moderate", "high", "critical", "severe", "minimal", "negligible"];
const MOCK: [&str; 10] = [
    "mock",
    "mocked",
    "mocks",
    "fake",
    "stub",
    "stubbed",
    "dummy",
    "synthetic",
    "simulated",
    "placeholder",
];
const INFERENCE: [&str; 20] = [
    "based",
    "so",
    "therefore",
    "thus",
    "hence",
    "conclude",
    "concluded",
    "conclusion",
    "show",
    "shows",
    "showed",
    "confirm",
    "confirms",
    "confirmed",
    "indicate",
    "indicates",
    "demonstrates",
    "proves",
    "because",
    "according",
];

pub fn run(standard: &Standard, arguments: &Arguments) -> Result<Reply> {
    let text = &arguments.file;
    let (mut lines, mut records) = (Vec::new(), Vec::new());
    for finding in check(standard, text) {
        let line = finding.span.map(|span| text::line_number(text, span.start as usize));
        let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
        lines.push(format!(
            "{place}{}; {} [{}]",
            finding.message,
            finding.help.as_deref().unwrap_or_default(),
            finding.rule
        ));
        records.push(json!({"rule": finding.rule, "message": finding.message, "help": finding.help, "line": line}));
    }
    let data = json!({"ok": lines.is_empty(), "findings": records});
    if lines.is_empty() {
        return Reply::new("The answer has every section, and no unsupported claim.", &data);
    }
    Ok(Reply::new(lines.join("\n"), &data)?.exit_code(REFUSED))
}

pub fn check(standard: &Standard, text: &str) -> Vec<Finding> {
    let document = markdown::parse(text, 0);
    let sections = sections(standard, text, &document);
    let mut findings = Vec::new();
    for wanted in &standard.output_sections {
        let message = match sections.iter().find(|(title, _)| *title == title_key(wanted)) {
            None => format!("the answer has no {} section", shown(wanted)),
            Some((_, body)) if !text[body.clone()].contains(char::is_alphanumeric) => {
                format!("the {} section is empty", shown(wanted))
            }
            Some(_) => continue,
        };
        findings.push(
            Finding::error(MISSING_SECTION, message).help("write it, even if only to say \"none\""),
        );
    }
    let mut claims = claims::check(&standard.tool, text, &document);
    let answer = Answer {
        text,
        document: &document,
        sections: &sections,
        has_rubric: has_rubric(text, &document),
        cites_any: cites_artifact(text),
    };
    let credited: Vec<_> =
        claims.iter().filter_map(|claim| Some(claim.span?.start as usize)).collect();
    for passage in &document.prose {
        let is_cited = cites_artifact(&text[passage.span.clone()]);
        let sentences = prose::sentences(text, passage.span.clone()).into_iter();
        let uncredited =
            sentences.filter(|sentence| !credited.iter().any(|at| sentence.contains(at)));
        claims.extend(uncredited.filter_map(|sentence| answer.unsupported(&sentence, is_cited)));
    }
    claims.sort_by_key(|claim| claim.span.map(|span| span.start));
    findings.extend(claims);
    findings
}

/// The title and body of each required section. A title is a heading, or a label such as `**Decision:**`.
fn sections(standard: &Standard, text: &str, document: &Document) -> Vec<(String, Range<usize>)> {
    let wanted: Vec<_> = standard.output_sections.iter().map(|title| title_key(title)).collect();
    let label = |start: usize, line: &str| {
        let title = line.split(':').next().unwrap_or(line);
        Some((title_key(title), start, start + title.len()))
            .filter(|(title, ..)| wanted.contains(title))
    };
    let headings =
        document.headings.iter().map(|heading| (heading.span.start, &text[heading.span.clone()]));
    let lines = document.prose.iter().flat_map(|passage| {
        text::lines(&text[passage.span.clone()]).map(|(at, line)| (passage.span.start + at, line))
    });
    let mut titles: Vec<_> =
        headings.chain(lines).filter_map(|(start, line)| label(start, line)).collect();
    titles.sort_by_key(|(_, start, _)| *start);
    // "Decision: go" below the heading "Decision" is that section's body.
    titles.dedup_by(|next, first| next.0 == first.0);
    let ends: Vec<_> =
        titles.iter().skip(1).map(|(_, start, _)| *start).chain([text.len()]).collect();
    titles.into_iter().zip(ends).map(|((title, _, body), end)| (title, body..end)).collect()
}

fn has_rubric(text: &str, document: &Document) -> bool {
    let all = words(text, 0..text.len());
    let mut mentions = all.iter().filter(|word| word.text.contains("rubric"));
    mentions.any(|word| {
        let rest = text[word.span.end..].trim_start_matches([':', '*', ' ']).to_lowercase();
        let is_none = ["none", "n/a", "not ", "missing", "is missing"]
            .iter()
            .any(|none| rest.starts_with(none));
        !is_none && !prose::is_forbidden(text, document, word.span.start)
    })
}

/// Whether a text has a path, an address, a hash or an id such as `ev-12`.
fn cites_artifact(text: &str) -> bool {
    let tokens = text.split(|c: char| c.is_whitespace() || "`\"'()[],;*".contains(c));
    tokens.map(|token| token.trim_end_matches(['.', ':'])).any(|token| {
        let has_digit = token.contains(|c: char| c.is_ascii_digit());
        let is_file = token.rsplit_once('.').is_some_and(|(stem, extension)| {
            stem.len() > 1
                && (2..=6).contains(&extension.len())
                && extension.starts_with(char::is_alphabetic)
        });
        let is_id =
            has_digit && token.starts_with(char::is_alphabetic) && token.contains(['-', '_', ':']);
        let is_hash = has_digit && token.len() >= 7 && token.chars().all(|c| c.is_ascii_hexdigit());
        is_file || is_id || is_hash || token.contains("://") || token.matches('/').count() > 1
    })
}

struct Answer<'a> {
    text: &'a str,
    document: &'a Document,
    sections: &'a [(String, Range<usize>)],
    has_rubric: bool,
    cites_any: bool,
}

impl Answer<'_> {
    fn unsupported(&self, sentence: &Range<usize>, is_cited: bool) -> Option<Finding> {
        let words = words(self.text, sentence.clone());
        let stands = |word: &&Word| !is_denied(self.text, self.document, sentence, word.span.start);
        let (word, message, help) = if let Some(word) = self.mock_conclusion(&words).filter(stands)
        {
            (word, "a conclusion rests on mock data", "gather real evidence, or stop")
        } else if let Some(word) = risk_level(&words).filter(|_| !self.has_rubric).filter(stands) {
            (word, "a risk level is given with no rubric", "name the rubric, or drop the level")
        } else {
            let is_wish = words
                .iter()
                .any(|word| word.is(&["until", "once", "be", "needs", "need", "if", "whether"]));
            let word = words
                .iter()
                .filter(|word| word.is(&PROOF) || (word.is(&["verified"]) && !self.cites_any))
                .filter(|_| !is_cited && !is_wish)
                .find(stands)?;
            (word, "proof is claimed with no artifact", "cite its path, hash or id")
        };
        Some(Finding::error(UNSUPPORTED_CLAIM, message).at(word.span.clone()).help(help))
    }

    /// The word for mock data in a sentence that builds on it.
    fn mock_conclusion<'w>(&self, words: &'w [Word]) -> Option<&'w Word> {
        let is_sample = |index: usize| {
            words[index].is(&["sample", "example"])
                && words.get(index + 1).is_some_and(|next| next.is(&["data"]))
        };
        let mock =
            &words[(0..words.len()).find(|&index| words[index].is(&MOCK) || is_sample(index))?];
        let section = self
            .sections
            .iter()
            .find(|(_, body)| body.contains(&mock.span.start))
            .map(|(title, _)| title.as_str());
        let disowns = |word: &Word| {
            word.is(&[
                "cannot",
                "stop",
                "refuse",
                "ignored",
                "excluded",
                "discarded",
                "inconclusive",
                "nothing",
                "unknown",
            ])
        };
        let draws_none = words.windows(2).any(|pair| {
            pair[0].is(&["no", "not"])
                && pair[1].is(&["conclusion", "conclude", "used", "evidence"])
        });
        let builds = section == Some("decision") || words.iter().any(|word| word.is(&INFERENCE));
        let is_caveat = matches!(section, Some("uncertainty" | "degraded state"))
            && !words.iter().any(|word| word.is(&["conclude", "therefore"]));
        (builds && !is_caveat && !draws_none && !words.iter().any(disowns)).then_some(mock)
    }
}

/// The level in "high risk", "low-risk" or "Risk level: medium".
fn risk_level(words: &[Word]) -> Option<&Word> {
    words.iter().enumerate().find_map(|(index, word)| {
        if word.text.strip_suffix("-risk").is_some_and(|level| LEVELS.contains(&level)) {
            return Some(word);
        }
        // In "the risk is that a high load …", the level is another thing's.
        let after =
            words[index + 1..].iter().take(5).take_while(|next| !next.is(&["that", "if", "when"]));
        let mut near = words[index.saturating_sub(2)..index].iter().chain(after);
        word.is(&["risk", "risks"]).then(|| near.find(|near| near.is(&LEVELS)))?
    })
}
