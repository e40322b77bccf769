//! Notices an agent that goes round in circles, and nudges it out.
//!
//! Each tool result becomes a [`Step`] in a short [`Window`]. The [`patterns`] read the window, and
//! their alarms, like the [`judge`]'s, climb the [`Ladder`].

mod activity;
mod failure;
mod hash;
mod history;
mod identity;
mod judge;
mod ladder;
mod output;
mod patterns;
mod polling;
mod quote;
mod region;
mod returns;
mod settings;
mod step;
#[cfg(test)]
mod tests;
mod window;

use harness_policy::{Context, Event, Manifest, Policy, Result, ToolResult, Verdict, state};
use serde::{Deserialize, Serialize};

use crate::judge::Judge;
use crate::ladder::{Alarm, Ladder, Rung};
use crate::patterns::Hit;
use crate::settings::{Drift, Level};
use crate::step::Step;
use crate::window::Window;

/// What the policy keeps between events.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    window: Window,
    ladder: Ladder,
    judge: Judge,
    /// The session's turn at the last prompt.
    first_turn: u32,
    /// The weak patterns that held at the last call, so that each is noted once.
    noted: Vec<String>,
}

impl Memory {
    fn turns_since_prompt(&self, cx: &Context) -> u32 {
        // A harness may count from zero again at each prompt.
        cx.turn.checked_sub(self.first_turn).unwrap_or(cx.turn)
    }

    fn raise(&mut self, alarms: &[Alarm], rung: Rung, reply: u32) -> Verdict {
        let verdict = self.ladder.raise(alarms, rung, reply);
        self.judge.drop_open_questions();
        if rung >= Rung::Restart {
            self.window = Window::default();
        }
        verdict
    }
}

impl Policy for Drift {
    fn manifest(&self) -> Manifest {
        let summary = "Notices an agent that goes round in circles, and nudges it out";
        let manifest = Manifest::new("drift", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .on(Event::BeforeAgentStart)
            .on(Event::AnyToolResult)
            .on(Event::SessionCompact)
            .rules(patterns::rules())
            .rules(harness_policy::rules![judge::JUDGE]);
        if self.judge.enabled { manifest.asks_model() } else { manifest }
    }

    fn validate(&self) -> Result<()> {
        Ok(self.check_ranges()?)
    }

    fn before_agent_start(&self, cx: &Context, prompt: &str) -> Result<Verdict> {
        let judge = state::load::<Memory>().judge.for_prompt(prompt);
        state::save(&Memory { judge, first_turn: cx.turn, ..Memory::default() })?;
        Ok(Verdict::pass())
    }

    fn on_session(&self, _: &Context, moment: &str) -> Result<Verdict> {
        if moment == "compact" {
            let mut memory: Memory = state::load();
            memory.window.compact();
            state::save(&memory)?;
        }
        Ok(Verdict::pass())
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        if result.witnessed || switched_off() {
            return Ok(Verdict::pass());
        }
        let mut memory: Memory = state::load();
        let turn = memory.turns_since_prompt(cx);
        let step = memory.window.push(Step::new(cx, result, turn), self.window);
        memory.judge.observe(cx, result, step);
        memory.ladder.observe(step);
        let reply = step.reply;

        let (clear, weak): (Vec<Hit>, Vec<Hit>) = patterns::find(cx, self, &memory.window)
            .into_iter()
            .partition(|hit| hit.level == Level::Alarm);
        let holding = weak.iter().map(|hit| hit.alarm.rule.to_owned()).collect();
        let noted = std::mem::replace(&mut memory.noted, holding);
        let is_new = |hit: &&Hit| !noted.iter().any(|rule| rule == hit.alarm.rule);
        let notes: Vec<_> = weak.iter().filter(is_new).map(|hit| hit.alarm.note()).collect();

        let mut verdict = Verdict::pass();
        if clear.is_empty() {
            if Level::Alarm.within(cx, judge::JUDGE) != Level::Off {
                memory.judge.consult(&self.judge, &memory.window, &notes, turn);
            }
        } else {
            memory.judge.skip(turn);
            if memory.ladder.went_unheeded(self.patience(), reply) {
                let alarms: Vec<_> = clear.into_iter().map(|hit| hit.alarm).collect();
                verdict = memory.raise(&alarms, memory.ladder.next_rung(self.halt), reply);
            }
        }
        verdict.findings.extend(notes);
        state::save(&memory)?;
        Ok(verdict)
    }

    fn on_answer(&self, cx: &Context, id: &str, answer: Result<&str, &str>) -> Result<Verdict> {
        if switched_off() {
            return Ok(Verdict::pass());
        }
        let mut memory: Memory = state::load();
        let verdict = match memory.judge.read(&self.judge, &memory.window, id, answer) {
            judge::Ruling::Nothing => Verdict::pass(),
            judge::Ruling::Note(note) => Verdict::report([note]),
            judge::Ruling::Drifted { alarm, .. }
                if Level::Alarm.within(cx, alarm.rule) != Level::Alarm =>
            {
                Verdict::report([alarm.note()])
            }
            judge::Ruling::Drifted { alarm, wants_restart } => {
                let rung = match memory.ladder.next_rung(self.halt) {
                    // One opinion is not enough to throw a context away: it skips one rung only.
                    Rung::Soft if wants_restart => Rung::Strong,
                    Rung::Strong if wants_restart => Rung::Restart,
                    next => next,
                };
                let reply = memory.window.last().map_or(cx.turn, |step| step.reply);
                memory.raise(&[alarm], rung, reply)
            }
        };
        state::save(&memory)?;
        Ok(verdict)
    }
}

fn switched_off() -> bool {
    state::fact("drift.off").is_some_and(|value| !value.is_empty())
}

harness_policy::export!(Drift);
