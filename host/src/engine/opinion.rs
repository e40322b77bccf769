//! Turns one policy's answer into its share of the verdict.

use super::active_session::{ActiveSession, CallOptions, Done, Hook};
use super::rules::POLICY_FAILED;
use crate::config::{Mode, Policy};
use crate::events::{Decision, Event, EventKind, Finding, Severity, Verdict};
use crate::limits;
use crate::sandbox::{Failure, wit};
use crate::store::ledger::digest;
use crate::store::session::remember;

const MAX_TOLD: usize = 64;
/// Findings past this are counted, since the model pays for each on every later turn.
const MAX_SENTENCES: usize = 20;

/// What a decision comes to at this event.
fn effective(decision: Decision, event: &Event) -> Decision {
    use Decision::{Ask, Block, Halt, Pass};
    match (&event.kind, decision) {
        (EventKind::ToolCall { .. } | EventKind::McReady { .. }, Ask)
            if !event.origin.interactive =>
        {
            Block
        }
        (EventKind::ToolCall { .. } | EventKind::McReady { .. }, decision) => decision,
        (EventKind::ToolResult(_), Block | Halt) | (EventKind::AgentStop { .. }, Block) => decision,
        (EventKind::BeforeAgentStart { .. }, Block | Halt) => Halt,
        _ => Pass,
    }
}

pub fn failure_finding(policy: &Policy, failure: &Failure) -> Finding {
    let message = format!(
        "the policy {} failed: {}",
        policy.name,
        crate::text::one_line(&failure.to_string(), 600)
    );
    Finding {
        help: failure.output().map(|output| format!("it printed: {output}")),
        observed: policy.mode == Mode::Observe,
        ..Finding::new(&policy.name, POLICY_FAILED, Severity::Error, message)
    }
}

