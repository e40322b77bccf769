//! A project's folder of runs.
//!
//! A supervisor holds a lock on its log for as long as it lives. So a run is known to be stale
//! without trusting a pid, which the system may have given to another process.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Seek};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::TICK;
use super::record::{Ending, FORMAT_VERSION, JobRecord, Status};
use crate::store::{Folders, disk};
use crate::{limits, text};

/// Longer than a supervisor takes to end its agent.
const CANCEL_PATIENCE: Duration = Duration::from_secs(30);

pub struct JobStore {
    folder: PathBuf,
}

impl JobStore {
    pub fn of(folders: &Folders) -> Self {
        Self { folder: folders.harness_dir.join("runs") }
    }

    fn record_path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    pub fn log_path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.jsonl"))
    }

    /// Makes the folder, which an agent's `git clean` may also have removed, and locks it.
    fn lock(&self) -> Result<File> {
        let lock = || {
            fs::create_dir_all(&self.folder)?;
            let folder = File::open(&self.folder)?;
            folder.lock()?;
            let ignore = self.folder.join(".gitignore");
            if ignore.symlink_metadata().is_err() {
                disk::create(&ignore, b"*\n")?;
            }
            io::Result::Ok(folder)
        };
        lock().with_context(|| format!("cannot keep runs in {}", self.folder.display()))
    }

    fn write(&self, record: &JobRecord) -> Result<()> {
        let path = self.record_path(&record.id);
        disk::replace_private(&path, (serde_json::to_string_pretty(record)? + "\n").as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn new_log(&self, id: &str) -> Result<File> {
        let path = self.log_path(id);
        let log =
            disk::open_private(&path, OpenOptions::new().read(true).append(true).create_new(true))
                .with_context(|| format!("cannot write {}", path.display()))?;
        log.lock()?;
        Ok(log)
    }

    /// Stores a new run, and gives its log, locked.
    pub fn create(&self, record: &JobRecord) -> Result<File> {
        let _lock = self.lock()?;
        let log = self.new_log(&record.id)?;
        self.write(record)?;
        Ok(log)
    }

    /// Writes a log that was removed anew, from the file that is still open.
    pub fn restore_log(&self, id: &str, mut removed: &File) -> Result<File> {
        let _lock = self.lock()?;
        let mut log = self.new_log(id)?;
        removed.rewind()?;
        io::copy(&mut removed, &mut log).context("cannot restore the run's log")?;
        Ok(log)
    }

    /// Stores the supervisor's record, into which a cancellation is taken first. `before_write`
    /// sees the status that stands.
    pub fn save(
        &self,
        record: &mut JobRecord,
        before_write: impl FnOnce(&JobRecord),
    ) -> Result<()> {
        let _lock = self.lock()?;
        if self.is_cancelled(&record.id) {
            record.end(Ending::Cancelled);
        }
        before_write(record);
        self.write(record)
    }

    pub fn is_cancelled(&self, id: &str) -> bool {
        self.stored(id).is_ok_and(|record| record.status == Status::Cancelled)
    }

    pub fn is_alive(&self, id: &str) -> bool {
        let path = self.log_path(id);
        path.is_file()
            && File::open(path)
                .is_ok_and(|log| matches!(log.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn stored(&self, id: &str) -> Result<JobRecord> {
        let path = self.record_path(id);
        let read = || {
            let value: Value =
                serde_json::from_str(&text::decode(&disk::read(&path, limits::EVENT)?))?;
            ensure!(
                value["version"].as_u64().is_none_or(|version| version <= FORMAT_VERSION.into()),
                "it is from a later harness-host; upgrade to read it"
            );
            Ok(JobRecord { id: id.to_owned(), ..serde_json::from_value(value)? })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn read(&self, id: &str) -> Result<JobRecord> {
        let record = self.stored(id)?;
        if !record.status.is_open() || self.is_alive(id) {
            return Ok(record);
        }
        // It may have finished since it was read.
        let record = self.stored(id)?;
        Ok(if record.status.is_open() {
            JobRecord { status: Status::Stale, ..record }
        } else {
            record
        })
    }

    fn ids(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", self.folder.display()))?,
        };
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let ids = names.filter_map(|name| Some(name.strip_suffix(".json")?.to_owned()));
        Ok(ids.filter(|id| id.starts_with("run_")).collect())
    }

    /// The records, newest first, and why the others cannot be read.
    pub fn list(&self) -> Result<(Vec<JobRecord>, Vec<anyhow::Error>)> {
        let (mut records, mut faults) = (Vec::new(), Vec::new());
        for id in self.ids()? {
            match self.read(&id) {
                Ok(record) => records.push(record),
                Err(fault) => faults.push(fault),
            }
        }
        records.sort_by_key(|record| std::cmp::Reverse(record.created_at));
        Ok((records, faults))
    }

    /// The one id that `part` is, begins or ends.
    pub fn find(&self, part: &str) -> Result<String> {
        let mut ids = self.ids()?;
        ids.retain(|id| !part.is_empty() && (id.starts_with(part) || id.ends_with(part)));
        match ids.len() {
            0 => bail!("there is no run `{part}` here; `harness-host jobs` lists them"),
            1 => Ok(ids.remove(0)),
            count => bail!("`{part}` fits {count} runs; give more of the id"),
        }
    }

    /// Marks the run, which its supervisor sees, and returns when its processes are gone.
    pub fn cancel(&self, id: &str) -> Result<JobRecord> {
        let lock = self.lock()?;
        let mut record = self.stored(id)?;
        if record.status.is_open() {
            record.end(Ending::Cancelled);
            self.write(&record)?;
        }
        drop(lock);
        ensure!(record.status == Status::Cancelled, "{id} has already ended as {}", record.status);
        let asked = Instant::now();
        while self.is_alive(id) {
            if asked.elapsed() > CANCEL_PATIENCE {
                // The lock is held, so the pid is still the supervisor's. Its keeper does the rest.
                let pid = self.stored(id)?.pid.try_into().ok().and_then(Pid::from_raw);
                kill_process(pid.context("the record has no pid")?, Signal::KILL)
                    .with_context(|| format!("cannot end the supervisor of {id}"))?;
                break;
            }
            std::thread::sleep(TICK);
        }
        self.read(id)
    }
}
