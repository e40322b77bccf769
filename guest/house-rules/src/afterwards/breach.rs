//! Changes that a call made against an `edit` or `text` rule, until they are undone.

use harness_policy::{Context, files};
use serde::{Deserialize, Serialize};

use super::watched::{Contents, Watch};
use crate::patterns::text::{Counts, beyond, new_matches};
use crate::report::quote;
use crate::settings::Action;

const MAX_NAMED: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Breach {
    pub rule: String,
    pub path: String,
    pub(super) before: Before,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Before {
    Digest(Option<u64>),
    /// The rule's key, and the matches that the file may have.
    Matches(u32, Counts),
}

impl Breach {
    pub(super) fn remains_in(&self, now: &Contents) -> bool {
        match &self.before {
            Before::Digest(before) => before.is_none() || *before != now.digest,
            Before::Matches(key, allowed) => {
                now.counts(*key).is_some_and(|now| !beyond(&now, allowed).is_empty())
            }
        }
    }

    pub fn is_of_edit(&self) -> bool {
        matches!(self.before, Before::Digest(_))
    }

    /// The place, and for a text rule the line that was added.
    fn describe(&self, cx: &Context, watch: &Watch) -> String {
        let file = quote(cx.relative(&self.path));
        let (Before::Matches(_, allowed), Some(search)) = (&self.before, watch.search()) else {
            return file;
        };
        let bytes = files::read(&self.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let found = new_matches(allowed, search.matches(&text)).next();
        found.map_or(file.clone(), |found| format!("{} to {file}", quote(found.line)))
    }

    /// What the model is told of a rule's breaches, if it has any.
    pub fn message(
        cx: &Context,
        watch: &Watch,
        breaches: &[&Self],
        advice: &str,
    ) -> Option<String> {
        let own: Vec<_> = breaches.iter().filter(|it| it.rule == watch.rule.id).collect();
        let verb = if own.first()?.is_of_edit() { "changed" } else { "added" };
        let mut named: Vec<String> =
            own.iter().take(MAX_NAMED).map(|it| it.describe(cx, watch)).collect();
        named
            .extend((own.len() > MAX_NAMED).then(|| format!("and {} more", own.len() - MAX_NAMED)));
        let advice = if watch.rule.action == Action::Warn { "" } else { advice };
        Some(format!(
            "a command of yours {verb} {}, against a house rule{advice}",
            named.join(", ")
        ))
    }
}
