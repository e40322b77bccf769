mod artifacts;
mod critic;
mod early;
mod execution;
mod gate;
mod plain;
mod sessions;
mod survival;
mod tools;

use harness_policy::testing::{self, Workspace};
use harness_policy::{Decision, Outcome, ToolResult, Verdict};
use serde_json::{Value, json};

use crate::settings::Pipeline;

const SPEC: &str = "intent: Greet by name\nacceptanceCriteria:\n  deterministic: [Says hello]\n";
const ONE_TASK: &str = "- {id: greet, description: Greet, doneCriteria: [{type: spec_requirement, requirement: Says hello}]}";
const PASS: &str =
    "{pass: true, failures: [], score: 1, rounds: 1, debateResult: CONSENSUS_REACHED}";
const FAIL: &str = "{pass: false, failures: [{criteria: Says hello, explanation: It says bye}], \
                    score: 0.2, rounds: 1, debateResult: CONSENSUS_REACHED}";
const BIOME: &str = "biome check .";
const TSC: &str = "tsc --noEmit --skipLibCheck";
const PAGE: &str = "---\ntitle: Greeting\n---\nDone.\n";

/// An agent at work, for whom each step takes a second.
struct Agent(Workspace<Pipeline>);

fn hash(spec: &str) -> String {
    crate::spec::hash(spec.as_bytes()).unwrap()
}

fn told(verdict: Verdict) -> String {
    verdict.context.unwrap_or_default()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

impl Agent {
    fn started(mut settings: Value) -> Self {
        if settings.get("gate").is_none() {
            settings["gate"] = json!({"preset": "typescript"});
        }
        let mut agent = Self(Workspace::with_settings(settings));
        agent.0.prompt("/harness \"greet people\"");
        agent
    }

    fn executing(settings: Value, tasks: &str) -> Self {
        let mut agent = Self::started(settings);
        agent.save_spec(SPEC);
        agent.save_plan(SPEC, tasks);
        agent
    }

    fn verifying() -> Self {
        let mut agent = Self::executing(json!({}), ONE_TASK);
        agent.write("src/greet.ts", "hello\n");
        agent.done("greet").unwrap();
        agent
    }

    fn at_gate() -> Self {
        let mut agent = Self::verifying();
        agent.verdict(PASS).unwrap();
        agent
    }

    fn past_gate() -> Self {
        let mut agent = Self::at_gate();
        agent.exec(BIOME, 0);
        agent.exec(TSC, 0);
        assert_eq!(agent.phase(), "l5-l8-trace");
        agent
    }

    fn tick(&mut self) -> &mut Workspace<Pipeline> {
        self.0.cx.unix_ms += 1000;
        &mut self.0
    }

    #[track_caller]
    fn write(&mut self, path: &str, contents: &str) -> String {
        let call = testing::write(path, contents);
        assert_eq!(self.tick().tool_call(call.clone()).decision, Decision::Pass);
        told(self.0.write(path, contents).tool_result(call.succeeds("")))
    }

    fn save_spec(&mut self, spec: &str) -> String {
        self.write(&format!(".harness/specs/{}.yaml", hash(spec)), spec)
    }

    fn save_plan(&mut self, spec: &str, tasks: &str) -> String {
        let hash = hash(spec);
        self.write(
            &format!(".harness/plans/{hash}.yaml"),
            &format!("specHash: {hash}\ntasks:\n{tasks}"),
        )
    }

    fn shell(&mut self, command: &str) -> Verdict {
        self.tick().tool_result(testing::shell(command).ends(Outcome::Unknown, ""))
    }

    /// Runs a command through the host; `meanwhile` happens before it ends.
    fn exec_while(
        &mut self,
        command: &str,
        code: i32,
        meanwhile: impl FnOnce(&mut Self),
    ) -> Verdict {
        let mut call = testing::shell(command);
        call.input = json!({"startedUnixMs": self.tick().cx.unix_ms}).to_string();
        meanwhile(self);
        let ended = if code == 0 { call.succeeds("") } else { call.fails("") };
        self.tick().tool_result(ToolResult { witnessed: true, exit_code: Some(code), ..ended })
    }

    fn exec(&mut self, command: &str, code: i32) -> Verdict {
        self.exec_while(command, code, |_| {})
    }

    fn done(&mut self, task: &str) -> Result<String, String> {
        self.tick().agent_command("done", json!({"task": task})).map(|reply| reply.text)
    }

    fn verdict(&mut self, verdict: &str) -> Result<String, String> {
        self.tick().agent_command("verdict", json!({"file": verdict})).map(|reply| reply.text)
    }

    fn status(&mut self) -> Value {
        serde_json::from_str(&self.0.command("status", json!({})).unwrap().data).unwrap()
    }

    fn phase(&mut self) -> Value {
        self.status()["phase"].take()
    }

    fn brief(&mut self) -> String {
        told(self.0.session("compact"))
    }
}
