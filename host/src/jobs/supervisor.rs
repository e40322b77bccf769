//! Takes a run from queued to a final status, whatever goes wrong on the way.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::attempt::{Outcome, attempt};
use super::event::RunEvent;
use super::log::{Entry, Log};
use super::record::{Cause, Ending, Record, Status};
use super::runs::Runs;
use super::{TICK, keeper};
use crate::store::Place;
use crate::text::count;
use crate::wiki::Wiki;

/// How often the stored record is read for a cancellation.
const CANCEL_CHECK: Duration = Duration::from_millis(100);

pub struct Supervisor<'a> {
    pub(super) place: &'a Place,
    pub(super) record: Record,
    pub(super) log: Log<'a>,
    runs: Runs,
    interrupted: Arc<AtomicBool>,
    started: Option<Instant>,
    checked: Instant,
}

/// `log` is the run's, locked. `watcher` sees each event as it is logged.
pub fn supervise(
    place: &Place,
    record: Record,
    log: File,
    watcher: &mut dyn FnMut(&Entry),
) -> Result<Record> {
    let mut watcher = |entry: &Entry| watcher(entry);
    let mut run = Supervisor {
        place,
        log: Log::new(log, &record.id, &mut watcher),
        record: Record { pid: std::process::id(), ..record },
        runs: Runs::of(place),
        interrupted: Arc::default(),
        started: None,
        checked: Instant::now(),
    };
    let ending = catch_unwind(AssertUnwindSafe(|| run.work()))
        .unwrap_or_else(|_| Err(anyhow!("the supervisor crashed")))
        .unwrap_or_else(|error| Ending::Stopped(Cause::Supervisor, format!("{error:#}")));
    run.record.end(ending);
    let _ = run.restore_log();
    run.runs.save(&mut run.record, |record| {
        // The status must be stored even when the log is what failed.
        let failure = record.reason.clone().filter(|_| record.status == Status::Failed);
        let events = failure.map(|message| RunEvent::Error { message, fatal: true }).into_iter();
        let _ = events.chain([record.done_event()]).try_for_each(|event| run.log.add(event));
    })?;
    Ok(run.record)
}

