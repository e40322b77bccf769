//! One event of a session, held against the rules and what is remembered.

use harness_policy::{Context, Result, ToolCall, ToolResult, Verdict};

use crate::afterwards::{Author, Breach, Changed, Inquiry, Tree, Watched};
use crate::line::{Line, branch_of};
use crate::memory::Memory;
use crate::report::Report;
use crate::require::{self, Due};
use crate::settings::{Action, HouseRules, MC_READY, Rule, STOP, Trigger};
use crate::waiting::waits_for_user;
use crate::{digest, triggers};

/// For one prompt. An agent that cannot make a check pass must be able to say so.
const MAX_SEND_BACKS: u8 = 2;
/// More would not fit a session's state.
const MAX_BREACHES: usize = 1000;
const UNDO: &str =
    "; undo that before you commit or stop. If the change is the user's, leave it and say so";

pub struct Session<'a> {
    rules: &'a HouseRules,
    cx: &'a Context,
    memory: Memory,
    /// The workspace's.
    tree: Tree,
    report: Report<'a>,
}

impl<'a> Session<'a> {
    pub fn run(
        rules: &'a HouseRules,
        cx: &'a Context,
        event: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Verdict> {
        let mut memory = Memory::load();
        let (tree, dues) = (memory.trees.remove(&cx.workspace), memory.dues.clone());
        let mut session =
            Self { rules, cx, memory, tree: tree.unwrap_or_default(), report: Report::default() };
        event(&mut session)?;
        let Self { mut memory, tree, report, .. } = session;
        memory.trees.insert(cx.workspace.clone(), tree);
        memory.save(&dues)?;
        Ok(report.verdict(cx))
    }

    pub fn start(&mut self) -> Result<()> {
        // Where git fails, the user hears of it when a call may have changed something.
        let changes = self.tree.begin(self.cx, &Watched::new(self.cx, self.rules));
        self.excuse(&changes.unwrap_or_default());
        self.memory.last_ms = Some(self.cx.unix_ms);
        Ok(())
    }

    pub fn prompt(&mut self) -> Result<()> {
        self.memory.send_backs = 0;
        self.memory.dues.values_mut().for_each(|due| due.is_fresh = false);
        if std::mem::take(&mut self.memory.has_let_go) {
            let trees = self.memory.trees.values_mut().chain([&mut self.tree]);
            trees.for_each(|tree| tree.breaches.clear());
        }
        self.start()
    }

    pub fn call(&mut self, call: &ToolCall) -> Result<()> {
        let (cx, line) = (self.cx, Line::new(call));
        for rule in self.rules.all() {
            let breaches = self.tree.breaches.iter().filter(|breach| breach.rule == rule.id);
            let to_undo: Vec<&str> = breaches.map(|breach| breach.path.as_str()).collect();
            triggers::judge(cx, rule, &line, &to_undo, &mut self.report)?;
            require::hold(cx, rule, &line, self.memory.dues.get(rule.id), &mut self.report);
        }
        if !self.tree.breaches.is_empty() && line.runs_git("commit push") {
            self.hold_breaches(|breach| !line.lists(&breach.path));
        }
        Ok(())
    }

    pub fn result(&mut self, result: &ToolResult) -> Result<()> {
        let (cx, line) = (self.cx, Line::new(&result.call));
        let is_shell = result.call.kind == "shell";
        self.report.is_late = true;
        if result.failed() && !is_shell {
            return Ok(());
        }
        let watched = Watched::new(cx, self.rules);
        // The agent's call that asked for a witnessed command has a result of its own.
        let is_plain = result.witnessed || !self.is_worth_a_look(&watched, &line, result);
        let own = if is_plain { None } else { self.look_after(&watched, &line) };
        for watch in watched.with(Trigger::Require) {
            let seen = own.iter().flatten().find(|changed| watch.covers(&changed.file));
            // Where any file counts, git tells a source file from a log or a build folder.
            let trusts_git = is_shell && own.is_some() && watch.rule.after.is_empty();
            let listed =
                || require::listed_edits(cx, watch.rule, &line).pop().filter(|_| !trusts_git);
            let edited = seen.map(|it| it.file.path.clone()).or_else(|| Some(listed()?.1));
            require::follow(
                cx,
                watch.rule,
                &line,
                result,
                edited.as_deref(),
                &mut self.memory.dues,
            );
        }
        if !result.witnessed {
            self.memory.last_ms = Some(cx.unix_ms);
        }
        Ok(())
    }

    pub fn hand_in(&mut self) -> Result<()> {
        self.hold_breaches(|_| true);
        self.hold_checks(MC_READY, "you hand the task in", |_| true);
        Ok(())
    }

    pub fn stop(&mut self, last_message: &str) -> Result<()> {
        let waits = waits_for_user(last_message);
        self.hold_breaches(|_| true);
        // A subagent's edits fall due to the agent that started it.
        if !waits && self.cx.agent.is_none() {
            self.hold_checks(STOP, "you stop", |due| due.is_fresh);
        }
        let refuses = self.report.action(self.cx) > Some(Action::Warn);
        if refuses && !waits && self.memory.send_backs < MAX_SEND_BACKS {
            self.memory.send_backs += 1;
            self.report.sends_back = true;
        } else {
            self.report.lets_go = true;
            self.memory.has_let_go = !self.report.hits.is_empty();
        }
        Ok(())
    }

    /// Asking git costs more than all the rest of a hook. Where only checks are required, it adds nothing to what
    /// an editing tool spells out, nor after a run of the check that passed or was due anyway.
    fn is_worth_a_look(&self, watched: &Watched, line: &Line, result: &ToolResult) -> bool {
        let call = line.call;
        let is_known = |rule: Rule| match call.kind.as_str() {
            "shell" => {
                line.runs_only(rule.patterns)
                    && (self.memory.dues.get(rule.id).is_some_and(|due| due.is_fresh)
                        || require::has_passed(self.cx, rule, line, result))
            }
            kind => kind != "mcp",
        };
        let mut rules = watched.watches.iter().map(|watch| watch.rule);
        line.moves_in_history() || !rules.all(|it| it.trigger == Trigger::Require && is_known(it))
    }

    /// The watched files that the call changed, if git was asked and told.
    fn look_after(&mut self, watched: &Watched<'a>, line: &Line) -> Option<Vec<Changed>> {
        let (cx, is_listed) = (self.cx, |file: &str| line.lists(file));
        let looks_at_all = line.runs_scripts() || line.moves_in_history();
        if !looks_at_all && !watched.is_written_by(cx, line) {
            return None;
        }
        let started_ms = line.call.started_unix_ms().or(self.memory.last_ms).unwrap_or(cx.unix_ms);
        let only = (!looks_at_all).then_some(&is_listed as &dyn Fn(&str) -> bool);
        let looked_ms = self.tree.looked_ms;
        let changes = self.tree.look(cx, watched, only);
        let changes = changes.inspect_err(|cause| self.tell_once(line, cause)).ok()?;
        let author = Author::new(line, started_ms, looked_ms.min(self.tree.looked_ms));
        let (mut own, others): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|it| author.wrote(&it.file));
        self.excuse(&others);
        // An editing tool spells out all that it does, and that has been judged.
        if matches!(line.call.kind.as_str(), "shell" | "mcp") {
            self.judge(watched, line, &mut own);
        }
        if line.moves_in_history() || looks_at_all && self.tree.commit.is_none() {
            self.tree.begin(cx, watched).ok();
        }
        Some(own)
    }

