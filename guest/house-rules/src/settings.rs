//! The rules file. The doc comments are its published schema.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// Rules for a coding agent, without code.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HouseRules {
    /// The rules by name. Each has one trigger: `command`, `push`, `edit`, `read`, `text`, `tool` or `require`.
    #[schemars(extend("format" = "additive"))]
    rule: BTreeMap<String, Keys>,
}

/// A house rule. One value may stand for a list of one.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    /// Trigger: a program with its first operands and any flags, such as `git commit --no-verify`. `a|b` is either, and `*` any text.
    pub command: List,
    /// Trigger: a `git push` that would update such a branch, such as `main` or `release/*`.
    pub push: List,
    /// Trigger: globs of the files that must not be written or removed.
    pub edit: List,
    /// With `edit`: the commands that may change those files, such as a generator.
    pub by: List,
    /// Trigger: globs of the files whose contents must not be read.
    pub read: List,
    /// Trigger: a regular expression that must not match in text that an edit adds.
    pub text: List,
    /// With `text`: globs of the files to search; `!` before one leaves files out. By default, the whole project.
    #[serde(rename = "in")]
    pub within: List,
    /// Trigger: a tool's name, such as `mcp__prod-db__*`.
    pub tool: List,
    /// Trigger: a check that must have passed since the last edit, written like `command`. Any one of a list counts.
    pub require: List,
    /// With `require`: globs of the files whose edit makes the check due; `!` before one leaves files out. By default, the whole project.
    pub after: List,
    /// With `require`: what waits for the check: `stop` (the default), `mc-ready`, or a command such as `git push`.
    pub before: List,
    /// With `require`: only the check's own exit status counts, never its output.
    pub strict: bool,
    /// What the model is told to do instead.
    pub say: String,
    /// What happens when the rule matches; `block` by default.
    pub action: Action,
    /// Exceptions, written like the trigger. For `text`, a line that matches one is let through.
    pub unless: List,
    /// The rule holds only on these branches, such as `main` or `release/*`.
    pub branch: List,
    /// Tests: shell lines that the rule must match. For `edit` and `read` also paths, for `text` texts, for `tool` names.
    pub stops: List,
    /// Tests, written like `stops`, that the rule must not match.
    pub passes: List,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The call runs, and the model is told.
    Warn,
    /// The user decides. Where nobody can be asked, the call is refused.
    Ask,
    /// The call is refused.
    #[default]
    Block,
}

impl Action {
    pub fn name(self) -> &'static str {
        ["warn", "ask", "block"][self as usize]
    }
}

#[derive(Default, Deserialize)]
#[serde(from = "OneOrMany")]
pub struct List(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for List {
    fn from(written: OneOrMany) -> Self {
        Self(match written {
            OneOrMany::One(one) => vec![one],
            OneOrMany::Many(many) => many,
        })
    }
}

impl Deref for List {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl JsonSchema for List {
    fn schema_name() -> Cow<'static, str> {
        "List".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": "string"}})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Command,
    Push,
    Edit,
    Read,
    Text,
    Tool,
    Require,
}

impl Trigger {
    pub const KEYS: [&str; 7] = ["command", "push", "edit", "read", "text", "tool", "require"];

    pub fn key(self) -> &'static str {
        Self::KEYS[self as usize]
    }
}

impl Keys {
    /// The triggers that are given, with their patterns. A valid rule has one.
    pub fn triggers(&self) -> impl Iterator<Item = (Trigger, &[String])> {
        [
            (Trigger::Command, &*self.command),
            (Trigger::Push, &self.push),
            (Trigger::Edit, &self.edit),
            (Trigger::Read, &self.read),
            (Trigger::Text, &self.text),
            (Trigger::Tool, &self.tool),
            (Trigger::Require, &self.require),
        ]
        .into_iter()
        .filter(|(_, patterns)| !patterns.is_empty())
    }
}

pub const STOP: &str = "stop";
pub const MC_READY: &str = "mc-ready";

#[derive(Clone, Copy)]
pub struct Rule<'a> {
    /// Unique: where two layers use one name, the host adds `@2` to the later.
    pub id: &'a str,
    pub trigger: Trigger,
    pub patterns: &'a [String],
    pub keys: &'a Keys,
}

impl Deref for Rule<'_> {
    type Target = Keys;

    fn deref(&self) -> &Keys {
        self.keys
    }
}

impl<'a> Rule<'a> {
    /// The globs of the files whose changes matter to the rule. With none listed, all do.
    pub fn watched(&self) -> Option<&'a [String]> {
        match self.trigger {
            Trigger::Edit => Some(self.patterns),
            Trigger::Text => Some(&self.keys.within),
            Trigger::Require => Some(&self.keys.after),
            _ => None,
        }
    }

    /// Whether the rule holds back [`STOP`] or [`MC_READY`].
    pub fn holds(&self, moment: &str) -> bool {
        let is_default = self.before.is_empty() && moment == STOP;
        is_default || self.before.iter().any(|it| it.trim().eq_ignore_ascii_case(moment))
    }

    pub fn held_commands(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let is_moment =
            |it: &str| [STOP, MC_READY].iter().any(|m| it.trim().eq_ignore_ascii_case(m));
        self.keys.before.iter().filter(move |it| !is_moment(it))
    }
}

impl HouseRules {
    pub fn written(&self) -> impl Iterator<Item = (&str, &Keys)> {
        self.rule.iter().map(|(id, keys)| (id.as_str(), keys))
    }

    pub fn all(&self) -> impl Iterator<Item = Rule<'_>> {
        self.written().filter_map(|(id, keys)| {
            let (trigger, patterns) = keys.triggers().next()?;
            Some(Rule { id, trigger, patterns, keys })
        })
    }

    pub fn with(&self, trigger: Trigger) -> impl Iterator<Item = Rule<'_>> {
        self.all().filter(move |rule| rule.trigger == trigger)
    }
}
