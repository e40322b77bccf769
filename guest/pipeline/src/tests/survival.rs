use harness_policy::files;

use super::*;

/// Removes the run's files from the workspace, and gives them with their text.
fn stash(agent: &mut Agent) -> Vec<(String, String)> {
    let state =
        ["run.json", "run.backup", ".gitignore"].map(|it| format!(".harness/pipeline/{it}"));
    let papers = ["specs", "plans"].map(|it| format!(".harness/{it}/{}.yaml", hash(SPEC)));
    let take = |path: String| {
        let text = agent.0.read(&path).unwrap();
        files::remove(&path).unwrap();
        (path, text)
    };
    state.into_iter().chain(papers).map(take).collect()
}

#[test]
fn a_run_goes_on_under_a_stash_and_leaves_room_to_pop_it() {
    let mut agent = Agent::verifying();
    let stashed = stash(&mut agent);
    assert_has(&told(agent.shell("git stash --all")), "pop the stash");
    agent.verdict(PASS).unwrap();
    assert_eq!(agent.0.mc_ready("1", "", &[]).decision, Decision::Block);
    for (path, text) in stashed {
        assert_eq!(agent.0.read(&path), None);
        agent.tick().write(&path, text);
    }
    assert_eq!(agent.phase(), "p20-gate");
}

#[test]
fn what_a_clean_removed_is_put_back() {
    let mut agent = Agent::at_gate();
    let removed = stash(&mut agent);
    agent.shell("git clean -fdx");
    assert!(removed.iter().all(|(path, _)| agent.0.read(path).is_some()));
    assert_eq!(agent.phase(), "p20-gate");
}

#[test]
fn an_old_copy_does_not_revive_an_ended_run() {
    let mut agent = Agent::at_gate();
    let stashed = stash(&mut agent);
    agent.0.command("abort", json!({})).unwrap();
    for (path, text) in stashed {
        agent.tick().write(&path, text);
    }
    assert_eq!(agent.phase(), "idle");
    let own = agent.0.cx.own_dir().unwrap();
    for folder in ["runs", "kept"] {
        assert_eq!(files::list_dir(&format!("{own}/{folder}")).unwrap(), []);
    }
}
