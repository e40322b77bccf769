//! One event's way through the host.

use std::cell::OnceCell;

use super::active_session::{ActiveSession, CallOptions};
use super::opinion::failure_finding;
use super::routing::Topic;
use super::rules::{BAD_CONFIG, CONTINUATIONS_SPENT, HOST};
use super::{Host, allow_once, own_commands, subscriptions};
use crate::config::{Mode, Policy};
use crate::events::call::Call;
use crate::events::{Decision, Event, EventKind, Finding, Origin, Severity, Verdict, ready};
use crate::limits;
use crate::sandbox::{Trouble, wit};
use crate::store::ledger::Past;
use crate::store::session::Session;
use crate::store::{allowances, claims, disk};

impl Host {
    /// What the policies say about the event. A failure of theirs, or of the set-up, is a finding.
    pub fn handle(&mut self, event: &Event) -> Verdict {
        if !self.options.replay && !self.options.one_shot {
            self.refresh();
        }
        let mut verdict = match event.kind {
            EventKind::Unknown(_) => Verdict::default(),
            _ => self.handle_where_it_acts(event),
        };
        if matches!(event.kind, EventKind::AgentStop { .. }) {
            self.warm_later();
        }
        if let Some(run) = &self.supervision {
            run.oversee(event, &mut verdict);
        }
        Verdict { event: event.kind.name().to_owned(), id: event.id.clone(), ..verdict }
    }

    fn handle_where_it_acts(&mut self, event: &Event) -> Verdict {
        let call = self.describe(event);
        let mut workspaces = self.workspaces_of(event, call.as_deref());
        let origin =
            &Origin { cwd: Some(self.cwd_of(event.origin.cwd.as_deref())), ..event.origin.clone() };
        let mut verdict = self.in_workspace(workspaces.remove(0), |host| {
            host.in_session(origin, |session| session.handle_once(event, call.as_deref()))
        });
        // The call has been counted, and any other workspace that it touches may still refuse it.
        for workspace in
            workspaces.into_iter().filter(|_| matches!(event.kind, EventKind::ToolCall { .. }))
        {
            if verdict.decision <= Decision::Ask {
                let other = self.in_workspace(workspace, |host| {
                    host.in_session(origin, |session| session.decide_only(event, call.as_deref()))
                });
                if other.reason != verdict.reason {
                    verdict.merge(other);
                }
            }
        }
        verdict
    }
}

impl ActiveSession<'_> {
    fn handle_once(&mut self, event: &Event, call: Option<&Call>) -> Verdict {
        let input = call.map_or("", |call| &call.input);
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
        self.turn = self.stored.state.ledger.enter(event, input, self.time.as_millisecond());
        self.journal_call(event);
        let verdict = self.handle(event, call);
        self.stored.state.ledger.decide(verdict.decision, self.is_allowed_once);
        verdict
    }

    /// Only the decision, which the policies make afresh: a remembered one could let a call through.
    fn handle_repeat(&mut self, event: &Event, call: Option<&Call>, earlier: Decision) -> Verdict {
        let is_decided_afresh =
            matches!(event.kind, EventKind::ToolCall { .. } | EventKind::McReady { .. });
        if earlier == Decision::Pass && !is_decided_afresh && !event.origin.can_rewrite {
            return Verdict::default();
        }
        (self.is_repeat, self.is_allowed_once) = (
            true,
            earlier == Decision::Pass
                && self.ledger().has_allowed(event, call.map_or("", |call| &call.input)),
        );
        let verdict = self.decide_only(event, call);
        (self.is_repeat, self.is_allowed_once) = (false, false);
        verdict
    }

    /// What the policies decide, with nothing added to what they remember.
    fn decide_only(&mut self, event: &Event, call: Option<&Call>) -> Verdict {
        let before = self.stored.state.clone();
        let Verdict { decision, reason, output, findings, .. } = self.handle(event, call);
        self.stored.state = before;
        let findings =
            if self.is_repeat || decision == Decision::Pass { Vec::new() } else { findings };
        Verdict { decision, reason, output, findings, ..Verdict::default() }
    }

    fn handle(&mut self, event: &Event, call: Option<&Call>) -> Verdict {
        let (mut verdict, is_live) = (self.report_setup(event), !self.host.options.replay);
        match (&event.kind, call) {
            (EventKind::ToolCall { .. }, Some(call)) => {
                self.allowance = is_live.then(|| allow_once::subject(call, &self.cwd));
                verdict.merge(self.guard_own_commands(event, call));
                verdict.merge(self.guard_configuration(event, call));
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
                    disk::prune(&allowances::folder(&self.host.folders));
                }
                verdict.merge(self.consult_all(event, None));
            }
        }
        verdict.merge(self.report_slow_hooks());
        verdict
    }

    fn report_slow_hooks(&mut self) -> Verdict {
        // Without stored state there is no "once".
        let is_told = !self.host.options.replay && self.unstored.is_none();
        let trouble =
            self.host.cache_trouble().filter(|it| matches!(it, Trouble::Unwritable { .. }));
        let notice = trouble.filter(|_| is_told).map(|it| format!("harness-host: {it}"));
        Verdict { notice: notice.filter(|it| self.is_news(it)), ..Verdict::default() }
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
            verdict.merge(self.fault(
                failure_finding(policy, &failure),
                policy.fails_closed(),
                event,
            ));
        }
        verdict.merge(self.report_lost_rules(event));
        // Without state there is no "once", so this is said only where a session begins.
        let begins = matches!(event.kind, EventKind::SessionStart { .. });
        let unstored = self.unstored.as_ref().filter(|_| begins);
        let unstored = unstored.map(|error| {
            format!("cannot keep state in {}: {error}", self.host.folders.state_dir.display())
        });
        let untrusted = plan.untrusted.clone().filter(|_| !self.host.options.replay);
        let slips = self.host.working().filter(|_| begins);
        let slips = slips.flat_map(|it| subscriptions::slips(&it.name, &it.routes.events));
        for text in unstored.into_iter().chain(untrusted).chain(slips) {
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
                let is_entered =
                    matches!(&event.kind, EventKind::ToolResult(it) if !it.is_witnessed());
                let past = if is_entered { self.ledger().last_call() } else { Past::default() };
                let describe = |call| {
                    wit::tool_call(
                        event.id_text().unwrap_or_default(),
                        call,
                        Some(self.turn),
                        &past,
                    )
                };
                let payload = call.map(|call| payload.get_or_init(|| describe(call)));
                let opinion = self.raise(policy, event, payload, verdict.output.as_deref());
                verdict.merge(opinion);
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

    /// `rewritten` is what an earlier policy made of a result's output.
    pub(super) fn raise(
        &mut self,
        policy: &Policy,
        event: &Event,
        call: Option<&wit::ToolCall>,
        rewritten: Option<&str>,
    ) -> Verdict {
        let output =
            if let EventKind::ToolResult(result) = &event.kind { &result.output } else { "" };
        let bytes = call.map_or(0, |call| call.input.len()) + output.len();
        let mut options = CallOptions {
            cpu_time: limits::time_for(bytes),
            memory: limits::memory_for(bytes),
            ..CallOptions::default()
        };
        if let EventKind::McReady { evidence, .. } = &event.kind {
            options.named.visible =
                evidence.iter().map(|path| self.base().absolute(path)).collect();
        }
        self.consult(
            policy,
            event,
            &options,
            |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| match (&event.kind, call) {
                (EventKind::ToolResult(result), Some(call)) => wit::call_on_tool_result(
                    hooks,
                    store,
                    cx,
                    call,
                    result,
                    rewritten.unwrap_or(output),
                ),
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
