//! Raises the stop that `skill-lint evidence` would give, when the tool itself says that it is degraded.

use harness_policy::{Context, Finding, ToolResult, Verdict, rule};

use super::Standard;
use super::evidence::Assessment;

rule! {
    /// The tool answered that it is degraded or unavailable (`ee` profile).
    ///
    /// Its evidence may be incomplete.
    ///
    /// Example: `ee status --workspace . --json` answers with an `ee.response.v1` whose `status` is
    /// `degraded`.
    ///
    /// Instead: Draw no conclusion from the reply. Stop, and give the user the code and its repair.
    pub DEGRADED_REPLY = "degraded-reply";
}

const MOST_CODES: usize = 5;

pub fn check(standard: &Standard, cx: &Context, result: &ToolResult) -> Verdict {
    // Other commands of the line, and the harness, may print around the reply.
    let reply = result
        .output
        .find('{')
        .zip(result.output.rfind('}'))
        .and_then(|(start, end)| result.output.get(start..=end));
    let Some(reply) =
        reply.filter(|_| result.call.invocations.iter().any(|run| run.program() == standard.tool))
    else {
        return Verdict::pass();
    };
    let assessment = Assessment::of(cx, reply.as_bytes());
    let Some(reason) =
        assessment.reasons.iter().find(|it| matches!(it.code, "degraded" | "unavailable"))
    else {
        return Verdict::pass();
    };
    let mut help = vec!["draw no conclusion from this reply; tell the user".to_owned()];
    help.extend(assessment.degraded.iter().take(MOST_CODES).map(
        |degraded| match &degraded.repair {
            Some(repair) => format!("code {}, repair: {repair}", degraded.code),
            None => format!("code {}", degraded.code),
        },
    ));
    Verdict::block(
        Finding::error(DEGRADED_REPLY, format!("stop: `{}` is {}", standard.tool, reason.code))
            .help(help.join("; ")),
    )
}
