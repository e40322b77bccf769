//! What is kept of a run, beside its log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event::{Given, JobEvent};
use crate::harnesses::headless::Provider;
use crate::harnesses::headless::output::Usage;
use crate::harnesses::headless::spec::Spec;
use crate::wiki;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobRecord {
    pub version: u32,
    pub id: String,
    pub status: Status,
    pub cause: Option<Cause>,
    pub reason: Option<String>,
    /// The supervisor's.
    pub pid: u32,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// The provider's id for each attempt.
    pub sessions: Vec<String>,
    pub restarts: u32,
    pub turns: u32,
    pub usage: Given<Usage>,
    pub cost_usd: Given<f64>,
    /// The agent's last words.
    pub result: Option<String>,
    pub warnings: Vec<String>,
    pub wiki: Option<wiki::Report>,
    pub spec: Spec,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
    Failed,
    Cancelled,
    /// Never stored: queued or running, and its supervisor is gone.
    Stale,
}

/// Why a run ended, unless the agent finished or the user cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Gate,
    Halted,
    RestartLimit,
    TurnLimit,
    CostLimit,
    TimeLimit,
    Login,
    Provider,
    Supervisor,
    Verify,
}

#[derive(Clone, Debug)]
pub enum Ending {
    Finished,
    Cancelled,
    Stopped(Cause, String),
}

impl Ending {
    /// The programs give no code for a failed login, so it is told by their words.
    pub fn of_failed(provider: &Provider, message: &str) -> Self {
        let (name, lower) = (provider.name, message.to_lowercase());
        let signs = [
            "unauthorized",
            "authenticat",
            "api key",
            "api-key",
            "/login",
            "not logged in",
            "missing environment variable",
        ];
        if signs.iter().any(|sign| lower.contains(sign))
            || lower.split(|c: char| !c.is_alphanumeric()).any(|word| word == "401")
        {
            let how = provider.how_to_log_in;
            return Self::Stopped(
                Cause::Login,
                format!("{name} could not log in; {how}. It said: {message}"),
            );
        }
        Self::Stopped(Cause::Provider, format!("{name} failed: {message}"))
    }
}

impl Status {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl JobRecord {
    pub fn queued(spec: Spec, wiki: Option<wiki::Report>) -> Self {
        let now = Timestamp::now();
        Self {
            version: FORMAT_VERSION,
            id: format!("run_{}_{:08x}", now.strftime("%Y%m%d%H%M%S"), rand::random::<u32>()),
            status: Status::Queued,
            cause: None,
            reason: None,
            pid: std::process::id(),
            created_at: now,
            started_at: None,
            finished_at: None,
            sessions: Vec::new(),
            restarts: 0,
            turns: 0,
            usage: Given(None),
            cost_usd: Given(None),
            result: None,
            warnings: Vec::new(),
            wiki,
            spec,
        }
    }

    pub fn end(&mut self, ending: Ending) {
        (self.status, self.cause, self.reason) = match ending {
            Ending::Finished => (Status::Done, None, None),
            Ending::Cancelled => (Status::Cancelled, None, None),
            Ending::Stopped(Cause::Gate, why) => (Status::Done, Some(Cause::Gate), Some(why)),
            Ending::Stopped(cause, why) => (Status::Failed, Some(cause), Some(why)),
        };
        self.finished_at = Some(Timestamp::now());
    }

    pub fn done_event(&self) -> JobEvent {
        JobEvent::Done {
            status: self.status,
            cause: self.cause,
            reason: self.reason.clone(),
            result: self.result.clone(),
            turns: self.turns,
            usage: self.usage,
            cost_usd: self.cost_usd,
        }
    }
}
