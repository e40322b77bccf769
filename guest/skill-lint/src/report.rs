//! Gathers one skill's findings, weighed by the harnesses that matter.

use harness_policy::{Finding, Severity};
use policy_common::secrets;

use crate::harness::{Fates, Harness};

pub struct Report<'a> {
    pub harnesses: &'a [Harness],
    pub findings: Vec<Finding>,
    /// The index of the first finding that keeps one of the harnesses from using the skill.
    pub first_fatal: Option<usize>,
}

impl<'a> Report<'a> {
    pub fn new(harnesses: &'a [Harness]) -> Self {
        Self { harnesses, findings: Vec::new(), first_fatal: None }
    }

    pub fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// A fault that harnesses trip over. It is a note where none of them matters.
    pub fn loader_fault(&mut self, fates: Fates, mut finding: Finding) {
        if fates.describe(self.harnesses).is_none() {
            finding.severity = Severity::Note;
            return self.add_with(finding, fates.describe(&Harness::USUAL));
        }
        self.spec_fault(fates, finding);
    }

    /// A breach of the specification, which is an error whatever the harnesses do.
    pub fn spec_fault(&mut self, fates: Fates, finding: Finding) {
        let outcome = fates.describe(self.harnesses);
        if outcome.is_some() {
            self.first_fatal.get_or_insert(self.findings.len());
        }
        self.add_with(
            finding,
            outcome.or(Some("this breaks the Agent Skills specification".into())),
        );
    }

    fn add_with(&mut self, mut finding: Finding, outcome: Option<String>) {
        finding.message.extend(outcome.iter().flat_map(|outcome| ["; ", outcome]));
        self.add(finding);
    }
}

/// The author's text for a message: on one line, short, in backticks and without secrets.
pub fn shown(text: &str) -> String {
    const LONGEST: usize = 120;
    let text = if secrets::find(text).is_empty() { text.to_owned() } else { secrets::mask(text) };
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}
