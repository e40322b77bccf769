//! In code mode the model writes a script, and hooks hear of the calls that the script makes.
//!
//! Later versions record an item for each call that ran. The others are read from the script's text.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::calls::{self, Call, DENIAL, PATCH_FAILURE, PATCH_TOOL, SHELL_TOOL};
use super::script;
use crate::events::ToolResult;
use crate::events::json::{into_text, take};
use crate::harnesses::hook::text;
use crate::harnesses::transcript::{MAX_OPEN_CALLS, Recording, blocks, unrecorded_output};
use crate::store::session::remember;

/// What policies know a script by, when it fails by itself.
const SCRIPT_TOOL: &str = "script";
const SCRIPT_ERROR: &str = "Script error:\n";
/// So many of a script's texts are kept, however often it is waited for.
const MAX_PRINTED: usize = 1_024;

#[derive(Default)]
pub struct Scripts {
    /// This version of Codex records each command that ends.
    pub commands_have_items: bool,
    open: VecDeque<Script>,
    /// The commands that outlived their script: the id that each was given, and its input.
    running: VecDeque<(String, Value)>,
}

struct Script {
    id: String,
    code: String,
    /// The calls in its text of which no item has told: the tool's name, and the call where that can be read.
    planned: Vec<(String, Option<Call>)>,
    /// The tools of which an item has told.
    recorded: Vec<String>,
    printed: VecDeque<String>,
    error: Option<String>,
}

/// Where the text tells of a call that did not run, that text from there on.
fn refusal(printed: &str) -> Option<&str> {
    let denials = ["Command", "Tool call"].map(|start| format!("{start}{DENIAL}"));
    let start = denials.iter().find_map(|denial| printed.find(denial));
    Some(&printed[start.or_else(|| printed.find(PATCH_FAILURE))?..])
}

fn error_in(output: &str) -> Option<&str> {
    let (_, error) = output.strip_prefix("Script failed")?.rsplit_once(SCRIPT_ERROR)?;
    Some(error)
}

/// The result of a script whose output shows that it failed, and that no call of its did.
pub fn own_failure(output: &str, code: impl FnOnce() -> Value) -> Option<ToolResult> {
    let error = error_in(output).filter(|error| refusal(error).is_none())?;
    Some(ToolResult {
        tool: SCRIPT_TOOL.to_owned(),
        input: json!({"code": code()}),
        output: error.to_owned(),
        is_error: Some(true),
        ..ToolResult::default()
    })
}

impl Scripts {
    pub fn begin(&mut self, id: String, code: String) {
        let polls_a_command = |name: &str| name == "write_stdin";
        let found = script::calls_in(&code).into_iter().filter(|(name, _)| !polls_a_command(name));
        let planned = found.map(|(name, arguments)| {
            (Call::new(name, json!({"cmd": ""})).tool, arguments.map(|it| Call::new(name, it)))
        });
        let (planned, recorded, printed) = (planned.collect(), Vec::new(), VecDeque::new());
        let script = Script { id, code, planned, recorded, printed, error: None };
        remember(&mut self.open, script, MAX_OPEN_CALLS);
    }

    pub fn has(&self, id: &str) -> bool {
        self.open.iter().any(|script| script.id == id)
    }

    /// A call of some script has ended.
    pub fn item(&mut self, id: &str, item: Value, recording: &mut Recording) {
        let Some(mut call) = Call::of_item(&item) else { return };
        self.commands_have_items |= call.tool == SHELL_TOOL;
        let changed = item["changes"].as_object().and_then(|changes| changes.keys().next());
        let is_it = |planned: &Call| match changed {
            Some(file) => patches_file_in(planned, file),
            None => (&planned.tool, &planned.input) == (&call.tool, &call.input),
        };
        let planned = self.open.iter_mut().find_map(|script| {
            let at = script.planned.iter().position(|(_, it)| it.as_ref().is_some_and(is_it))?;
            let (tool, planned) = script.planned.remove(at);
            script.recorded.push(tool);
            planned
        });
        let outlived = self.running.iter().position(|(_, input)| *input == call.input);
        let outlived = outlived.filter(|_| planned.is_none());
        if let Some((id, _)) = outlived.and_then(|at| self.running.remove(at)) {
            return recording.result(&id, |result| calls::complete_from_item(result, item));
        }
        match planned {
            // An item has a patch's effect, and the script has its words.
            Some(planned) if changed.is_some() => call = planned,
            Some(_) => {}
            None => {
                let unaware = self.open.iter_mut().filter(|it| !it.recorded.contains(&call.tool));
                unaware.for_each(|script| script.recorded.push(call.tool.clone()));
            }
        }
        call.record(id, recording);
        recording.result(id, |result| calls::complete_from_item(result, item));
    }

    /// The model is shown what a script has printed.
    pub fn printed(
        &mut self,
        id: &str,
        output: Value,
        is_running: bool,
        recording: &mut Recording,
    ) {
        let Some(at) = self.open.iter().position(|script| script.id == id) else { return };
        let script = &mut self.open[at];
        let has_failed =
            output.as_str().unwrap_or(text(&output[0], "text")).starts_with("Script failed");
        for (index, mut block) in blocks(output).into_iter().enumerate() {
            let mut printed = into_text(take(&mut block, "/text"));
            if let Some((_, rest)) = calls::split_header(&printed).filter(|_| index == 0) {
                printed = rest.to_owned();
            }
            if let Some(start) = printed.rfind(SCRIPT_ERROR).filter(|_| has_failed) {
                script.error = Some(printed[start + SCRIPT_ERROR.len()..].to_owned());
                printed.truncate(start);
            } else if index > 0 {
                remember(&mut script.printed, printed, MAX_PRINTED);
                continue;
            }
            if !printed.is_empty() {
                remember(&mut script.printed, printed, MAX_PRINTED);
            }
        }
        if !is_running && let Some(script) = self.open.remove(at) {
            self.end(script, recording);
        }
    }

