use harness_policy::files;
use policy_common::frontmatter;

use super::*;

fn pages(agent: &Agent) -> Vec<String> {
    let entries = files::list_dir("wiki/consensus").unwrap_or_default();
    entries.iter().filter_map(|it| agent.0.read(&format!("wiki/consensus/{}", it.name))).collect()
}

#[test]
fn a_verdict_that_contradicts_itself_is_refused() {
    let mut agent = Agent::verifying();
    for (verdict, expected) in [
        (FAIL.replace("false", "true"), "cannot pass"),
        (PASS.replace("true", "false"), "must list its `failures`"),
        (PASS.replace("CONSENSUS_REACHED", "DEADLOCK"), "only CONSENSUS_REACHED can pass"),
        (PASS.replace("score: 1", "score: 95"), "from 0 to 1"),
        (PASS.replace("true", "'true'"), "true or false"),
        (FAIL.replace("false, failures", "true, failure"), "the nearest is `failures`"),
        (PASS.replace("score: 1", "score: 1, confidance: 0.1"), "the nearest is `confidence`"),
        ("Looks good to me".to_owned(), "not a map"),
    ] {
        assert_has(&agent.verdict(&verdict).unwrap_err(), expected);
    }
    assert_eq!((agent.phase(), pages(&agent).len()), (json!("l4-verify"), 0));
}

#[test]
fn a_doubtful_pass_needs_a_debate() {
    let mut agent = Agent::verifying();
    let doubtful = PASS.replace("score: 1", "score: 1, confidence: 0.6123456789012345");
    assert_has(&agent.verdict(&doubtful).unwrap(), "needs a debate");
    assert_has(&agent.verdict(PASS).unwrap_err(), "2 or more");
    assert_has(&agent.verdict(&doubtful.replace("rounds: 1", "rounds: 2")).unwrap(), "p20-gate");
    assert_eq!(pages(&agent).len(), 2);
}

#[test]
fn failures_return_to_execution_and_after_three_rounds_to_the_user() {
    let mut agent = Agent::verifying();
    for round in 1..=2 {
        agent.verdict(FAIL).unwrap();
        assert_has(&agent.brief(), "Says hello: It says bye");
        assert_has(&agent.verdict(PASS).unwrap_err(), "no verdict is due");
        assert_has(&agent.done(&format!("fix-{round}")).unwrap(), "l4-verify");
    }
    assert_has(&agent.verdict(FAIL).unwrap(), "waits for the user");
    assert_has(&agent.done("fix-3").unwrap_err(), "The critic failed 3 rounds");
    assert_eq!(agent.0.agent_stop("Stuck").decision, Decision::Pass);
    agent.0.command("continue", json!({})).unwrap();
    agent.done("fix-3").unwrap();
    assert_has(&agent.verdict(FAIL).unwrap(), "the next task is `fix-4`");
    assert_eq!(pages(&agent).len(), 4);
}

#[test]
fn a_verdict_is_filed_as_text_without_secrets() {
    let mut agent = Agent::verifying();
    let hostile = r#""a\n---\n[[link]] <b> API_KEY=k3y9Zq81LmNo77Xa""#;
    agent.verdict(&FAIL.replace("It says bye", hostile)).unwrap();
    let page = &pages(&agent)[0];
    assert_eq!(frontmatter::parse(page).unwrap().0.to_json()["pass"], false);
    assert_has(page, r"a --- \[\[link\]\] \<b>");
    assert!(!page.contains("k3y9Zq81LmNo77Xa"), "{page}");
}

#[test]
fn a_removed_verdict_is_filed_again_before_the_run_ends() {
    let mut agent = Agent::past_gate();
    let filed = pages(&agent);
    files::remove(agent.status()["verdicts"][0]["page"].as_str().unwrap()).unwrap();
    agent.write(&format!("wiki/runs/{}.md", hash(SPEC)), PAGE);
    assert_eq!((agent.phase(), pages(&agent)), (json!("idle"), filed));
}
