use harness_policy::testing::{Workspace, shell};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::line::Line;
use crate::patterns::command;
use crate::settings::HouseRules;
use crate::waiting::waits_for_user;
use crate::{require, validate};

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

fn checked(key: &str, entry: &str) -> Result<(), String> {
    let settings: Value = json!({"rule": {"one": {key: entry}}});
    validate::rules(&serde_json::from_value(settings).unwrap())
}

#[test]
fn a_dead_rule_is_refused_with_what_to_write() {
    for (key, entry, advice) in [
        ("text", "\u{8}any\u{8}", r"single quotes: '\bany\b'"),
        ("command", "npm, yarn", "as a list"),
        ("command", "npm install, yarn add", "as a list"),
        ("command", "git push.*--force", "plain words"),
        ("command", "git push .* --force", "plain words"),
        ("command", "^npm", "plain words"),
        ("push", "origin/main", "write `main`"),
        ("push", "refs/heads/main", "write `main`"),
        ("edit", "src/gen/**, migrations/**", "as a list"),
        ("edit", "a/*.sql|*.lock", "as a list"),
    ] {
        assert!(checked(key, entry).unwrap_err().contains(advice), "{entry}");
    }
    for (key, entry) in [
        ("text", r"\bany\b"),
        ("command", "mkfs.*"),
        ("command", "rm .env.*"),
        ("command", "cut -d, -f 1,2"),
        ("push", "release/*"),
        ("edit", "*.{ts,tsx}"),
    ] {
        assert_eq!(checked(key, entry), Ok(()), "{entry}");
    }
}

#[test]
fn an_offer_waits_for_nothing() {
    for (message, waits) in [
        ("Implemented the change. Want me to commit it?", false),
        ("Fixed it.\n\nWould you like me to add a test?", false),
        ("Done. Should I commit it or open a PR?", false),
        ("Done. Is there anything else?", false),
        ("Why did it fail? A typo.\n\nI now use `a ? b : c`.", false),
        ("Added the column. Should I drop the old table?", true),
        ("Added the column. Do you want me to keep the old one or drop it?", true),
        ("Updated the schema, but I can't migrate. Want me to reset the database?", true),
        ("Done. Which port should it use? Want me to commit it?", true),
        ("Two ways. Which?\n\n1. Keep it\n2. Drop it", true),
        ("Please confirm the name.", true),
    ] {
        assert_eq!(waits_for_user(message), waits, "{message}");
    }
}

#[test]
fn a_check_has_to_run_on_the_edits() {
    for flag in ["-h", "--list", "--collect-only", "--no-run"] {
        assert!(require::is_idle(&["pnpm test".into()], &words(flag)), "{flag}");
    }
    assert!(!require::is_idle(&["cargo test --no-run".into()], &words("test --no-run")));
    assert!(!require::is_idle(&["pg_prove".into()], &words("-h db")));
    for (runs, check, is_stashed) in [
        ("git stash; pnpm test; git stash pop", 1, true),
        ("pnpm test; git stash pop", 0, true),
        ("git stash; git stash pop; pnpm test", 2, false),
        ("git stash list; pnpm test", 1, false),
        ("pnpm test; git stash; git pull; git stash pop", 0, false),
    ] {
        assert_eq!(require::is_stashed(&Line::new(&shell(runs)), check), is_stashed, "{runs}");
    }
}

#[test]
fn runners_and_aliases_are_seen_through() {
    for (pattern, unless, runs, hits) in [
        ("npx prisma db push", None, "prisma db push", 1),
        ("npx prisma db push", None, "pnpm exec prisma db push", 1),
        ("npx prisma db push", None, "npx prisma db push", 1),
        ("npx prisma db push", None, "prisma db pull", 0),
        ("npx prisma", Some("npx prisma generate"), "prisma generate", 0),
        ("npx prisma", Some("pnpm exec prisma"), "prisma generate", 1),
        ("pytest", Some("uv run pytest"), "pytest", 1),
        ("pytest", Some("uv run pytest"), "uv run pytest", 0),
        ("npx", None, "npx prisma", 1),
        ("npx", None, "pnpm exec prisma", 0),
        ("npx *", None, "ls", 0),
        ("docker compose down", None, "docker-compose -f a.yml down", 1),
        ("docker-compose down", None, "docker compose down", 1),
        ("docker-compose", None, "docker compose down", 0),
        ("npm run deploy", None, "npm run-script deploy", 1),
        ("npm test", None, "npm run-script test", 1),
        ("git add -A", None, "git -C web stage -A", 1),
        ("git stage -A", None, "git add -A", 1),
        ("git add", None, "git switch stage", 0),
    ] {
        let unless: Vec<String> = unless.into_iter().map(str::to_owned).collect();
        let found = Line::new(&shell(runs)).matching(&[pattern], &unless);
        assert_eq!(found.len(), hits, "{pattern}: {runs}");
        let starts = command::clues(pattern).iter().any(|clue| runs.contains(clue));
        assert!(hits == 0 || starts, "{pattern}: {runs}");
    }
}

proptest! {
    /// Whatever is written in a rule, it is refused or can be held against a line.
    #[test]
    fn no_pattern_or_line_is_fatal(
        key in proptest::sample::select(&["command", "require", "push", "edit", "read", "text", "tool"]),
        entry in r"(git|npx|pnpm|uv run|é|[ -~]|[ |*=/{},!-]){0,12}",
        line in r"(git|npx|pnpm|uv run|é|[ -~]|[ |*=/;-]){0,12}",
    ) {
        if checked(key, &entry).is_err() {
            return Ok(());
        }
        let mut workspace = Workspace::<HouseRules>::with_settings(json!({"rule": {"one": {key: entry}}}));
        for line in [&line, &entry] {
            let verdict = workspace.tool_call(shell(line));
            prop_assert!(verdict.findings.iter().all(|it| it.rule == "one" || it.rule == "not-applied"));
        }
    }
}
