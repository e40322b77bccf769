//! Looks at the projects before and after an agent's shell line.

use harness_policy::{Finding, Result, ToolCall, Verdict, state};
use serde::{Deserialize, Serialize};

use super::change::{self, Change, Since};
use super::sighting::{Sighting, Suspicion};
use super::{Hold, MOST_AT_ONCE, Watch, file_name, key};
use crate::projects::{self, Folder};
use crate::session::{self, Memory};
use crate::standing::{Next, Standing};
use crate::{Gates, guard, router};

/// A line with one of these may leave the branch.
pub const BRANCH_WORDS: [&str; 2] = ["git switch", "git checkout"];
const DECIDING_WORDS: [&str; 5] = ["approve", "gates accept", "gates reject", "gates set", RECORDS];
const RECORDS: &str = "harness/gates";
/// Half of what a policy may remember.
const MOST_BYTES: usize = 512 << 10;
/// Enough of a line to tell what it is about.
const LINE_BYTES: usize = 256 << 10;

#[derive(Default, Deserialize, Serialize)]
pub struct Looks {
    /// The line that is running, and the projects as they were before it.
    line: String,
    before: Vec<Sighting>,
    /// The changes that the session has heard of.
    told: Vec<String>,
}

/// What a line has in it that is after Phase files or decisions, wherever it finds them.
pub fn words(settings: &Gates) -> impl Iterator<Item = String> {
    let values = settings.lifecycle.positions().map(|it| settings.lifecycle.value(it));
    let others = ["_Phase", "/Projects", "human_gates"].into_iter().chain(DECIDING_WORDS);
    values.chain(others.map(str::to_owned))
}

fn line(call: &ToolCall) -> &str {
    let line = call.command.as_deref().unwrap_or_default();
    &line[..line.floor_char_boundary(LINE_BYTES)]
}

/// Whether a decision that appears while the line runs is the line's own work.
fn may_decide(call: &ToolCall) -> bool {
    let line = line(call);
    let words: Vec<_> =
        line.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).collect();
    let is_for_people = |word: &&str| matches!(*word, "approve" | "accept" | "reject" | "set");
    let mut starts = words.iter().enumerate().filter(|(_, word)| **word == "gates");
    let runs_gates = line.contains("harness-host") && words.contains(&"gates");
    starts.any(|(at, _)| words[at + 1..].iter().take(2).any(is_for_people))
        || (runs_gates && words.contains(&"approve"))
        || (line.contains(RECORDS) && call.has_unread_parts())
}

fn runs_git(call: &ToolCall, verbs: &[&str]) -> bool {
    let git = call.invocations.iter().filter(|run| run.program() == "git");
    git.flat_map(|run| run.arguments()).any(|word| verbs.contains(&word.as_str()))
}

fn may_switch(call: &ToolCall) -> bool {
    runs_git(call, &["switch", "checkout"])
}

