use harness_policy::files;

use super::*;

fn due(agent: &mut Agent) -> Value {
    agent.status()["due"].take()
}

#[test]
fn only_the_exact_command_counts_as_the_host_saw_it() {
    let mut agent = Agent::at_gate();
    for other in [
        "true",
        "echo biome check .",
        "biome check . --help",
        "sh -c 'biome check .; true'",
        "npx biome check .",
        "./biome check .",
    ] {
        assert_eq!(agent.exec(other, 0).findings[0].rule, "uncounted-check");
    }
    agent.brief();
    assert_has(&agent.shell(BIOME).findings[0].message, "harness-host exec -- biome");
    agent.shell("harness-host exec -- biome check .");
    agent.0.cx.cwd += "/empty";
    assert_has(&agent.exec(BIOME, 0).findings[0].message, "project's root");
    agent.0.cx.cwd = agent.0.cx.workspace.clone();
    assert_eq!(due(&mut agent), json!([BIOME, TSC]));

    agent.exec("npx --no-install biome check .", 0);
    agent.exec("./node_modules/.bin/tsc --noEmit --skipLibCheck", 0);
    assert_eq!(agent.phase(), "l5-l8-trace");
    agent.exec(TSC, 2);
    assert_eq!(due(&mut agent), json!([TSC]));
}

#[test]
fn any_change_of_a_project_file_voids_the_gate() {
    let changes: [fn(&mut Agent); 4] = [
        |agent| drop(agent.write("src/greet.ts", "hello\n")),
        |agent| _ = agent.tick().write("src/by/a/script.ts", ""),
        |agent| _ = agent.tick().write("src/greet.ts", "jello\n"),
        |_| files::remove("src/greet.ts").unwrap(),
    ];
    for (change, has_git) in changes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let at_gate = || {
            let mut agent = Agent::at_gate();
            if has_git {
                agent.0.commit("main");
            }
            agent.exec(BIOME, 0);
            agent
        };
        let mut agent = at_gate();
        agent.exec(TSC, 0);
        assert_eq!(agent.0.mc_ready("1", "", &[]).decision, Decision::Pass);
        change(&mut agent);
        assert_eq!(agent.0.mc_ready("1", "", &[]).decision, Decision::Block);
        assert_eq!(due(&mut agent), json!([BIOME, TSC]));

        let mut agent = at_gate();
        change(&mut agent);
        agent.exec(TSC, 0);
        assert_eq!(due(&mut agent), json!([BIOME]));
    }
}

#[test]
fn what_is_no_project_file_voids_nothing() {
    let mut agent = Agent::at_gate();
    agent
        .0
        .write(".gitignore", "\u{feff}/dist\r\n*.log\r\n!keep.log\r\n")
        .write(".git/info/exclude", "/notes.txt\n")
        .write("a[1]/.gitignore", "out/\n**/gen/*.[oa]\n");
    agent.exec(BIOME, 0);
    agent.exec(TSC, 0);
    for path in [
        "dist/a.js",
        "src/a.log",
        "a[1]/b/out/a",
        "a[1]/gen/x.o",
        "a[1]/b/gen/x.a",
        "wiki/a.md",
        ".git/index",
        "notes.txt",
        "src/.DS_Store",
        "src/.greet.ts.swp",
        "src/greet.ts~",
        ".idea/workspace.xml",
        "target/CACHEDIR.TAG",
    ] {
        agent.tick().write(path, "x");
        assert_eq!(agent.phase(), "l5-l8-trace", "{path}");
    }
    for path in ["src/dist/a.js", "keep.log", "out/a", "src/notes.txt"] {
        agent.tick().write(path, "x");
        assert_has(&agent.brief(), &format!("as {path} changed"));
        agent.exec(BIOME, 0);
        agent.exec(TSC, 0);
    }
}

#[test]
fn checks_may_leave_reports_but_not_rewrite_the_work() {
    let mut agent = Agent::at_gate();
    agent.exec_while(BIOME, 0, |agent| _ = agent.0.write("lint.xml", "a"));
    agent.exec_while(TSC, 0, |agent| _ = agent.0.write("tsconfig.tsbuildinfo", "a"));
    assert_eq!(agent.phase(), "l5-l8-trace");
    agent.exec_while(BIOME, 0, |agent| _ = agent.0.write("src/greet.ts", "hello;\n"));
    assert_eq!(due(&mut agent), json!([TSC]));
}

#[test]
fn a_check_that_an_edit_overtook_does_not_count() {
    let mut agent = Agent::at_gate();
    let verdict = agent.exec_while(BIOME, 0, |agent| drop(agent.write("src/greet.ts", "bye")));
    assert_has(&verdict.findings[0].message, "edited while it ran");
    assert_eq!(due(&mut agent), json!([BIOME, TSC]));
}

