//! The journal as OpenTelemetry log records.

mod address;
mod collector;
mod environment;
mod proto;
mod records;

use std::io::{BufWriter, Write};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use self::collector::Collector;
use self::proto::{Request, Resource};
use self::records::Batch;
use super::selection::{Readers, Selection, warn_of};
use crate::cli::output;
use crate::store::disk;
use crate::store::journal::{Journal, Reader, Record, Sent};
use crate::text::count;

/// How long one export waits for another to the same collector.
const LOCK_WAIT: Duration = Duration::from_secs(60);

/// One request a line, as a collector's file receiver reads them.
pub fn print(selection: &Selection, with_commands: bool) -> Result<()> {
    let mut batch = Batch::new(selection, with_commands, environment::max_records()?);
    let (resource, mut out) = (environment::resource()?, BufWriter::new(std::io::stdout().lock()));
    let mut flush = |batch: &mut Batch| match batch.take() {
        records if records.is_empty() => Ok(()),
        records => output::json_line(&mut out, &Request::new(&resource, records)),
    };
    selection.read(&mut Readers::new(), |journal, line, position| {
        batch.add(journal, line, position);
        if batch.is_full() {
            flush(&mut batch)?;
        }
        Ok(())
    })?;
    flush(&mut batch)?;
    Ok(out.flush()?)
}

struct Export<'a> {
    selection: &'a Selection,
    collector: Collector,
    resource: Resource,
    batch: Batch<'a>,
    taken: usize,
    rejected: usize,
    passed_over: usize,
}

/// Sends what the collector has not had. False where some of that will never reach it.
pub fn post(selection: &Selection, address: &str, with_commands: bool) -> Result<bool> {
    let mut export = Export {
        selection,
        collector: Collector::at(address)?,
        resource: environment::resource()?,
        batch: Batch::new(selection, with_commands, environment::max_records()?),
        taken: 0,
        rejected: 0,
        passed_over: 0,
    };
    let name = export.collector.name.clone();
    let lock = selection.folders.state_dir.join("locks").join(disk::key([name.as_bytes()]));
    let _lock = disk::lock_within(&lock, LOCK_WAIT)
        .with_context(|| format!("cannot lock {} for this export", lock.display()))?;

    // All are opened before any is sent, so that each keeps its lines while the collector is down.
    let (mut journals, mut is_complete) = (Vec::new(), true);
    for journal in selection.journals()? {
        let opened = Sent::open(&journal, &name);
        let Ok((sent, has_lost)) = opened.inspect_err(|error| output::error(&format!("{error:#}")))
        else {
            is_complete = false;
            continue;
        };
        if has_lost {
            let folder = journal.folder().display();
            output::warn(&format!("files in {folder} were removed before all in them was sent"));
        }
        is_complete &= !has_lost;
        journals.push((journal, sent));
    }
    let done = journals.iter_mut().try_for_each(|(journal, sent)| export.send_new(journal, sent));
    if export.passed_over > 0 {
        output::say(&format!("passed over {} for good", count(export.passed_over, "earlier line")));
    }
    match export.taken {
        0 if done.is_err() || export.rejected > 0 || journals.is_empty() && !is_complete => {}
        0 => output::say(&format!("nothing new for {name}")),
        taken => output::say(&format!("sent {} to {name}", count(taken, "record"))),
    }
    done.map(|()| is_complete && export.rejected == 0)
}

impl Export<'_> {
    fn send_new(&mut self, journal: &Journal, sent: &mut Sent) -> Result<()> {
        let mut damaged = 0;
        // From the start, as a leave that is new may be for a refusal that is not.
        Reader::new(journal.clone()).read(|line, position| {
            let entry = match &line {
                Record::Entry(entry, _) if journal.is_shared => Some(entry.clone()),
                _ => None,
            };
            let workspace = entry.as_ref().map(|entry| entry.workspace.as_path());
            if sent.has(workspace, position)
                || entry.as_ref().is_some_and(|it| !self.selection.has_project(journal, it))
            {
                return Ok(());
            }
            match line {
                Record::Damaged => damaged += 1,
                Record::OfLaterVersion => {
                    self.flush(sent)?;
                    bail!(
                        "a later release has written in {}; export with that",
                        journal.folder().display()
                    )
                }
                line => self.passed_over += usize::from(!self.batch.add(journal, line, position)),
            }
            sent.advance(workspace, position);
            if self.batch.is_full() { self.flush(sent) } else { Ok(()) }
        })?;
        warn_of(journal, damaged, "damaged line");
        self.flush(sent)
    }

    /// The place is saved only once the collector has answered for all up to it.
    fn flush(&mut self, sent: &Sent) -> Result<()> {
        let (records, name) = (self.batch.take(), &self.collector.name);
        let number = records.len();
        if number > 0 {
            let outcome = (self.collector.send(&Request::new(&self.resource, records)))
                .with_context(|| {
                    format!("what is new waits for the next export, as {name} did not take it")
                })?;
            let rejected = usize::try_from(outcome.rejected_log_records).unwrap_or(0).min(number);
            let said = Some(outcome.error_message).filter(|it| !it.is_empty());
            if rejected > 0 {
                let (all, why) =
                    (count(number, "record"), said.as_deref().unwrap_or("it gave no reason"));
                output::error(&format!(
                    "{name} rejected {rejected} of {all}, which are not sent again: {why}"
                ));
            } else if let Some(said) = said {
                output::warn(&format!("{name} says: {said}"));
            }
            (self.taken, self.rejected) =
                (self.taken + number - rejected, self.rejected + rejected);
        }
        sent.save()
    }
}
