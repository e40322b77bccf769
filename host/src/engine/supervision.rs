//! A host inside a supervised run reports each event to the supervisor, and waits for its word.
//!
//! The wait is what lets a run stop before the agent's next step, also in a harness that no hook
//! can halt.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::events::{Decision, Event, EventKind, Verdict};

/// Holds a [`Supervision`] as JSON, for the agent and all that it starts.
pub const VARIABLE: &str = "HARNESS_HOST_RUN";
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
pub struct Supervision {
    pub id: String,
    pub socket: PathBuf,
    pub workspace: PathBuf,
    pub config: Option<PathBuf>,
    pub role: Option<String>,
}

/// One line to the supervisor. It answers with a reason to refuse the call, or with nothing.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub event: Value,
    pub demand: Option<Demand>,
    /// What the model is told.
    pub told: Option<String>,
}

/// What a verdict asks of the run as a whole.
#[derive(Serialize, Deserialize)]
pub enum Demand {
    Halt { reason: String },
    WaitForPerson { reason: String },
    Restart { reason: String, briefing: String },
}

impl Demand {
    fn of(verdict: &Verdict, workspace: &Path) -> Option<Self> {
        let alarms = verdict.findings.iter().filter(|it| it.is_alarm() && !it.observed);
        let waiting = alarms.clone().find_map(|it| Some((it, it.waits_for.as_ref()?)));
        if let Some((finding, what)) = waiting {
            let reason = format!("waiting for {what}: {}", finding.sentence(workspace));
            return Some(Self::WaitForPerson { reason });
        }
        if verdict.decision == Decision::Halt {
            return Some(Self::Halt { reason: verdict.reason.clone().unwrap_or_default() });
        }
        let briefing = verdict.restart.clone()?;
        let reason = alarms.max_by_key(|it| it.severity).map(|it| it.sentence(workspace));
        Some(Self::Restart { reason: reason.unwrap_or_else(|| briefing.clone()), briefing })
    }
}

impl Supervision {
    pub fn of_this_process() -> Option<Self> {
        serde_json::from_slice(std::env::var_os(VARIABLE)?.as_encoded_bytes()).ok()
    }

    /// Reports the event, and lets the supervisor refuse a call.
    pub(super) fn oversee(&self, event: &Event, verdict: &mut Verdict) {
        if matches!(event.kind, EventKind::SessionShutdown | EventKind::Unknown(_)) {
            return;
        }
        // A sandbox may keep a command from the socket; the hook around it still reports.
        let Ok(socket) = UnixStream::connect(&self.socket) else { return };
        let refusal = self
            .report(socket, event, verdict)
            .unwrap_or_else(|error| format!("the supervisor of {} is silent: {error}", self.id));
        if !refusal.is_empty() && matches!(event.kind, EventKind::ToolCall { .. }) {
            let reason = Some(refusal);
            verdict.merge(Verdict { decision: Decision::Block, reason, ..Verdict::default() });
        }
    }

    fn report(
        &self,
        mut socket: UnixStream,
        event: &Event,
        verdict: &Verdict,
    ) -> io::Result<String> {
        let report = Report {
            event: serde_json::to_value(event)?,
            demand: Demand::of(verdict, &self.workspace),
            told: verdict.reason.clone().or_else(|| verdict.context.clone()),
        };
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        socket.write_all((serde_json::to_string(&report)? + "\n").as_bytes())?;
        let mut refusal = String::new();
        socket.read_to_string(&mut refusal)?;
        Ok(refusal)
    }
}
