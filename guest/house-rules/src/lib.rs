//! Rules for a coding agent that a project writes in `house-rules.toml`, without code.

mod afterwards;
mod commands;
mod line;
mod manifest;
mod memory;
mod patterns;
mod reach;
mod report;
mod require;
mod session;
mod settings;
#[cfg(test)]
mod tests;
mod triggers;
mod validate;
mod waiting;

use std::hash::{DefaultHasher, Hash, Hasher};

use harness_policy::{
    Arguments, Checked, Context, Manifest, Policy, Ready, Reply, Result, ToolCall, ToolResult,
    Verdict,
};

use crate::session::Session;
use crate::settings::HouseRules;

harness_policy::export!(HouseRules);

impl Policy for HouseRules {
    fn manifest(&self) -> Manifest {
        manifest::of(self)
    }

    fn validate(&self) -> Result<()> {
        Ok(validate::rules(self)?)
    }

    fn on_session(&self, cx: &Context, _: &str) -> Result<Verdict> {
        Session::run(self, cx, Session::start)
    }

    fn before_agent_start(&self, cx: &Context, _: &str) -> Result<Verdict> {
        Session::run(self, cx, Session::prompt)
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        Session::run(self, cx, |session| session.call(call))
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        if result.was_refused() {
            return Ok(Verdict::pass());
        }
        Session::run(self, cx, |session| session.result(result))
    }

    fn on_mc_ready(&self, cx: &Context, _: &Ready) -> Result<Verdict> {
        Session::run(self, cx, Session::hand_in)
    }

    fn on_agent_stop(&self, cx: &Context, last_message: &str) -> Result<Verdict> {
        Session::run(self, cx, |session| session.stop(last_message))
    }

    fn check_file(&self, cx: &Context, _: &str, contents: &[u8]) -> Result<Checked> {
        commands::test::check(self, cx, &String::from_utf8_lossy(contents))
    }

    fn run_command(&self, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
        commands::run(self, cx, name, arguments)
    }
}

/// Good within one build, which is as long as a session's state lasts.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
