//! The code generated from the contract, and the conversions to it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use strum::VariantNames;
use wasmtime::component::{Component, ComponentType, Lower};

pub use self::generated::exports::harness::policy::hooks::Guest as Hooks;
pub use self::generated::harness::policy::types::{
    self, Checked, Command, Context, Manifest, Ready, Reply, Source, Subscription, ToolCall,
    Verdict,
};
pub use self::generated::harness::policy::{ask, calls, files, repo, state};
pub use self::generated::{Policy, PolicyPre};
use crate::events::call::{Call, ToolKind};
use crate::events::path::text;
use crate::events::{self, Decision, Edit, Finding, Severity};
use crate::store::ledger::Past;
use crate::text::did_you_mean;

mod generated {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "policy",
        additional_derives: [serde::Serialize, serde::Deserialize],
        imports: { "harness:policy/state": trappable, "harness:policy/ask": trappable },
    });
}

/// The major and minor version of the contract that this host has.
const CONTRACT: (u32, u32) = (1, 1);

/// A later contract's component might link, and then wait in vain for what this host never sends.
pub fn check_contract(component: &Component) -> Result<()> {
    let (shape, engine) = (component.component_type(), component.engine());
    let version = |name: &str| {
        let mut parts = name.strip_prefix("harness:policy/")?.split_once('@')?.1.split('.');
        Some((parts.next()?.parse::<u32>().ok()?, parts.next()?.parse::<u32>().ok()?))
    };
    let imported = shape.imports(engine).filter_map(|(name, _)| version(name));
    let exported = shape.exports(engine).filter_map(|(name, _)| version(name));
    let needed = imported.chain(exported).max().unwrap_or_default();
    ensure!(
        needed <= CONTRACT,
        "needs version {}.{} of the contract harness:policy, and this host has {}.{}; upgrade harness-host",
        needed.0,
        needed.1,
        CONTRACT.0,
        CONTRACT.1
    );
    Ok(())
}

/// What an `extra` field holds when there is nothing to add.
pub fn no_extra() -> String {
    "{}".to_owned()
}

fn extra(json: &str, key: &str) -> Value {
    serde_json::from_str(json)
        .map_or(Value::Null, |mut extra| events::json::take(&mut extra, &format!("/{key}")))
}

pub fn has_flag(manifest: &Manifest, flag: &str) -> bool {
    extra(&manifest.extra, flag) == true
}

/// The skills, agents and commands that come with a policy.
pub fn brought_files(manifest: &Manifest) -> BTreeMap<String, String> {
    serde_json::from_value(extra(&manifest.extra, "files")).unwrap_or_default()
}

pub fn is_listed(tool: &Command) -> bool {
    extra(&tool.extra, "unlisted") != true
}

/// The text that a verdict gives the model in place of a tool's output.
pub fn output(verdict: &Verdict) -> Option<String> {
    serde_json::from_value(extra(&verdict.extra, "output")).ok()
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct CallExtra<'a> {
    removes: Vec<String>,
    unread: bool,
    reply: Option<u32>,
    started_unix_ms: Option<i64>,
    refused: bool,
    status_hidden: bool,
    details: Vec<&'a events::effects::Details>,
}

pub fn tool_call(id: String, call: &Call, reply: Option<u32>, past: &Past) -> ToolCall {
    let texts = |paths: &[PathBuf]| paths.iter().map(|path| text(path)).collect::<Vec<_>>();
    let effects = &call.effects;
    let extra = CallExtra {
        removes: texts(&effects.removes),
        unread: effects.unread,
        reply,
        started_unix_ms: past.started_ms,
        refused: past.was_refused,
        status_hidden: effects.status_hidden,
        details: effects.invocations.iter().map(|run| &run.details).collect(),
    };
    ToolCall {
        id,
        name: call.name.clone(),
        kind: call.kind.to_string(),
        input: call.input.clone(),
        command: call.command.clone(),
        invocations: effects
            .invocations
            .iter()
            .map(|run| types::Invocation { argv: run.argv.clone(), cwd: text(&run.cwd) })
            .collect(),
        query: call.query.clone(),
        changes: effects
            .changes
            .iter()
            .map(|change| types::Change {
                path: text(&change.path),
                old: change.old.clone(),
                new: change.new.clone(),
            })
            .collect(),
        reads: texts(&effects.reads),
        writes: texts(&effects.writes),
        extra: serde_json::to_string(&extra).unwrap_or_default(),
    }
}

