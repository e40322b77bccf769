//! Asks before an agent loses unsaved work, does what cannot be undone, or sees a secret.

mod call;
mod glob;
mod rules;
mod scripts;
mod secrets;
mod settings;
#[cfg(test)]
mod tests;
mod words;
mod work;

use harness_policy::{
    Context, Decision, Event, Manifest, Policy, Result, Subscription, ToolCall, ToolKind,
    ToolResult, Verdict,
};

use policy_common::secrets::signs;
use settings::Safety;

impl Policy for Safety {
    fn manifest(&self) -> Manifest {
        let summary = "Asks before unsaved work is lost, or a secret is shown";
        let results = Subscription::from(Event::AnyToolResult);
        let manifest = Manifest::new("safety", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .off_by_default()
            .allow_once()
            .asks_repo()
            .asks_rewrite()
            // A call may remove or overwrite a file anywhere, and only one that is there can be lost.
            .reads(["/**"])
            .rules(rules::all())
            .on(Event::ToolCall(ToolKind::Shell).mentioning(rules::mentions(self)))
            .on(results.showing(signs()).showing(&self.token_prefixes));
        // The host seeks no mentions in these calls' input.
        let others = ToolKind::ALL.iter().filter(|kind| **kind != ToolKind::Shell);
        others.fold(manifest, |manifest, kind| manifest.on(Event::ToolCall(*kind)))
    }

    fn validate(&self) -> Result<()> {
        self.check()
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        let findings = rules::before(cx, self, call);
        let decision = findings.iter().map(|found| rules::decision(cx, self, &found.rule)).max();
        Ok(Verdict { decision: decision.unwrap_or(Decision::Pass), ..Verdict::report(findings) })
    }

    fn on_tool_result(&self, cx: &Context, result: &ToolResult) -> Result<Verdict> {
        // A refusal quotes only what the model wrote itself.
        let output = if result.was_refused() { "" } else { &result.output };
        Ok(rules::secret_in_output(cx, self, output))
    }
}

harness_policy::export!(Safety);
