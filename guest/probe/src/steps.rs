//! Steps are separated by `;`. What they see becomes the verdict's context.

use std::fmt::Debug;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use harness_policy::{
    Context, Decision, Finding, Result, ToolCall, Verdict, ask, files, repo, state,
};

use super::SAID;

pub fn run(cx: &Context, steps: &str) -> Result<Verdict> {
    let (mut verdict, mut seen) = (Verdict::pass(), Vec::new());
    for step in steps.split(';') {
        let words: Vec<&str> = step.split_whitespace().collect();
        let decision = match words[..] {
            ["warn"] => Decision::Pass,
            ["ask"] => Decision::Ask,
            ["block"] => Decision::Block,
            ["halt"] => Decision::Halt,
            ["output", text] => {
                verdict = verdict.output(text);
                continue;
            }
            _ => {
                seen.extend(use_contract(cx, &words)?.or_else(|| misbehave(&words)));
                continue;
            }
        };
        verdict.decision = decision;
        verdict.findings.push(Finding::warning(SAID, step.trim()));
    }
    Ok(if seen.is_empty() { verdict } else { verdict.context(seen.join("; ")) })
}

fn outcome<T: Debug>(result: Result<T, files::FileError>) -> String {
    result.map_or_else(
        |error| format!("{:?}", error.failure).replace("Failure::", ""),
        |value| format!("{value:?}"),
    )
}

fn known<T: Debug>(answer: Result<T, repo::Unknown>) -> String {
    answer.map_or_else(|unknown| unknown.cause().to_owned(), |value| format!("{value:?}"))
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn changes(cx: &Context, question: repo::Changes) -> String {
    let line = |file: &repo::ChangedFile| {
        let state = format!("{:?}", file.state).replace("FileState::", "");
        format!(
            "{} {state}{}",
            &file.path[cx.workspace.len() + 1..],
            if file.is_removed() { " gone" } else { "" }
        )
    };
    known(question.list().map(|files| files.iter().map(line).collect::<Vec<_>>()))
}

fn use_contract(cx: &Context, words: &[&str]) -> Result<Option<String>> {
    Ok(Some(match *words {
        ["say", text] => text.to_owned(),
        ["refuse"] => return Err("told to refuse".into()),
        ["who"] => format!("{} {:?} {:?} {:?}", cx.session, cx.agent, cx.role, cx.caller),
        ["turn"] => cx.turn.to_string(),
        ["workspace"] => cx.workspace.clone(),
        ["level"] => format!("{:?}", cx.level(SAID)),
        ["head"] => {
            known(repo::head(".").map(|head| (head.branch, head.commit.is_some(), head.pushes_to)))
        }
        ["changes", ref within @ ..] => {
            changes(cx, repo::Changes::around(".").within(&strings(within)).with_ignored())
        }
        ["since", commit] => changes(cx, repo::Changes::around(".").since(commit)),
        ["committed", path] => {
            known(repo::committed(path, "HEAD").map(|it| it.map(String::from_utf8)))
        }
        ["removes", ref line @ ..] => {
            ToolCall::describe("bash", &serde_json::json!({"command": line.join(" ")}))
                .removes()
                .join(" ")
        }
        ["granted-env"] => format!("{:?}", cx.env),
        ["count"] => {
            let count = state::load::<u32>() + 1;
            state::save(&count)?;
            count.to_string()
        }
        ["load-text"] => state::load::<String>(),
        ["hoard"] => format!("{:?}", state::save(&"x".repeat(2 << 20))),
        ["publish", key, value] => format!("{:?}", state::publish(key, value)),
        ["fact", key] => format!("{:?}", state::fact(key)),
        ["read", path] => {
            outcome(files::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        }
        ["stat", path] => outcome(files::stat(path).map(|entry| entry.size)),
        ["list", path] => outcome(
            files::list_dir(path)
                .map(|entries| entries.into_iter().map(|entry| entry.name).collect::<Vec<_>>()),
        ),
        ["write", path, text] => outcome(files::write(path, text)),
        ["create", path, text] => outcome(files::create(path, text)),
        ["append", path, text] => outcome(files::append(path, text)),
        ["link", path, target] => outcome(files::link(path, target)),
        ["remove", path] => outcome(files::remove(path)),
        ["ask-model", prompt] => ask::model("q", prompt).to_string(),
        ["ask-person"] => ask::person("q", "Go on?", &["yes".to_owned()]).to_string(),
        _ => return Ok(None),
    }))
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

fn misbehave(words: &[&str]) -> Option<String> {
    Some(match *words {
        ["spin"] => loop {
            black_box(());
        },
        ["bomb"] => loop {
            black_box(vec![1_u8; 16 << 20].leak());
        },
        ["calls"] => {
            static CALLS: AtomicU32 = AtomicU32::new(1);
            CALLS.fetch_add(1, Ordering::Relaxed).to_string()
        }
        ["recurse"] => recurse(0).to_string(),
        ["panic"] => panic!("told to panic"),
        ["exit"] => std::process::exit(0),
        ["flood", megabytes] => "x".repeat(megabytes.parse::<usize>().ok()? << 20),
        ["sleep"] => format!("{:?}", std::thread::sleep(Duration::from_secs(3600))),
        ["print"] => format!("{:?}", println!("noise")),
        ["clock"] => format!("{:?}", SystemTime::UNIX_EPOCH.elapsed().ok()?),
        ["env"] => format!("{:?}", std::env::vars().collect::<Vec<_>>()),
        ["open", path] => format!("opened: {}", std::fs::read(path).is_ok()),
        ["connect", address] => {
            format!("connected: {}", std::net::TcpStream::connect(address).is_ok())
        }
        _ => return None,
    })
}
