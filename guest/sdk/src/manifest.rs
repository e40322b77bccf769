use crate::{Command, Manifest, Rule, Subscription, json};

fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> impl Iterator<Item = String> {
    items.into_iter().map(Into::into)
}

/// A glob starts at the workspace, or at `/`, `~/`, `$harness/`, the harness folder, or `$own/`,
/// the policy's [own](crate::Context::own_dir).
impl Manifest {
    /// A policy that listens to nothing and asks for nothing.
    pub fn new(name: &str, version: &str, summary: &str) -> Self {
        Self {
            name: name.to_owned(),
            version: version.to_owned(),
            summary: summary.to_owned(),
            events: Vec::new(),
            active_when: Vec::new(),
            checks: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            env: Vec::new(),
            asks_model: false,
            settings: json::empty(),
            rules: Vec::new(),
            commands: Vec::new(),
            extra: json::empty(),
        }
    }

    /// Subscribes to an [`Event`](crate::Event), to one by its name, such as `tool_result:edit`, or to
    /// a [`Subscription`].
    #[must_use]
    pub fn on(mut self, event: impl Into<Subscription>) -> Self {
        self.events.push(event.into());
        self
    }

    /// The policy gets no events or files to check, and shows no tools, unless one of these globs matches a file.
    #[must_use]
    pub fn active_when(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.active_when.extend(strings(globs));
        self
    }

    /// The files for `check_file`, matched in any letter case.
    #[must_use]
    pub fn checks(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.checks.extend(strings(globs));
        self
    }

    /// Asks to read these files.
    #[must_use]
    pub fn reads(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.reads.extend(strings(globs));
        self
    }

    /// Asks to write, and so also to read, these files.
    #[must_use]
    pub fn writes(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.writes.extend(strings(globs));
        self
    }

    /// Asks for these environment variables.
    #[must_use]
    pub fn env(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.env.extend(strings(names));
        self
    }

    /// Asks to put questions to the user's model.
    #[must_use]
    pub fn asks_model(self) -> Self {
        Self { asks_model: true, ..self }
    }

    fn flag(self, key: &str) -> Self {
        Self { extra: json::with(&self.extra, key, true), ..self }
    }

    /// Asks to use [`repo`](crate::repo).
    #[must_use]
    pub fn asks_repo(self) -> Self {
        self.flag("repo")
    }

    /// Asks to replace tools' [output](crate::Verdict::output).
    #[must_use]
    pub fn asks_rewrite(self) -> Self {
        self.flag("rewrite")
    }

    /// The policy runs only once a configuration has an entry or a settings file for it.
    #[must_use]
    pub fn off_by_default(self) -> Self {
        self.flag("offByDefault")
    }

    /// Each call that the policy refuses gets an id, with which a person can let it through once.
    #[must_use]
    pub fn allow_once(self) -> Self {
        self.flag("allowOnce")
    }

    /// Lets the host use one instance for many calls, which is much quicker than a fresh one for each.
    /// The policy must then keep nothing in a `static`: the next call may be another session's.
    #[must_use]
    pub fn reusable(self) -> Self {
        self.flag("reusable")
    }

    /// Brings text files that `install` gives each harness while the policy is on, as paths and their
    /// contents: `skills/NAME/SKILL.md` and the files beside it, `agents/NAME.md` or `commands/NAME.md`.
    #[must_use]
    pub fn brings<'a>(self, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut keys: serde_json::Map<_, _> = json::extra(&self.extra);
        let all = keys.entry("files").or_insert_with(|| serde_json::json!({}));
        files.into_iter().for_each(|(path, text)| all[path] = text.into());
        Self { extra: serde_json::Value::Object(keys).to_string(), ..self }
    }

    /// Declares rules, for `explain` and the configuration.
    #[must_use]
    pub fn rules(mut self, rules: impl IntoIterator<Item = Rule>) -> Self {
        self.rules.extend(rules);
        self
    }

    /// Declares commands.
    #[must_use]
    pub fn commands(mut self, commands: impl IntoIterator<Item = Command>) -> Self {
        self.commands.extend(commands);
        self
    }
}

impl Subscription {
    /// Every event of this type.
    pub fn to(event: &str) -> Self {
        Self { event: event.to_owned(), mentions: Vec::new(), files: Vec::new() }
    }

    /// Only where the prompt, or the call's name, command or paths, hold one of these in any case.
    #[must_use]
    pub fn mentioning(mut self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.mentions.extend(strings(words));
        self
    }

    /// As [`mentioning`](Self::mentioning), for words that are sought in a result's output.
    #[must_use]
    pub fn showing(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.mentioning(strings(words).map(|word| format!("output:{word}")))
    }

    /// Only while one of these globs matches a file.
    #[must_use]
    pub fn while_exists(mut self, globs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.files.extend(strings(globs));
        self
    }
}

impl From<&str> for Subscription {
    fn from(event: &str) -> Self {
        Self::to(event)
    }
}

/// Files for [`Manifest::brings`], read when the policy is built from a folder beside the source file.
///
/// ```ignore
/// manifest.brings(harness_policy::embed!("../files": "skills/review/SKILL.md", "agents/reviewer.md"))
/// ```
#[macro_export]
macro_rules! embed {
    ($folder:literal: $($path:literal),+ $(,)?) => {
        [$(($path, include_str!(concat!($folder, "/", $path)))),+]
    };
}
