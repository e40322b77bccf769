use harness_policy::{Change, Finding, files};
use policy_common::secrets::CONCEALED;

use crate::call::Call;

harness_policy::rule! {
    /// An edit would write a mask into a file, in place of the secret that it stands for.
    ///
    /// An agent that rewrites a file from masked output would destroy the real value. This rule
    /// blocks without asking.
    ///
    /// Example: The agent reads `config.yml`, sees a mask where a token is, and writes the whole
    /// file back with the mask in it.
    ///
    /// Instead: Edit only the lines around the masked value.
    pub WRITTEN_MASK = "written-mask";
}

pub fn check(call: &Call) -> Option<Finding> {
    let tool = call.tool;
    let path = match tool.changes.iter().find(|change| adds_mask(change)) {
        Some(change) => call.shown(&change.path),
        None if is_in_other_text(call) => {
            tool.writes.first().map_or("a file".into(), |it| call.shown(it))
        }
        None => return None,
    };
    let message = format!("this would write a mask into {path}, where the real secret belongs");
    Some(Finding::error(WRITTEN_MASK, message).help("edit only the lines around the masked value"))
}

fn adds_mask(change: &Change) -> bool {
    let count = |text: &str| text.matches(CONCEALED).count();
    let added = count(&change.new);
    // A file may be about masks, and keep those that it has.
    let kept = || {
        let now = count(&String::from_utf8_lossy(&files::read(&change.path).unwrap_or_default()));
        change.old.as_deref().map_or(now, |old| count(old).min(now))
    };
    added > 0 && added > kept()
}

/// Whether a mask goes to `sed -i`, a script or an MCP tool, whose edits the host cannot spell out.
fn is_in_other_text(call: &Call) -> bool {
    let tool = call.tool;
    let writes = match tool.kind.as_str() {
        "shell" => tool.writes.len() > tool.changes.len() || tool.has_unread_parts(),
        "mcp" => call.is_named("write edit create update"),
        _ => false,
    };
    writes && tool.input.contains(CONCEALED)
}
