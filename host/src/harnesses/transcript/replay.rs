//! Streams one recorded session with its subagents, and plays it to a host in the session's own workspace.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::lines::Lines;
use super::{Reader, Tokens, compressed, files};
use crate::Host;
use crate::events::{Event, Verdict};
use crate::store::Folders;

/// The events of one file. What cannot be read is an item of its own.
struct Events {
    file: PathBuf,
    /// `None` at the end.
    lines: Option<Lines>,
    reader: Reader,
    /// Each with what had been spent by then.
    ready: VecDeque<(Event, Tokens)>,
    spent: Tokens,
}

fn cannot_read(file: &Path) -> String {
    format!("cannot read {}", file.display())
}

impl Events {
    fn open(file: &Path) -> Result<Self> {
        let source = if file == Path::new("-") {
            compressed::plain(io::stdin())
        } else {
            File::open(file).and_then(compressed::plain)
        };
        Ok(Self {
            lines: Some(source.and_then(Lines::new).with_context(|| cannot_read(file))?),
            file: file.to_owned(),
            reader: Reader::default(),
            ready: VecDeque::new(),
            spent: Tokens::default(),
        })
    }

    /// Reads lines until an event is ready, or the file is at its end.
    fn fill(&mut self) -> Result<()> {
        while let Some(lines) = self.lines.as_mut().filter(|_| self.ready.is_empty()) {
            match lines.next(&self.reader.parser) {
                Ok(Some(line)) => {
                    let events = line.value.and_then(|value| self.reader.read(value));
                    let place = || format!("{}: line {}", self.file.display(), line.number);
                    self.make_ready(events.with_context(place)?);
                }
                end => {
                    let events = self.reader.finish();
                    self.make_ready(events);
                    self.lines = None;
                    end.with_context(|| cannot_read(&self.file))?;
                }
            }
        }
        Ok(())
    }

    fn make_ready(&mut self, events: Vec<Event>) {
        let mut spent = self.reader.recording.spent_at.iter().copied();
        self.ready.extend(events.into_iter().map(|it| (it, spent.next().unwrap_or_default())));
    }

    fn pop(&mut self) -> Option<Event> {
        let (event, spent) = self.ready.pop_front().unzip();
        self.spent = spent.unwrap_or(self.reader.recording.spent);
        event
    }
}

/// A file of events, a transcript or a job's log. A subagent's own transcript is played whole, where it began.
pub struct Session {
    main: Events,
    subagent: Option<Events>,
    /// The subagents that are yet to begin, the latest first.
    waiting: Vec<(Timestamp, PathBuf)>,
    unread_by_subagents: usize,
    spent_by_subagents: Tokens,
}

impl Session {
    /// `-` is stdin.
    pub fn open(file: &Path) -> Result<Self> {
        let mut main = Events::open(file)?;
        let subagents = files::subagents_of(file).into_iter();
        let mut waiting: Vec<_> =
            subagents.map(|file| (files::began(&file).unwrap_or(Timestamp::MAX), file)).collect();
        waiting.sort_by(|a, b| b.cmp(a));
        main.reader.recording.has_subagent_files = !waiting.is_empty();
        let spent_by_subagents = Tokens::default();
        Ok(Self { main, subagent: None, waiting, unread_by_subagents: 0, spent_by_subagents })
    }

    /// The harness whose transcript this is, once an event has been read.
    pub fn harness(&self) -> Option<&'static str> {
        self.main.reader.harness()
    }

    /// The folder in which a transcript's session began.
    pub fn first_cwd(&self) -> Option<&Path> {
        self.main.reader.first_cwd()
    }

    /// How many calls so far could not be turned into events.
    pub fn unread_calls(&self) -> usize {
        self.main.reader.recording.unread_calls + self.unread_by_subagents
    }

    /// The tokens that all its agents had spent at the last event, or at the end.
    pub fn spent(&self) -> Tokens {
        let by_subagent = self.subagent.as_ref().map(|it| it.spent).unwrap_or_default();
        self.main.spent + self.spent_by_subagents + by_subagent
    }

    fn read(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(subagent) = &mut self.subagent {
                subagent.fill()?;
                if let Some(event) = subagent.pop() {
                    return Ok(Some(event));
                }
                self.unread_by_subagents += subagent.reader.recording.unread_calls;
                self.spent_by_subagents = self.spent_by_subagents + subagent.spent;
                self.subagent = None;
            }
            self.main.fill()?;
            let next = self.main.ready.front();
            let is_due = |(began, _): &mut (Timestamp, PathBuf)| {
                next.is_none_or(|(event, _)| event.origin.time > Some(*began))
            };
            match self.waiting.pop_if(is_due) {
                Some((_, file)) => self.subagent = Some(Events::open(&file)?),
                None => return Ok(self.main.pop()),
            }
        }
    }
}

impl Iterator for Session {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// A host that replays one session after another, under the configuration that it was opened with.
pub struct Player {
    host: Host,
    own: Arc<Folders>,
    has_moved: bool,
}

impl Player {
    pub fn new(mut host: Host) -> Self {
        host.take_disk_as_still();
        Self { own: host.folders.clone(), host, has_moved: false }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn workspace(&self) -> &Path {
        &self.host.folders.workspace
    }

    /// Forgets the session before.
    pub fn begin(&mut self) {
        self.host.forget();
        if std::mem::take(&mut self.has_moved) {
            self.host.replay_in(self.own.clone());
        }
    }

    pub fn play(&mut self, session: &Session, event: &Event) -> Verdict {
        if let Some(cwd) = session.first_cwd().filter(|cwd| !self.has_moved && cwd.is_absolute()) {
            self.host.replay_in(Arc::new(self.folders_around(cwd)));
            self.has_moved = true;
        }
        if self.host.options.harness.as_deref() != session.harness() {
            self.host.options.harness = session.harness().map(str::to_owned);
        }
        self.host.handle(event)
    }

    /// A folder that is gone, or was on another machine, is taken for the workspace itself.
    fn folders_around(&self, cwd: &Path) -> Folders {
        let found = cwd.canonicalize().ok().and_then(|cwd| {
            Folders::new(Some(Folders::find_workspace(&cwd)), None, Some(&self.own.home)).ok()
        });
        let (workspace, repository) = found.map_or_else(
            || (cwd.to_owned(), cwd.to_owned()),
            |found| (found.workspace, found.repository),
        );
        Folders { repository, ..self.own.moved_to(workspace) }
    }
}
