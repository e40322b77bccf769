//! The settings, and the commands that they give for the gate and for done criteria.

use harness_policy::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plan::Check;
use crate::tools::{self, Preset, Tools};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Pipeline {
    /// What must exit 0 before a run can end.
    gate: Gate,
    /// Runs the tests; a `tests_pass` pattern is added to it. Default: the project's own.
    #[schemars(extend("format" = "command"))]
    test_command: Option<String>,
    /// The wiki's folder. Default: the configuration's `wiki.folder`.
    #[schemars(extend("format" = "wiki-folder"))]
    wiki: String,
    /// Whether every checkpoint waits for the user, also one that commands decide.
    pub review_checkpoints: bool,
    /// Rounds of `harness_ask` in one phase.
    pub max_question_rounds: u32,
    /// Failed verdicts before the user decides.
    pub max_critic_rounds: u32,
    /// The confidence, from 0 to 1, at which a first pass needs no debate.
    pub confident_at: f64,
    /// How often in a row an agent that stops mid-run is sent back.
    pub max_send_backs: u32,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Gate {
    /// The language whose checks to run. Default: those that the project's files show.
    preset: Option<Preset>,
    /// Whether the TypeScript preset audits dead code and duplication with fallow.
    fallow: bool,
    /// Commands in place of the preset's, each a program and its arguments.
    #[schemars(extend("format" = "command"))]
    commands: Option<Vec<String>>,
}

const FALLOW: &str = "fallow audit --changed-since main --gate all";

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            gate: Gate::default(),
            test_command: None,
            wiki: "wiki".to_owned(),
            review_checkpoints: false,
            max_question_rounds: 3,
            max_critic_rounds: 3,
            confident_at: 0.8,
            max_send_backs: 3,
        }
    }
}

impl Pipeline {
    pub fn check(&self) -> Result<()> {
        if self.gate.commands.as_ref().is_some_and(Vec::is_empty) {
            return Err("`gate.commands` is empty; name a command, or leave it out".into());
        }
        if self.gate.fallow && self.preset() != Some(Preset::Typescript) {
            return Err("`gate.fallow` goes with the `typescript` preset only".into());
        }
        if self.max_critic_rounds == 0 {
            return Err("`maxCriticRounds` must be 1 or more".into());
        }
        if !(0.0..=1.0).contains(&self.confident_at) {
            return Err("`confidentAt` must be from 0 to 1".into());
        }
        if self.wiki().split('/').all(|name| matches!(name, "" | "." | "..")) {
            return Err("`wiki` must name a folder of its own".into());
        }
        self.gate.commands.iter().flatten().chain(&self.test_command).try_for_each(|c| runnable(c))
    }

    pub fn wiki(&self) -> &str {
        self.wiki.trim_start_matches("./").trim_end_matches('/')
    }

    pub fn preset(&self) -> Option<Preset> {
        self.gate.preset.or(self.gate.fallow.then_some(Preset::Typescript))
    }

    pub fn test_commands(&self, tools: &Tools) -> Vec<String> {
        self.test_command.clone().map_or_else(|| tools.tests.clone(), |own| vec![own])
    }

    pub fn gate_commands(&self, tools: &Tools) -> Vec<String> {
        self.commands_for(tools, &[Check::Lint, Check::Types, Check::DeadCode])
    }

    /// The commands that decide these checks, each once.
    pub fn commands_for(&self, tools: &Tools, checks: &[Check]) -> Vec<String> {
        let tests = self.test_commands(tools);
        let commands = |check: &Check| match (check, &self.gate.commands) {
            (Check::Tests(Some(pattern)), _) if tests.len() == 1 => {
                vec![tools::narrowed(&tests[0], pattern)]
            }
            // Nothing says which of several runners a pattern is for,
            (Check::Tests(_), _) => tests.clone(),
            // or which of a project's own commands does what.
            (_, Some(own)) => own.clone(),
            (Check::Lint, None) => tools.lint.clone(),
            (Check::Types, None) => tools.types.clone(),
            (Check::DeadCode, None) if self.gate.fallow => vec![FALLOW.to_owned()],
            (Check::DeadCode, None) => Vec::new(),
        };
        let mut seen = std::collections::BTreeSet::new();
        checks.iter().flat_map(commands).filter(|command| seen.insert(command.clone())).collect()
    }
}

/// What the agent's shell would rewrite before `exec` sees it could never match the setting.
fn runnable(command: &str) -> Result<()> {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| format!("`{command}` is not a command: check its quotes"))?;
    let mut quote = None;
    let needs_shell = command.chars().any(|c| {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, _) => return "|&;<>()$`*?~\n".contains(c),
            (Some(open), _) => return open == '"' && "$`".contains(c),
        }
        false
    });
    if needs_shell || words[0].contains('=') {
        return Err(format!("`{command}` needs a shell; write it as sh -c '…'").into());
    }
    Ok(())
}
