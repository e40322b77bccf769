use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Global, output};
use crate::events::Origin;
use crate::events::json::Fields;
use crate::events::lines::JsonLines;
use crate::{Event, Host, Options, Verdict, harnesses};

/// Stay resident: an event a line in, a verdict a line out
///
/// Each line is answered with exactly one, in order. It also takes `list_tools`, `call_tool` and
/// `answer`. A change to the configuration or a component takes effect at the next event.
#[derive(clap::Args)]
pub struct Serve {
    /// The name that policies and the journal know the harness by
    #[arg(long, default_value = "unknown", value_name = "NAME")]
    harness: String,
}

impl Serve {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let mut host = Host::open(Options {
            one_shot: false,
            managed_only: harnesses::is_disabled(),
            ..global.options().harness(self.harness).dialogs()
        })?;
        host.plan.errors.iter().for_each(|error| output::error(error));
        host.plan.untrusted.iter().for_each(|message| output::warn(message));
        let mut out = io::stdout().lock();
        for line in JsonLines::new(io::stdin().lock()) {
            let line = line?;
            let id = line.value.as_ref().ok().and_then(|value| value.get("id")).cloned();
            let mut reply =
                line.value.and_then(|value| answer(&mut host, value)).unwrap_or_else(|error| {
                    let message = format!("line {}: {error:#}", line.number);
                    output::error(&message);
                    json!({"event": "error", "decision": "pass", "error": message, "findings": []})
                });
            if let Some(id) = id {
                reply["id"] = id;
            }
            out.write_all(format!("{reply}\n").as_bytes())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn answer(host: &mut Host, message: Value) -> Result<Value> {
    Ok(match message["type"].as_str() {
        Some("list_tools") => json!({"event": "list_tools", "tools": host.tools()}),
        Some("call_tool") => {
            let mut fields = Fields::new(message)?;
            let (tool, input): (String, Value) =
                (fields.required("tool")?, fields.or_default("input")?);
            let mut reply =
                serde_json::to_value(host.run_tool(&tool, &input, Origin::read(&mut fields)?))?;
            reply["event"] = "call_tool".into();
            reply
        }
        Some("answer") => {
            let mut fields = Fields::new(message)?;
            let (policy, question): (String, String) =
                (fields.required("policy")?, fields.required("question")?);
            let (answer, error): (Option<String>, Option<String>) =
                (fields.optional("answer")?, fields.optional("error")?);
            let answer = answer.as_deref().ok_or(error.as_deref().unwrap_or("no answer"));
            serde_json::to_value(host.answer_from(
                &Origin::read(&mut fields)?,
                &policy,
                &question,
                answer,
            )?)?
        }
        _ if harnesses::is_wholly_disabled() => {
            let event = Event::read(message)?.kind.name().to_owned();
            serde_json::to_value(Verdict { event, ..Verdict::default() })?
        }
        _ => serde_json::to_value(host.handle(&Event::read(message)?))?,
    })
}
