//! Decides from the manifest alone whether a component is worth starting.

use std::cell::OnceCell;
use std::path::Path;

use super::Host;
use crate::config::Policy;
use crate::events::EventKind;
use crate::events::call::Call;
use crate::sandbox::glob::Glob;

pub struct Topic<'a> {
    kind: &'a EventKind,
    call: Option<&'a Call>,
    /// In lower case.
    text: OnceCell<String>,
}

impl<'a> Topic<'a> {
    pub fn new(kind: &'a EventKind, call: Option<&'a Call>) -> Self {
        Self { kind, call, text: OnceCell::new() }
    }

    fn is(&self, event: &str) -> bool {
        let (name, kind) =
            event.split_once(':').map_or((event, None), |(name, kind)| (name, Some(kind)));
        name == self.kind.name()
            && kind.is_none_or(|kind| self.call.is_some_and(|call| <&str>::from(call.kind) == kind))
    }

    fn mentions(&self, word: &str, workspace: &Path) -> bool {
        let text = self.text.get_or_init(|| match (self.kind, self.call) {
            (
                EventKind::BeforeAgentStart { prompt: text }
                | EventKind::AgentStop { message: text }
                | EventKind::McReady { outcome: text, .. },
                _,
            ) => text.to_lowercase(),
            (_, Some(call)) => {
                let effects = &call.effects;
                // The words as the program gets them, so that quoting hides nothing.
                let words = effects.invocations.iter().map(|run| run.argv.join(" "));
                let paths = effects
                    .reads
                    .iter()
                    .chain(&effects.writes)
                    .map(|path| crate::events::path::text(path));
                let parts = [call.name.clone()]
                    .into_iter()
                    .chain(call.command.clone())
                    .chain(words)
                    .chain(paths);
                parts.collect::<Vec<_>>().join("\n").to_lowercase()
            }
            _ => String::new(),
        });
        if word.starts_with('/') {
            // Or `/projects` would be in every call of a workspace that lies in `~/projects`.
            let own = crate::events::path::text(workspace).to_lowercase();
            return text.split(&own).any(|part| part.contains(word));
        }
        text.contains(word)
    }
}

impl Host {
    fn any_exists(&self, policy: &Policy, globs: &[String]) -> bool {
        let exists = |text: &String| {
            let glob = Glob::of_policy(text, &self.folders, &policy.name);
            let is_hidden = self.options.replay && text.starts_with("$own/");
            (!is_hidden && glob.exists())
                || self.memory().overlay.keys().any(|path| glob.matches(path))
        };
        globs.is_empty() || globs.iter().any(exists)
    }

    pub(crate) fn is_active(&self, policy: &Policy) -> bool {
        self.any_exists(policy, &policy.routes.active_when)
    }

    pub(super) fn wants(&self, policy: &Policy, topic: &Topic) -> bool {
        let subscribed = policy.routes.events.iter().any(|subscription| {
            topic.is(&subscription.event)
                && (subscription.mentions.is_empty()
                    || subscription
                        .mentions
                        .iter()
                        .any(|word| topic.mentions(word, &self.folders.workspace)))
                && self.any_exists(policy, &subscription.files)
        });
        subscribed && self.is_active(policy)
    }

    /// Tells the files that the policy checks.
    pub(crate) fn selector(&self, policy: &Policy) -> impl Fn(&Path) -> bool + use<> {
        let globs: Vec<Glob> =
            policy.routes.checks.iter().map(|glob| Glob::new(glob, &self.folders)).collect();
        move |path| globs.iter().any(|glob| glob.selects(path))
    }
}
