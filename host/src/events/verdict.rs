use std::ops::Range;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What should happen next, weakest first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    /// No objection. It is never a permission.
    #[default]
    Pass,
    /// The user decides whether the call runs.
    Ask,
    /// The call does not run, its result is not acceptable, or the agent goes back to work.
    Block,
    /// The agent stops.
    Halt,
}

/// How much a finding matters, least first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// Recorded, and never shown to the model.
    Note,
    /// Works, and will misbehave.
    Warning,
    /// Broken.
    Error,
}

/// A change to a file's bytes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    /// The offset of the first byte to replace.
    pub start: usize,
    /// The offset after the last.
    pub end: usize,
    /// What stands there afterwards.
    pub replacement: String,
}

/// One thing that a policy noticed.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The policy's name in the configuration, or `host`.
    pub policy: String,
    /// The rule's name, for `explain`.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The file at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// Counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Counted from 1, in characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// The policy is in `observe` mode, so nothing came of this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// Edits to the file that together mend the fault and keep the meaning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<Edit>,
    #[serde(skip)]
    pub(crate) span: Option<Range<usize>>,
    /// What a person must deal with before the work can go on.
    #[serde(skip)]
    pub(crate) waits_for: Option<String>,
}

impl Finding {
    pub(crate) fn new(policy: &str, rule: &str, severity: Severity, message: String) -> Self {
        Self {
            policy: policy.to_owned(),
            rule: rule.to_owned(),
            severity,
            message,
            help: None,
            path: None,
            line: None,
            column: None,
            observed: false,
            span: None,
            fix: Vec::new(),
            waits_for: None,
        }
    }

    pub(crate) fn is_alarm(&self) -> bool {
        self.severity > Severity::Note
    }

    /// The place and the message, with a path below `base` made relative.
    pub(crate) fn placed_message(&self, base: &Path) -> String {
        let Some(path) = &self.path else { return self.message.clone() };
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", path.strip_prefix(base).unwrap_or(path).display(), self.message)
    }

    /// The finding as a model or a user is told it.
    pub(crate) fn sentence(&self, base: &Path) -> String {
        let help = self.help.as_ref().map(|help| format!("\n  {help}")).unwrap_or_default();
        format!("[{}/{}] {}{help}", self.policy, self.rule, self.placed_message(base))
    }
}

/// A policy's question for the user. The reply goes to [`Host::answer`](crate::Host::answer).
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(description = "A policy's question for the user.")]
#[non_exhaustive]
pub struct Question {
    /// The policy that asks.
    pub policy: String,
    /// The policy's name for the question.
    pub id: String,
    /// The text to show.
    pub question: String,
    /// The choices; with none, the user types.
    pub options: Vec<String>,
}

/// What all the policies together say about one event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    /// The event's type.
    pub event: String,
    /// The event's id, if it had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    /// The strongest of the policies' decisions.
    pub decision: Decision,
    /// Why, when the decision is not `pass`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Text for the model, besides the reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// Text for the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    /// What a clean context should be told, where the harness can start one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart: Option<String>,
    /// For a `tool_result` that set `can_rewrite`: what the model gets in place of the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Every finding, in policy order.
    pub findings: Vec<Finding>,
    /// Questions for the user.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
}

impl Verdict {
    /// Each text that it has, and whom or what it is for.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&str, &String)> {
        let texts = [("model", &self.context), ("user", &self.notice), ("reason", &self.reason)];
        texts.into_iter().filter_map(|(to, text)| Some((to, text.as_ref()?)))
    }

    /// Adds a later policy's verdict.
    pub(crate) fn merge(&mut self, other: Self) {
        self.decision = self.decision.max(other.decision);
        for (text, more) in [
            (&mut self.reason, other.reason),
            (&mut self.context, other.context),
            (&mut self.notice, other.notice),
            (&mut self.restart, other.restart),
        ] {
            match (text.as_mut(), more.filter(|more| !more.is_empty())) {
                (_, None) => {}
                (Some(text), Some(more)) => text.extend(["\n", &more]),
                (None, more) => *text = more,
            }
        }
        self.output = other.output.or(self.output.take());
        self.findings.extend(other.findings);
        self.questions.extend(other.questions);
    }
}
