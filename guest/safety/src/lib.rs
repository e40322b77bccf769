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
    Context, Decision, Manifest, Policy, Result, Subscription, ToolCall, ToolResult, Verdict,
};

use settings::Safety;

impl Policy for Safety {
    fn manifest(&self) -> Manifest {
        let summary = "Asks before unsaved work is lost, or a secret is shown";
        let manifest = Manifest::new("safety", env!("CARGO_PKG_VERSION"), summary)
            .reusable()
            .off_by_default()
            .allow_once()
            .asks_repo()
            .asks_rewrite()
            // A call may remove or overwrite a file anywhere, and only one that is there can be lost.
            .reads(["/**"])
            .rules(rules::all())
            .on(Subscription::to("tool_call:shell").mentioning(rules::mentions(self)))
            .on("tool_result");
        // The host seeks no mentions in these calls' input.
        let kinds = ["read", "search", "write", "edit", "web", "mcp", "other"];
        kinds.iter().fold(manifest, |manifest, kind| manifest.on(&*format!("tool_call:{kind}")))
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
        Ok(rules::secret_in_output(cx, self, &result.output))
    }
}

harness_policy::export!(Safety);
