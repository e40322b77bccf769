//! Decides from the manifest alone whether the host would start the policy.

use std::borrow::Cow;
use std::path::Path;

use super::fake_host::WORLD;
use super::folders::Folders;
use crate::events::matching;
use crate::glob::Glob;
use crate::{Context, Event, Manifest, Subscription, ToolCall, ToolResult};

/// An event, as far as a subscription can ask about it.
pub struct Topic {
    event: String,
    kind: Option<String>,
    /// In lower case.
    text: String,
    output: Option<String>,
}

impl Topic {
    pub fn new(event: Event, text: &str) -> Self {
        Self { event: event.to_string(), kind: None, text: text.to_lowercase(), output: None }
    }

    pub fn of_call(event: Event, call: &ToolCall) -> Self {
        let text = matching::text_of_call(
            &call.name,
            call.command.as_deref(),
            call.invocations.iter().map(|run| &run.argv[..]),
            call.reads.iter().chain(&call.writes).map(Cow::from),
        );
        Self { event: event.to_string(), kind: Some(call.kind.clone()), text, output: None }
    }

    pub fn of_result(result: &ToolResult) -> Self {
        let output = Some(result.output.to_lowercase());
        Self { output, ..Self::of_call(Event::AnyToolResult, &result.call) }
    }
}

pub struct Routes<'a> {
    manifest: &'a Manifest,
    folders: Folders,
}

impl<'a> Routes<'a> {
    pub fn new(manifest: &'a Manifest, cx: &Context) -> Self {
        Self { manifest, folders: Folders::of(cx) }
    }

    fn any_exists(&self, globs: &[String]) -> bool {
        let exists = |glob: &String| {
            let glob = Glob::of_policy(glob, &self.folders, &self.manifest.name);
            WORLD.with_borrow(|world| world.has_match(&glob))
        };
        globs.is_empty() || globs.iter().any(exists)
    }

    pub fn is_active(&self) -> bool {
        self.any_exists(&self.manifest.active_when)
    }

    pub fn wants(&self, topic: &Topic) -> bool {
        let is_mentioned = |word: &String| {
            let word = word.to_lowercase();
            match topic.output.as_ref().zip(matching::sought_in_output(&word)) {
                Some((output, word)) => output.contains(word),
                None => matching::mentions(&topic.text, &word, &self.folders.workspace),
            }
        };
        let is_met = |Subscription { event, mentions, files }: &Subscription| {
            matching::is_event(event, &topic.event, topic.kind.as_deref())
                && (mentions.is_empty() || mentions.iter().any(is_mentioned))
                && self.any_exists(files)
        };
        self.manifest.events.iter().any(is_met) && self.is_active()
    }

    pub fn checks(&self, path: &str) -> bool {
        let selects = |glob: &String| Glob::new(glob, &self.folders).selects(Path::new(path));
        self.manifest.checks.iter().any(selects)
    }

    pub fn has_command(&self, name: &str) -> bool {
        self.manifest.commands.iter().any(|command| command.name == name)
    }
}
