//! The policies' declared commands, for people and as tools.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;
use serde_json::Value;

use super::Host;
use super::active_session::CallOptions;
use super::own_commands::tool_subject;
use crate::config::{Mode, Policy, schema};
use crate::events::path::{self, Base};
use crate::events::{Event, Origin, Question};
use crate::limits;
use crate::sandbox::files::ExtraPaths;
use crate::sandbox::stage::StagedChange;
use crate::sandbox::{Failure, wit};
use crate::store::claims;
use crate::text::did_you_mean;

/// A policy's command, as an agent sees it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// Unique among the tools.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its input.
    pub parameters: Value,
}

/// What a tool answered.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ToolOutput {
    /// For the model: the answer, or why there is none.
    pub text: String,
    /// The answer for programs.
    pub data: Value,
    /// The tool refused or failed.
    pub is_error: bool,
    /// Questions for the user.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
}

pub struct Request<'a> {
    pub command: &'a wit::Command,
    pub arguments: Value,
    pub origin: Origin,
    pub by_agent: bool,
    /// Paths on a command line are the caller's own to read; those in a tool's input are not.
    pub from_command_line: bool,
    pub dry_run: bool,
}

pub struct Reply {
    pub text: String,
    pub data: Value,
    pub notice: Option<String>,
    pub exit_code: u8,
    pub questions: Vec<Question>,
    pub changes: Vec<StagedChange>,
}

pub fn parameters(command: &wit::Command) -> Value {
    let mut schema: Value = serde_json::from_str(&command.parameters).unwrap_or_default();
    // Tool lists want these even where there is nothing to pass.
    schema["type"] = "object".into();
    if schema["properties"].is_null() {
        schema["properties"] = serde_json::json!({});
    }
    schema
}

/// Makes the values of format `path` absolute, and collects them.
fn resolve_paths(schema: &Value, value: &mut Value, base: Base, found: &mut Vec<PathBuf>) {
    match value {
        Value::String(text) if schema::has_format(schema, &["path"]) => {
            let absolute = base.absolute(text);
            *text = path::text(&absolute);
            found.push(absolute);
        }
        Value::Array(items) => {
            let schema =
                if schema::has_format(schema, &["path"]) { schema } else { &schema["items"] };
            items.iter_mut().for_each(|item| resolve_paths(schema, item, base, found));
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                resolve_paths(
                    schema::field(schema, key).unwrap_or(&Value::Null),
                    item,
                    base,
                    found,
                );
            }
        }
        _ => {}
    }
}

impl Host {
    fn offered(&self) -> Vec<(&Policy, wit::Command)> {
        let mut offered: Vec<(&Policy, wit::Command)> = Vec::new();
        for policy in self.working().filter(|policy| {
            policy.mode == Mode::Enforce
                && !policy.routes.tools.is_empty()
                && self.is_active(policy)
        }) {
            for command in
                self.manifest(policy).map(|manifest| manifest.commands).unwrap_or_default()
            {
                if command.tool.is_some()
                    && !command.for_people
                    && offered.iter().all(|(_, other)| other.tool != command.tool)
                {
                    offered.push((policy, command));
                }
            }
        }
        offered
    }

    /// The tools of the policies that are active here. Of two with one name, the first policy's wins.
    pub fn tools(&mut self) -> Vec<Tool> {
        self.refresh();
        let tool = |(_, command): (_, wit::Command)| Tool {
            parameters: parameters(&command),
            name: command.tool.unwrap_or_default(),
            description: command.summary,
        };
        self.offered().into_iter().filter(|(_, it)| wit::is_listed(it)).map(tool).collect()
    }

    /// Runs the tool that a `tool_call` event names.
    pub fn call_tool(&mut self, event: &Event) -> ToolOutput {
        let (name, input) = event.kind.tool().unwrap_or(("", &Value::Null));
        self.run_tool(name, input, event.origin.clone())
    }

