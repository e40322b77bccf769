//! One event's way through the host.

use std::cell::OnceCell;
use std::path::PathBuf;

use super::opinion::digest;
use super::routing::Topic;
use super::rules::{BAD_CONFIG, CONTINUATIONS_SPENT, HOST};
use super::visit::{Terms, Visit};
use super::{Host, own_commands};
use crate::config::{Mode, Policy};
use crate::events::call::Call;
use crate::events::{Decision, Event, EventKind, Finding, Severity, Verdict, ready};
use crate::limits;
use crate::runtime::stage::View;
use crate::runtime::{Failure, wit};
use crate::store::session::{OpenCall, Session, remember};
use crate::store::{claims, disk};

const MAX_SEEN: usize = 256;
const MAX_REFUSALS: usize = 8;
const MAX_OPEN_CALLS: usize = 32;
const MAX_OPEN_INPUT: usize = 32 << 10;

impl Host {
    /// What the policies say about the event. A failure of theirs, or of the set-up, is a finding.
    pub fn handle(&mut self, event: &Event) -> Verdict {
        if !self.options.replay && !self.options.one_shot {
            self.refresh();
        }
        let mut verdict = match event.kind {
            EventKind::Unknown(_) => Verdict::default(),
            _ => self.visit(&event.origin, |visit| visit.handle_once(event)),
        };
        if let Some(run) = &self.supervision {
            run.oversee(event, &mut verdict);
        }
        Verdict { event: event.kind.name().to_owned(), id: event.id.clone(), ..verdict }
    }

    /// A path that reaches the workspace through a link is given as the workspace knows it.
    fn relocate(&self, path: &mut PathBuf) {
        let workspace = &self.place.workspace;
        if !path.starts_with(workspace)
            && let Ok(real) = View::default().resolve_folder_of(path)
            && real.starts_with(workspace)
        {
            *path = real;
        }
    }
}

