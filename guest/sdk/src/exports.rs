//! Adapts a [`Policy`] to the contract's exported functions.

use std::marker::PhantomData;

use crate::bindings::exports::harness::policy::hooks::Guest;
use crate::bindings::types::Source;
use crate::{
    Arguments, Checked, Context, Finding, Manifest, Policy, Ready, Reply, Result, ToolCall,
    ToolResult, Verdict, json,
};

pub struct Exports<P>(PhantomData<P>);

impl<P: Policy> Exports<P> {
    fn with<T>(settings: &str, call: impl FnOnce(P) -> Result<T>) -> Result<T, String> {
        call(Self::policy(settings)?).map_err(|error| error.to_string())
    }

    #[inline(never)]
    fn policy(settings: &str) -> Result<P, String> {
        json::parse(settings)
    }
}

impl<P: Policy> Guest for Exports<P> {
    fn describe(settings: String) -> Result<Manifest, String> {
        Self::with(&settings, |policy| {
            policy.validate()?;
            Ok(Manifest { settings: json::schema::<P>(), ..policy.manifest() })
        })
    }

    fn before_agent_start(cx: Context, prompt: String) -> Result<Verdict, String> {
        Self::with(&cx.settings, |policy| policy.before_agent_start(&cx, &prompt))
    }

    fn on_tool_call(cx: Context, call: ToolCall) -> Result<Verdict, String> {
        Self::with(&cx.settings, |policy| policy.on_tool_call(&cx, &call))
    }

    fn on_tool_result(cx: Context, event: ToolResult) -> Result<Verdict, String> {
        Self::with(&cx.settings, |policy| policy.on_tool_result(&cx, &event))
    }

    fn on_mc_ready(cx: Context, event: Ready) -> Result<Verdict, String> {
        Self::with(&cx.settings, |policy| policy.on_mc_ready(&cx, &event))
    }

    fn on_agent_stop(cx: Context, last_message: String) -> Result<Verdict, String> {
        Self::with(&cx.settings, |policy| policy.on_agent_stop(&cx, &last_message))
    }

    fn on_session(cx: Context, moment: String) -> Result<Verdict, String> {
        Self::with(&cx.settings, |policy| policy.on_session(&cx, &moment))
    }

    fn on_answer(
        cx: Context,
        id: String,
        answer: Result<String, String>,
    ) -> Result<Verdict, String> {
        let answer = answer.as_deref().map_err(String::as_str);
        Self::with(&cx.settings, |policy| policy.on_answer(&cx, &id, answer))
    }

    fn check_files(cx: Context, files: Vec<Source>) -> Result<Vec<Checked>, String> {
        Self::with(&cx.settings, |policy| {
            files.iter().map(|file| policy.check_file(&cx, &file.path, &file.contents)).collect()
        })
    }

    fn check_set(cx: Context, files: Vec<(String, String)>) -> Result<Vec<Finding>, String> {
        Self::with(&cx.settings, |policy| policy.check_set(&cx, &files))
    }

    fn run_command(cx: Context, name: String, arguments: String) -> Result<Reply, String> {
        Self::with(&cx.settings, |policy| policy.run_command(&cx, &name, &Arguments(arguments)))
    }
}
