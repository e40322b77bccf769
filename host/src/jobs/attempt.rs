//! One context's worth of a run: logs what the agent does, and decides when it must stop.

use std::collections::HashMap;
use std::io::Write;
use std::process::ExitStatus;

use anyhow::Result;

use super::event::{RunEvent, Speaker};
use super::launch::Agent;
use super::providers::{self, Output, Provider, Translator};
use super::record::{Cause, Ending};
use super::supervisor::Supervisor;
use super::tally::Tally;
use super::{TICK, grants};
use crate::events::{Event, EventKind, json};
use crate::host::supervision::{Demand, Report};

pub enum Outcome {
    End(Ending),
    Restart { reason: String, briefing: String },
}

struct Attempt<'a, 'w> {
    run: &'a mut Supervisor<'w>,
    provider: &'static Provider,
    agent: Agent,
    translator: Box<dyn Translator>,
    tally: Tally,
    /// For each call in the log, whether its result is there too.
    calls: HashMap<String, bool>,
    /// That of the first hook to report. Any other is an agent that ours has started.
    session: Option<String>,
    /// How the program says that it ended.
    said: Option<Result<(), String>>,
    /// Once this is decided, only the figures are taken from further output.
    outcome: Option<Outcome>,
}

pub fn attempt(run: &mut Supervisor, prompt: &str) -> Result<Outcome> {
    let spec = &run.record.spec;
    let provider = providers::of(spec.choice()?.id)?;
    let speaker = Speaker::User {
        provider: provider.name().to_owned(),
        cwd: spec.cwd.clone(),
        role: spec.role.clone(),
    };
    run.log.add(RunEvent::Text { text: prompt.to_owned(), speaker })?;
    Attempt {
        agent: Agent::start(run.place, &run.record, prompt)?,
        translator: (provider.translator)(run.place),
        tally: Tally::after(&run.record),
        calls: HashMap::new(),
        session: None,
        said: None,
        outcome: None,
        provider,
        run,
    }
    .watch()
}

impl Attempt<'_, '_> {
    fn watch(mut self) -> Result<Outcome> {
        // The hook at which the run stops is kept waiting until the agent is gone.
        let mut _waiting = None;
        while self.outcome.is_none() && !self.agent.has_ended()? {
            let reported = self.agent.reports.recv_timeout(TICK).ok();
            self.catch_up()?;
            if self.outcome.is_none() {
                self.outcome = self.run.interruption().map(Outcome::End);
            }
            let Some((report, mut hook)) = reported else { continue };
            let refusal = if self.outcome.is_none() { self.hear(report)? } else { None };
            // A hook that has given up needs no answer.
            let _ = hook.write_all(refusal.unwrap_or_default().as_bytes());
            _waiting = self.outcome.is_some().then_some(hook);
        }
        let status = self.agent.end()?;
        self.catch_up()?;
        self.close_reply()?;
        Ok(self.outcome.take().unwrap_or_else(|| Outcome::End(self.own_ending(status))))
    }

    fn own_ending(&mut self, status: ExitStatus) -> Ending {
        match self.said.take() {
            Some(Ok(())) if status.success() => Ending::Finished,
            Some(Err(message)) => self.provider.failure(&message),
            _ => self.provider.failure(
                format!("it ended early ({status})\n{}", self.agent.complaint()).trim_end(),
            ),
        }
    }

    fn stop(&mut self, cause: Cause, reason: String) {
        self.outcome.get_or_insert(Outcome::End(Ending::Stopped(cause, reason)));
    }

    /// Takes in all that the program has written so far.
    fn catch_up(&mut self) -> Result<()> {
        while let Some(line) = self.agent.stdout.line()? {
            // Programs and their plug-ins print other things too.
            let outputs = json::parse(&line).map(|line| self.translator.read(line));
            outputs.into_iter().flatten().try_for_each(|output| self.take(output))?;
        }
        self.translator.elsewhere()?.into_iter().try_for_each(|output| self.take(output))
    }

