use serde::Deserialize;

use crate::{Invocation, Outcome, ToolCall, ToolResult, host, json};

/// How an invocation stands in its shell line.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Details {
    /// The variables that the line sets for it.
    pub env: Vec<(String, String)>,
    /// What it gets on stdin, where the line spells that out.
    pub input: Option<String>,
    /// Its output goes to the next invocation.
    pub piped: bool,
    /// Its output goes to a file or into a word, so the model does not see it.
    pub redirected: bool,
    /// If it fails, the line does.
    pub shows_status: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extra {
    removes: Vec<String>,
    unread: bool,
    refused: bool,
    reply: Option<u32>,
    started_unix_ms: Option<u64>,
    status_hidden: bool,
    details: Vec<Details>,
}

impl ToolCall {
    /// A call as the host would describe it if it were made in the workspace. Nothing runs.
    pub fn describe(tool: &str, input: &serde_json::Value) -> Self {
        host::describe(tool, &input.to_string())
    }

    fn extra(&self) -> Extra {
        json::extra(&self.extra)
    }

    /// Those of `writes` that are gone afterwards. A folder stands for all that is in it.
    pub fn removes(&self) -> Vec<String> {
        self.extra().removes
    }

    /// Whether the line has parts that the host could not read, so that it may do more than is listed.
    pub fn has_unread_parts(&self) -> bool {
        self.extra().unread
    }

    /// The number of the model reply that made the call. Calls of one reply cannot learn from each other.
    pub fn reply(&self) -> Option<u32> {
        self.extra().reply
    }

    /// In a result: when the host heard the call itself, if it did. What changed earlier is not its doing.
    pub fn started_unix_ms(&self) -> Option<u64> {
        self.extra().started_unix_ms
    }

    /// Each invocation with its details.
    pub fn detailed(&self) -> impl Iterator<Item = (&Invocation, Details)> {
        let details =
            self.extra().details.into_iter().chain(std::iter::repeat_with(Details::default));
        self.invocations.iter().zip(details)
    }
}

impl Invocation {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.argv.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[String] {
        self.argv.get(1..).unwrap_or_default()
    }
}

impl ToolResult {
    /// Whether the call is known to have failed.
    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }

    /// Whether a policy refused the call, so that it never ran.
    pub fn was_refused(&self) -> bool {
        self.call.extra().refused
    }

    /// Whether a pipe or a later command gave the line its status, as in `make | tail`.
    pub fn status_is_hidden(&self) -> bool {
        self.call.extra().status_hidden
    }
}
