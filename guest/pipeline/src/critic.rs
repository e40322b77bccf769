//! The critic's verdict, and what follows from it.

use harness_policy::{Result, files};
use policy_common::yaml::Node;
use policy_common::{secrets, time};
use serde::{Deserialize, Serialize};

use crate::document::{self, Faults, Reader};
use crate::project::Project;
use crate::run::{Hold, Phase, Run};
use crate::{consensus, formatters};

const FIELDS: [&str; 6] = ["pass", "failures", "score", "confidence", "rounds", "debateResult"];
const CONSENSUS: &str = "CONSENSUS_REACHED";
const DEBATE_RESULTS: [&str; 4] = [CONSENSUS, "DEADLOCK", "BUDGET_EXHAUSTED", "TIMEOUT"];

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgement {
    pub pass: bool,
    pub failures: Vec<Failure>,
    pub score: f64,
    pub confidence: f64,
    pub rounds: u64,
    pub debate_result: String,
    pub spec_hash: String,
    pub intent: String,
    pub filed_at: String,
    /// Its page in the wiki.
    pub page: String,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct Failure {
    pub criteria: String,
    pub explanation: String,
}

fn read(contents: &[u8]) -> Result<Judgement, Faults> {
    let (top, mut reader) = document::parse("invalid-verdict", contents)?;
    reader.only(&top, &FIELDS);
    for key in ["pass", "score", "rounds", "debateResult"] {
        reader.require(&top, key);
    }
    let pass = reader.optional(&top, "pass", "true or false", Node::as_bool);
    let failures = reader.maps(&top, "failures", "`criteria` and `explanation`");
    let failures = failures.into_iter().map(|failure| Failure {
        criteria: secrets::mask(reader.text(failure, "criteria")),
        explanation: secrets::mask(reader.text(failure, "explanation")),
    });
    let failures = failures.collect();
    let score = share(&mut reader, &top, "score").unwrap_or_default();
    let rounds = reader.optional(&top, "rounds", "a whole number", |it| it.to_json().as_u64());
    let results = format!("one of {}", DEBATE_RESULTS.join(", "));
    let debate_result = reader.optional(&top, "debateResult", &results, |result| {
        result.text().filter(|result| DEBATE_RESULTS.contains(result))
    });
    let verdict = Judgement {
        pass: pass == Some(true),
        failures,
        score,
        confidence: share(&mut reader, &top, "confidence").unwrap_or(score),
        rounds: rounds.unwrap_or_default(),
        debate_result: debate_result.unwrap_or_default().to_owned(),
        ..Judgement::default()
    };
    if let Some(message) = contradiction(&verdict).filter(|_| reader.faults.is_empty()) {
        reader.fault(top.get("pass").unwrap_or(&top), message.to_owned());
    }
    reader.finish(verdict)
}

fn share(reader: &mut Reader, top: &Node, key: &str) -> Option<f64> {
    let share = reader.optional(top, key, "a number from 0 to 1", |node| {
        node.to_json().as_f64().filter(|share| (0.0..=1.0).contains(share))
    })?;
    // Few digits read back exactly, which the state's seal relies on.
    Some((share * 1e4).round() / 1e4)
}

fn contradiction(verdict: &Judgement) -> Option<&'static str> {
    match (verdict.pass, verdict.failures.is_empty()) {
        (true, false) => Some("a verdict with `failures` cannot pass"),
        (false, true) => Some("a verdict that fails must list its `failures`"),
        (true, true) if verdict.debate_result != CONSENSUS => {
            Some("only CONSENSUS_REACHED can pass; list the open doubts as `failures`")
        }
        _ => None,
    }
}

/// Files the verdict and moves the run. Says what it led to.
pub fn hand_in(project: Project, run: &mut Run, text: &str) -> Result<String> {
    let mut verdict = read(text.as_bytes()).map_err(|faults| {
        format!("the verdict is not valid: {}", document::first_fault(text.as_bytes(), &faults))
    })?;
    let debated = verdict.rounds > 1;
    if run.needs_debate && verdict.pass && !debated {
        return Err("the first pass was doubtful, so a pass now needs `rounds` of 2 or more".into());
    }
    run.hash().clone_into(&mut verdict.spec_hash);
    verdict.intent = secrets::mask(run.spec.as_ref().map_or("", |spec| &spec.intent));
    verdict.filed_at = time::to_rfc3339(project.cx.unix_ms);
    let number = run.verdicts.len() + 1;
    verdict.page = consensus::path(project, &run.id, number, &verdict.intent);
    files::write(&verdict.page, consensus::page(&run.id, &verdict))?;
    formatters::keep_out(&format!("{}/consensus", project.settings.wiki()), true)?;

    run.send_backs = 0;
    let outcome = if !verdict.pass {
        run.failed_rounds += 1;
        run.repair = Some(format!("fix-{number}"));
        let spent = run.failed_rounds >= project.settings.max_critic_rounds;
        run.hold = spent.then_some(Hold::Critic);
        run.enter(Phase::Execute);
        "The work failed"
    } else if debated || verdict.confidence >= project.settings.confident_at {
        run.enter(Phase::Gate);
        "The work passed"
    } else {
        run.needs_debate = true;
        "The pass is doubtful, and needs a debate"
    };
    let said = format!("{outcome}. Filed as {}.", verdict.page);
    run.verdicts.push(verdict);
    Ok(said)
}
