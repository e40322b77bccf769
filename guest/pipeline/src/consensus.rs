//! A verdict's page in the wiki.

use harness_policy::{Result, files};
use policy_common::yaml::scalar;

use crate::critic::Judgement;
use crate::project::Project;
use crate::run::Run;

const TOPIC_WORDS: usize = 6;
const TOPIC_CHARACTERS: usize = 40;

pub fn path(project: Project, run: &str, number: usize, intent: &str) -> String {
    let words = intent.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let topic = words.take(TOPIC_WORDS).collect::<Vec<_>>().join("-").to_lowercase();
    let topic: String = topic.chars().take(TOPIC_CHARACTERS).collect();
    format!("{}/consensus/l4-{topic}-{run}-{number}.md", project.settings.wiki())
}

pub fn page(run: &str, verdict: &Judgement) -> String {
    let Judgement { pass, score, confidence, rounds, debate_result, intent, .. } = verdict;
    let outcome = if *pass { "passed" } else { "failed" };
    let mut page = format!(
        "---\ntitle: {}\ntype: consensus\nversion: 1\nrun: {}\nspec: {}\nupdated: {}\n\
         pass: {pass}\nscore: {score}\nconfidence: {confidence}\nrounds: {rounds}\n\
         debateResult: {debate_result}\n---\n\n# The critic {outcome} the work\n\n{}\n",
        scalar(&format!("Critic {outcome}: {intent}")),
        scalar(run),
        scalar(&verdict.spec_hash),
        verdict.filed_at,
        as_text(intent),
    );
    if !verdict.failures.is_empty() {
        page += "\n## Failures\n\n";
    }
    for failure in &verdict.failures {
        page += &format!("- {}\n  {}\n", as_text(&failure.criteria), as_text(&failure.explanation));
    }
    page
}

/// One line of Markdown that makes no link and no HTML.
fn as_text(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let escaped = |c: char| "\\[]<`*#".contains(c).then_some('\\').into_iter().chain([c]);
    line.chars().flat_map(escaped).collect()
}

/// Puts back any of the run's verdicts that was removed or changed.
pub fn file_all(run: &Run) -> Result<()> {
    for verdict in &run.verdicts {
        let page = page(&run.id, verdict);
        if files::read(&verdict.page).ok().as_deref() != Some(page.as_bytes()) {
            files::write(&verdict.page, page)?;
        }
    }
    Ok(())
}
