//! Refuses the calls that a run was not granted, where a provider's own flags cannot.

use super::record::JobRecord;
use crate::events::Event;
use crate::events::call::{Call, ToolKind};
use crate::events::path::Base;
use crate::harnesses::headless::spec::Tool;
use crate::harnesses::wiring::NAME;
use crate::sandbox::stage::View;
use crate::store::Folders;

pub fn refusal(folders: &Folders, record: &JobRecord, event: &Event) -> Option<String> {
    let (spec, (tool, input)) = (&record.spec, event.kind.tool()?);
    let cwd = event.origin.cwd.as_ref().unwrap_or(&spec.cwd);
    let call = Call::describe(tool, input, Base { cwd, home: &folders.home });
    let is_granted = match call.kind {
        ToolKind::Other => true,
        ToolKind::Mcp => {
            // A harness may write `_` for the other marks in a server's name.
            let folded = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "_");
            let is_from = |server| folded(tool).starts_with(&format!("mcp__{}__", folded(server)));
            let mut servers = spec.mcp_servers.keys().map(String::as_str).chain([NAME]);
            spec.grants(Tool::Mcp) && servers.any(is_from)
        }
        kind => spec.granted().any(|tool| tool.to_string() == kind.to_string()),
    };
    if !is_granted {
        return Some(format!("this run was not granted the tool {tool}"));
    }
    let wiki = folders.workspace.join(&record.wiki.as_ref()?.folder);
    let mut written = call
        .effects
        .writes
        .iter()
        .map(|path| View::default().resolve_folder_of(path).unwrap_or_else(|_| path.clone()));
    // A shell line may keep a temporary file, or write to /dev/null.
    let is_scratch = |path: &std::path::Path| {
        call.kind == ToolKind::Shell
            && !path.starts_with(&folders.workspace)
            && !path.starts_with(&folders.home)
    };
    let stray = written.find(|path| !path.starts_with(&wiki) && !is_scratch(path))?;
    Some(format!("this run may write only in {}, not {}", wiki.display(), stray.display()))
}