#[test]
fn presets_and_own_commands_make_the_gate() {
    for (gate, expected) in [
        (json!({"fallow": true}), vec![BIOME, TSC, "fallow audit --changed-since main --gate all"]),
        (
            json!({"preset": "rust"}),
            vec!["cargo fmt --check", "cargo clippy --all-targets -- -D warnings"],
        ),
        (json!({"preset": "python"}), vec!["ruff check .", "ruff format --check .", "mypy ."]),
        (json!({"commands": ["make  \"a b\""]}), vec!["make  \"a b\""]),
    ] {
        let mut agent = Agent::executing(json!({"gate": gate}), ONE_TASK);
        agent.done("greet").unwrap();
        agent.verdict(PASS).unwrap();
        assert_eq!(due(&mut agent), json!(expected));
        for command in expected {
            agent.exec(command, 0);
        }
        assert_eq!(agent.phase(), "l5-l8-trace");
    }
}

#[test]
fn editing_the_state_passes_no_phase() {
    let mut agent = Agent::at_gate();
    let copies = [".harness/pipeline/run.json", ".harness/pipeline/run.backup"];
    let removal = testing::shell("rm -rf .harness");
    for call in [testing::write(copies[0], ""), testing::write(".harness/config.json", ""), removal]
    {
        assert_eq!(agent.0.tool_call(call).findings[0].rule, "run-state-edit");
    }
    let forged = agent.0.read(copies[0]).unwrap().replace("p20-gate", "l5-l8-trace");
    agent.0.write(copies[0], &forged).write(copies[1], &forged);
    assert_eq!(agent.phase(), "p20-gate");
    assert_has(&agent.0.read(copies[0]).unwrap(), "p20-gate");

    let id = agent.status()["run"].take();
    let own = format!("{}/runs/{}.json", agent.0.cx.own_dir().unwrap(), id.as_str().unwrap());
    assert_eq!(agent.0.tool_call(testing::write(&own, "")).findings[0].rule, "run-state-edit");
    agent.0.write(copies[0], &forged).write(copies[1], &forged).write(&own, &forged);
    assert_has(&agent.0.mc_ready("1", "", &[]).findings[0].message, "edited or damaged");
    assert_has(&agent.0.command("abort", json!({})).unwrap().text, "damaged state kept");
    assert_eq!(agent.phase(), "idle");
}

#[test]
fn a_newer_state_is_refused_and_left_alone() {
    let mut agent = Agent::at_gate();
    agent.0.write(".harness/pipeline/run.json", r#"{"version": 2}"#);
    for command in ["status", "abort"] {
        assert_has(&agent.0.command(command, json!({})).unwrap_err(), "update harness-host");
    }
}

#[test]
fn the_agent_is_told_what_keeps_the_gate_shut() {
    let mut agent = Agent::at_gate();
    agent.exec(BIOME, 0);
    let near_miss = agent.exec(&format!("npx {TSC}"), 0).findings.remove(0);
    assert_eq!(near_miss.help, Some(format!("due: `{TSC}`")));

    let logged = testing::shell(&format!("harness-host exec -- {TSC} > tsc.log"));
    agent.tick().tool_call(logged);
    agent.exec_while(TSC, 0, |agent| _ = agent.0.write("tsc.log", "ok"));
    assert_has(&agent.brief(), "as tsc.log changed");
}

#[test]
fn a_commit_voids_nothing_and_hides_no_edit() {
    let mut agent = Agent::at_gate();
    agent.0.commit("main");
    agent.write("src/greet.ts", "hello there\n");
    agent.exec(BIOME, 0);
    agent.exec(TSC, 0);
    agent.tick().commit("main").write("node_modules/a/b.js", "").write("out/CACHEDIR.TAG", "");
    agent.tick().write("out/a.o", "").write("wiki/a.md", "");
    assert_eq!(agent.phase(), "l5-l8-trace");
    agent.tick().write("src/other.ts", "").commit("main");
    assert_has(&agent.brief(), "as src/other.ts changed");
}

#[test]
fn a_project_too_large_to_walk_passes_only_with_git() {
    let mut agent = Agent::at_gate();
    for number in 0..20_001 {
        agent.0.write(&format!("data/{number}"), "");
    }
    assert_has(&agent.exec(BIOME, 0).findings[0].message, "too many to watch without git");
    assert_has(&agent.0.agent_stop("").notice.unwrap(), "no check will count");
    agent.0.commit("main");
    agent.exec(BIOME, 0);
    agent.exec(TSC, 0);
    assert_eq!(agent.phase(), "l5-l8-trace");
    agent.tick().write("data/9999", "edited");
    assert_eq!(agent.phase(), "p20-gate");
}