impl Watch<'_> {
    /// A later switch of branch is told from a loss by the branch that the project was last on.
    fn follow_head(&self, folder: &Folder) -> Result<()> {
        let Ok(Some(seen)) = self.load(&file_name(folder, &self.cx.workspace)) else {
            return Ok(());
        };
        let is_same = matches!(change::since(self.settings, self.cx, &seen), Since::Same);
        if is_same && seen.head != self.head() {
            self.save(&Sighting { head: self.head(), ..seen })?;
        }
        Ok(())
    }

    /// Where the line speaks of projects, remembers them as they are, waiting or not.
    pub fn before(&self, call: &ToolCall) -> Result<()> {
        let (settings, line) = (self.settings, line(call));
        if may_switch(call) {
            self.sighted(MOST_AT_ONCE).iter().try_for_each(|folder| self.follow_head(folder))?;
        }
        let is_in_project = |path: &String| Folder::of(self.cx, path).is_some();
        let speaks_of_projects = words(settings).any(|word| line.contains(&word))
            || call.writes.iter().any(is_in_project);
        if self.folder.is_none() || !speaks_of_projects {
            return Ok(());
        }
        self.survey()?;
        let suspicion = if may_decide(call) { Suspicion::Deciding } else { Suspicion::Shell };
        let brings_commits =
            may_switch(call) || runs_git(call, &["pull", "merge", "rebase", "reset"]);
        let (mut folders, own) = (projects::folders(self.cx), session::folders(self.cx));
        folders.sort_by_key(|folder| !own.contains(folder) && !line.contains(&folder.slug));
        let sight = |folder: &Folder| {
            if let Some(seen) = self.load(&file_name(folder, &self.cx.workspace)).ok()? {
                return (suspicion == Suspicion::Deciding).then_some(seen);
            }
            if let Some(hold) = self.hold(folder).filter(Hold::stops_work) {
                return Some(hold.seen);
            }
            // What git brings to a project that does not wait is somebody's committed work.
            let project = folder.open(settings).filter(|_| !brings_commits)?;
            let standing = Standing::of(settings, self.cx, &project).ok()?;
            Sighting::of(settings, self.cx, &project, &standing)
                .filter(|_| standing.next != Next::Complete)
        };
        let (mut memory, mut bytes) = (state::load::<Memory>(), 0);
        let fits = |seen: &Sighting| {
            bytes += [&seen.phase_text, &seen.approvals_text]
                .into_iter()
                .flatten()
                .map(String::len)
                .sum::<usize>();
            bytes < MOST_BYTES
        };
        let seen = folders.iter().filter_map(sight).take(MOST_AT_ONCE).take_while(fits);
        memory.looks.before = seen.map(|seen| Sighting { suspicion, ..seen }).collect();
        memory.looks.line = key(line);
        state::save(&memory)
    }

    /// Brings a sighting up to date with a project that gives no cause for alarm.
    fn catch_up(
        &self,
        seen: &Sighting,
        since: &Since,
        was_suspect: bool,
        may_switch: bool,
    ) -> Result<()> {
        let folder = &seen.folder;
        match since {
            Since::Decided => self.forget(folder, &seen.workspace).and(self.renew(folder)),
            _ if !self.is_here(seen) => Ok(()),
            Since::Same if seen.waits.is_none() => self.forget(folder, &seen.workspace),
            Since::Same if !was_suspect && may_switch => self.follow_head(folder),
            Since::Same if !was_suspect => Ok(()),
            Since::Left => {
                // Routing spends the approval that the project has left behind.
                if let Some(project) = folder.open(self.settings) {
                    router::route(self.settings, self.cx, &project);
                }
                Ok(())
            }
            _ => self.renew(folder),
        }
    }

    /// Tells each change once. Where nothing changed, it writes nothing and starts no git.
    pub fn after(&self, call: &ToolCall) -> Result<Verdict> {
        let mut memory: Memory = state::load();
        let (looks, line) = (&mut memory.looks, line(call));
        let is_awaited = !looks.before.is_empty() && looks.line == key(line);
        let before = if is_awaited { std::mem::take(&mut looks.before) } else { Vec::new() };
        let mut folders = self.sighted(MOST_AT_ONCE);
        folders.extend(session::folders(self.cx));
        folders.extend(before.iter().map(|seen| seen.folder.clone()));
        if self.folder.is_none() {
            folders.extend(self.watched().into_iter().take(MOST_AT_ONCE));
        }
        // The guard has judged what the call spelt out.
        let (judged, may_switch) = (guard::spelt_out(self.cx, call), may_switch(call));
        let (mut told, mut findings, mut stops_work) = (Vec::new(), Vec::new(), false);
        for folder in &folders {
            let seen = before.iter().find(|seen| seen.folder == *folder).cloned();
            let Some(mut seen) = seen.or_else(|| self.sighting(folder)) else { continue };
            let (is_here, was_suspect) = (self.is_here(&seen), seen.suspicion > Suspicion::None);
            // The project's own records may be older than a person's edit.
            if is_here && !was_suspect && seen.phase_text.is_some() && !judged.contains(folder) {
                seen.suspicion = Suspicion::Shell;
            }
            let change = match change::since(self.settings, self.cx, &seen) {
                Since::Changed(change) => change,
                since => {
                    self.catch_up(&seen, &since, was_suspect, may_switch)?;
                    continue;
                }
            };
            let hold = Hold { seen, change, elsewhere: None };
            told.push(key(&format!("{} {}", hold.seen.nonce, hold.finding(self.cx).message)));
            if told.last().is_some_and(|it| looks.told.contains(it)) && !may_switch {
                continue;
            }
            match self.explain(hold.seen, hold.change) {
                Some(hold) if hold.elsewhere.is_none() => {
                    if is_here && hold.change != Change::LostTodo {
                        self.save(&hold.seen)?;
                    }
                    stops_work |= hold.stops_work();
                    findings.push(hold.finding(self.cx));
                }
                None if is_here => self.renew(folder)?,
                _ => {}
            }
        }
        if is_awaited || told != looks.told {
            looks.told = told;
            state::save(&memory)?;
        }
        Ok(alarm(findings, stops_work))
    }
}

fn alarm(findings: Vec<Finding>, stops_work: bool) -> Verdict {
    let Some(first) = findings.first() else { return Verdict::pass() };
    let verdict = if stops_work { Verdict::block(first.clone()) } else { Verdict::pass() };
    let notice = findings.iter().take(5).map(crate::packet::sentence).collect::<Vec<_>>();
    Verdict { findings, ..verdict }.notice(notice.join("\n"))
}
