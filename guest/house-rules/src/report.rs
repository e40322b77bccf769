//! What the rules make of one event, and the verdict that comes to.

use harness_policy::{Context, Decision, Finding, Level, Severity, Verdict};
use policy_common::git::Branch;
use policy_common::secrets;

use crate::patterns::name;
use crate::settings::{Action, Rule};

harness_policy::rule! {
    /// A rule could not be applied in full.
    ///
    /// Git did not tell the branch or the changed files, a push goes to a branch that only the
    /// running shell knows, or too much changed at once. The call goes on, and the user is told.
    /// A replay has no repository, so it cannot follow `branch` or see what a script changed.
    ///
    /// Example: A rule has `branch = "main"`, and its command is run in a folder that is no git
    /// repository.
    ///
    /// Instead: Look over by hand what the rule would have. The message gives the cause: if git is
    /// missing, install it.
    pub NOT_APPLIED = "not-applied";
}

const MAX_QUOTED_LETTERS: usize = 100;

/// One short line, fit for the journal.
pub fn quote(text: &str) -> String {
    let start = secrets::mask(&text[..text.floor_char_boundary(40 * MAX_QUOTED_LETTERS)]);
    let line = start.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_QUOTED_LETTERS) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}

pub struct Hit<'a> {
    pub rule: Rule<'a>,
    pub message: String,
}

#[derive(Default)]
pub struct Report<'a> {
    pub hits: Vec<Hit<'a>>,
    /// Why a rule could not be applied.
    pub gaps: Vec<String>,
    /// The hits refuse nothing, and are for the user and the journal.
    pub lets_go: bool,
    /// Nobody can be asked about a stop, so `ask` refuses it too.
    pub sends_back: bool,
    /// The call has run, so the hits refuse nothing.
    pub is_late: bool,
}

impl<'a> Report<'a> {
    /// Enters a hit, if the rule holds on the branch. Git is asked only where the rule names one.
    pub fn hit(
        &mut self,
        rule: Rule<'a>,
        branch: impl FnOnce() -> Branch,
        message: String,
    ) -> bool {
        let is_new =
            self.hits.iter().all(|hit| hit.rule.id != rule.id) && self.holds_on(rule, branch);
        self.hits.extend(is_new.then_some(Hit { rule, message }));
        is_new
    }

    fn holds_on(&mut self, rule: Rule, branch: impl FnOnce() -> Branch) -> bool {
        rule.branch.is_empty()
            || match branch() {
                Branch::Named(branch) => name::any_matches(&rule.branch, &branch),
                Branch::Detached => false,
                Branch::Unknown => {
                    self.gap(rule, "the branch is not known");
                    false
                }
            }
    }

    pub fn gap(&mut self, rule: Rule, cause: &str) {
        let gap = format!("the rule `{}` was not applied: {cause}", rule.id);
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// The strongest action among the hits whose rule the configuration has not silenced.
    pub fn action(&self, cx: &Context) -> Option<Action> {
        self.heard(cx).map(|hit| hit.rule.action).max()
    }

    fn heard(&self, cx: &Context) -> impl Iterator<Item = &Hit<'a>> {
        self.hits.iter().filter(|hit| cx.level(hit.rule.id).is_none_or(|it| it > Level::Note))
    }

    pub fn verdict(self, cx: &Context) -> Verdict {
        let finding = |hit: &Hit| {
            let refuses = hit.rule.action > Action::Warn;
            let severity =
                if refuses && !self.lets_go { Severity::Error } else { Severity::Warning };
            let help = Some(hit.rule.say.trim().to_owned()).filter(|say| !say.is_empty());
            Finding { help, ..Finding::new(severity, hit.rule.id, &hit.message) }
        };
        let gaps = self.gaps.iter().map(|gap| Finding::note(NOT_APPLIED, gap));
        let mut verdict = Verdict::report(self.hits.iter().map(finding).chain(gaps));
        verdict.decision = match self.action(cx).filter(|_| !self.lets_go && !self.is_late) {
            Some(Action::Block) => Decision::Block,
            Some(Action::Ask) if self.sends_back => Decision::Block,
            Some(Action::Ask) => Decision::Ask,
            Some(Action::Warn) | None => Decision::Pass,
        };
        let unmet = self.heard(cx).filter(|_| self.lets_go);
        let unmet = unmet
            .map(|hit| format!("the agent stopped short of `{}`: {}", hit.rule.id, hit.message));
        let gaps =
            self.gaps.iter().filter(|_| cx.level(NOT_APPLIED).is_none_or(|it| it > Level::Note));
        let notices: Vec<String> = unmet.chain(gaps.cloned()).collect();
        if !notices.is_empty() {
            verdict = verdict.notice(format!("house-rules: {}", notices.join("; ")));
        }
        if self.lets_go { verdict.context("") } else { verdict }
    }
}