    /// An origin without a session takes the one whose `tool_call` hook announced this call.
    pub(crate) fn run_tool(&mut self, name: &str, input: &Value, mut origin: Origin) -> ToolOutput {
        self.refresh();
        let mut workspace = self.folders.workspace_around(&self.cwd_of(origin.cwd.as_deref()));
        let claim = claims::find(&self.folders, &tool_subject(name, input));
        if let Some(claim) = claim.filter(|_| origin.session.is_none()) {
            let has_moved = workspace.as_ref() != Some(&claim.workspace);
            origin = Origin { cwd: origin.cwd.filter(|_| !has_moved), ..claim.origin() };
            (self.options.harness, workspace) = (Some(claim.harness), Some(claim.workspace));
        }
        let workspace = workspace.unwrap_or_else(|| self.folders.workspace.clone());
        self.in_workspace(workspace, |host| host.run_tool_here(name, input, origin))
    }

    fn run_tool_here(&self, name: &str, input: &Value, origin: Origin) -> ToolOutput {
        let offered = self.offered();
        let names = offered.iter().filter_map(|(_, command)| command.tool.as_deref());
        let found = offered.iter().find(|(_, command)| command.tool.as_deref() == Some(name));
        let replied = found
            .with_context(|| format!("there is no tool `{name}` here{}", did_you_mean(name, names)))
            .and_then(|(policy, command)| {
                let arguments = if input.is_null() { serde_json::json!({}) } else { input.clone() };
                self.run_command(
                    policy,
                    Request {
                        command,
                        arguments,
                        origin,
                        by_agent: true,
                        from_command_line: false,
                        dry_run: false,
                    },
                )
            });
        match replied {
            Ok(reply) => {
                let text = [reply.text]
                    .into_iter()
                    .chain(reply.notice)
                    .filter(|text| !text.is_empty())
                    .collect::<Vec<_>>()
                    .join("\n");
                ToolOutput {
                    text,
                    data: reply.data,
                    is_error: reply.exit_code != 0,
                    questions: reply.questions,
                }
            }
            Err(error) => {
                ToolOutput { text: format!("{error:#}"), is_error: true, ..ToolOutput::default() }
            }
        }
    }

    pub(crate) fn run_command(&self, policy: &Policy, mut request: Request) -> Result<Reply> {
        let schema = parameters(request.command);
        schema::validate(&schema, &request.arguments).map_err(|fault| anyhow!(fault.message))?;
        let done = self.in_session(&request.origin, |session| {
            let mut readable = Vec::new();
            resolve_paths(&schema, &mut request.arguments, session.base(), &mut readable);
            readable.retain(|_| request.from_command_line);
            let options = CallOptions {
                caller: Some(if request.by_agent { "tool" } else { "person" }),
                named: ExtraPaths { readable, ..ExtraPaths::default() },
                cpu_time: limits::COMMAND_TIME,
                memory: limits::MEMORY,
                dry_run: request.dry_run,
                is_command: true,
            };
            let arguments = request.arguments.to_string();
            session.call(
                policy,
                &options,
                |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
                    let reply =
                        hooks.call_run_command(store, cx, &request.command.name, &arguments)?;
                    Ok(reply.and_then(|reply| {
                        checked_data(&reply)
                            .map(|data| (reply, data))
                            .map_err(|fault| format!("the policy {} failed: {fault}", policy.name))
                    }))
                },
            )
        });
        let done = match done {
            Ok(done) => done,
            Err(Failure::Refused(refusal)) => bail!(refusal),
            Err(failure) => bail!(
                super::opinion::failure_finding(policy, &failure).sentence(&self.folders.workspace)
            ),
        };
        done.uncommitted.map_or(Ok(()), Err)?;
        let (wit::Reply { text, notice, exit_code, .. }, data) = done.value;
        Ok(Reply {
            text,
            data,
            notice,
            exit_code,
            questions: done.questions,
            changes: done.changes,
        })
    }
}

fn checked_data(reply: &wit::Reply) -> Result<Value> {
    ensure!(reply.exit_code != 2, "it replied with exit code 2, which harnesses take for a block");
    serde_json::from_str(&reply.data).context("its reply's data is not JSON")
}