    fn judge(&mut self, watched: &Watched<'a>, line: &Line, own: &mut [Changed]) {
        let mut inquiry = Inquiry::new(watched, line, self.tree.commit.clone());
        for watch in watched.with(Trigger::Edit).chain(watched.with(Trigger::Text)) {
            let (rule, kept) = (watch.rule, &mut self.tree.breaches);
            if !line.matching(&rule.by, &[]).is_empty() {
                kept.retain(|it| {
                    it.rule != rule.id || own.iter().all(|own| own.file.path != it.path)
                });
                continue;
            }
            let (mut found, is_whole) = inquiry.breaches(watch, own);
            if !is_whole {
                self.report.gap(rule, "a command changed too much text to search it all");
            }
            found.retain(|new| {
                kept.iter().all(|old| (&old.rule, &old.path) != (&new.rule, &new.path))
            });
            let Some(message) =
                Breach::message(self.cx, watch, &found.iter().collect::<Vec<_>>(), UNDO)
            else {
                continue;
            };
            if self.report.hit(rule, || branch_of(self.cx), message) && rule.action > Action::Warn {
                kept.extend(found.into_iter().take(MAX_BREACHES.saturating_sub(kept.len())));
            }
        }
    }

    /// A file that someone else has changed since is theirs to answer for.
    fn excuse(&mut self, changes: &[Changed]) {
        let is_changed = |path: &str| changes.iter().any(|changed| changed.file.path == path);
        self.tree.breaches.retain(|breach| !breach.is_of_edit() || !is_changed(&breach.path));
    }

    fn tell_once(&mut self, line: &Line, cause: &str) {
        // In a replay no script runs, so none is missed.
        if line.runs_scripts() && !self.cx.is_replay() && !self.memory.told.contains(&digest(cause))
        {
            self.memory.told.push(digest(cause));
            self.report
                .gaps
                .push(format!("what scripts change in the project is not seen: {cause}"));
        }
    }

    fn hold_breaches(&mut self, counts: impl Fn(&Breach) -> bool) {
        let watched = Watched::new(self.cx, self.rules);
        if !self.tree.breaches.is_empty() {
            let changes = self.tree.look(self.cx, &watched, None);
            self.excuse(&changes.unwrap_or_default());
        }
        let trees = self.memory.trees.values().chain([&self.tree]);
        let open: Vec<&Breach> =
            trees.flat_map(|it| &it.breaches).filter(|it| counts(it)).collect();
        for watch in &watched.watches {
            if let Some(message) = Breach::message(self.cx, watch, &open, UNDO) {
                self.report.hit(watch.rule, || branch_of(self.cx), message);
            }
        }
    }

    fn hold_checks(&mut self, moment: &str, words: &str, counts: impl Fn(&Due) -> bool) {
        for rule in self.rules.with(Trigger::Require).filter(|rule| rule.holds(moment)) {
            if let Some(due) = self.memory.dues.get(rule.id).filter(|due| counts(due)) {
                self.report.hit(rule, || branch_of(self.cx), due.message(rule, words));
            }
        }
    }
}