    fn take(&mut self, output: Output) -> Result<()> {
        match output {
            Output::ReplyUsage(usage) => self.tally.reply = Some(usage),
            Output::TotalUsage(usage) => self.tally.total = Some(usage),
            Output::Cost(cost) => self.tally.cost = Some(cost),
            _ if self.outcome.is_some() => {}
            Output::Session(id) => self.run.record.sessions.push(id),
            Output::Reply => {
                self.close_reply()?;
                self.check_hooks();
                self.check_limits(true);
                self.tally.turns += 1;
                self.run.log.turn = self.tally.turns;
                self.tally.write_to(&mut self.run.record);
                self.run.save()?;
            }
            Output::Unpriced if self.run.record.spec.limits.max_cost_usd.is_some() => self.stop(
                Cause::CostLimit,
                format!(
                    "{} has no price for this model, so the limit on cost cannot be kept",
                    self.provider.name()
                ),
            ),
            Output::Unpriced => {}
            Output::OverBudget => self.stop_for_cost(),
            Output::Event(event) => self.log(event)?,
            Output::Answer(text) => self.run.record.result = Some(text),
            Output::Ended(how) => self.said = Some(how),
        }
        self.tally.write_to(&mut self.run.record);
        Ok(())
    }

    fn log(&mut self, event: RunEvent) -> Result<()> {
        let is_news = match &event {
            RunEvent::ToolUse { id, .. } => {
                !self.calls.contains_key(id) && self.calls.insert(id.clone(), false).is_none()
            }
            RunEvent::ToolResult { id, .. } => self.calls.insert(id.clone(), true) != Some(true),
            RunEvent::Text { text, .. } => {
                self.run.record.result = Some(text.clone());
                true
            }
            _ => true,
        };
        if is_news { self.run.log.add(event) } else { Ok(()) }
    }

    /// Programs tell a reply's usage before or after its calls' results; the log always has it last.
    fn close_reply(&mut self) -> Result<()> {
        let usage = self.tally.close_reply();
        usage.map_or(Ok(()), |usage| self.run.log.add(RunEvent::ContextUsage { usage }))
    }

    /// Every program calls a hook before it asks the model, unless its settings forbid them.
    fn check_hooks(&mut self) {
        if self.session.is_none() {
            let reason = format!(
                "{} runs none of our hooks, so no policy would see this run; see that its settings do not turn hooks off",
                self.provider.name()
            );
            self.stop(Cause::Provider, reason);
        }
    }

    fn check_limits(&mut self, needs_another_reply: bool) {
        if let Some(Ending::Stopped(cause, reason)) = self.run.exhaustion(needs_another_reply) {
            self.stop(cause, reason);
        }
    }

    fn stop_for_cost(&mut self) {
        self.stop(Cause::CostLimit, self.run.cost_reason());
    }

    /// Acts on a hook's report, and gives the reason to refuse its call.
    fn hear(&mut self, report: Report) -> Result<Option<String>> {
        let Ok(event) = Event::read(report.event) else { return Ok(None) };
        let Some(session) = &event.origin.session else { return Ok(None) };
        if self.session.get_or_insert_with(|| session.clone()) != session {
            return Ok(None);
        }
        let (id, is_own) = (event.id_text(), event.origin.agent.is_none());
        let mut refusal = None;
        match report.demand {
            Some(Demand::Halt { reason }) => self.stop(Cause::Halted, reason),
            // A wiki's job reads about projects, and does not work on them.
            Some(Demand::WaitForPerson { reason }) if self.run.record.wiki.is_none() => {
                self.stop(Cause::Gate, reason)
            }
            Some(Demand::Restart { reason, briefing }) => {
                self.outcome = Some(Outcome::Restart { reason, briefing })
            }
            _ => {}
        }
        match &event.kind {
            EventKind::ToolCall { .. } => {
                self.check_limits(false);
                refusal = grants::refusal(self.run.place, &self.run.record, &event);
            }
            EventKind::ToolResult(_) if is_own && id.is_some() => {
                let mut others = self.calls.iter().filter(|(other, _)| Some(*other) != id.as_ref());
                let is_last = others.all(|(_, has_result)| *has_result);
                self.check_limits(is_last);
            }
            _ => {}
        }
        // A result is logged as the policies saw it, without their words, so that a replay agrees.
        // And the program will never tell of the call at which it is stopped.
        let is_result = matches!(&event.kind, EventKind::ToolResult(it) if it.failed().is_some());
        if (is_result || self.outcome.is_some()) && is_own && id.is_some() {
            providers::tool_events(&event).into_iter().try_for_each(|event| self.log(event))?;
        }
        if let Some(summary) = report.told.filter(|_| event.kind.tool().is_some()) {
            self.run.log.add(RunEvent::ToolSummary { id, summary })?;
        }
        Ok(refusal)
    }
}
