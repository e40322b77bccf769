use harness_policy::Finding;
use policy_common::git::Git;

use crate::call::Call;
use crate::words::is_among;

harness_policy::rule! {
    /// A command would drop a stash.
    ///
    /// A stash is often the only copy of its changes, and may be the user's.
    ///
    /// Example: `git stash clear`
    ///
    /// Instead: Leave it, or use `git stash pop`, which drops a stash only once it is applied.
    pub DROPPED_STASH = "dropped-stash";
}

pub fn check(call: &Call) -> Option<Finding> {
    let is_stash =
        |name: &str| is_among(name.split('@').next().unwrap_or(name), "stash refs/stash");
    let what = call.runs.iter().filter_map(Git::of).find_map(|git| {
        match (git.subcommand, &git.arguments.operands[..]) {
            ("stash", ["drop"]) => Some("the latest stash"),
            ("stash", ["drop", name, ..]) => Some(*name),
            ("stash", ["clear", ..]) => Some("every stash"),
            ("update-ref", [name, ..]) if is_stash(name) && git.arguments.has("-d") => {
                Some("every stash")
            }
            ("reflog", ["delete" | "expire" | "drop", name]) if is_stash(name) => Some(*name),
            _ => None,
        }
    })?;
    let finding =
        Finding::error(DROPPED_STASH, format!("this would drop {what}, with its changes"));
    Some(finding.help("leave it, or use `git stash pop`, which drops only what it has applied"))
}
