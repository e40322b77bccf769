//! The `gates` policy: a project lifecycle that stops where a person must decide.

#![allow(clippy::result_large_err, reason = "a refusal is a finding, made once a call")]

mod approvals;
mod brought;
mod checks;
mod commands;
mod departments;
mod dialog;
mod guard;
mod hand_in;
mod labels;
mod lifecycle;
mod packet;
mod phase_file;
mod products;
mod projects;
mod router;
mod session;
mod standing;
mod stored;
#[cfg(test)]
mod tests;
mod todos;
mod verdict;
mod watch;

use harness_policy::{
    Arguments, Checked, Context, Event, Finding, Manifest, Policy, Ready, Reply, Result, ToolCall,
    ToolKind, ToolResult, Verdict, rules,
};
use lifecycle::Lifecycle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watch::Watch;

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Gates {
    /// The phases in order, each with its role.
    lifecycle: Lifecycle,
    /// The gates of a project that names none; by default Spec_Eval, Plan_Eval and Verify.
    default_gates: Option<Vec<String>>,
    /// The failed reports in a row after which an evaluation goes to a person.
    max_rounds: usize,
    /// The names of the folders, at any depth, that hold live instructions.
    #[schemars(extend("format" = "path"))]
    instruction_folders: Vec<String>,
    /// Offer the agent every tool, and not only those that the roles' skills call for.
    all_tools: bool,
}

impl Default for Gates {
    fn default() -> Self {
        let folders = ["Skills", "Prompts", "Bots", "Agents", "Templates", "Knowledge", "Guides"];
        Self {
            lifecycle: Lifecycle::default(),
            default_gates: None,
            max_rounds: 3,
            instruction_folders: folders.map(str::to_owned).into(),
            all_tools: false,
        }
    }
}

impl Gates {
    fn default_gates(&self) -> Vec<usize> {
        let Some(names) = &self.default_gates else {
            let usual = ["Spec_Eval", "Plan_Eval", "Verify"].map(|name| self.lifecycle.gate(name));
            let mut gates: Vec<_> = usual.into_iter().flatten().collect();
            gates.sort_unstable();
            // A lifecycle with names of its own must not come out with no gates by accident.
            return if gates.is_empty() { self.lifecycle.gate_points().collect() } else { gates };
        };
        self.lifecycle.gates(names).unwrap_or_default()
    }
}

