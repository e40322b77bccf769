//! What is done about an alarm: a soft nudge, a strong one, a restart, and last a halt.

use harness_policy::{Decision, Finding, Severity, Verdict};
use serde::{Deserialize, Serialize};

use crate::step::Step;

/// After so many calls that brought something new, the next alarm starts at the bottom.
const CALLS_TO_RECOVER: u32 = 10;
/// A nudge is not seen until the next reply, so within its own this many more calls pass.
const PATIENCE_WITHIN_A_REPLY: u32 = 10;
const MOST_DEAD_ENDS: usize = 5;

/// What is wrong, and what to do about it.
pub struct Alarm {
    pub rule: &'static str,
    /// Names the call and the count. It is journalled, so it holds no tool output.
    pub message: String,
    /// The error or result, quoted; may be empty.
    pub evidence: String,
    pub advice: &'static str,
    /// The call and how it ends, for the summary of a restart.
    pub dead_end: String,
}

impl Alarm {
    /// An alarm that quotes the outcome of `step`.
    pub fn new(rule: &'static str, message: String, step: &Step, advice: &'static str) -> Self {
        let (call, excerpt) = (&step.label, &step.excerpt);
        let (evidence, dead_end) = match (step.failed(), excerpt.is_empty()) {
            (true, false) => (
                format!("It fails with \"{excerpt}\". "),
                format!("`{call}` fails with \"{excerpt}\""),
            ),
            (true, true) => (String::new(), format!("`{call}` keeps failing")),
            (false, false) => {
                (format!("It gives \"{excerpt}\". "), format!("`{call}` only gives \"{excerpt}\""))
            }
            (false, true) => (String::new(), format!("`{call}` leads nowhere")),
        };
        Self { rule, message, evidence, advice, dead_end }
    }

    pub fn note(&self) -> Finding {
        self.finding(Severity::Note, "")
    }

    fn finding(&self, severity: Severity, suffix: &str) -> Finding {
        Finding::new(severity, self.rule, format!("{}{suffix}", self.message))
            .help(format!("{}{}", self.evidence, self.advice))
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Rung {
    Soft,
    Strong,
    Restart,
    Halt,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ladder {
    /// The last rung, and the model reply at which it was reached.
    reached: Option<(Rung, u32)>,
    /// Alarming calls since then.
    unheeded: u32,
    /// Calls that brought something new since the last alarming one.
    recovered: u32,
    dead_ends: Vec<String>,
}

impl Ladder {
    pub fn observe(&mut self, step: &Step) {
        self.recovered += u32::from(!step.stale);
        if self.recovered > CALLS_TO_RECOVER {
            *self = Self::default();
        }
    }

    /// Counts an alarming call, and tells whether the agent has had its chance to heed the last rung.
    pub fn went_unheeded(&mut self, patience: u32, reply: u32) -> bool {
        self.recovered = 0;
        self.unheeded += 1;
        match self.reached {
            Some((_, reached)) if reached == reply => self.unheeded >= PATIENCE_WITHIN_A_REPLY,
            Some((Rung::Soft | Rung::Strong, _)) => self.unheeded >= patience,
            _ => true,
        }
    }

    pub fn next_rung(&self, halt: bool) -> Rung {
        match self.reached {
            Some((Rung::Soft, _)) => Rung::Strong,
            Some((Rung::Strong, _)) => Rung::Restart,
            Some((Rung::Restart | Rung::Halt, _)) if halt => Rung::Halt,
            _ => Rung::Soft,
        }
    }

    pub fn raise(&mut self, alarms: &[Alarm], rung: Rung, reply: u32) -> Verdict {
        (self.reached, self.unheeded, self.recovered) = (Some((rung, reply)), 0, 0);
        for alarm in alarms {
            self.dead_ends.retain(|known| *known != alarm.dead_end);
            self.dead_ends.push(alarm.dead_end.clone());
        }
        self.dead_ends.drain(..self.dead_ends.len().saturating_sub(MOST_DEAD_ENDS));

        let (severity, suffix) = match rung {
            Rung::Soft => (Severity::Warning, " (soft nudge)"),
            Rung::Strong => (Severity::Warning, " (strong nudge)"),
            Rung::Restart => (Severity::Error, " (restart)"),
            Rung::Halt => (Severity::Error, " (halt)"),
        };
        let verdict = Verdict::report(alarms.iter().map(|alarm| alarm.finding(severity, suffix)));
        let Some(Alarm { message, evidence, advice, .. }) = alarms.first() else { return verdict };
        match rung {
            Rung::Soft => verdict.context(format!("Drift: {message}. {evidence}{advice}")),
            Rung::Strong => verdict.context(format!(
                "Stop: {message}. {evidence}Do not do this again. Say what you now think the cause \
                 is, then take a different approach or ask the user."
            )),
            Rung::Restart => {
                let summary = format!(
                    "Start this task afresh: {message}. Dead ends, not to be tried again:\n- {}\n\
                     Restate the goal and choose another approach. If there is none, tell the user \
                     what blocks you.",
                    self.dead_ends.join("\n- ")
                );
                let notice =
                    format!("The agent is stuck, and was told to start afresh: {message}.");
                verdict.context(&summary).restart(summary).notice(notice)
            }
            Rung::Halt => {
                let reason = format!("Stopped, as a restart did not help: {message}. {evidence}");
                Verdict { decision: Decision::Halt, ..verdict }
                    .context(reason.trim_end())
                    .notice(reason.trim_end())
            }
        }
    }
}