impl ActiveSession<'_> {
    /// Calls one of the hooks that give a verdict.
    pub fn consult(
        &mut self,
        policy: &Policy,
        event: &Event,
        options: &CallOptions,
        hook: impl Hook<wit::Verdict>,
    ) -> Verdict {
        let bounded = |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
            let too_large = || {
                format!("its reply is larger than the limit of {} MB", limits::VERDICT / limits::MB)
            };
            Ok(hook(hooks, store, cx)?.and_then(|verdict| {
                if wit::size(&verdict) > limits::VERDICT { Err(too_large()) } else { Ok(verdict) }
            }))
        };
        let mut verdict = self.report_lost_state(policy);
        match self.call(policy, options, bounded) {
            Ok(done) => verdict.merge(self.deliver_answer_of(policy, event, done)),
            Err(failure) => {
                verdict.merge(self.failed(policy, event, &failure));
                if let Some(alone) = policy.managed.as_ref().and_then(|it| it.alone.as_ref()) {
                    verdict.merge(self.consult(alone, event, options, hook));
                }
            }
        }
        verdict
    }

    /// A policy's state is in its build's own format, so another build starts without it.
    fn report_lost_state(&mut self, policy: &Policy) -> Verdict {
        let saved_by = self.stored.state.states.get(&policy.name).map(|(saved_by, _)| saved_by);
        let change = saved_by.filter(|it| **it != policy.source.sha256);
        let change = change.map(|it| format!("{it} {}", policy.source.sha256));
        let notice = change.filter(|it| self.is_news(it)).map(|_| {
            format!(
                "harness-host: the policy {} has a new build, which does not remember this session so far",
                policy.name
            )
        });
        Verdict { notice, ..Verdict::default() }
    }

    fn deliver_answer_of(
        &mut self,
        policy: &Policy,
        event: &Event,
        done: Done<wit::Verdict>,
    ) -> Verdict {
        let said = done.value;
        let output = (policy.grants.rewrite && event.origin.can_rewrite)
            .then(|| wit::output(&said))
            .flatten();
        let mut findings: Vec<Finding> =
            said.findings.into_iter().map(|found| wit::finding(&policy.name, found)).collect();
        let alarmed = findings.iter().any(Finding::is_alarm);
        self.host.settle(policy, &mut findings, None);
        // What a policy does because of an alarm goes when the user has silenced that alarm.
        let opinion = match alarmed && !findings.iter().any(Finding::is_alarm) {
            true => Verdict { findings, ..Verdict::default() },
            false => Verdict {
                decision: wit::decision(said.decision),
                context: said.context,
                notice: said.notice,
                restart: said.restart,
                output,
                findings,
                questions: done.questions,
                ..Verdict::default()
            },
        };
        let mut alarms = opinion.findings.iter().filter(|it| it.is_alarm()).peekable();
        let is_managed = match alarms.peek() {
            Some(_) => alarms.any(|it| policy.is_managed(&it.rule)),
            None => policy.managed.is_some(),
        };
        let may_allow = policy.routes.allows_once && policy.mode == Mode::Enforce && !is_managed;
        let mut verdict = match may_allow {
            true => self.deliver_unless_allowed(&policy.name, event, opinion),
            false => self.deliver_opinion(&policy.name, policy.mode, event, opinion),
        };
        if let Some(error) = done.uncommitted {
            let message = format!(
                "the decision of {} stands, but nothing that it meant to save was: {error:#}",
                policy.name
            );
            verdict.merge(self.fault(
                Finding::new(&policy.name, POLICY_FAILED, Severity::Error, message),
                false,
                event,
            ));
        }
        verdict
    }

    /// Gives the opinion its reason or context, journals it, and mutes it under `observe`.
    pub fn deliver_opinion(
        &self,
        name: &str,
        mode: Mode,
        event: &Event,
        mut opinion: Verdict,
    ) -> Verdict {
        opinion.decision = effective(opinion.decision, event);
        self.journal(name, mode, event, &opinion);
        if mode == Mode::Observe {
            opinion.findings.iter_mut().for_each(|finding| finding.observed = true);
            return Verdict { findings: opinion.findings, ..Verdict::default() };
        }
        let alarms = self.sentences(&opinion.findings);
        if opinion.decision == Decision::Pass {
            opinion.context = opinion.context.or(alarms);
        } else {
            opinion.reason = alarms
                .or(opinion.context.clone())
                .filter(|reason| !reason.is_empty())
                .or(Some(format!("[{name}] refused")));
        }
        opinion
    }

    fn sentences(&self, findings: &[Finding]) -> Option<String> {
        let mut alarms = findings.iter().filter(|finding| finding.is_alarm());
        let mut lines: Vec<String> = alarms
            .by_ref()
            .take(MAX_SENTENCES)
            .map(|finding| finding.sentence(&self.host.folders.workspace))
            .collect();
        lines.extend(
            Some(alarms.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")),
        );
        Some(lines.join("\n")).filter(|text| !text.is_empty())
    }

    /// A policy has failed at this event, so its rules were not applied to it.
    pub fn failed(&mut self, policy: &Policy, event: &Event, failure: &Failure) -> Verdict {
        let finding = failure_finding(policy, failure);
        let (is_first, notice) = (
            !self.stored.state.told.contains(&digest(&finding.message)),
            format!("harness-host: {}", finding.message),
        );
        let verdict = self.fault(finding, policy.fails_closed(), event);
        if verdict.notice.is_none() && verdict.decision == Decision::Pass {
            self.journal(&policy.name, policy.mode, event, &verdict);
        }
        // The user has not heard of this from a subagent's parent.
        Verdict { notice: is_first.then_some(notice), ..verdict }
    }

    /// A fault of the set-up is the user's to hear, once; the model hears it only as a reason.
    pub fn fault(&mut self, finding: Finding, blocks: bool, event: &Event) -> Verdict {
        let mode = if finding.observed { Mode::Observe } else { Mode::Enforce };
        let decision = effective(if blocks { Decision::Block } else { Decision::Pass }, event);
        let (name, sentence) =
            (finding.policy.clone(), finding.sentence(&self.host.folders.workspace));
        let notice =
            self.is_news(&finding.message).then(|| format!("harness-host: {}", finding.message));
        let opinion = Verdict { decision, findings: vec![finding], ..Verdict::default() };
        if notice.is_some() || decision != Decision::Pass {
            self.journal(&name, mode, event, &opinion);
        }
        match (mode, decision) {
            (Mode::Observe, _) | (_, Decision::Pass) => {
                Verdict { decision: Decision::Pass, notice, ..opinion }
            }
            _ => Verdict { reason: Some(sentence), notice, ..opinion },
        }
    }

    /// True the first time in this session.
    pub fn is_news(&mut self, text: &str) -> bool {
        let (told, digest) = (&mut self.stored.state.told, digest(text));
        let is_news = !told.contains(&digest);
        if is_news {
            remember(told, digest, MAX_TOLD);
        }
        // A subagent's session is new, and its user is not.
        is_news && self.origin.agent.is_none()
    }
}