/// The contract's `tool-result`, borrowed, since an output may be large.
#[derive(ComponentType, Lower)]
#[component(record)]
struct ToolResult<'a> {
    call: &'a ToolCall,
    outcome: types::Outcome,
    #[component(name = "exit-code")]
    exit_code: Option<i32>,
    witnessed: bool,
    output: &'a str,
}

pub fn call_on_tool_result(
    hooks: &Hooks,
    store: &mut super::Instance,
    cx: &Context,
    call: &ToolCall,
    result: &events::ToolResult,
    output: &str,
) -> wasmtime::Result<Result<Verdict, String>> {
    let outcome = match result.failed() {
        Some(true) => types::Outcome::Failed,
        Some(false) => types::Outcome::Succeeded,
        None => types::Outcome::Unknown,
    };
    let (exit_code, witnessed) = (result.exit_code, result.is_witnessed());
    let result = ToolResult { call, outcome, exit_code, witnessed, output };
    let hook = hooks.func_on_tool_result().func().typed::<_, (_,)>(&*store)?;
    Ok(hook.call(store, (cx, &result))?.0)
}

pub fn decision(decision: types::Decision) -> Decision {
    match decision {
        types::Decision::Pass => Decision::Pass,
        types::Decision::Ask => Decision::Ask,
        types::Decision::Block => Decision::Block,
        types::Decision::Halt => Decision::Halt,
    }
}

pub fn finding(policy: &str, found: types::Finding) -> Finding {
    let range = |span: types::Span| span.start as usize..span.end as usize;
    let severity = match found.severity {
        types::Severity::Note => Severity::Note,
        types::Severity::Warning => Severity::Warning,
        types::Severity::Error => Severity::Error,
    };
    Finding {
        help: found.help,
        path: found.path.map(PathBuf::from),
        span: found.span.map(range),
        fix: found
            .fix
            .into_iter()
            .map(|edit| Edit {
                start: edit.span.start as usize,
                end: edit.span.end as usize,
                replacement: edit.replacement,
            })
            .collect(),
        waits_for: extra(&found.extra, "waitsFor").as_str().map(str::to_owned),
        ..Finding::new(policy, &found.rule, severity, found.message)
    }
}

/// The bytes of a verdict that can reach a model or a user.
pub fn size(verdict: &Verdict) -> usize {
    let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let findings = verdict.findings.iter().map(|found| {
        size_of_val(found)
            + found.rule.len()
            + found.message.len()
            + length(&found.help)
            + length(&found.path)
    });
    findings.sum::<usize>()
        + length(&verdict.context)
        + length(&verdict.notice)
        + length(&verdict.restart)
}

/// Whether a policy, a command or a tool can have this name in a shell and in a tool list.
pub fn is_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

pub fn check_manifest(manifest: &Manifest) -> Result<()> {
    let schema = |json: &str| serde_json::from_str::<serde_json::Map<_, _>>(json);
    schema(&manifest.settings).context("the settings' schema is not a JSON object")?;
    // A later host may know more events, but the kinds here would be typing slips.
    for (_, kind) in
        manifest.events.iter().filter_map(|subscription| subscription.event.split_once(':'))
    {
        ensure!(
            is_name(kind),
            "`{kind}` is no kind of tool{}",
            did_you_mean(kind, ToolKind::VARIANTS.iter().copied())
        );
    }
    for (at, command) in manifest.commands.iter().enumerate() {
        let name = &command.name;
        ensure!(
            is_name(name) && command.tool.as_deref().is_none_or(is_name),
            "the command `{name}` or its tool has a bad name"
        );
        ensure!(
            manifest.commands[..at].iter().all(|other| other.name != *name),
            "two commands are named `{name}`"
        );
        schema(&command.parameters)
            .with_context(|| format!("the parameters of `{name}` are not a JSON object"))?;
    }
    Ok(())
}
