//! Looks at the projects before and after an agent's shell line.

use harness_policy::{Finding, Result, ToolCall, Verdict, repo, state};
use serde::{Deserialize, Serialize};

use super::change::{self, Change, Since};
use super::sighting::{Sighting, Suspicion};
use super::{Hold, MOST_AT_ONCE, Watch, file_name, key};
use crate::approvals::Approvals;
use crate::projects::{self, Folder};
use crate::session::{self, Memory};
use crate::standing::{Next, Standing};
use crate::{Gates, commands, guard, router, todos};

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

fn speaks_of_deciding(text: &str) -> bool {
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).collect();
    let is_for_people = |word: &&str| matches!(*word, "approve" | "accept" | "reject" | "set");
    let mut starts = words.iter().enumerate().filter(|(_, word)| **word == "gates");
    starts.any(|(at, _)| words[at + 1..].iter().take(2).any(is_for_people))
}

/// Whether a decision that appears while the line runs is the line's own work. The line's text
/// counts only where the host could not tell what is run.
fn may_decide(call: &ToolCall) -> bool {
    let line = line(call);
    let is_verb = |word: &String| {
        commands::all().into_iter().chain(todos::commands()).any(|it| it.name == *word)
    };
    // As where `xargs` or a variable supplies it.
    let hides_verb = |arguments: &[String]| {
        let mut rest = arguments.iter().skip_while(|word| *word != "gates");
        rest.next().is_some() && !rest.take(2).any(is_verb)
    };
    let decides = call.invocations.iter().any(|run| {
        speaks_of_deciding(&run.arguments().join(" "))
            || (hides_verb(run.arguments()) && line.contains("approve"))
    });
    decides || (call.has_unread_parts() && (speaks_of_deciding(line) || line.contains(RECORDS)))
}

fn runs_git(call: &ToolCall, verbs: &[&str]) -> bool {
    let git = call.invocations.iter().filter(|run| run.program() == "git");
    git.flat_map(|run| run.arguments()).any(|word| verbs.contains(&word.as_str()))
}

fn may_switch(call: &ToolCall) -> bool {
    runs_git(call, &["switch", "checkout"])
}

fn brings_commits(call: &ToolCall) -> bool {
    may_switch(call) || runs_git(call, &["pull", "merge", "rebase", "reset"])
}

impl Watch<'_> {
    /// Whether a change that only a person may make came in commits that the line did not make.
    fn came_in_commits(&self, call: &ToolCall, seen: &Sighting, change: &Change) -> bool {
        let path = match change {
            Change::AgentDecided => Approvals::path(self.cx, &seen.folder),
            Change::LostApprover => self.cx.absolute(&seen.phase_path),
            _ => return false,
        };
        let (paths, kept) = ([path], self.load(&file_name(&seen.folder, &seen.workspace)));
        let was_held = kept.ok().flatten().is_some_and(|it| it.suspicion > Suspicion::None);
        let edited = repo::Changes::around(&self.cx.workspace).within(&paths).with_ignored();
        !was_held
            && brings_commits(call)
            && !runs_git(call, &["commit"])
            && edited.list().is_ok_and(|it| it.is_empty())
    }

    /// A later switch of branch is told from a loss by the branch that the project was last on.
    fn follow_head(&self, folder: &Folder) -> Result<()> {
        let Ok(Some(seen)) = self.load(&file_name(folder, &self.cx.workspace)) else {
            return Ok(());
        };
        let is_same = matches!(change::since(self.settings, self.cx, &seen), Since::Same);
        if is_same && !seen.is_at_work() && seen.head != self.head() {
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
        let brings_commits = brings_commits(call);
        let (mut folders, own) = (projects::folders(self.cx), session::folders(self.cx));
        folders.sort_by_key(|folder| !own.contains(folder) && !line.contains(&folder.slug));
        let sight = |folder: &Folder| {
            let kept = self.load(&file_name(folder, &self.cx.workspace)).ok()?;
            if let Some(seen) = kept.filter(|it| !it.is_at_work()) {
                return (suspicion == Suspicion::Deciding).then_some(seen);
            }
            if let Some(hold) = self.hold(folder).filter(Hold::stops_work) {
                return Some(hold.seen);
            }
            // What git brings to a project that does not wait is somebody's committed work.
            let project = folder.open(settings).filter(|_| !brings_commits)?;
            let standing = Standing::of(settings, self.cx, &project).ok()?;
            self.sight(&project, &standing).filter(|_| standing.next != Next::Complete)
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
            Since::Decided if !self.is_here(seen) => {
                self.renew(folder).and(self.forget(folder, &seen.workspace))
            }
            _ if !self.is_here(seen) => Ok(()),
            Since::Same
                if seen.waits.is_none()
                    && !self.names().contains(&file_name(folder, &seen.workspace)) =>
            {
                Ok(())
            }
            Since::Same if !was_suspect && may_switch => self.follow_head(folder),
            Since::Same if !was_suspect => Ok(()),
            Since::Left if !seen.is_at_work() => {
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
            let (is_here, mut was_suspect) =
                (self.is_here(&seen), seen.suspicion > Suspicion::None);
            // The project's own records may be older than a person's edit.
            let is_fresh = seen.waits.is_some() && seen.phase_text.is_some();
            if is_here && !was_suspect && is_fresh && !judged.contains(folder) {
                seen.suspicion = Suspicion::Shell;
            }
            let mut since = change::since(self.settings, self.cx, &seen);
            if matches!(&since, Since::Changed(it) if self.came_in_commits(call, &seen, it)) {
                (seen.suspicion, was_suspect) = (Suspicion::None, true);
                since = change::since(self.settings, self.cx, &seen);
            }
            let change = match since {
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