impl Supervisor<'_> {
    fn work(&mut self) -> Result<Ending> {
        self.interrupted = keeper::interruption()?;
        self.save()?;
        let Some(report) = &self.record.wiki else { return self.attempts() };
        let wiki = Wiki::at(self.place, &report.folder)?;
        let Some(_turn) = self.wait_for(&wiki)? else { return Ok(Ending::Cancelled) };
        let before = wiki.open()?;
        let ending = self.attempts();
        if self.started.is_none() {
            return ending;
        }
        // A run that failed may have changed pages too.
        match (wiki.close(&before, self.record.wiki.get_or_insert_default()), ending) {
            (Ok(()), ending) => ending,
            (Err(error), Ok(Ending::Finished)) => Err(error),
            (Err(error), ending) => self.warn(format!("{error:#}")).and(ending),
        }
    }

    /// Jobs on one wiki go in the order in which they came. None if this one is cancelled first.
    fn wait_for(&mut self, wiki: &Wiki) -> Result<Option<File>> {
        let (mut ahead, _) = self.runs.list()?;
        ahead.retain(|other| {
            other.created_at < self.record.created_at
                && other.status.is_open()
                && other.wiki.as_ref().is_some_and(|other| other.folder == wiki.folder)
        });
        while self.interruption().is_none() {
            ahead.retain(|other| self.runs.is_alive(&other.id));
            if ahead.is_empty()
                && let Some(turn) = wiki.try_lock()?
            {
                return Ok(Some(turn));
            }
            std::thread::sleep(TICK);
        }
        Ok(None)
    }

    fn attempts(&mut self) -> Result<Ending> {
        (self.record.status, self.record.started_at) = (Status::Running, Some(Timestamp::now()));
        self.save()?;
        if self.record.status == Status::Cancelled {
            self.record.started_at = None;
            return Ok(Ending::Cancelled);
        }
        self.started = Some(Instant::now());
        let mut prompt = self.record.spec.prompt.clone();
        loop {
            let (reason, briefing) = match attempt(self, &prompt)? {
                Outcome::End(ending) => return Ok(ending),
                Outcome::Restart { reason, briefing } => (reason, briefing),
            };
            let restarts = self.record.restarts;
            if restarts >= self.record.spec.limits.restarts() {
                let reason =
                    format!("stuck after {}: {reason}", count(restarts as usize, "restart"));
                return Ok(Ending::Stopped(Cause::RestartLimit, reason));
            }
            self.save()?;
            if let Some(ending) = self.interruption().or_else(|| self.exhaustion(true)) {
                return Ok(ending);
            }
            if self.record.spec.limits.max_cost_usd.is_some() && self.record.cost_usd.0.is_none() {
                let reason = format!("not restarted, as the cost so far is unavailable: {reason}");
                return Ok(Ending::Stopped(Cause::CostLimit, reason));
            }
            let message = format!("restarting in a clean context: {reason}");
            self.log.add(RunEvent::Error { message, fatal: false })?;
            self.record.restarts += 1;
            (self.log.attempt, self.log.turn) = (self.record.restarts + 1, 0);
            prompt += &format!(
                "\n\n---\n\nAn earlier attempt at this task was stopped. What it changed in the files is still there.\n\n{briefing}"
            );
        }
    }

    /// An agent's `git clean` removes the run's files, without which it cannot be seen or cancelled.
    fn restore_log(&mut self) -> Result<bool> {
        let id = &self.record.id;
        let is_removed = !self.runs.log_path(id).exists() && self.place.workspace.is_dir();
        if is_removed {
            self.log.file = self.runs.restore_log(id, &self.log.file)?;
        }
        Ok(is_removed)
    }

    pub(super) fn save(&mut self) -> Result<()> {
        self.restore_log()?;
        self.runs.save(&mut self.record, |_| {})
    }

    pub(super) fn warn(&mut self, message: String) -> Result<()> {
        self.record.warnings.push(message.clone());
        self.log.add(RunEvent::Error { message, fatal: false })
    }

    /// A cancellation, or the end of the run's time.
    pub(super) fn interruption(&mut self) -> Option<Ending> {
        let is_due = self.checked.elapsed() > CANCEL_CHECK;
        if is_due {
            self.checked = Instant::now();
            // A fault here comes up again at the next save.
            if self.restore_log().unwrap_or_default() {
                let _ = self.save();
            }
        }
        if self.record.status == Status::Cancelled
            || self.interrupted.load(Ordering::Relaxed)
            || (is_due && self.runs.is_cancelled(&self.record.id))
        {
            return Some(Ending::Cancelled);
        }
        let limit = self.record.spec.limits.max_seconds?;
        (self.started?.elapsed().as_secs_f64() >= limit)
            .then(|| Ending::Stopped(Cause::TimeLimit, format!("reached the limit of {limit} s")))
    }

    /// The limit that keeps the agent from going on.
    pub(super) fn exhaustion(&self, needs_another_reply: bool) -> Option<Ending> {
        let Record { spec, turns, cost_usd, .. } = &self.record;
        if spec.limits.max_cost_usd.zip(cost_usd.0).is_some_and(|(limit, cost)| cost >= limit) {
            return Some(Ending::Stopped(Cause::CostLimit, self.cost_reason()));
        }
        let limit = spec.limits.max_turns.filter(|limit| needs_another_reply && turns >= limit)?;
        let reason = format!("reached the limit of {}", count(limit as usize, "turn"));
        Some(Ending::Stopped(Cause::TurnLimit, reason))
    }

    pub(super) fn cost_reason(&self) -> String {
        format!(
            "reached the limit of ${}",
            self.record.spec.limits.max_cost_usd.unwrap_or_default()
        )
    }
}
