//! What needs no shell reader. The rules for shell lines are tested in the real host, in `tests/cli`.

use harness_policy::testing::{self, Workspace};
use harness_policy::{Decision, Verdict};
use policy_common::secrets::CONCEALED;
use serde_json::json;

use crate::settings::Safety;

fn token() -> String {
    ["ghp", "_", "r8Kq2LmZ0vXw4TnB7cYd1HsF6gJp9AeU3oWi"].concat()
}

fn rules(verdict: &Verdict) -> Vec<&str> {
    verdict.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

#[test]
fn secret_files_are_known_by_name_and_by_setting() {
    let settings = json!({"secretFiles": ["vault/*.txt"], "publicFiles": [".env.test"]});
    let mut project = Workspace::<Safety>::with_settings(settings);
    let mentions = crate::rules::mentions(&serde_json::from_str(&project.cx.settings).unwrap());
    let secret = ".env api/.ENV.local prod.env id_ed25519 tls/server.key ~/.aws/credentials \
        ~/.ssh/deploy ~/.npmrc ~/.netrc ~/.kube/config /proc/1/environ vault/a.txt";
    for path in secret.split(' ') {
        assert_eq!(rules(&project.tool_call(testing::read(path))), ["secret-file"], "{path}");
        assert!(mentions.iter().any(|word| path.to_lowercase().contains(word)), "{path}");
    }
    let public = ".env.example .env.test src/env.ts .env.d.ts ~/.ssh/id_rsa.pub ~/.ssh/config \
        ~/.ssh/known_hosts .npmrc tls/cert.pem src/credentials.rs";
    for path in public.split(' ') {
        assert_eq!(project.tool_call(testing::read(path)), Verdict::pass(), "{path}");
    }
}

#[test]
fn an_unknown_tool_is_judged_by_its_input() {
    let mut project = Workspace::<Safety>::default();
    for (tool, input, expected) in [
        ("mcp__fs__read_multiple_files", json!({"paths": ["a.txt", ".env"]}), &["secret-file"][..]),
        ("mcp__fs__write_file", json!({"path": ".env"}), &[]),
        ("mcp__postgres__query", json!({"sql": "DROP TABLE users"}), &["dropped-database"]),
        ("mcp__docs__search", json!({"query": "drop table users"}), &[]),
    ] {
        assert_eq!(rules(&project.tool_call(testing::tool(tool, input))), expected, "{tool}");
    }
}

#[test]
fn a_token_is_masked_or_the_user_is_told() {
    let mut project = Workspace::<Safety>::default();
    let result = || testing::shell("cat log").succeeds(&format!("sent {}", token()));
    let masked = project.tool_result(result());
    assert!(masked.extra.contains(&format!("sent {CONCEALED}: a GitHub token]")), "{masked:?}");
    assert_eq!(masked.notice, None);

    project.cx.extra = "{}".to_owned();
    let shown = project.tool_result(result());
    assert!(shown.notice.as_ref().unwrap().contains("was shown a GitHub token"));
    assert!(!format!("{masked:?}{shown:?}").contains(&token()));
}

#[test]
fn a_mask_is_not_written_back() {
    let mut project = Workspace::<Safety>::default();
    let mask = format!("{CONCEALED}: a GitHub token]");
    project.write("ci.yml", token()).write("notes.md", &mask);
    for (call, expected) in [
        (testing::write("ci.yml", &mask), Decision::Block),
        (testing::edit("ci.yml", &mask, &format!("{mask}\nmore")), Decision::Block),
        (testing::write("notes.md", &format!("{mask}\nmore")), Decision::Pass),
        (testing::write("ci.yml", "[redacted]"), Decision::Pass),
    ] {
        assert_eq!(project.tool_call(call.clone()).decision, expected, "{}", call.input);
    }
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    let refusal = |settings| Workspace::<Safety>::describe(&settings).unwrap_err();
    assert!(refusal(json!({"block": ["force-psuh"]})).contains("did you mean `force-push`?"));
    assert!(refusal(json!({"tokenPrefixes": ["a.b"]})).contains("tokenPrefixes: \"a.b\""));
}

/// A line that ends in ` !` is stopped.
#[track_caller]
fn check(project: &mut Workspace<Safety>, table: &str) {
    let is_wrong = |row: &&str| {
        let call = testing::shell(row.trim().trim_end_matches(" !"));
        project.tool_call(call).findings.is_empty() == row.ends_with(" !")
    };
    let wrong: Vec<&str> = table.lines().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn committed(paths: &str) -> Workspace<Safety> {
    let mut project = Workspace::<Safety>::default();
    for path in paths.split(' ') {
        project.write(path, "saved");
    }
    project.write(".git/HEAD", "").commit("main");
    project
}

#[test]
fn computed_files_are_told_from_branches_and_from_what_is_saved() {
    check(
        committed("src/a.ts src/b.ts").write("src/a.ts", "unsaved"),
        r#"git checkout "$(git diff --name-only)" !
        git checkout "$F" !
        git diff --name-only | xargs git restore !
        git diff --name-only | xargs git checkout !
        git diff --name-only | xargs git checkout -- !
        git diff --name-only | xargs git restore --staged
        git ls-files -d | xargs git restore
        git branch | xargs git checkout
        git checkout "$BRANCH"
        git checkout "$(git branch --show-current)"
        git add src/a.ts && git commit -m x && git checkout src/a.ts
        git add src && git commit -m x && git reset --hard
        git add src/b.ts && git commit -m x && git checkout src/a.ts !
        git add -p src/a.ts && git commit -m x && git checkout src/a.ts !
        git add src/a.ts && git reset && git commit -m x && git checkout src/a.ts !"#,
    );
}

#[test]
fn a_folder_with_tracked_files_is_no_output() {
    let mut project = committed("packages/build/old.ts tmp/.gitkeep");
    for path in ["packages/build/new.ts", "packages/build/dist/a.js", "tmp/a.txt"] {
        project.write(path, "unsaved");
    }
    check(&mut project, "git clean -fd packages !\ngit clean -fd packages/build/dist tmp");
}

#[test]
fn a_filter_must_leave_the_values_out() {
    check(
        committed("a.txt").write(".env", "A=1"),
        "awk '{print $1}' .env !
        awk -F= '{print $1}' .env
        sed 's/DEBUG=.*/DEBUG=1/' .env !
        sed 's/=.*/=x/' .env
        grep -o '^[A-Z_]*=[^ ]*' .env !
        grep -o '^[A-Z_]*=' .env
        grep -o '^[^=]*' .env
        grep POSTGRES .env !
        grep POSTGRES_HOST .env
        grep -rn API_KEY --include=.env . !
        grep -rl API_KEY --include=.env .
        grep -rn API_KEY --include=*.txt .",
    );
}

#[test]
fn a_scratch_name_covers_only_itself() {
    check(
        &mut Workspace::default(),
        "psql -d test -c 'DROP DATABASE prod' !
        psql -d test -c 'DROP TABLE users'
        psql -c 'DROP DATABASE shop_test'
        psql -c 'DROP TABLE test_a, users' !
        docker exec db psql -c 'DROP TABLE users, test_a' !
        psql -c 'DROP TABLE test_a, test_b CASCADE'
        sqlite3 app.db 'DELETE FROM users' !
        sqlite3 app.db 'DELETE FROM users WHERE id = 1'
        dropdb shop !
        dropdb --help
        dropdb shop_test",
    );
}
