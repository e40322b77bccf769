mod arguments;
mod audit;
mod prune_links;
mod resolve;
mod runs;

use harness_policy::files::{self, Entry};
use harness_policy::{Arguments, Command, Context, Reply, Result};

use crate::places::Places;
use crate::task::LEGACY_SUFFIX;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

pub fn all() -> [Command; 4] {
    let resolve = "Make or find the folder for a run's brief.md, outcome.md and evidence/, and print its path";
    [
        Command::new::<resolve::Resolve>("resolve", resolve).tool("paths_resolve"),
        Command::new::<runs::Runs>("runs", "List runs, and mark those that never finished"),
        Command::new::<audit::Audit>(
            "audit",
            "Count and measure old *-evidence folders in /tmp; changes nothing",
        ),
        Command::new::<prune_links::PruneLinks>(
            "prune-links",
            "Remove old legacy links, never their targets",
        ),
    ]
}

pub fn run(cx: &Context, places: &Places, name: &str, arguments: &Arguments) -> Result<Reply> {
    match name {
        "resolve" => arguments.parse::<resolve::Resolve>()?.run(cx, places),
        "runs" => arguments.parse::<runs::Runs>()?.run(places),
        "audit" => arguments.parse::<audit::Audit>()?.run(cx, places),
        "prune-links" => arguments.parse::<prune_links::PruneLinks>()?.run(cx, places),
        _ => Err(format!("there is no command `{name}`").into()),
    }
}

/// The `*-evidence` entries of the legacy folder that last changed more than `days` ago.
fn old_legacy_entries(cx: &Context, places: &Places, days: u32) -> Result<Vec<Entry>> {
    let mut entries = match files::list_dir(&places.legacy_dir) {
        Err(error) if error.is_not_found() => Vec::new(),
        entries => entries?,
    };
    let limit = cx.unix_ms.saturating_sub(u64::from(days) * DAY_MS);
    entries.retain(|entry| entry.name.ends_with(LEGACY_SUFFIX) && entry.modified_unix_ms < limit);
    Ok(entries)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Adds remarks for stderr to a reply, one a line.
fn with_notices(reply: Reply, notices: &[String]) -> Reply {
    if notices.is_empty() { reply } else { reply.notice(notices.join("\n")) }
}
