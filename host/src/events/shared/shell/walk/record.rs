//! Enters what the walk finds in the call's effects.

use std::path::{Path, PathBuf};

use super::super::programs::Files;
use super::super::unknown::{UNSEEN, is_sure};
use super::super::{Dialect, is_among, is_glob, powershell, program_name};
use super::status::Weight;
use super::{Context, Output, Walk};
use crate::events::effects::{Change, Details, Invocation};
use crate::events::path;

/// What is in `/dev` and keeps nothing. A disk is a file like any other.
const STREAMS: &str = "null zero full random urandom stdin stdout stderr tty fd pts tcp udp";

impl Walk<'_> {
    pub(super) fn invocation(&mut self, argv: &[String], input: Option<&str>, context: Context) {
        let exported = self.scope.exported().filter(|_| self.fuel > 0);
        let exported: usize = exported.map(|(_, value)| self.unknowns.length(value)).sum();
        let has_fuel = self.spend(exported + input.map_or(0, str::len));
        let written = |text: &str| self.unknowns.as_written(text);
        let env = self.scope.exported().filter(|_| has_fuel);
        let details = Details {
            env: env.map(|(name, value)| (name.to_owned(), written(value))).collect(),
            input: input.filter(|text| !text.contains(UNSEEN)).map(written),
            piped: context.output == Output::Piped,
            redirected: context.output == Output::Redirected,
            shows_status: context.shows_status,
        };
        let words = argv.iter().filter(|word| *word != UNSEEN).map(|word| written(word));
        let cwd = written(&self.scope.cwd);
        let invocation = Invocation { argv: words.collect(), cwd: cwd.into(), details };
        let like = (context.dialect == Dialect::PowerShell).then(|| powershell::like(&argv[0]));
        let weight = Weight::of(like.flatten().unwrap_or(program_name(&argv[0])));
        self.statuses.push((weight.min(context.weight), context.shows_status));
        self.effects.unread |= !is_sure(&argv[0]) || !is_sure(&self.scope.cwd);
        if !invocation.argv.is_empty() {
            self.effects.invocations.push(invocation);
        }
    }

    /// The file that a word names. What is unknown in it stays as written, if its start is known.
    pub(super) fn file(&self, word: &str) -> Option<PathBuf> {
        let written = self.unknowns.as_written(word);
        let may_climb = !is_sure(word) && written.contains("..");
        if word.is_empty() || word.contains(UNSEEN) || may_climb || !self.is_anchored(word) {
            return None;
        }
        let path = path::clean(&Path::new(&*self.scope.cwd).join(written));
        let device = path.strip_prefix("/dev").ok().and_then(|rest| rest.iter().next()?.to_str());
        (!device.is_some_and(|device| is_among(device, STREAMS))).then_some(path)
    }

    pub(super) fn read(&mut self, word: &str) {
        self.effects.reads.extend(self.file(word));
    }

    /// Gives the file's path, if it is one file and known in full.
    pub(super) fn write(&mut self, word: &str) -> Option<PathBuf> {
        let path = self.written(word)?;
        self.effects.writes.push(path.clone());
        Some(path).filter(|_| is_sure(word) && !word.contains('*'))
    }

    fn written(&mut self, word: &str) -> Option<PathBuf> {
        self.effects.unread |= !is_sure(word) || !self.is_anchored(word);
        let path = self.file(word)?;
        if is_glob(word) {
            self.scripts.clear();
        }
        self.scripts.remove(&path);
        Some(path)
    }

    /// Records the text that a file gets, where the line spells it out.
    pub(super) fn fill(&mut self, path: PathBuf, text: &str, appends: bool) {
        if text.contains(UNSEEN) || !self.spend(text.len()) {
            return;
        }
        if !appends {
            self.scripts.insert(path.clone(), text.to_owned());
        }
        let new = self.unknowns.as_written(text);
        self.effects.changes.push(Change { path, old: appends.then(String::new), new });
    }

    pub(super) fn files(&mut self, files: Files) {
        self.effects.unread |= files.unread;
        files.reads.iter().for_each(|word| self.read(word));
        for word in &files.writes {
            if let (Some(path), Some((text, appends))) = (self.write(word), &files.text) {
                self.fill(path, text, *appends);
            }
        }
        for word in &files.removes {
            if let Some(path) = self.written(word) {
                self.effects.remove(path);
            }
        }
    }
}
