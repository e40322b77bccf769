//! The `/harness` pipeline. Skills judge; this keeps the order of the phases and checks what can be checked.

mod advance;
mod brief;
mod brought;
mod checks;
mod commands;
mod consensus;
mod critic;
mod document;
mod early;
mod evidence;
mod formatters;
mod guard;
mod hooks;
mod ignore;
mod kept;
mod papers;
mod permissions;
mod plan;
mod project;
mod questions;
mod record;
mod run;
mod sealed;
mod settings;
mod slash;
mod spec;
mod status;
mod store;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod worktree;

use harness_policy::{
    Arguments, Checked, Context, Event, Manifest, Policy, Ready, Reply, Result, ToolCall, ToolKind,
    ToolResult, Verdict, rules,
};

use project::Project;
use settings::Pipeline;

impl Policy for Pipeline {
    fn manifest(&self) -> Manifest {
        let state = |name: &str| format!("$harness/{name}");
        let own_runs = format!("$own/{}/*.json", store::OWN_RUNS);
        let in_a_run =
            |event: Event| event.while_exists(store::COPIES.map(state)).while_exists([&own_runs]);
        let summary = "Takes a /harness task through spec, plan, execution, critic and gate";
        Manifest::new("pipeline", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .on(Event::BeforeAgentStart.mentioning([slash::COMMAND]))
            // Outlasts a run, so that a session drops the facts of one that was ended from outside.
            .on(Event::BeforeAgentStart.while_exists([state(store::GITIGNORE)]))
            .on(in_a_run(Event::BeforeAgentStart))
            .on(in_a_run(Event::SessionStart))
            .on(in_a_run(Event::SessionCompact))
            .on(in_a_run(Event::ToolCall(ToolKind::Write)))
            .on(in_a_run(Event::ToolCall(ToolKind::Edit)))
            .on(in_a_run(Event::ToolCall(ToolKind::Shell)))
            .on(in_a_run(Event::AnyToolResult))
            .on(in_a_run(Event::McReady))
            .on(in_a_run(Event::AgentStop))
            .checks(["$harness/specs/*.{yaml,yml}", "$harness/plans/*.{yaml,yml}"])
            .reads(["**".to_owned(), state("**"), format!("{}/**", self.wiki())])
            .writes([state("pipeline/**"), format!("{}/consensus/**", self.wiki())])
            .writes([state("specs/*.yaml"), state("plans/*.yaml")])
            .writes(formatters::SIGNS.map(|(_, name, _)| state(name)))
            .asks_repo()
            .brings(brought::ALL)
            .commands(commands::all())
            .rules(rules![
                spec::INVALID_SPEC,
                spec::WRONG_SPEC_HASH,
                plan::INVALID_PLAN,
                plan::UNKNOWN_SPEC,
                plan::NO_DONE_CRITERIA,
                plan::UNKNOWN_CRITERION,
                plan::DUPLICATE_TASK,
                plan::UNKNOWN_TASK,
                plan::TASK_CYCLE,
                slash::RUN_REFUSED,
                guard::EDIT_OUT_OF_TURN,
                guard::RUN_STATE_EDIT,
                checks::UNCOUNTED_CHECK,
                hooks::RUN_UNFINISHED,
                hooks::GATE_NOT_PASSED,
            ])
    }

    fn validate(&self) -> Result<()> {
        self.check()
    }

    fn before_agent_start(&self, cx: &Context, prompt: &str) -> Result<Verdict> {
        let project = Project::new(cx, self);
        match slash::parse(prompt) {
            Some(order) if cx.agent.is_none() => slash::obey(project, order),
            _ => hooks::prompt(project),
        }
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        hooks::tool_call(Project::new(cx, self), call)
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        let hook = if result.witnessed { hooks::witnessed } else { hooks::tool_result };
        hook(Project::new(cx, self), result)
    }

    fn on_mc_ready(&self, cx: &Context, _: &Ready) -> Result<Verdict> {
        hooks::mc_ready(Project::new(cx, self))
    }

    fn on_agent_stop(&self, cx: &Context, _: &str) -> Result<Verdict> {
        hooks::agent_stop(Project::new(cx, self))
    }

    fn on_session(&self, cx: &Context, moment: &str) -> Result<Verdict> {
        hooks::session(Project::new(cx, self), moment)
    }

    fn on_answer(&self, cx: &Context, id: &str, answer: Result<&str, &str>) -> Result<Verdict> {
        questions::answered(Project::new(cx, self), id, answer)
    }

    fn check_file(&self, cx: &Context, path: &str, contents: &[u8]) -> Result<Checked> {
        let mut names = path.rsplit('/');
        let (name, folder) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let faults = if folder.eq_ignore_ascii_case("plans") {
            plan::read(Project::new(cx, self), name, contents).err()
        } else {
            spec::read(name, contents).err()
        };
        Ok(Checked::new(faults.unwrap_or_default()))
    }

    fn run_command(&self, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
        commands::run(Project::new(cx, self), name, arguments)
    }
}

harness_policy::export!(Pipeline);