impl Policy for Gates {
    fn manifest(&self) -> Manifest {
        let summary = "Routes projects through their phases, and stops where a person must decide";
        let folders = self.instruction_folders.iter();
        let spellings = folders.clone().flat_map(|name| [name.clone(), name.to_lowercase()]);
        let loose = checks::INSTRUCTION_FILES.map(|name| format!("**/{name}"));
        let of_phase_files = |event: Event| event.mentioning(["_Phase."]);
        let while_one_waits = |event: Event| event.while_exists([watch::SIGHTINGS]);
        // A department may be a link to a folder further down.
        let phase_files = format!("*{}", projects::PHASE_FILES);
        Manifest::new("gates", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .active_when([projects::PHASE_FILES, watch::SIGHTINGS, "$harness/gates/*.json"])
            .asks_repo()
            .on(Event::SessionStart)
            .on(Event::BeforeAgentStart)
            .on(Event::SessionCompact)
            .on(Event::McReady)
            .on(Event::ToolCall(ToolKind::Write).mentioning(guard::FILE_WORDS))
            .on(Event::ToolCall(ToolKind::Edit).mentioning(guard::FILE_WORDS))
            .on(Event::ToolCall(ToolKind::Shell)
                .mentioning(guard::FILE_WORDS)
                .mentioning(guard::shell_words(self))
                .mentioning(watch::shell::words(self)))
            .on(while_one_waits(Event::ToolCall(ToolKind::Shell))
                .mentioning(watch::shell::BRANCH_WORDS))
            .on(of_phase_files(Event::ToolResult(ToolKind::Write)))
            .on(of_phase_files(Event::ToolResult(ToolKind::Edit)))
            .on(Event::ToolResult(ToolKind::Shell).mentioning(watch::shell::words(self)))
            .on(while_one_waits(Event::ToolResult(ToolKind::Shell)))
            .checks(["*/Projects/*/**/*.md"])
            .checks(
                folders.flat_map(|name| {
                    ["md", "mdx", "txt"].map(|end| format!("**/{name}/**/*.{end}"))
                }),
            )
            .checks(loose.clone())
            .reads(["**/Projects/**", "$harness/config.json"])
            .reads(spellings.map(|name| format!("**/{name}/**")))
            .reads(loose)
            .writes([phase_files.as_str(), "$harness/todos/**", "$harness/gates/**"])
            .brings(brought::ALL)
            .commands(commands::offered(self))
            .rules(rules![
                packet::HUMAN_GATE,
                packet::PROJECT_BLOCKED,
                watch::UNDECIDED_CHANGE,
                router::UNRECORDED_STOP,
                departments::UNREADABLE_DEPARTMENT,
                standing::MISSING_REPORT,
                guard::step::SKIPPED_PHASE,
                guard::step::WRONG_ROLE,
                guard::step::GATES_CHANGED,
                guard::PROTECTED_FILE,
                guard::OPAQUE_PHASE_WRITE,
                phase_file::UNREADABLE_PHASE_FILE,
                phase_file::UNKNOWN_PHASE,
                phase_file::UNKNOWN_GATE,
            ])
            .rules(checks::rules())
    }

    fn validate(&self) -> Result<()> {
        self.lifecycle.validate()?;
        if let Some(names) = &self.default_gates {
            self.lifecycle.gates(names).map_err(|fault| format!("`defaultGates`: {fault}"))?;
        }
        if self.max_rounds == 0 {
            return Err("`maxRounds` must be at least 1".into());
        }
        let is_name =
            |name: &&String| !name.is_empty() && !name.contains(['/', '*', '?', '[', '{']);
        match self.instruction_folders.iter().find(|name| !is_name(name)) {
            Some(name) => {
                Err(format!("`instructionFolders` takes folder names, not `{name}`").into())
            }
            None => Ok(()),
        }
    }

    fn before_agent_start(&self, cx: &Context, prompt: &str) -> Result<Verdict> {
        session::prompted(self, cx, prompt)
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        if let Some(reason) = guard::objection(self, cx, call) {
            return Ok(Verdict::block(reason));
        }
        if call.command.is_some() {
            Watch::new(self, cx).before(call)?;
        }
        Ok(Verdict::pass())
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        if result.call.command.is_some() {
            let verdict = Watch::new(self, cx).after(&result.call)?;
            if !verdict.findings.is_empty() {
                return Ok(verdict);
            }
        }
        session::wrote(self, cx, result)
    }

    fn on_mc_ready(&self, cx: &Context, ready: &Ready) -> Result<Verdict> {
        Ok(hand_in::judge(self, cx, ready))
    }

    fn on_session(&self, cx: &Context, moment: &str) -> Result<Verdict> {
        Ok(if moment == "compact" {
            session::compacted(self, cx)
        } else {
            session::began(self, cx)
        })
    }

    fn on_answer(&self, cx: &Context, id: &str, answer: Result<&str, &str>) -> Result<Verdict> {
        dialog::answered(self, cx, id, answer.ok())
    }

    fn check_file(&self, cx: &Context, path: &str, contents: &[u8]) -> Result<Checked> {
        Ok(Checked::new(checks::file(self, cx, path, contents)?))
    }

    fn check_set(&self, cx: &Context, files: &[(String, String)]) -> Result<Vec<Finding>> {
        checks::set(self, cx, files)
    }

    fn run_command(&self, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
        commands::run(self, cx, name, arguments)
    }
}

harness_policy::export!(Gates);
