//! Decides from the manifest alone whether a component is worth starting.

use std::cell::OnceCell;
use std::path::Path;

use memchr::memmem;

use super::Host;
use crate::config::Policy;
use crate::events::call::Call;
use crate::events::{EventKind, matching};
use crate::sandbox::glob::Glob;
use crate::sandbox::stage::Overlay;

pub struct Topic<'a> {
    kind: &'a EventKind,
    call: Option<&'a Call>,
    /// In lower case.
    text: OnceCell<String>,
    output: OnceCell<String>,
}

impl<'a> Topic<'a> {
    pub fn new(kind: &'a EventKind, call: Option<&'a Call>) -> Self {
        Self { kind, call, text: OnceCell::new(), output: OnceCell::new() }
    }

    fn is(&self, event: &str) -> bool {
        matching::is_event(event, self.kind.name(), self.call.map(|call| call.kind.into()))
    }

    fn mentions(&self, word: &str, workspace: &Path) -> bool {
        if let EventKind::ToolResult(result) = self.kind
            && let Some(word) = matching::sought_in_output(word)
        {
            let output = self.output.get_or_init(|| result.output.to_lowercase());
            return memmem::find(output.as_bytes(), word.as_bytes()).is_some();
        }
        let text = self.text.get_or_init(|| match (self.kind, self.call) {
            (
                EventKind::BeforeAgentStart { prompt: text }
                | EventKind::AgentStop { message: text }
                | EventKind::McReady { outcome: text, .. },
                _,
            ) => text.to_lowercase(),
            (_, Some(call)) => {
                let effects = &call.effects;
                matching::text_of_call(
                    &call.name,
                    call.command.as_deref(),
                    effects.invocations.iter().map(|run| &run.argv[..]),
                    effects.reads.iter().chain(&effects.writes).map(|path| path.to_string_lossy()),
                )
            }
            _ => String::new(),
        });
        matching::mentions(text, word, workspace)
    }
}

impl Host {
    fn any_exists(&self, policy: &Policy, globs: &[String]) -> bool {
        let exists = |text: &String| {
            let glob = || Glob::of_policy(text, &self.folders, &policy.name);
            let is_hidden = self.options.replay && text.starts_with("$own/");
            let is_laid_over = |overlay: &Overlay| {
                let glob = (!overlay.is_empty()).then(glob);
                glob.is_some_and(|glob| overlay.keys().any(|path| glob.matches(path)))
            };
            (!is_hidden && self.once(|seen| &mut seen.globs, text, || glob().exists()))
                || is_laid_over(&self.memory().overlay)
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
        let globs = || policy.routes.checks.iter().map(|it| Glob::new(it, &self.folders)).collect();
        let globs = self.once(|seen| &mut seen.checks, &policy.name, globs);
        move |path| globs.iter().any(|glob| glob.selects(path))
    }
}
