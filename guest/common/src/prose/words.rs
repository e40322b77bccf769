//! The words that deny or forbid, and a text to look for them in.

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
pub const BANS: &[&str] = &[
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
pub const PREDICATES: &[&str] = &[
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
pub const LABELS: &[&str] = &["bad", "wrong", "incorrect", "donts"];
/// Denials that order a thing, or deny nothing.
const NOT_DENIALS: &[&str] = &[
    "not forget",
    "never forget",
    "not hesitate",
    "not only",
    "no matter",
    "no doubt",
    "not fail",
    "never fail",
    "stop and",
    "stop go",
];
pub const CONDITIONS: &[&str] = &[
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

/// Lower-case words, each with a space on both sides, and with "n't" spelt out.
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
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

    pub fn count(&self) -> usize {
        self.0.split_whitespace().count()
    }

    pub fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.position(phrase).is_some())
    }

    pub fn starts_with(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.position(phrase) == Some(1))
    }

    pub fn up_to(mut self, phrases: &[&str]) -> Self {
        let end = phrases.iter().filter_map(|phrase| self.position(phrase)).min();
        self.0.truncate(end.unwrap_or(self.0.len()));
        self
    }

    pub fn denies(self) -> bool {
        let rest = Self(NOT_DENIALS.iter().fold(self.0, |words, phrase| words.replace(phrase, "")));
        rest.has(DENIALS) || rest.has(BANS) || rest.starts_with(LABELS)
    }
}
