//! What the rules listen to. A call that mentions nothing of any rule does not start the component.

use std::collections::{BTreeMap, BTreeSet};

use harness_policy::{Manifest, Subscription, embed};

use crate::commands::{self, test::FAILED_TEST};
use crate::patterns::{command, glob, name};
use crate::report::NOT_APPLIED;
use crate::settings::{HouseRules, MC_READY, Rule, STOP, Trigger};

const CALL: &str = "tool_call";
const SHELL: &str = "tool_call:shell";
/// A line can reach a file without naming it: by a wildcard, or by removing a folder above it.
const WILDCARDS: [&str; 3] = ["*", "?", "["];
const REMOVERS: [&str; 8] = ["rm ", "mv ", "-delete", "trash", "rimraf", "-item", "del ", "rd "];
const SEARCHERS: [&str; 3] = ["grep", "rg ", "ag "];
/// How a line spells out the text that a file gets.
const FILLERS: [&str; 7] = [">", "tee ", "sponge", "patch", "apply", "-content", "out-file"];
/// In the names of the MCP tools that change files.
const CHANGERS: [&str; 9] =
    ["write", "edit", "replace", "insert", "create", "move", "rename", "delete", "patch"];

/// For each event, the texts of which it must mention one. The empty text is in every event.
#[derive(Default)]
struct Clues(BTreeMap<&'static str, BTreeSet<String>>);

impl Clues {
    fn add(&mut self, event: &'static str, clues: impl IntoIterator<Item = impl Into<String>>) {
        clues.into_iter().for_each(|clue| {
            self.0.entry(event).or_default().insert(clue.into());
        });
    }

    fn of_call(&mut self, rule: Rule) {
        let patterns = rule.patterns.iter();
        match rule.trigger {
            Trigger::Command => self.add(SHELL, patterns.flat_map(|it| command::clues(it))),
            Trigger::Push => self.add(SHELL, ["push"]),
            Trigger::Tool => self.add(CALL, patterns.flat_map(|it| name::clues(it))),
            Trigger::Require => {
                self.add(SHELL, rule.held_commands().flat_map(|it| command::clues(it)));
            }
            Trigger::Edit => {
                self.add(CALL, glob::clues(rule.patterns, glob::End::Last));
                self.add(SHELL, WILDCARDS.into_iter().chain(REMOVERS));
            }
            Trigger::Read => {
                self.add(CALL, glob::clues(rule.patterns, glob::End::First));
                self.add(SHELL, WILDCARDS);
                if glob::floats(rule.patterns) {
                    self.add(SHELL, SEARCHERS);
                    self.add("tool_call:search", [""]);
                }
            }
            Trigger::Text => {
                let clues = glob::clues(&rule.within, glob::End::Last);
                self.add("tool_call:write", &clues);
                self.add("tool_call:edit", &clues);
                match clues.iter().all(|clue| clue.starts_with('.')) {
                    true => self.add(SHELL, clues),
                    false => self.add(SHELL, FILLERS),
                }
            }
        }
    }

    fn of_aftermath(&mut self, rule: Rule) {
        let Some(globs) = rule.watched() else { return };
        let clues = glob::clues(globs, glob::End::Last);
        self.add("tool_result:write", &clues);
        self.add("tool_result:edit", &clues);
        self.add("tool_result:mcp", CHANGERS);
        for event in ["session_start", "before_agent_start", "tool_result:shell"] {
            self.add(event, [""]);
        }
        let holds_all = rule.trigger != Trigger::Require;
        self.add(SHELL, ["commit", "push"].into_iter().filter(|_| holds_all));
        self.add("agent_stop", (holds_all || rule.holds(STOP)).then_some(""));
        self.add(MC_READY, (holds_all || rule.holds(MC_READY)).then_some(""));
    }
}

pub fn of(rules: &HouseRules) -> Manifest {
    let summary = "Enforces the rules in house-rules.toml";
    let manifest = Manifest::new("house-rules", env!("CARGO_PKG_VERSION"), summary)
        .reusable()
        .reads(["**"])
        .asks_repo()
        .allow_once()
        .checks(rules.all().next().map(|_| "$harness/house-rules.toml"))
        .brings(embed!("../../../integrations/plugin": "skills/house-rules/SKILL.md"))
        .commands(commands::declared())
        .rules(rules.all().map(page))
        .rules(harness_policy::rules![FAILED_TEST, NOT_APPLIED]);
    let mut clues = Clues::default();
    for rule in rules.all() {
        clues.of_call(rule);
        clues.of_aftermath(rule);
    }
    clues.0.into_iter().fold(manifest, |manifest, (event, clues)| match clues.contains("") {
        true => manifest.on(event),
        false => manifest.on(Subscription::to(event).mentioning(clues)),
    })
}

/// What `explain` says of a user's rule.
fn page(rule: Rule) -> harness_policy::Rule {
    let listed = |list: &[String]| format!("`{}`", list.join("`, `"));
    let what = match rule.trigger {
        Trigger::Command => "Running",
        Trigger::Push => "A push to",
        Trigger::Edit => "A change to",
        Trigger::Read => "Reading",
        Trigger::Text => "New text that matches",
        Trigger::Tool => "A call of",
        Trigger::Require => "Going on after an edit without a passing run of",
    };
    let options = [
        ("in", &rule.within),
        ("by", &rule.by),
        ("after", &rule.after),
        ("before", &rule.before),
        ("unless", &rule.unless),
        ("branch", &rule.branch),
        ("stops", &rule.stops),
        ("passes", &rule.passes),
    ];
    let mut lines = vec![format!("- action: {}", rule.action.name())];
    let given = options.into_iter().filter(|(_, list)| !list.is_empty());
    lines.extend(given.map(|(key, list)| format!("- {key}: {}", listed(list))));
    lines.extend(rule.strict.then(|| "- strict: true".to_owned()));
    harness_policy::Rule {
        name: rule.id.to_owned(),
        summary: format!("{what} {}.", listed(rule.patterns)),
        explanation: format!("{}\n\n{}", rule.say, lines.join("\n")).trim().to_owned(),
    }
}