    pub fn end_all(&mut self, recording: &mut Recording) {
        std::mem::take(&mut self.open).into_iter().for_each(|script| self.end(script, recording));
        self.running.clear();
    }

    /// Records the script's calls that had no item, and then its own failure.
    fn end(&mut self, script: Script, recording: &mut Recording) {
        let Script { id, code, mut planned, recorded, mut printed, error } = script;
        let printed = &*printed.make_contiguous();
        let mut refusals: Vec<Option<&str>> = vec![None; planned.len()];
        let mut place = |shown| {
            let at = refused_call(&planned, &refusals, shown)?;
            refusals[at] = Some(shown);
            Some(at)
        };
        // A script may catch a refusal and print it.
        for shown in printed.iter().filter_map(|text| refusal(text)) {
            place(shown);
        }
        let fatal = error.as_deref().and_then(refusal);
        let reached = match (fatal, &error) {
            (Some(shown), _) => place(shown).map_or(0, |at| at + 1),
            // Nothing else tells how far it came.
            (None, Some(_)) => printed.len().saturating_sub(recorded.len()),
            (None, None) => planned.len(),
        };
        if fatal.is_some() && reached == 0 {
            recording.unread();
        }
        planned.truncate(reached);
        // What it printed is a call's own only where there is one call, or one text for each.
        let returning = planned.len().saturating_sub(fatal.is_some().into());
        let is_alone = recorded.is_empty() && returning == 1;
        let is_paired = recorded.is_empty() && printed.len() == returning;
        for (index, (tool, call)) in planned.into_iter().enumerate() {
            // With items for its like, a call that has none was in a branch that did not run.
            if refusals[index].is_none() && recorded.contains(&tool) {
                continue;
            }
            let Some(call) = call else {
                recording.unread();
                continue;
            };
            let id = format!("{id}/{}", index + 1);
            let is_running =
                refusals[index].is_none() && tool == SHELL_TOOL && self.commands_have_items;
            if is_running {
                remember(&mut self.running, (id.clone(), call.input.clone()), MAX_OPEN_CALLS);
            }
            call.record(&id, recording);
            match refusals[index] {
                Some(shown) => recording.result(&id, |it| calls::complete(it, shown.to_owned())),
                None if is_running => {}
                None if is_paired => {
                    recording.result(&id, |it| returned(it, printed[index].clone()))
                }
                None if is_alone => recording.result(&id, |it| returned(it, printed.join("\n"))),
                None => recording.result(&id, |it| {
                    let output = unrecorded_output(&it.input, printed);
                    returned(it, output)
                }),
            }
        }
        if let Some(error) = error.filter(|error| refusal(error).is_none()) {
            recording.call(&id, SCRIPT_TOOL, json!({"code": code}));
            recording.result(&id, |result| (result.output, result.is_error) = (error, Some(true)));
        }
    }
}

/// Whether the call is a patch of a file that `text` names.
fn patches_file_in(call: &Call, text: &str) -> bool {
    let headers = call.patch().unwrap_or_default().lines().filter(|line| line.starts_with("*** "));
    let mut files = headers.filter_map(|line| line.split_once(" File: "));
    files.any(|(_, file)| text.contains(file.trim().trim_start_matches(['.', '/'])))
}

/// The first planned call that the refusal names, or else that it could be about.
fn refused_call(
    planned: &[(String, Option<Call>)],
    taken: &[Option<&str>],
    shown: &str,
) -> Option<usize> {
    let is_patch_failure = shown.starts_with(PATCH_FAILURE);
    let is_named = |call: &Call| match call.input["command"].as_str() {
        _ if is_patch_failure => patches_file_in(call, shown),
        Some(command) => shown.contains(command.trim_end()),
        None => shown.contains(&call.tool),
    };
    let mut free = planned.iter().enumerate().filter(|(at, _)| taken[*at].is_none());
    let named = free.clone().find(|(_, (_, call))| call.as_ref().is_some_and(is_named));
    let found =
        named.or_else(|| free.find(|(_, (tool, _))| !is_patch_failure || tool == PATCH_TOOL));
    found.map(|(at, _)| at)
}

/// Fills a result in from what the script printed, which may be the whole object that the tool returned.
fn returned(result: &mut ToolResult, printed: String) {
    if result.tool == PATCH_TOOL {
        result.exit_code = Some(0);
        return;
    }
    let mut value: Value = serde_json::from_str(&printed).unwrap_or_default();
    if result.tool == SHELL_TOOL && value["output"].is_string() {
        result.exit_code = value["exit_code"].as_i64().and_then(|code| code.try_into().ok());
        result.output = into_text(take(&mut value, "/output"));
    } else if result.tool != SHELL_TOOL && value["content"].is_array() {
        result.is_error = Some(value["isError"] == true);
        result.output = into_text(take(&mut value, "/content"));
    } else {
        result.output = printed;
    }
}
