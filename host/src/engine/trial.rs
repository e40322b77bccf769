//! Tries a policy on examples of the events that it subscribes to, and keeps nothing of that.

use super::active_session::{CallOptions, Hook};
use super::opinion::failure_finding;
use super::routing::Topic;
use super::rules::POLICY_FAILED;
use super::{Host, subscriptions};
use crate::config::Policy;
use crate::events::{Event, Origin, path};
use crate::sandbox::{Trouble, wit};
use crate::store::ledger::Past;

pub struct Trial {
    /// How many examples reached it. None does in a project that lacks the files it waits for.
    pub events: usize,
    pub faults: Vec<String>,
}

impl Host {
    pub(crate) fn try_policy(&self, policy: &Policy) -> Trial {
        self.runtime.discard_if_damaged(&policy.source);
        // One that cannot be compiled fails below.
        let _ = self.runtime.warm(&policy.source);
        let mut faults = subscriptions::slips(&policy.name, &policy.routes.events);
        let examples = policy.routes.events.iter().filter_map(subscriptions::example);
        let mut outcomes: Vec<_> = examples.filter_map(|it| self.try_event(policy, &it)).collect();
        outcomes.extend(self.try_check(policy));
        let events = outcomes.len();
        let outcome =
            if events == 0 { self.try_start(policy) } else { outcomes.into_iter().collect() };
        faults.extend(outcome.err());
        Trial { events, faults }
    }

    /// `None` where the policy would not be given the event.
    fn try_event(&self, policy: &Policy, event: &Event) -> Option<Result<(), String>> {
        let call = self.describe(event);
        if !self.wants(policy, &Topic::new(&event.kind, call.as_deref())) {
            return None;
        }
        let call = call.map(|call| wit::tool_call(String::new(), &call, Some(0), &Past::default()));
        let verdict = self.in_session(&event.origin, |session| {
            // A repeat is decided in earnest, and neither saved nor journalled.
            session.is_repeat = true;
            session.raise(policy, event, call.as_ref(), None)
        });
        let failure = verdict.findings.into_iter().find(|found| found.rule == POLICY_FAILED);
        Some(
            failure.map_or(Ok(()), |it| Err(format!("at `{}`, {}", event.kind.name(), it.message))),
        )
    }

    /// Hands it an empty file, named after one of its globs. `None` where it checks no files here.
    fn try_check(&self, policy: &Policy) -> Option<Result<(), String>> {
        let glob = policy.routes.checks.first().filter(|_| self.is_active(policy))?;
        let path = self.folders.base().absolute(&glob.replace("**/", "").replace('*', "example"));
        let files = [wit::Source { path: path::text(&path), contents: Vec::new() }];
        Some(self.try_hook(policy, |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
            hooks.call_check_files(store, cx, &files)
        }))
    }

    fn try_start(&self, policy: &Policy) -> Result<(), String> {
        self.try_hook(policy, |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
            hooks.call_describe(store, &cx.settings)
        })
    }

    fn try_hook<T: Send>(&self, policy: &Policy, hook: impl Hook<T>) -> Result<(), String> {
        let done = self.in_session(&Origin::default(), |session| {
            session.attempt(policy, &CallOptions::default(), &hook)
        });
        done.map(drop).map_err(|failure| failure_finding(policy, &failure).message)
    }

    pub(crate) fn cache_trouble(&self) -> Option<&Trouble> {
        self.runtime.trouble()
    }
}
