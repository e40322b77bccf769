mod disk_write;
mod dropped_database;
mod dropped_stash;
mod force_push;
mod lost_work;
mod protected_folder;
mod secret_file;
mod secret_in_output;
mod secret_variable;
mod skipped_hooks;
mod written_mask;

use harness_policy::{Context, Decision, Finding, Level, Rule, ToolCall};
use policy_common::secrets::CONCEALED;

use crate::call::{Call, describe};
use crate::settings::Safety;
use crate::{scripts, secrets};
use lost_work::LOST_WORK;
use protected_folder::PROTECTED_FOLDER;
pub use secret_in_output::secret_in_output;
use written_mask::WRITTEN_MASK;

type Check = fn(&Call) -> Option<Finding>;

/// The rules that judge a call, each with words of which a shell line must have one to matter to it.
/// The host starts this policy for no other line. `+` stands for a space, and `^` for the start of a command.
const CHECKS: [(&str, Check, &str); 10] = [
    (PROTECTED_FOLDER, protected_folder::check, lost_work::MENTIONS),
    (LOST_WORK, lost_work::check, lost_work::MENTIONS),
    (disk_write::DISK_WRITE, disk_write::check, disk_write::MENTIONS),
    (force_push::FORCE_PUSH, force_push::check, "+push"),
    (dropped_stash::DROPPED_STASH, dropped_stash::check, "stash"),
    (skipped_hooks::SKIPPED_HOOKS, skipped_hooks::check, skipped_hooks::MENTIONS),
    (dropped_database::DROPPED_DATABASE, dropped_database::check, dropped_database::MENTIONS),
    (secret_file::SECRET_FILE, secret_file::check, secrets::FILE_MENTIONS),
    (secret_variable::SECRET_VARIABLE, secret_variable::check, secret_variable::MENTIONS),
    (WRITTEN_MASK, written_mask::check, ""),
];

pub fn all() -> impl IntoIterator<Item = Rule> {
    harness_policy::rules![
        LOST_WORK,
        PROTECTED_FOLDER,
        disk_write::DISK_WRITE,
        force_push::FORCE_PUSH,
        dropped_stash::DROPPED_STASH,
        skipped_hooks::SKIPPED_HOOKS,
        dropped_database::DROPPED_DATABASE,
        secret_file::SECRET_FILE,
        secret_variable::SECRET_VARIABLE,
        secret_in_output::SECRET_IN_OUTPUT,
        WRITTEN_MASK,
    ]
}

/// The names of the rules that can refuse a call.
pub fn refusing() -> [&'static str; 10] {
    CHECKS.map(|(name, ..)| name)
}

pub fn decision(cx: &Context, settings: &Safety, rule: &str) -> Decision {
    match cx.level(rule) {
        Some(level) if level < Level::Error => Decision::Pass,
        _ if rule == WRITTEN_MASK || settings.block.iter().any(|it| it == rule) => Decision::Block,
        _ => Decision::Ask,
    }
}

pub fn mentions(settings: &Safety) -> Vec<String> {
    let lists = CHECKS.map(|(.., words)| words).into_iter();
    let lists = lists.chain([scripts::MENTIONS, secrets::VARIABLE_MENTIONS]);
    let words =
        lists.flat_map(str::split_whitespace).map(|word| word.replace('+', " ").replace('^', "\n"));
    // The longest text that every match of a glob has. Empty text is in every line.
    let literal = |glob: &String| {
        let pieces = glob.split(['*', '?', '/', '~']).filter(|_| !glob.contains(['[', '{']));
        pieces.max_by_key(|piece| piece.len()).unwrap_or_default().to_owned()
    };
    let own = settings.secret_files.iter().chain(&settings.secret_variables).map(literal);
    let mut words: Vec<String> = words.chain(own).chain([CONCEALED.to_owned()]).collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// The findings on a call that is about to run, at most one a rule.
pub fn before(cx: &Context, settings: &Safety, tool: &ToolCall) -> Vec<Finding> {
    let inline = tool.detailed().flat_map(|(run, details)| {
        scripts::lines(run, &details).into_iter().map(|line| describe(&line, &run.cwd))
    });
    let inline: Vec<ToolCall> = inline.collect();
    let calls: Vec<Call> =
        [tool].into_iter().chain(&inline).map(|it| Call::new(cx, settings, it)).collect();
    let mut findings: Vec<Finding> = Vec::new();
    for (name, check, _) in CHECKS {
        // To list the files in a home that is about to go would add nothing.
        let is_said = name == LOST_WORK
            && !findings.is_empty()
            && decision(cx, settings, PROTECTED_FOLDER) >= decision(cx, settings, LOST_WORK);
        if cx.level(name) != Some(Level::Off) && !is_said {
            findings.extend(calls.iter().find_map(check));
        }
    }
    findings
}
