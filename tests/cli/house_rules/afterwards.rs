//! What scripts change, which no line shows beforehand.

use super::*;

const RULES: &str = r#"
[rule.generated]
edit = ["src/gen/**", "dist/**"]
by = "pnpm codegen"
say = "Run `pnpm codegen`."

[rule.no-bare-except]
text = 'except\s*:'
in = "**/*.py"
"#;

#[test]
fn a_changed_file_holds_the_commit_and_the_stop_until_it_is_put_back() {
    for (effect, file, undo) in [
        ("echo x >> src/gen/api.ts", "src/gen/api.ts", "git restore src/gen/api.ts"),
        ("echo x > src/gen/new.ts", "src/gen/new.ts", "rm src/gen/new.ts"),
        ("rm src/gen/api.ts", "src/gen/api.ts", "git checkout -- src/gen"),
        ("mv README.md src/gen/api.ts", "src/gen/api.ts", "git restore src/gen/api.ts"),
        ("mkdir dist; echo x > dist/a.js", "dist/a.js", "rm dist/a.js"),
        (
            "echo x >> src/gen/api.ts; git commit -qam x",
            "src/gen/api.ts",
            "git checkout HEAD~ -- src/gen/api.ts",
        ),
    ] {
        let mut house = House::new(RULES);
        let told = format!("a command of yours changed `{file}`");
        says(house.script("node fix.js", effect), "context", &told);
        says(house.shell("git commit -am x"), "reason", &told);
        says(house.stop("Done."), "reason", "Run `pnpm codegen`.");
        is_quiet(house.runs(undo));
        is_quiet(house.shell("git commit -am x"));
        is_quiet(house.stop("Done."));
    }
}

#[test]
fn the_generator_may_change_its_files_and_mends_a_breach() {
    let mut house = House::new(RULES);
    is_quiet(house.script("pnpm run codegen", "echo 1 >> src/gen/api.ts"));
    is_quiet(house.script("node format.js", "touch src/gen/api.ts"));
    is_quiet(house.script("pytest", "mkdir src/gen/__pycache__; echo x > src/gen/__pycache__/a"));
    is_quiet(house.stop("Done."));
    says(house.script("pnpm lint", "echo 2 >> src/gen/api.ts"), "context", "src/gen/api.ts");
    is_quiet(house.script("pnpm codegen", "echo 3 > src/gen/api.ts"));
    is_quiet(house.stop("Done."));
}

#[test]
fn the_users_changes_are_not_the_agents() {
    let mut house = House::new(RULES);
    house.user("echo x >> src/gen/api.ts; echo except: >> app.py");
    house.prompt();
    is_quiet(house.script("black .", "echo y >> app.py; echo y >> old.py"));
    house.user("echo z >> src/gen/api.ts; rm src/gen/README.md; echo except: > mine.py");
    is_quiet(house.script("node build.js", ""));
    is_quiet(house.script("black .", "echo y >> mine.py"));
    house.user("echo except: >> mine.py");
    house.writes("mine.py", "except:\nexcept:\nx");
    is_quiet(house.script("black .", "echo y >> mine.py"));
    is_quiet(house.runs("git stash -qu"));
    is_quiet(house.runs("git stash pop -q && sh -n /dev/null"));
    house.user("echo w >> src/gen/api.ts");
    is_quiet(house.shell("git commit -am x"));
    is_quiet(house.stop("Done."));

    // To undo is to go back to the user's version, not to the commit's.
    house.prompt();
    says(house.script("node fix.js", "echo bad >> src/gen/api.ts"), "context", "src/gen/api.ts");
    house.writes("src/gen/api.ts", "api\nx\nz\nw\n");
    is_quiet(house.stop("Done."));
}

#[test]
fn what_another_branch_brings_is_no_edit() {
    let mut house = House::new(RULES);
    house.user("git switch -qc other; echo x >> src/gen/api.ts; echo except: >> app.py");
    house.user("git commit -qam x; git switch -q feature");
    is_quiet(house.runs("git switch -q other"));
    is_quiet(house.script("black .", "echo y >> app.py; git restore app.py"));
    is_quiet(house.runs("git switch -q feature"));
    is_quiet(house.runs("git merge -q other && sh -n /dev/null"));
    is_quiet(house.stop("Done."));
    says(
        house.script("git switch -c fix && ./fix", "git switch -qc fix; echo x >> src/gen/api.ts"),
        "context",
        "api.ts",
    );
}

#[test]
fn text_that_a_script_adds_must_go_and_text_that_it_moves_may_stay() {
    let mut house = House::new(RULES);
    is_quiet(house.runs("git mv old.py moved.py"));
    says(house.runs("sed -i s/pass/except:/ app.py"), "context", "added `except:` to `app.py`");
    house.writes("app.py", "except:\nmore");
    says(house.stop("Done."), "reason", "no-bare-except");
    house.writes("app.py", "except OSError:\nmore");
    is_quiet(house.stop("Done."));
    let result = json!({"output": "", "is_error": false});
    let verdict = house.completes("mcp__fs__write_file", json!({}), "echo except: > b.py", result);
    says(verdict, "context", "b.py");
}

#[test]
fn a_change_that_the_user_agreed_to_is_no_breach() {
    let mut house = House::new(
        "[rule.a]\nedit = 'src/**'\naction = 'ask'\n[rule.b]\ntext = 'TODO'\naction = 'ask'",
    );
    is_quiet(house.runs("echo TODO >> src/a.ts"));
    is_quiet(house.stop("Done."));
    says(house.script("./fix", "echo x >> src/a.ts"), "context", "src/a.ts");
    assert_eq!(house.stop("Done.")["decision"], "block");
}

#[test]
fn a_breach_that_stays_is_left_to_the_user() {
    let mut house = House::new(RULES);
    house.script("./fix", "echo x >> src/gen/api.ts");
    for _ in 0..2 {
        says(house.stop("Done."), "reason", "src/gen/api.ts");
    }
    says(house.stop("Done."), "notice", "src/gen/api.ts");
    house.prompt();
    is_quiet(house.shell("git commit -am x"));
}
