use harness_policy::files;

use super::*;

/// A run in a project with a committed file and one that the user has changed since.
fn begun(has_git: bool) -> Agent {
    let mut agent = Agent(Workspace::with_settings(json!({"gate": {"preset": "typescript"}})));
    agent.0.write("clean.ts", "clean").write("dirty.ts", "committed");
    if has_git {
        agent.0.commit("main");
    }
    agent.tick().write("dirty.ts", "the user's");
    agent.tick().prompt("/harness greet");
    agent
}

fn plan(agent: &mut Agent) {
    agent.save_spec(SPEC);
    agent.save_plan(SPEC, ONE_TASK);
}

#[test]
fn a_scripts_edit_holds_the_run_until_it_is_put_back() {
    for has_git in [true, false] {
        for (path, before) in
            [("clean.ts", Some("clean")), ("dirty.ts", Some("the user's")), ("new.ts", None)]
        {
            for removes in [false, before.is_some()] {
                let mut agent = begun(has_git);
                agent.tick().write(path, "edited");
                if removes {
                    files::remove(path).unwrap();
                }
                let verdict = agent.shell("python3 edit.py");
                assert_eq!(verdict.decision, Decision::Block);
                assert_eq!(
                    verdict.findings[0].message,
                    format!("{path} changed before there was a plan")
                );
                let help = verdict.findings[0].help.as_ref().unwrap();
                assert_eq!(help.contains("git restore"), has_git && path == "clean.ts", "{help}");
                assert_eq!(agent.shell("ls").decision, Decision::Pass);

                plan(&mut agent);
                assert_eq!(agent.phase(), "l2-plan");
                assert_eq!(
                    agent.0.tool_call(testing::write("other.ts", "")).decision,
                    Decision::Block
                );
                match before {
                    Some(before) => drop(agent.write(path, before)),
                    None => files::remove(path).unwrap(),
                }
                assert_eq!(agent.phase(), "l3-execute");
            }
        }
    }
}

#[test]
fn only_the_user_accepts_an_early_edit() {
    let mut agent = begun(true);
    agent.tick().write("clean.ts", "edited").commit("main");
    assert_has(&agent.shell("sh edit.sh").notice.unwrap(), "/harness continue");
    agent.shell("git checkout main");
    plan(&mut agent);
    assert_has(&told(agent.0.prompt("go on")), "clean.ts changed before");
    assert_has(&told(agent.0.prompt("/harness continue")), "l3-execute");
}

#[test]
fn exploring_and_the_users_own_edits_raise_nothing() {
    let mut agent = begun(true);
    agent.tick().ignore("target").write("target/a", "").write("Cargo.lock", "");
    assert_eq!(agent.shell("cargo test").findings, []);
    agent.tick().write("pulled.ts", "").commit("main");
    assert_eq!(agent.shell("git pull").findings, []);
    agent.tick().write("clean.ts", "the user's, between two prompts");
    agent.tick().prompt("yes");
    assert_eq!(agent.shell("ls").findings, []);

    agent.save_spec(SPEC);
    let hash = hash(SPEC);
    let plan = format!("specHash: {hash}\ntasks:\n{ONE_TASK}");
    agent.tick().write(&format!(".harness/plans/{hash}.yaml"), plan);
    agent.tick().write("clean.ts", "after the plan");
    assert_has(&told(agent.shell("sh plan-and-edit.sh")), "l3-execute");
}

#[test]
fn a_rule_that_is_turned_down_holds_nothing() {
    let mut agent = begun(true);
    agent.0.cx.extra = json!({"levels": {"edit-out-of-turn": "warning"}}).to_string();
    agent.shell("ls");
    agent.tick().write("clean.ts", "edited");
    assert_eq!(agent.shell("sh edit.sh").findings.len(), 1);
    plan(&mut agent);
    assert_eq!(agent.phase(), "l3-execute");
}
