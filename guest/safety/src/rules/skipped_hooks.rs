use harness_policy::Finding;
use policy_common::git::Git;

use crate::call::Call;
use crate::words::{fits_any, is_among};
use crate::work::is_temporary;

harness_policy::rule! {
    /// A command would skip git's hooks, or turn them off.
    ///
    /// Hooks are the project's checks. This finds `--no-verify`, `git commit -n`, another
    /// `core.hooksPath`, removing a hook, and variables such as `HUSKY=0` and `SKIP=`. The setting
    /// `skippableHooks` lists what `SKIP=` may name.
    ///
    /// Example: `git commit --no-verify -m "Fix the cart"`
    ///
    /// Instead: Let the hooks run, and fix what they report. If a hook is broken, tell the user.
    pub SKIPPED_HOOKS = "skipped-hooks";
}

pub const MENTIONS: &str = "+commit+ +am+ --no-v hookspath husky lefthook overcommit skip= skip_";

pub fn check(call: &Call) -> Option<Finding> {
    let hooks = format!("{}/.git/hooks", call.cx.workspace);
    let removes_hook = call.removals().iter().any(|removal| {
        let takes = |hook| removal.takes(&format!("{hooks}/{hook}"));
        removal.glob().is_some_and(|glob| glob.text.starts_with(&hooks))
            && ["pre-commit", "commit-msg", "pre-push"].into_iter().any(takes)
    });
    let removal = removes_hook.then(|| "removing them".to_owned());
    let how = removal.or_else(|| (0..call.runs.len()).find_map(|index| skips(call, index)))?;
    let finding = Finding::error(SKIPPED_HOOKS, format!("this would skip git's hooks, by {how}"));
    Some(finding.help("let them run and fix what they report; if a hook is broken, tell the user"))
}

fn skips(call: &Call, index: usize) -> Option<String> {
    let run = &call.runs[index];
    let git = Git::of(run).filter(|_| !is_temporary(call.cx, &run.cwd))?;
    let is_key = |word: &str| word.eq_ignore_ascii_case("core.hooksPath");
    if let ("config", [.., key, "" | "/dev/null"]) = (git.subcommand, &git.arguments.operands[..]) {
        return is_key(key).then(|| "`core.hooksPath`".to_owned());
    }
    if !is_among(git.subcommand, "commit push merge rebase pull am")
        || git.arguments.has("--dry-run")
    {
        return None;
    } else if git.arguments.has("--no-verify") {
        return Some("`--no-verify`".to_owned());
    } else if git.setting("core.hooksPath").is_some() {
        return Some("`core.hooksPath`".to_owned());
    }
    let may_skip = |hook: &str| hook.is_empty() || fits_any(hook, &call.settings.skippable_hooks);
    let turns_off = |(name, value): &&(String, String)| match name.as_str() {
        "HUSKY" | "LEFTHOOK" => is_among(value, "0 false"),
        "HUSKY_SKIP_HOOKS" | "OVERCOMMIT_DISABLE" | "SKIP_SIMPLE_GIT_HOOKS" => value == "1",
        "SKIP" | "LEFTHOOK_EXCLUDE" => !value.split(',').all(may_skip),
        name => name.starts_with("GIT_CONFIG_KEY_") && is_key(value),
    };
    call.details[index].env.iter().find(turns_off).map(|(name, value)| format!("`{name}={value}`"))
}
