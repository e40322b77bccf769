//! Calls that are about to run. No line here is run.

use super::*;

/// Each row is a rule, or `-` for none, and a line.
#[track_caller]
fn holds(house: &mut House, table: &str) {
    let rows = table.lines().filter_map(|row| row.trim().split_once(' '));
    let wrong = rows.filter_map(|(rule, line)| {
        let verdict = house.shell(&line.trim().replace("⏎", "\n"));
        let expected: &[&str] = if rule == "-" { &[] } else { &[rule] };
        let is_right =
            broken(&verdict) == expected && (verdict["decision"] == "pass") == (rule == "-");
        (!is_right).then(|| format!("{line}: expected {rule}, got {verdict}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_case_of_the_example_gets_its_rule() {
    let mut house = House::new(EXAMPLE);
    for case in include_str!("../fixtures/house-rules/cases.jsonl").lines() {
        let case: Value = serde_json::from_str(case).unwrap();
        really(
            &house.project,
            &format!("git switch -q {}", case["branch"].as_str().unwrap_or("feature")),
        );
        let verdict = house.call(case["tool"].as_str().unwrap(), &case["input"]);
        assert_eq!(broken(&verdict), case["rule"].as_str().as_slice(), "{case}");
        let decision = match case["rule"].as_str() {
            None => "pass",
            Some("no-stash" | "no-production") => "ask",
            Some(_) => "block",
        };
        assert_eq!(verdict["decision"], decision, "{case}");
    }
}

#[test]
fn a_command_is_known_however_it_is_spelt() {
    holds(
        &mut House::new(EXAMPLE),
        r#"
        use-pnpm  sudo -E env CI=1 npm --silent install
        use-pnpm  bash -lc 'cd web; npm ci'
        use-pnpm  n''pm "in"stall
        use-pnpm  npm -w web add react
        use-pnpm  npm --some-option value i
        use-pnpm  for d in a b; do (cd $d && npm i); done
        use-pnpm  echo "$(yarn -s why x)"
        use-pnpm  npx -y yarn@1 install
        use-pnpm  corepack yarn
        use-pnpm  echo react | xargs npm install
        use-pnpm  timeout 60 npm.cmd install
        -         npm view install
        -         npm test -- install
        -         npm init -y
        -         which yarn; command -v yarn; cat yarn.lock
        -         grep -rn 'npm install' README.md
        -         cat > notes.md <<'END'⏎npm install⏎END
        -         ls # npm install
        use-uv    python3.12 -u -m pip -q install rich
        use-uv    .venv/bin/pip3.11 --disable-pip-version-check install x
        use-uv    uv run pip install x
        use-uv    uv --directory api pip install x
        -         uv pip list
        -         pip show install
        -         pipx install ruff
        test-the-debug-build  bun --cwd web test
        -         bun run test
        keep-git-hooks  git commit -anm wip
        keep-git-hooks  git -c user.name=x commit --no-verif -m x
        -         git commit -mn
        -         git commit --message -n
        -         git commit -m x -- -n
        -         git commit -m "$(cat <<'END'⏎1) git commit -n :)⏎END⏎)"
        stage-by-name  git add -vA
        stage-by-name  git add -- ./
        -         git add ./src/a.ts
        -         git add -p
        no-stash  git stash list && git stash pop
        no-stash  git --no-pager stash -u
        -         git stash show -p
        work-on-a-branch  git checkout main && git commit -m x
        -         git switch main && git switch - && git commit -m x
        "#,
    );
}

#[test]
fn a_push_is_judged_by_where_it_goes() {
    let mut house = House::new(EXAMPLE);
    holds(
        &mut house,
        "
        main-by-review  git push origin +feature:refs/heads/main
        main-by-review  git push -u origin release/2.0
        main-by-review  git push origin :main
        main-by-review  git push --delete origin main
        main-by-review  git push --all
        main-by-review  git push --mirror origin
        main-by-review  git checkout main && git push origin HEAD
        main-by-review  B=main; git push origin $B
        -  git push
        -  git push -u origin HEAD
        -  git push --dry-run origin main
        -  git push origin maintenance
        -  git push --tags
        -  git push -o main origin feature
        ",
    );
    really(&house.project, "git remote add origin ../none && git config push.default upstream");
    really(&house.project, "git config branch.feature.remote origin");
    really(&house.project, "git config branch.feature.merge refs/heads/main");
    says(
        house.shell("git push"),
        "reason",
        "a push to `main` is not allowed\n  Open a pull request.",
    );
    says(house.shell("git push origin $(./pick)"), "notice", "not known where the push goes");
}

#[test]
fn files_are_reached_through_folders_and_wildcards() {
    holds(
        &mut House::new(EXAMPLE),
        "
        generated  rm -rf src
        generated  rm -rf ./*
        generated  rm src/*/api.ts
        generated  mv src old
        generated  git rm -r src
        generated  find . -name '*.ts' -delete
        generated  rm *.yaml
        generated  sed -i s/a/b/ src/*/*.ts
        generated  cp README.md src/x/../GEN/new.ts
        generated  echo x | tee -a pnpm-lock.yaml
        generated  pnpm install && sed -i s/a/b/ pnpm-lock.yaml
        generated  pnpm install > /dev/null; echo x > src/gen/api.ts
        -  pnpm -s schema > src/gen/schema.ts
        -  mkdir -p src/gen && pnpm codegen
        -  rm src/*.ts src/gen/README.md
        -  rm -r src/generic
        -  find . -name '*.pyc' -delete
        -  cp README.md src
        -  cp src/gen/api.ts src/copy.ts
        customer-data  grep -rn Ann data/customers
        customer-data  rg Ann data
        customer-data  cd data/customers && rg Ann
        customer-data  cat d*/*/list.csv
        customer-data  wc -l < data/customers/list.csv
        customer-data  cp -r data/customers backup
        -  grep -rn Ann .
        -  grep -rn Ann *
        -  rg Ann
        -  find data/customers -name '*.csv'
        -  cat data/*.md
        -  echo data/customers/list.csv
        ",
    );
}

#[test]
fn a_glob_without_a_folder_holds_in_every_folder() {
    let mut house = House::new(
        "[rule.keys]\nread = ['*.pem', '.env']\n[rule.locks]\nedit = ['**/*.{lock,sum}', '/docs']",
    );
    for file in ["certs/a.pem", "web/x/go.sum", ".env"] {
        house.project.write(file, "x");
    }
    holds(
        &mut house,
        "
        keys   cat certs/*
        keys   grep -r BEGIN certs
        keys   cat .e*
        -      cat *
        -      grep -r BEGIN src
        -      cat .env.example
        locks  rm -r web
        locks  touch docs/a.md
        -      rm -r src
        ",
    );
    assert_eq!(broken(&house.call("Grep", &json!({"pattern": "x", "path": "certs"}))), ["keys"]);
    is_quiet(house.call("Glob", &json!({"pattern": "*", "path": "certs"})));
}

#[test]
fn only_a_match_that_an_edit_adds_is_new() {
    let mut house = House::new(EXAMPLE);
    house.project.write("narrow.py", "except ValueError:\r\n");
    let edit = |path, old, new| json!({"file_path": path, "old_string": old, "new_string": new});
    let patch = |hunk| json!({"input": format!("*** Begin Patch\n*** Update File: old.py\n@@\n{hunk}*** End Patch")});
    for (tool, input, is_new) in [
        ("Edit", edit("narrow.py", "ValueError", "Exception"), true),
        ("Edit", edit("old.py", "a()", "a()\nexcept:"), true),
        ("Edit", edit("old.py", "except:", "except :"), false),
        ("Write", json!({"file_path": "old.py", "content": "x = 1\nexcept:\n"}), false),
        ("Write", json!({"file_path": "lib/new.PY", "content": "except:\n"}), true),
        ("apply_patch", patch(" except:\n-  a()\n+  b()\n"), false),
        ("apply_patch", patch("   a()\n+except Exception:\n"), true),
        ("bash", json!({"command": "echo 'except:' >>old.py"}), true),
        ("bash", json!({"command": "grep 'except:' old.py > found.txt"}), false),
    ] {
        assert_eq!(broken(&house.call(tool, &input)) == ["no-bare-except"], is_new, "{input}");
    }
}

#[test]
fn options_narrow_and_soften_a_rule() {
    let mut house = House::new(
        r#"
        [rule.through-uv]
        command = "pytest"
        unless = "uv run"
        [rule.hooks]
        command = "HUSKY=0 git commit"
        [rule.prod]
        command = "kubectl delete|apply --context prod*"
        [rule.main-is-read-only]
        edit = "src/**"
        branch = "main"
        [rule.no-print]
        text = 'print\('
        unless = '# keep'
        in = ["**/*.py", "!tests/**"]
        action = "warn"
        [rule.web]
        tool = "web*"
        unless = "WebSearch"
        "#,
    );
    holds(
        &mut house,
        "
        through-uv  python -m pytest -x
        through-uv  uv run ruff check && pytest
        -           uv run python -m pytest -x
        hooks       export HUSKY=0; git commit -m x
        -           git commit -m HUSKY=0
        prod        kubectl --context=production -n web delete pod a
        prod        kubectl apply -f a.yaml --context prod
        -           kubectl --context dev delete pod prod
        main-is-read-only  git switch main && rm src/a.ts
        -           rm src/a.ts
        ",
    );
    let write = |path, content| json!({"path": path, "content": content});
    says(house.call("write", &write("b.py", "print(1)")), "context", "adding `print(1)` to `b.py`");
    is_quiet(house.call("write", &write("b.py", "print(1) # keep")));
    is_quiet(house.call("write", &write("tests/b.py", "print(1)")));
    assert_eq!(broken(&house.call("WebFetch", &json!({}))), ["web"]);
    is_quiet(house.call("WebSearch", &json!({})));
}

#[test]
fn an_expression_that_would_backtrack_for_ever_is_answered() {
    let mut house = House::new("[rule.slow]\ntext = '^(a+)+$'");
    let text = "a".repeat(1 << 20);
    is_quiet(house.call("write", &json!({"path": "a", "content": format!("{text}!")})));
    assert_eq!(broken(&house.call("write", &json!({"path": "a", "content": text}))), ["slow"]);
}

#[test]
fn git_is_started_only_for_a_call_that_needs_it() {
    let mut house = House::new(EXAMPLE);
    let spy = house
        .project
        .write(house.project.home.join("bin/git"), "#!/bin/sh\n: > \"${0%/*}/started\"\nexit 1\n");
    really(&house.project, "chmod +x ../home/bin/git");
    house.host =
        Server::start(house.project.command(&["serve"]).env("PATH", spy.parent().unwrap()));
    for line in ["ls -la *", "git status", "cat src/gen/api.ts | head", "echo x > notes.md"] {
        is_quiet(house.script(line, ""));
    }
    for line in ["npm install", "cargo test", "git push origin main", "rm -r src"] {
        house.shell(line);
    }
    assert!(!spy.with_file_name("started").exists());
    says(house.script("./build", ""), "notice", "what scripts change in the project is not seen");
    assert!(spy.with_file_name("started").exists());
}
