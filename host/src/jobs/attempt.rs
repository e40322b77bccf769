//! One context's worth of a run: logs what the agent does, and decides when it must stop.

use std::collections::HashMap;
use std::io::Write;
use std::process::ExitStatus;

use anyhow::Result;

use super::event::{JobEvent, Speaker, tool_events};
use super::launch::Agent;
use super::record::{Cause, Ending};
use super::supervisor::Supervisor;
use super::tally::Tally;
use super::{TICK, grants};
use crate::engine::supervision::{Demand, Report};
use crate::events::{Event, EventKind, json};
use crate::harnesses::headless::output::{Output, Translator};
use crate::harnesses::headless::{self, Provider};

pub enum Outcome {
    End(Ending),
    Restart { reason: String, briefing: String },
}

struct Attempt<'a, 'w> {
    supervisor: &'a mut Supervisor<'w>,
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

pub fn attempt(supervisor: &mut Supervisor, prompt: &str) -> Result<Outcome> {
    let spec = &supervisor.record.spec;
    let provider = headless::provider(&spec.choice()?.id)?;
    let speaker = Speaker::User {
        provider: provider.name.to_owned(),
        cwd: spec.cwd.clone(),
        role: spec.role.clone(),
    };
    supervisor.log.add(JobEvent::Text { text: prompt.to_owned(), speaker })?;
    Attempt {
        agent: Agent::start(supervisor.folders, &supervisor.record, prompt)?,
        translator: (provider.translator)(supervisor.folders),
        tally: Tally::after(&supervisor.record),
        calls: HashMap::new(),
        session: None,
        said: None,
        outcome: None,
        provider,
        supervisor,
    }
    .watch()
}

impl Attempt<'_, '_> {
    fn watch(mut self) -> Result<Outcome> {
        // The hook at which the run stops is kept waiting until the agent is gone.
        let mut _waiting = None;
        while self.outcome.is_none() && !self.agent.keeper.has_ended()? {
            let reported = self.agent.reports.recv_timeout(TICK).ok();
            self.catch_up()?;
            if self.outcome.is_none() {
                self.outcome = self.supervisor.interruption().map(Outcome::End);
            }
            let Some((report, mut hook)) = reported else { continue };
            let refusal = if self.outcome.is_none() { self.hear(report)? } else { None };
            // A hook that has given up needs no answer.
            let _ = hook.write_all(refusal.unwrap_or_default().as_bytes());
            _waiting = self.outcome.is_some().then_some(hook);
        }
        let status = self.agent.keeper.end()?;
        self.catch_up()?;
        self.close_reply()?;
        Ok(self.outcome.take().unwrap_or_else(|| Outcome::End(self.own_ending(status))))
    }

    fn own_ending(&mut self, status: ExitStatus) -> Ending {
        match self.said.take() {
            Some(Ok(())) if status.success() => Ending::Finished,
            Some(Err(message)) => Ending::of_failed(self.provider, &message),
            _ => Ending::of_failed(
                self.provider,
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
            Output::Session(id) => self.supervisor.record.sessions.push(id),
            Output::Reply => {
                self.close_reply()?;
                self.check_hooks();
                self.check_limits(true);
                self.tally.turns += 1;
                self.supervisor.log.turn = self.tally.turns;
                self.tally.write_to(&mut self.supervisor.record);
                self.supervisor.save()?;
            }
            Output::Unpriced if self.supervisor.record.spec.limits.max_cost_usd.is_some() => self
                .stop(
                    Cause::CostLimit,
                    format!(
                        "{} has no price for this model, so the limit on cost cannot be kept",
                        self.provider.name
                    ),
                ),
            Output::Unpriced => {}
            Output::OverBudget => self.stop_for_cost(),
            Output::TextDelta(text) => self.log(JobEvent::TextDelta { text })?,
            Output::Text(text) => self.log(JobEvent::Text { text, speaker: Speaker::Assistant })?,
            Output::Tool(event) => {
                tool_events(&event).into_iter().try_for_each(|it| self.log(it))?
            }
            Output::ToolSummary(summary) => {
                self.log(JobEvent::ToolSummary { id: None, summary })?
            }
            Output::Error(message) => self.log(JobEvent::Error { message, fatal: false })?,
            Output::Answer(text) => self.supervisor.record.result = Some(text),
            Output::Ended(how) => self.said = Some(how),
        }
        self.tally.write_to(&mut self.supervisor.record);
        Ok(())
    }

    fn log(&mut self, event: JobEvent) -> Result<()> {
        let is_news = match &event {
            JobEvent::ToolUse { id, .. } => {
                !self.calls.contains_key(id) && self.calls.insert(id.clone(), false).is_none()
            }
            JobEvent::ToolResult { id, .. } => self.calls.insert(id.clone(), true) != Some(true),
            JobEvent::Text { text, .. } => {
                self.supervisor.record.result = Some(text.clone());
                true
            }
            _ => true,
        };
        if is_news { self.supervisor.log.add(event) } else { Ok(()) }
    }

    /// Programs tell a reply's usage before or after its calls' results; the log always has it last.
    fn close_reply(&mut self) -> Result<()> {
        let usage = self.tally.close_reply();
        usage.map_or(Ok(()), |usage| self.supervisor.log.add(JobEvent::ContextUsage { usage }))
    }

    /// Every program calls a hook before it asks the model, unless its settings forbid them.
    fn check_hooks(&mut self) {
        if self.session.is_none() {
            let reason = format!(
                "{} runs none of our hooks, so no policy would see this run; see that its settings do not turn hooks off",
                self.provider.name
            );
            self.stop(Cause::Provider, reason);
        }
    }

    fn check_limits(&mut self, needs_another_reply: bool) {
        if let Some(Ending::Stopped(cause, reason)) =
            self.supervisor.exhaustion(needs_another_reply)
        {
            self.stop(cause, reason);
        }
    }

    fn stop_for_cost(&mut self) {
        self.stop(Cause::CostLimit, self.supervisor.cost_reason());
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
            Some(Demand::WaitForPerson { reason }) if self.supervisor.record.wiki.is_none() => {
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
                refusal = grants::refusal(self.supervisor.folders, &self.supervisor.record, &event);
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
            tool_events(&event).into_iter().try_for_each(|event| self.log(event))?;
        }
        if let Some(summary) = report.told.filter(|_| event.kind.tool().is_some()) {
            self.supervisor.log.add(JobEvent::ToolSummary { id, summary })?;
        }
        Ok(refusal)
    }
}
