//! One event's way through the host.

use std::cell::OnceCell;
use std::path::PathBuf;

use super::active_session::{ActiveSession, CallOptions};
use super::routing::Topic;
use super::rules::{BAD_CONFIG, CONTINUATIONS_SPENT, HOST};
use super::{Host, own_commands};
use crate::config::{Mode, Policy};
use crate::events::call::Call;
use crate::events::{Decision, Event, EventKind, Finding, Severity, Verdict, ready};
use crate::limits;
use crate::sandbox::stage::View;
use crate::sandbox::wit;
use crate::store::session::Session;
use crate::store::{claims, disk};

impl Host {
    /// What the policies say about the event. A failure of theirs, or of the set-up, is a finding.
    pub fn handle(&mut self, event: &Event) -> Verdict {
        if !self.options.replay && !self.options.one_shot {
            self.refresh();
        }
        let mut verdict = match event.kind {
            EventKind::Unknown(_) => Verdict::default(),
            _ => self.in_session(&event.origin, |session| session.handle_once(event)),
        };
        if let Some(run) = &self.supervision {
            run.oversee(event, &mut verdict);
        }
        Verdict { event: event.kind.name().to_owned(), id: event.id.clone(), ..verdict }
    }

    /// A path that reaches the workspace through a link is given as the workspace knows it.
    fn relocate(&self, path: &mut PathBuf) {
        let workspace = &self.folders.workspace;
        if !path.starts_with(workspace)
            && let Ok(real) = View::default().resolve_folder_of(path)
            && real.starts_with(workspace)
        {
            *path = real;
        }
    }
}

impl ActiveSession<'_> {
    fn handle_once(&mut self, event: &Event) -> Verdict {
        let call = event.kind.tool().map(|(tool, input)| self.describe(tool, input));
        let (call, input) = (call.as_ref(), call.as_ref().map_or("", |call| &call.input));
        match &event.kind {
            // The agent's call that asked for the command has a result of its own.
            EventKind::ToolResult(result) if result.is_witnessed() => {
                return self.handle(event, call);
            }
            EventKind::BeforeAgentStart { prompt } if self.ledger().is_send_back(prompt) => {
                return Verdict::default();
            }
            _ => {}
        }
        if let Some(earlier) = self.ledger().earlier_decision(event, input) {
            let repeat = self.handle_repeat(event, call, earlier);
            if repeat.decision <= earlier {
                return repeat;
            }
        }
        self.turn = self.ledger().enter(event, input);
        let verdict = self.handle(event, call);
        self.ledger().decide(verdict.decision);
        verdict
    }

    /// Only the decision, which the policies make afresh: a remembered one could let a call through.
    fn handle_repeat(&mut self, event: &Event, call: Option<&Call>, earlier: Decision) -> Verdict {
        if earlier == Decision::Pass
            && !matches!(event.kind, EventKind::ToolCall { .. } | EventKind::McReady { .. })
        {
            return Verdict::default();
        }
        let before = self.stored.state.clone();
        self.is_repeat = true;
        let Verdict { decision, reason, .. } = self.handle(event, call);
        (self.stored.state, self.is_repeat) = (before, false);
        Verdict { decision, reason, ..Verdict::default() }
    }

    fn handle(&mut self, event: &Event, call: Option<&Call>) -> Verdict {
        let (mut verdict, is_live) = (self.report_setup(event), !self.host.options.replay);
        match (&event.kind, call) {
            (EventKind::ToolCall { .. }, Some(call)) => {
                verdict.merge(self.guard_own_commands(event, call));
                verdict.merge(self.consult_all(event, Some(call)));
                for invocation in &call.effects.invocations {
                    if let Some(kind) = ready::recognise(&self.host.plan.ready_command, invocation)
                    {
                        let ready =
                            Event { kind, id: event.id.clone(), origin: event.origin.clone() };
                        verdict.merge(self.consult_all(&ready, None));
                    }
                }
                if is_live && verdict.decision <= Decision::Ask {
                    own_commands::leave_claims(self, call);
                }
            }
            (EventKind::ToolResult(result), Some(call)) => {
                if is_live && !result.is_witnessed() {
                    own_commands::withdraw_claims(self, call);
                }
                verdict.merge(self.deliver_answers(event));
                verdict.merge(self.consult_all(event, Some(call)));
            }
            (EventKind::BeforeAgentStart { .. }, _) => {
                verdict.merge(self.consult_all(event, None));
                verdict.merge(self.deliver_answers(event));
            }
            (EventKind::AgentStop { .. }, _) => {
                verdict.merge(self.consult_all(event, None));
                verdict = self.bound_send_backs(event, verdict);
            }
            (kind, _) => {
                if is_live && matches!(kind, EventKind::SessionStart { .. }) {
                    disk::prune(&Session::folder(&self.host.folders));
                    disk::prune(&claims::folder(&self.host.folders));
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
        for (policy, failure) in self.host.broken() {
            verdict.merge(self.failed(policy, event, &failure));
        }
        // Without state there is no "once", so this is said only where a session begins.
        let begins = matches!(event.kind, EventKind::SessionStart { .. });
        let unstored = self.unstored.as_ref().filter(|_| begins);
        let unstored = unstored.map(|error| {
            format!("cannot keep state in {}: {error}", self.host.folders.state_dir.display())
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
        for policy in host.working() {
            if host.wants(policy, &topic) {
                let describe = |call| wit::tool_call(event.id_text().unwrap_or_default(), call);
                let payload = call.map(|call| payload.get_or_init(|| describe(call)));
                verdict.merge(self.raise(policy, event, payload));
            }
            if let (EventKind::ToolResult(result), Some(call)) = (&event.kind, call)
                // A shell line may have written a file before it failed.
                && (result.failed() != Some(true) || call.command.is_some())
                && !result.is_witnessed()
            {
                verdict.merge(self.check_written(policy, event, call));
            }
        }
        verdict
    }

    fn raise(&mut self, policy: &Policy, event: &Event, call: Option<&wit::ToolCall>) -> Verdict {
        let mut options = CallOptions::default();
        if let EventKind::McReady { evidence, .. } = &event.kind {
            options.named.visible =
                evidence.iter().map(|path| self.base().absolute(path)).collect();
        }
        self.consult(
            policy,
            event,
            &options,
            |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| match (&event.kind, call) {
                (EventKind::ToolResult(result), Some(call)) => {
                    wit::call_on_tool_result(hooks, store, cx, call, result)
                }
                (_, Some(call)) => hooks.call_on_tool_call(store, cx, call),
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

    fn bound_send_backs(&mut self, event: &Event, verdict: Verdict) -> Verdict {
        let (times, Some(reason)) = (self.ledger().send_backs, &verdict.reason) else {
            return verdict;
        };
        if times < limits::SEND_BACKS {
            self.ledger().send_back(reason);
            return verdict;
        }
        let message =
            format!("the agent was sent back to work {times} times for one prompt, so it may stop");
        let notice = Some(format!("harness-host: {message}"));
        let findings = vec![Finding::new(HOST, CONTINUATIONS_SPENT, Severity::Note, message)];
        let mut allowed = Verdict { decision: Decision::Pass, reason: None, ..verdict };
        allowed.merge(self.deliver_opinion(
            HOST,
            Mode::Enforce,
            event,
            Verdict { findings, notice, ..Verdict::default() },
        ));
        allowed
    }
}
