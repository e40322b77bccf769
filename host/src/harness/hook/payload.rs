//! Reads what Claude Code and Codex send to a hook. A field that is missing or of another type reads as empty.

use std::env;

use serde_json::Value;

use crate::events::json::{into_text, take};
use crate::events::{Event, EventKind, Origin, ToolResult};
use crate::harness::wiring::Hooked;

/// The name that Claude Code gives the plugin's `/harness`.
const PLUGIN_COMMAND: &str = "/harness-host:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Stop,
    SessionEnd,
}

impl Moment {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "SessionStart" => Self::SessionStart,
            "UserPromptSubmit" => Self::UserPromptSubmit,
            "PreToolUse" => Self::PreToolUse,
            "PostToolUse" => Self::PostToolUse,
            "PostToolUseFailure" => Self::PostToolUseFailure,
            "PostToolBatch" => Self::PostToolBatch,
            "Stop" => Self::Stop,
            "SessionEnd" => Self::SessionEnd,
            _ => return None,
        })
    }
}

pub struct Payload {
    pub harness: Hooked,
    pub moment: Moment,
    pub origin: Origin,
    pub fields: Value,
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

impl Payload {
    /// `None` for an event that no policy hears of.
    pub fn read(harness: Hooked, fields: Value) -> Option<Self> {
        let moment = Moment::named(text(&fields, "hook_event_name"))?;
        // Claude Code reports the end of a background task as if the user had typed it.
        if moment == Moment::UserPromptSubmit
            && text(&fields, "prompt").starts_with("<task-notification>")
        {
            return None;
        }
        let present = |key| Some(text(&fields, key).to_owned()).filter(|value| !value.is_empty());
        let origin = Origin {
            session: present("session_id"),
            agent: present("agent_id"),
            role: present("agent_type"),
            cwd: present("cwd").map(Into::into),
            interactive: match harness {
                Hooked::Claude => env::var_os("CLAUDE_CODE_SESSION_ATTENDED")
                    .is_none_or(|attended| attended != "0"),
                Hooked::Codex => fields["permission_mode"] != "bypassPermissions",
            },
            ..Origin::default()
        };
        Some(Self { harness, moment, origin, fields })
    }

    /// Codex reports a patch sent through the shell a second time, under a new id.
    pub fn call_id(&self) -> &str {
        let shell_call = self.fields["parent_tool_use_id"]
            .as_str()
            .filter(|_| self.fields["tool_name"] == "apply_patch");
        shell_call.unwrap_or(text(&self.fields, "tool_use_id"))
    }

    /// The event that the payload itself stands for. A result moves out of the payload, as it may be large.
    pub fn take_event(&mut self) -> Option<Event> {
        let fields = &mut self.fields;
        let kind = match self.moment {
            Moment::SessionStart => match text(fields, "source") {
                "compact" => EventKind::SessionCompact,
                source => EventKind::SessionStart {
                    source: (source == "resume").then(|| source.to_owned()),
                },
            },
            Moment::UserPromptSubmit => {
                EventKind::BeforeAgentStart { prompt: as_typed(text(fields, "prompt")) }
            }
            Moment::PreToolUse => EventKind::ToolCall {
                tool: text(fields, "tool_name").to_owned(),
                input: fields["tool_input"].clone(),
            },
            Moment::PostToolUse if self.harness == Hooked::Codex => {
                let mut result = take_result(fields, "/tool_response", super::codex::complete);
                result.exit_code = result.exit_code.or_else(|| super::codex::exit_code(fields));
                EventKind::ToolResult(result)
            }
            Moment::PostToolUse => EventKind::ToolResult(take_result(
                fields,
                "/tool_response",
                super::claude::succeeded,
            )),
            Moment::PostToolUseFailure => {
                let mut result = take_result(fields, "/error", super::claude::failed);
                if fields["is_interrupt"] == true {
                    (result.is_error, result.exit_code) = (None, None);
                }
                EventKind::ToolResult(result)
            }
            Moment::PostToolBatch => return None,
            Moment::Stop => {
                EventKind::AgentStop { message: into_text(take(fields, "/last_assistant_message")) }
            }
            Moment::SessionEnd => EventKind::SessionShutdown,
        };
        Some(self.event(kind, self.call_id()))
    }

    pub fn event(&self, kind: EventKind, call_id: &str) -> Event {
        Event::new(kind, self.origin.clone()).with_id(call_id)
    }
}

/// The result of the call that `call` describes, filled in from the response at `pointer`.
pub fn take_result(
    call: &mut Value,
    pointer: &str,
    complete: fn(&mut ToolResult, Value),
) -> ToolResult {
    let mut result = ToolResult {
        tool: text(call, "tool_name").to_owned(),
        input: take(call, "/tool_input"),
        ..ToolResult::default()
    };
    complete(&mut result, take(call, pointer));
    result
}

/// Codex's terminal sends `/harness` only after a space, and Claude Code prefixes a plugin's command.
fn as_typed(prompt: &str) -> String {
    let prompt = prompt.trim_start();
    prompt
        .strip_prefix(PLUGIN_COMMAND)
        .map_or_else(|| prompt.to_owned(), |command| format!("/{command}"))
}
