//! Streams one recorded session with its subagents, and plays it to a host in the session's own workspace.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Reader, compressed, files};
use crate::Host;
use crate::events::lines::JsonLines;
use crate::events::{Event, Verdict};
use crate::store::Folders;

/// The events of one file. What cannot be read is an item of its own.
struct Events {
    file: PathBuf,
    /// `None` at the end.
    lines: Option<JsonLines<Box<dyn Read>>>,
    reader: Reader,
    ready: std::vec::IntoIter<Event>,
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
            lines: Some(JsonLines::new(source.with_context(|| cannot_read(file))?).or_document()),
            file: file.to_owned(),
            reader: Reader::default(),
            ready: Vec::new().into_iter(),
        })
    }

    /// Reads lines until an event is ready, or the file is at its end.
    fn fill(&mut self) -> Result<()> {
        while let Some(lines) = self.lines.as_mut().filter(|_| self.ready.len() == 0) {
            match lines.next() {
                Some(Ok(line)) => {
                    let events = line.value.and_then(|value| self.reader.read(value));
                    let place = || format!("{}: line {}", self.file.display(), line.number);
                    self.ready = events.with_context(place)?.into_iter();
                }
                end => {
                    (self.lines, self.ready) = (None, self.reader.finish().into_iter());
                    end.transpose().with_context(|| cannot_read(&self.file))?;
                }
            }
        }
        Ok(())
    }
}

/// A file of events, a transcript or a job's log. A subagent's own transcript is played whole, where it began.
pub struct Session {
    main: Events,
    subagent: Option<Events>,
    /// The subagents that are yet to begin, the latest first.
    waiting: Vec<(Timestamp, PathBuf)>,
    unread_by_subagents: usize,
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
        Ok(Self { main, subagent: None, waiting, unread_by_subagents: 0 })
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

    fn read(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(subagent) = &mut self.subagent {
                subagent.fill()?;
                if let Some(event) = subagent.ready.next() {
                    return Ok(Some(event));
                }
                self.unread_by_subagents += subagent.reader.recording.unread_calls;
                self.subagent = None;
            }
            self.main.fill()?;
            let next = self.main.ready.as_slice().first();
            let is_due = |(began, _): &mut (Timestamp, PathBuf)| {
                next.is_none_or(|event| event.origin.time > Some(*began))
            };
            match self.waiting.pop_if(is_due) {
                Some((_, file)) => self.subagent = Some(Events::open(&file)?),
                None => return Ok(self.main.ready.next()),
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
    pub fn new(host: Host) -> Self {
        Self { own: host.folders.clone(), host, has_moved: false }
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
