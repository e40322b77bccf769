use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    Arguments, Checked, Context, Finding, Manifest, Ready, Reply, Result, ToolCall, ToolResult,
    Verdict,
};

/// A policy. The type is its own settings, read from the configuration for each call.
///
/// No `static` can be counted on to last, so memory goes through [`state`](crate::state). A hook is
/// called only when the [manifest](Policy::manifest) subscribes to its event. An error from a hook
/// drops what it staged and is reported as `policy-failed`.
#[expect(unused_variables, reason = "the defaults name their arguments for the documentation")]
pub trait Policy: DeserializeOwned + JsonSchema {
    /// What the policy is, listens to and asks for under these settings.
    fn manifest(&self) -> Manifest;

    /// Refuses settings that have the right types and still make no sense.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// `before_agent_start`: the user sent a prompt.
    fn before_agent_start(&self, cx: &Context, prompt: &str) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// `tool_call`: a tool is about to run.
    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// `tool_result`: a tool has run.
    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// `mc-ready`: a task is handed in for review.
    fn on_mc_ready(&self, cx: &Context, ready: &Ready) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// `agent_stop`: the agent is about to stop. Blocking sends it back to work.
    fn on_agent_stop(&self, cx: &Context, last_message: &str) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// `session_start`, `session_compact` or `session_shutdown`. The moment is `start`, `resume`,
    /// `compact` or `shutdown`; more may come.
    fn on_session(&self, cx: &Context, moment: &str) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// The answer to a question put through [`ask`](crate::ask), or why there is none.
    fn on_answer(&self, cx: &Context, id: &str, answer: Result<&str, &str>) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// Checks a file that matches the manifest's `checks`.
    fn check_file(&self, cx: &Context, path: &str, contents: &[u8]) -> Result<Checked> {
        Ok(Checked::default())
    }

    /// Finds faults that span files, from each one's path and [summary](Checked::summary) as JSON.
    fn check_set(&self, cx: &Context, files: &[(String, String)]) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    /// Runs a command that the manifest declares. An error is a refusal, shown as it stands.
    fn run_command(&self, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
        Err(format!("there is no command `{name}`").into())
    }
}
