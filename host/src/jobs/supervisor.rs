//! Takes a run from queued to a final status, whatever goes wrong on the way.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::attempt::{Outcome, attempt};
use super::event::JobEvent;
use super::log::{Log, LogLine};
use super::record::{Cause, Ending, JobRecord, Status};
use super::store::JobStore;
use super::verify::verify;
use super::{TICK, keeper};
use crate::store::Folders;
use crate::text::count;
use crate::wiki::Wiki;

/// How often the stored record is read for a cancellation.
const CANCEL_CHECK: Duration = Duration::from_millis(100);

pub struct Supervisor<'a> {
    pub(super) folders: &'a Folders,
    pub(super) record: JobRecord,
    pub(super) log: Log<'a>,
    jobs: JobStore,
    interrupted: Arc<AtomicBool>,
    started: Option<Instant>,
    checked: Instant,
}

/// `log` is the run's, locked. `watcher` sees each event as it is logged.
pub fn supervise(
    folders: &Folders,
    record: JobRecord,
    log: File,
    watcher: &mut dyn FnMut(&LogLine),
) -> Result<JobRecord> {
    let mut watcher = |entry: &LogLine| watcher(entry);
    let mut supervisor = Supervisor {
        folders,
        log: Log::new(log, &record.id, &mut watcher),
        record: JobRecord { pid: std::process::id(), ..record },
        jobs: JobStore::of(folders),
        interrupted: Arc::default(),
        started: None,
        checked: Instant::now(),
    };
    let ending = catch_unwind(AssertUnwindSafe(|| supervisor.work()))
        .unwrap_or_else(|_| Err(anyhow!("the supervisor crashed")))
        .unwrap_or_else(|error| Ending::Stopped(Cause::Supervisor, format!("{error:#}")));
    supervisor.record.end(ending);
    let _ = supervisor.restore_log();
    supervisor.jobs.save(&mut supervisor.record, |record| {
        // The status must be stored even when the log is what failed.
        let failure = record.reason.clone().filter(|_| record.status == Status::Failed);
        let events = failure.map(|message| JobEvent::Error { message, fatal: true }).into_iter();
        let _ = events.chain([record.done_event()]).try_for_each(|event| supervisor.log.add(event));
    })?;
    Ok(supervisor.record)
}

impl Supervisor<'_> {
    fn work(&mut self) -> Result<Ending> {
        self.interrupted = keeper::interruption()?;
        self.save()?;
        let Some(report) = &self.record.wiki else { return self.attempts() };
        let wiki = Wiki::at(self.folders, &report.folder)?;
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
        let (mut ahead, _) = self.jobs.list()?;
        ahead.retain(|other| {
            other.created_at < self.record.created_at
                && other.status.is_open()
                && other.wiki.as_ref().is_some_and(|other| other.folder == wiki.folder)
        });
        while self.interruption().is_none() {
            ahead.retain(|other| self.jobs.is_alive(&other.id));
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
                Outcome::End(Ending::Finished) => return verify(self),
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
            self.log.add(JobEvent::Error { message, fatal: false })?;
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
        let is_removed = !self.jobs.log_path(id).exists() && self.folders.workspace.is_dir();
        if is_removed {
            self.log.file = self.jobs.restore_log(id, &self.log.file)?;
        }
        Ok(is_removed)
    }

    pub(super) fn save(&mut self) -> Result<()> {
        self.restore_log()?;
        self.jobs.save(&mut self.record, |_| {})
    }

    pub(super) fn warn(&mut self, message: String) -> Result<()> {
        self.record.warnings.push(message.clone());
        self.log.add(JobEvent::Error { message, fatal: false })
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
            || (is_due && self.jobs.is_cancelled(&self.record.id))
        {
            return Some(Ending::Cancelled);
        }
        let limit = self.record.spec.limits.max_seconds?;
        (self.started?.elapsed().as_secs_f64() >= limit)
            .then(|| Ending::Stopped(Cause::TimeLimit, format!("reached the limit of {limit} s")))
    }

    /// The limit that keeps the agent from going on.
    pub(super) fn exhaustion(&self, needs_another_reply: bool) -> Option<Ending> {
        let JobRecord { spec, turns, cost_usd, .. } = &self.record;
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
