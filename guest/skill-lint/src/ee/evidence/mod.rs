//! `skill-lint evidence`: stop or go on what the tool gave a skill.

mod assessment;
pub mod layout;
mod scan;

use harness_policy::{Context, Reply, Result, files};
use schemars::JsonSchema;
use serde::Deserialize;

use super::REFUSED;
pub use assessment::{Assessment, Decision, Quarantine};
pub use scan::is_injection;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// An evidence bundle, or the tool's response or error. A file that is missing is a stop.
    #[schemars(extend("format" = "path"))]
    file: Option<String>,
    /// Where to read it from instead.
    #[schemars(extend("format" = "text-file"))]
    from: Option<String>,
}

pub fn run(cx: &Context, arguments: &Arguments) -> Result<Reply> {
    let assessment = match (&arguments.file, &arguments.from) {
        (Some(path), None) if path.ends_with("/-") => {
            return Err("write `--from -` to read standard input".into());
        }
        (Some(path), None) => of_file(cx, path),
        (None, Some(text)) => Assessment::of(cx, text.as_bytes()),
        _ => return Err("name one file, or `--from -` for standard input".into()),
    };
    let is_go = assessment.decision == Decision::Go;
    let mut lines = vec![if is_go { "go" } else { "stop" }.to_owned()];
    lines.extend(
        assessment.reasons.iter().map(|reason| format!("{}: {}", reason.code, reason.message)),
    );
    lines.extend(assessment.degraded.iter().map(|degraded| match &degraded.repair {
        Some(repair) => format!("code {}; repair: {repair}", degraded.code),
        None => format!("code {}", degraded.code),
    }));
    lines.extend(assessment.hash.iter().map(|hash| format!("hash {hash}")));
    Ok(Reply::new(lines.join("\n"), &assessment)?.exit_code(if is_go { 0 } else { REFUSED }))
}

pub fn of_file(cx: &Context, path: &str) -> Assessment {
    match files::read(path) {
        Ok(contents) => Assessment::of(cx, &contents),
        Err(error) => Assessment::stopped("missing", error.to_string()),
    }
}