impl Visit<'_> {
    fn handle_once(&mut self, event: &Event) -> Verdict {
        let Some(id) = event.id_text() else { return self.handle(event) };
        // Some providers reuse ids, and another call under an old id must still meet the guards.
        let call = event.kind.tool().filter(|_| matches!(event.kind, EventKind::ToolCall { .. }));
        let key = digest((event.kind.name(), id, call));
        let record = &mut self.session.record;
        if record.seen.contains(&key) {
            let refusal = record.refusals.iter().find(|(refused, ..)| *refused == key);
            return refusal.map_or_else(Verdict::default, |(_, decision, reason)| Verdict {
                decision: *decision,
                reason: Some(reason.clone()),
                ..Verdict::default()
            });
        }
        remember(&mut record.seen, key, MAX_SEEN);
        let verdict = self.handle(event);
        if let Some(reason) = &verdict.reason {
            remember(
                &mut self.session.record.refusals,
                (key, verdict.decision, reason.clone()),
                MAX_REFUSALS,
            );
        }
        verdict
    }

    fn handle(&mut self, event: &Event) -> Verdict {
        let call = event.kind.tool().map(|(tool, input)| self.describe(tool, input));
        let mut verdict = self.report_setup(event);
        match (&event.kind, &call) {
            (EventKind::ToolCall { .. }, Some(call)) => {
                verdict.merge(self.guard_own_commands(event, call));
                verdict.merge(self.consult_all(event, Some(call)));
                for kind in call
                    .effects
                    .invocations
                    .iter()
                    .filter_map(|run| ready::recognise(&self.host.plan.ready_command, run))
                {
                    verdict.merge(self.consult_all(
                        &Event { kind, id: event.id.clone(), origin: event.origin.clone() },
                        None,
                    ));
                }
                if verdict.decision <= Decision::Ask {
                    self.open_call(event, call);
                }
            }
            (EventKind::ToolResult(result), Some(call)) => {
                if !result.witnessed {
                    self.close_call(event, call);
                }
                verdict.merge(self.deliver_answers(event));
                verdict.merge(self.consult_all(event, Some(call)));
            }
            (EventKind::BeforeAgentStart { .. }, _) => {
                self.session.record.continuations = 0;
                verdict.merge(self.consult_all(event, None));
                verdict.merge(self.deliver_answers(event));
            }
            (EventKind::AgentStop { .. }, _) => {
                verdict.merge(self.consult_all(event, None));
                verdict = self.bound_continuation(event, verdict);
            }
            (kind, _) => {
                if matches!(kind, EventKind::SessionStart { .. }) && !self.host.options.replay {
                    disk::prune(&Session::folder(&self.host.place));
                    disk::prune(&claims::folder(&self.host.place));
                }
                verdict.merge(self.consult_all(event, None));
            }
        }
        verdict
    }

    fn describe(&self, tool: &str, input: &serde_json::Value) -> Call {
        let mut call = Call::describe(tool, input, self.base());
        let effects = &mut call.effects;
        let changed = effects.changes.iter_mut().map(|change| &mut change.path);
        effects
            .reads
            .iter_mut()
            .chain(&mut effects.writes)
            .chain(changed)
            .for_each(|path| self.host.relocate(path));
        call
    }

    fn report_setup(&mut self, event: &Event) -> Verdict {
        let (plan, mut verdict) = (&self.host.plan, Verdict::default());
        for error in &plan.errors {
            verdict.merge(self.fault(
                Finding::new(HOST, BAD_CONFIG, Severity::Error, error.clone()),
                plan.errors_block,
                event,
            ));
        }
        // Without state there is no "once", so this is said only where a session begins.
        let begins = matches!(event.kind, EventKind::SessionStart { .. });
        let unstored = self.unstored.as_ref().filter(|_| begins);
        let unstored = unstored.map(|error| {
            format!("cannot keep state in {}: {error}", self.host.place.state_dir.display())
        });
        let untrusted = plan.untrusted.clone().filter(|_| !self.host.options.replay);
        for text in unstored.into_iter().chain(untrusted) {
            verdict.merge(Verdict {
                notice: self.is_news(&text).then(|| format!("harness-host: {text}")),
                ..Verdict::default()
            });
        }
        verdict
    }

    fn consult_all(&mut self, event: &Event, call: Option<&Call>) -> Verdict {
        let (host, topic, mut verdict) =
            (self.host, Topic::new(&event.kind, call), Verdict::default());
        let payload = OnceCell::new();
        for policy in host.plan.policies.iter().filter(|policy| policy.mode != Mode::Off) {
            if let Some(cause) = &policy.broken {
                verdict.merge(self.failed(policy, event, &Failure::stopped(cause.clone())));
                continue;
            }
            if host.wants(policy, &topic) {
                let payload = call.map(|call| payload.get_or_init(|| tool_payload(event, call)));
                verdict.merge(self.raise(policy, event, payload));
            }
            if let (EventKind::ToolResult(result), Some(call)) = (&event.kind, call)
                // A shell line may have written a file before it failed.
                && (result.failed() != Some(true) || call.command.is_some())
                && !result.witnessed
            {
                verdict.merge(self.check_written(policy, event, call));
            }
        }
        verdict
    }

    fn raise(&mut self, policy: &Policy, event: &Event, tool: Option<&wit::ToolResult>) -> Verdict {
        let mut terms = Terms::default();
        if let EventKind::McReady { evidence, .. } = &event.kind {
            terms.named.visible = evidence.iter().map(|path| self.base().absolute(path)).collect();
        }
        self.consult(
            policy,
            event,
            &terms,
            |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| match (&event.kind, tool) {
                (EventKind::ToolCall { .. }, Some(tool)) => {
                    hooks.call_on_tool_call(store, cx, &tool.call)
                }
                (_, Some(tool)) => hooks.call_on_tool_result(store, cx, tool),
                (EventKind::BeforeAgentStart { prompt }, _) => {
                    hooks.call_before_agent_start(store, cx, prompt)
                }
                (EventKind::AgentStop { message }, _) => {
                    hooks.call_on_agent_stop(store, cx, message)
                }
                (EventKind::McReady { task, outcome, evidence }, _) => {
                    let ready = wit::Ready {
                        task: task.clone(),
                        outcome: outcome.clone(),
                        evidence: evidence.clone(),
                        extra: wit::no_extra(),
                    };
                    hooks.call_on_mc_ready(store, cx, &ready)
                }
                (EventKind::SessionStart { source: Some(source) }, _)
                    if matches!(source.as_str(), "resume" | "compact") =>
                {
                    hooks.call_on_session(store, cx, source)
                }
                (kind, _) => {
                    hooks.call_on_session(store, cx, kind.name().trim_start_matches("session_"))
                }
            },
        )
    }

    fn open_call(&mut self, event: &Event, call: &Call) {
        if self.host.options.replay {
            return;
        }
        own_commands::leave_claims(self, call);
        if let Some(id) = event.id_text() {
            let input = match call.input.len() > MAX_OPEN_INPUT {
                true => {
                    serde_json::json!({"sha256": disk::sha256(call.input.as_bytes())}).to_string()
                }
                false => call.input.clone(),
            };
            let open =
                OpenCall { id, tool: call.name.clone(), input, cwd: event.origin.cwd.clone() };
            remember(&mut self.session.record.open_calls, open, MAX_OPEN_CALLS);
        }
    }

    fn close_call(&mut self, event: &Event, call: &Call) {
        let (record, id) = (&mut self.session.record, event.id_text());
        record.results = record.results.saturating_add(1);
        record.open_calls.retain(|open| Some(&open.id) != id.as_ref());
        if !self.host.options.replay {
            own_commands::withdraw_claims(self, call);
        }
    }

    fn bound_continuation(&mut self, event: &Event, verdict: Verdict) -> Verdict {
        let continuations = &mut self.session.record.continuations;
        if verdict.decision == Decision::Pass {
            return verdict;
        }
        if *continuations < limits::CONTINUATIONS {
            *continuations += 1;
            return verdict;
        }
        let message = format!(
            "the agent was sent back to work {continuations} times for one prompt, so it may stop"
        );
        let notice = Some(format!("harness-host: {message}"));
        let findings = vec![Finding::new(HOST, CONTINUATIONS_SPENT, Severity::Note, message)];
        let mut allowed = Verdict { decision: Decision::Pass, reason: None, ..verdict };
        allowed.merge(self.voice(
            HOST,
            Mode::Enforce,
            event,
            Verdict { findings, notice, ..Verdict::default() },
        ));
        allowed
    }
}

/// A call travels as a result that is yet unknown.
fn tool_payload(event: &Event, call: &Call) -> wit::ToolResult {
    let result = if let EventKind::ToolResult(result) = &event.kind { Some(result) } else { None };
    wit::ToolResult {
        call: wit::tool_call(event.id_text().unwrap_or_default(), call),
        outcome: match result.and_then(|result| result.failed()) {
            Some(true) => wit::Outcome::Failed,
            Some(false) => wit::Outcome::Succeeded,
            None => wit::Outcome::Unknown,
        },
        exit_code: result.and_then(|result| result.exit_code),
        witnessed: result.is_some_and(|result| result.witnessed),
        output: result.map(|result| result.output.clone()).unwrap_or_default(),
    }
}
