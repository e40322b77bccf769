//! Mistakes that the schema cannot see. Each would leave a rule that never matches.

use crate::patterns::{command, glob, text};
use crate::settings::{HouseRules, Keys, MC_READY, STOP, Trigger};

type Check = fn(&str) -> Result<(), String>;

/// The error begins with the key at fault, which the host turns into its line.
pub fn rules(settings: &HouseRules) -> Result<(), String> {
    settings.written().try_for_each(|(id, keys)| {
        rule(keys).map_err(|(key, cause)| match key {
            "" => format!("rule.{id}: {cause}"),
            key => format!("rule.{id}.{key}: {cause}"),
        })
    })
}

fn rule(keys: &Keys) -> Result<(), (&'static str, String)> {
    let mut triggers = keys.triggers();
    let Some((trigger, patterns)) = triggers.next() else {
        return Err(("", format!("a rule needs a trigger, one of {}", Trigger::KEYS.join(", "))));
    };
    if let Some((second, _)) = triggers.next() {
        let cause = format!("this rule has `{}` already; give each trigger a rule", trigger.key());
        return Err((second.key(), cause));
    }
    for (key, is_given, owner) in [
        ("by", !keys.by.is_empty(), Trigger::Edit),
        ("in", !keys.within.is_empty(), Trigger::Text),
        ("after", !keys.after.is_empty(), Trigger::Require),
        ("before", !keys.before.is_empty(), Trigger::Require),
        ("strict", keys.strict, Trigger::Require),
    ] {
        if is_given && trigger != owner {
            return Err((
                key,
                format!("`{key}` goes with `{}`, not `{}`", owner.key(), trigger.key()),
            ));
        }
    }
    let (of_trigger, of_exception): (Check, Check) = match trigger {
        Trigger::Command | Trigger::Require => (command::check, command::check),
        Trigger::Edit | Trigger::Read => (glob::check, glob::check),
        Trigger::Push => (branch, branch),
        Trigger::Tool => (name, name),
        Trigger::Text => (text::check, text_exception),
    };
    let lists: [(&str, &[String], Check); 9] = [
        (trigger.key(), patterns, of_trigger),
        ("unless", &keys.unless, of_exception),
        ("by", &keys.by, command::check),
        ("in", &keys.within, glob::check),
        ("after", &keys.after, glob::check),
        ("before", &keys.before, moment),
        ("branch", &keys.branch, branch),
        ("stops", &keys.stops, |_| Ok(())),
        ("passes", &keys.passes, |_| Ok(())),
    ];
    for (key, list, check) in lists {
        for entry in list {
            if entry.trim().is_empty() && (key != "text" || entry.is_empty()) {
                return Err((key, "an entry is empty".to_owned()));
            }
            if entry.contains(['\u{8}', '\u{c}']) {
                let typed = entry.replace('\u{8}', r"\b").replace('\u{c}', r"\f");
                let cause = format!(
                    "in double quotes, TOML makes a control character of `\\b` and `\\f`; \
                     write single quotes: '{typed}'"
                );
                return Err((key, cause));
            }
            check(entry).map_err(|cause| (key, format!("`{entry}` {cause}")))?;
        }
    }
    Ok(())
}

fn name(pattern: &str) -> Result<(), String> {
    match pattern.trim().contains([' ', ',']) {
        true => Err("is not one name; write several as a list, such as [\"a\", \"b\"]".to_owned()),
        false => Ok(()),
    }
}

fn branch(pattern: &str) -> Result<(), String> {
    const PREFIXES: [&str; 4] =
        ["refs/heads/", "refs/remotes/origin/", "remotes/origin/", "origin/"];
    name(pattern)?;
    for choice in pattern.trim().split('|') {
        if let Some(meant) = PREFIXES.iter().find_map(|it| choice.strip_prefix(it)) {
            return Err(format!("is more than a branch's name; write `{meant}`"));
        }
        if choice.starts_with("refs/") {
            return Err("is no branch's name; write one such as `main`".to_owned());
        }
    }
    Ok(())
}

fn text_exception(pattern: &str) -> Result<(), String> {
    if pattern.contains("**") {
        return Err(format!(
            "is no regular expression; to leave files out, add \"!{pattern}\" to `in`"
        ));
    }
    text::check(pattern)
}

/// Any other word is a program's name, so a near miss would wait for a program that nobody has.
fn moment(entry: &str) -> Result<(), String> {
    let meant = match entry.trim().to_lowercase().replace(['_', ' '], "-").as_str() {
        "stops" | "stopping" | "stpo" | "sotp" | "agent-stop" | "finish" | "done" | "end" => STOP,
        "mcready" | "ready" => MC_READY,
        MC_READY if entry.contains(['_', ' ']) => MC_READY,
        "commit" => "git commit",
        "push" => "git push",
        _ => return command::check(entry),
    };
    Err(format!("would be taken for a program; did you mean `{meant}`?"))
}
