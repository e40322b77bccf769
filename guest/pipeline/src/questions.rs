//! `harness_ask`: structured questions for the user.

use std::collections::BTreeSet;

use harness_policy::{Reply, Result, Verdict, ask};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::project::Project;
use crate::run::Asked;
use crate::store;

/// The tools with which Claude Code and Codex ask.
pub const NATIVE_TOOLS: [&str; 2] = ["AskUserQuestion", "request_user_input"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Round {
    /// All that is open now, as one round. Each is {id, question, options?}.
    questions: Vec<Question>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Question {
    /// A short name, which the answer carries.
    id: String,
    question: String,
    /// Choices, the recommended one first. Without any, the user types an answer.
    #[serde(default)]
    options: Vec<String>,
}

pub fn put(project: Project, Round { questions }: Round) -> Result<Reply> {
    let ids: BTreeSet<_> = questions.iter().map(|it| it.id.trim()).collect();
    if questions.is_empty() || questions.iter().any(|it| it.question.trim().is_empty()) {
        return Err("give at least one question, and none that is empty".into());
    }
    if ids.len() < questions.len() || ids.contains("") {
        return Err("each question needs an `id` of its own".into());
    }
    let stored = store::open_own(project)?;
    let most = project.settings.max_question_rounds;
    if stored.as_ref().is_some_and(|stored| stored.run.question_rounds >= most) {
        let advice = "take the reading that is easiest to undo, and state it as an assumption";
        return Err(format!("the {most} rounds of questions are spent; {advice}").into());
    }
    let in_dialog = questions.iter().all(|it| ask::person(&it.id, &it.question, &it.options));
    let mut round = None;
    if let Some(mut stored) = stored {
        let run = &mut stored.run;
        run.question_rounds += 1;
        round = Some(run.question_rounds);
        run.awaits_answers = !in_dialog;
        if in_dialog {
            let asked = |it: &Question| Asked {
                id: it.id.clone(),
                question: it.question.clone(),
                answer: None,
            };
            run.asked.extend(questions.iter().map(asked));
        }
        stored.save(project)?;
    }
    let count = round.map(|round| format!("Round {round} of {most}. ")).unwrap_or_default();
    let text = match in_dialog {
        true => "The user's answers follow.".to_owned(),
        false => ask_yourself(&project.cx.harness, &questions),
    };
    Reply::new(count + &text, &json!({"round": round, "inDialog": in_dialog}))
}

fn ask_yourself(harness: &str, questions: &[Question]) -> String {
    let way = match harness {
        "claude" => format!("with {} if you have it, else ", NATIVE_TOOLS[0]),
        "codex" => format!("with {} if you have it, else ", NATIVE_TOOLS[1]),
        _ => String::new(),
    };
    let mut text = format!("Put these to the user {way}in your reply, and wait for the answers:");
    for Question { id, question, options } in questions {
        text += &format!("\n- {id}: {question}");
        if !options.is_empty() {
            text += &format!(" Options: {}", options.join(" | "));
        }
    }
    text
}

pub fn answered(project: Project, id: &str, answer: Result<&str, &str>) -> Result<Verdict> {
    if let Some(mut stored) = store::open_own(project)? {
        if let Some(asked) = stored.run.asked.iter_mut().rfind(|asked| asked.id == id) {
            asked.answer = answer.ok().map(str::to_owned);
        }
        stored.save(project)?;
    }
    Ok(Verdict::pass().context(match answer {
        Ok(answer) => format!("{id}: {answer}"),
        Err(cause) => format!("{id} got no answer: {cause}"),
    }))
}
