use std::ops::Range;

use serde::Serialize;

use crate::{Checked, Decision, Edit, Finding, Result, Severity, Span, Verdict, json};

impl Verdict {
    /// No objection, and nothing to say.
    pub fn pass() -> Self {
        Self::report([])
    }

    /// No objection, but findings. The model hears the warnings and errors.
    pub fn report(findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            decision: Decision::Pass,
            findings: findings.into_iter().collect(),
            context: None,
            notice: None,
            restart: None,
            extra: json::empty(),
        }
    }

    /// Lets the user decide.
    pub fn ask(reason: Finding) -> Self {
        Self { decision: Decision::Ask, ..Self::report([reason]) }
    }

    /// Refuses the call or its result, or sends a stopping agent back to work.
    pub fn block(reason: Finding) -> Self {
        Self { decision: Decision::Block, ..Self::report([reason]) }
    }

    /// Stops the agent.
    pub fn halt(reason: Finding) -> Self {
        Self { decision: Decision::Halt, ..Self::report([reason]) }
    }

    /// What the model is told, in place of the warnings and errors. Empty text tells it nothing.
    #[must_use]
    pub fn context(self, text: impl Into<String>) -> Self {
        Self { context: Some(text.into()), ..self }
    }

    /// What the user is told.
    #[must_use]
    pub fn notice(self, text: impl Into<String>) -> Self {
        Self { notice: Some(text.into()), ..self }
    }

    /// What a clean context should be told, where the host can start one.
    #[must_use]
    pub fn restart(self, text: impl Into<String>) -> Self {
        Self { restart: Some(text.into()), ..self }
    }

    /// What the model gets in place of the tool's output, where the context
    /// [can rewrite](crate::Context::can_rewrite).
    #[must_use]
    pub fn output(self, text: impl Into<String>) -> Self {
        Self { extra: json::with(&self.extra, "output", text.into()), ..self }
    }
}

impl Finding {
    /// A finding of the given severity.
    pub fn new(severity: Severity, rule: &str, message: impl Into<String>) -> Self {
        Self {
            rule: rule.to_owned(),
            severity,
            message: message.into(),
            help: None,
            path: None,
            span: None,
            fix: Vec::new(),
            extra: json::empty(),
        }
    }

    /// Recorded, and never shown to the model.
    pub fn note(rule: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, rule, message)
    }

    /// Something that works and will misbehave.
    pub fn warning(rule: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, rule, message)
    }

    /// Something that is broken; it fails `check`.
    pub fn error(rule: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, rule, message)
    }

    /// What to do about it.
    #[must_use]
    pub fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    /// The file at fault. In `check_file` it is the checked file unless set.
    #[must_use]
    pub fn path(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// The bytes at fault; the host works out the line and column.
    #[must_use]
    pub fn at(self, bytes: Range<usize>) -> Self {
        Self { span: Some(bytes.into()), ..self }
    }

    /// Says that the work cannot go on until a person has dealt with `what`, such as a todo.
    /// A warning or error with this ends an unattended run.
    #[must_use]
    pub fn waits_for(self, what: &str) -> Self {
        Self { extra: json::with(&self.extra, "waitsFor", what), ..self }
    }

    /// Adds an edit that mends the fault and keeps the meaning.
    #[must_use]
    pub fn fix(mut self, bytes: Range<usize>, replacement: impl Into<String>) -> Self {
        self.fix.push(Edit { span: bytes.into(), replacement: replacement.into() });
        self
    }
}

impl From<Range<usize>> for Span {
    fn from(bytes: Range<usize>) -> Self {
        let offset = |at: usize| u32::try_from(at).unwrap_or(u32::MAX);
        Self { start: offset(bytes.start), end: offset(bytes.end) }
    }
}

impl Checked {
    /// A file's findings.
    pub fn new(findings: impl IntoIterator<Item = Finding>) -> Self {
        Self { findings: findings.into_iter().collect(), summary: "null".to_owned() }
    }

    /// What `check_set` should know of this file.
    pub fn summary(self, summary: &impl Serialize) -> Result<Self> {
        Ok(Self { summary: serde_json::to_string(summary)?, ..self })
    }
}

impl Default for Checked {
    fn default() -> Self {
        Self::new([])
    }
}
