//! A policy for the host's tests. It does what its input says, however hostile.

mod steps;

use std::collections::BTreeMap;

use harness_policy::{
    Arguments, Checked, Command, Context, Finding, Manifest, Policy, Ready, Reply, Result,
    Subscription, ToolCall, ToolResult, Verdict,
};
use schemars::JsonSchema;
use serde::Deserialize;

harness_policy::rule! {
    /// Whatever the probe was told to say.
    SAID = "said";
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Probe {
    /// Steps for every event, in place of those in the event's text.
    always: Option<String>,
    /// Every event by default.
    events: Vec<String>,
    mentions: Vec<String>,
    while_exists: Vec<String>,
    active_when: Vec<String>,
    /// Notes what it is given of each prompt, result and stop, and does nothing else.
    echoes: bool,
    /// Tells the model all that it is given of each call, and does nothing else.
    shows_calls: bool,
    allow_once: bool,
    reusable: bool,
    /// Texts for `install`, by their paths.
    brings: BTreeMap<String, String>,
    /// More steps for every event, by any names.
    #[schemars(extend("format" = "additive"))]
    rule: BTreeMap<String, Rule>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rule {
    steps: String,
}

#[derive(Deserialize, JsonSchema)]
struct Do {
    /// What to do.
    steps: String,
    /// Text to repeat.
    #[schemars(extend("format" = "text-file"))]
    note_file: Option<String>,
    /// A file to name.
    #[schemars(extend("format" = "path"))]
    named: Option<String>,
    /// The exit code.
    code: Option<u8>,
}

const EVENTS: [&str; 8] = [
    "session_start",
    "session_compact",
    "session_shutdown",
    "before_agent_start",
    "tool_call",
    "tool_result",
    "mc-ready",
    "agent_stop",
];

impl Probe {
    fn act(&self, cx: &Context, text: &str) -> Result<Verdict> {
        if self.echoes {
            return Ok(Verdict::report([Finding::note(SAID, text)]));
        }
        let added = self.rule.values().map(|rule| rule.steps.as_str());
        steps::run(
            cx,
            &added.chain([self.always.as_deref().unwrap_or(text)]).collect::<Vec<_>>().join(";"),
        )
    }

    fn act_on(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        if self.shows_calls {
            let mut extra: serde_json::Value = serde_json::from_str(&call.extra)?;
            extra.sort_all_objects();
            let call = ToolCall { extra: extra.to_string(), ..call.clone() };
            return Ok(Verdict::pass().context(format!("{call:?}")));
        }
        self.act(
            cx,
            serde_json::from_str::<serde_json::Value>(&call.input)?["steps"]
                .as_str()
                .unwrap_or_default(),
        )
    }
}

impl Policy for Probe {
    fn manifest(&self) -> Manifest {
        let manifest = Manifest::new("probe", "1.0.0", "Does as it is told")
            .active_when(&self.active_when)
            .checks(["**/*.probe"])
            .reads(["/**"])
            .brings(self.brings.iter().map(|(path, text)| (path.as_str(), text.as_str())))
            .rules(harness_policy::rules![SAID])
            .commands([
                Command::new::<Do>("do", "Run steps").positional("steps").tool("probe_do"),
                Command::new::<Do>("approve", "Run steps for a person")
                    .positional("steps")
                    .for_people(),
            ]);
        let manifest = if self.allow_once { manifest.allow_once() } else { manifest };
        let manifest = if self.reusable { manifest.reusable() } else { manifest };
        let events = if self.events.is_empty() {
            EVENTS.to_vec()
        } else {
            self.events.iter().map(String::as_str).collect()
        };
        events.into_iter().fold(manifest, |manifest, event| {
            manifest.on(Subscription::to(event)
                .mentioning(&self.mentions)
                .while_exists(&self.while_exists))
        })
    }

    fn validate(&self) -> Result<()> {
        let empty = self.rule.iter().find(|(_, rule)| rule.steps.is_empty());
        empty.map_or(Ok(()), |(name, _)| Err(format!("rule.{name}.steps: there are none").into()))
    }

    fn before_agent_start(&self, cx: &Context, prompt: &str) -> Result<Verdict> {
        self.act(cx, prompt)
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        self.act_on(cx, call)
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        if self.echoes {
            let ToolResult { call, exit_code, output, .. } = result;
            let (what, failed) = (call.command.as_ref().unwrap_or(&call.name), result.failed());
            let who = cx.agent.as_ref().map_or("", |_| "subagent ");
            let folder = cx.cwd.strip_prefix(&cx.workspace).unwrap_or("elsewhere");
            return self
                .act(cx, &format!("{who}[{folder}] {what}: {failed} {exit_code:?} {output:?}"));
        }
        if result.witnessed {
            return Ok(Verdict::pass().context(format!(
                "witnessed {:?} in {:?}: {}",
                result.exit_code, cx.session, result.output
            )));
        }
        self.act_on(cx, &result.call)
    }

    fn on_mc_ready(&self, cx: &Context, ready: &Ready) -> Result<Verdict> {
        self.act(cx, &ready.outcome)
    }

    fn on_agent_stop(&self, cx: &Context, last_message: &str) -> Result<Verdict> {
        self.act(cx, last_message)
    }

    fn on_session(&self, cx: &Context, moment: &str) -> Result<Verdict> {
        self.act(cx, &format!("say {moment}"))
    }

    fn on_answer(&self, cx: &Context, id: &str, answer: Result<&str, &str>) -> Result<Verdict> {
        Ok(Verdict::pass()
            .context(format!("{} on {id}: {answer:?}", cx.caller.as_deref().unwrap_or_default())))
    }

    /// Finds each `bad`, and mends it to `good`.
    fn check_file(&self, _: &Context, _: &str, contents: &[u8]) -> Result<Checked> {
        let text = std::str::from_utf8(contents)?;
        let found = |(at, _)| {
            Finding::error(SAID, "50%, a {bad}\n::word\x1b[2J")
                .at(at..at + 3)
                .fix(at..at + 3, "good")
        };
        Ok(Checked::new(text.match_indices("bad").map(found)))
    }

    fn run_command(&self, cx: &Context, _: &str, arguments: &Arguments) -> Result<Reply> {
        let Do { steps, note_file, named, code } = arguments.parse()?;
        let said = [steps::run(cx, &steps)?.context, note_file, named]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        Ok(Reply::new(said.join("\n"), &said)?.exit_code(code.unwrap_or(0)))
    }
}

harness_policy::export!(Probe);
