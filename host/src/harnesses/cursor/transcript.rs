//! Cursor's transcripts hold prompts and calls, and no results.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::neutral_call;
use crate::events::EventKind;
use crate::events::json::{self, take};
use crate::harnesses::hook::{text, transcript_tail};
use crate::harnesses::transcript::{Format, Recording, blocks, prose};
use crate::limits::MB;

pub struct Cursor;

impl Format for Cursor {
    fn harness(&self) -> &'static str {
        super::NAME
    }

    fn read(&mut self, mut line: Value, recording: &mut Recording) {
        let content = blocks(take(&mut line, "/message/content"));
        let said = prose(&content);
        if line["role"] == "user" {
            let query = said.split_once("<user_query>").map_or(&*said, |(_, query)| query);
            let prompt = query.split("</user_query>").next().unwrap_or(query).trim().to_owned();
            recording.emit(EventKind::BeforeAgentStart { prompt });
        } else if line["role"] == "assistant" {
            recording.next_turn();
            for mut block in content.into_iter().filter(|block| block["type"] == "tool_use") {
                let input = take(&mut block, "/input");
                let (tool, input) = neutral_call(text(&block, "name"), input);
                recording.emit(EventKind::ToolCall { tool, input });
            }
        }
    }
}

/// A stop's payload lacks what the model said.
pub fn last_words(fields: &Value) -> Option<String> {
    let tail = transcript_tail(fields, MB)?;
    let mut lines = tail.lines().rev().filter_map(|line| json::parse(line).ok());
    let mut last = lines.find(|line| line["role"] == "assistant")?;
    Some(prose(&blocks(take(&mut last, "/message/content"))))
}

/// Cursor names a project's folder after its path, with `-` for all but letters and digits.
fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// The folder below `above` that the rest of a slug stands for.
fn folder_of(above: &Path, rest: &str) -> Option<PathBuf> {
    above.read_dir().ok()?.flatten().find_map(|entry| {
        let name = Some(slug(&entry.file_name().to_string_lossy())).filter(|it| !it.is_empty())?;
        match rest.strip_prefix(&name)? {
            "" => Some(entry.path()).filter(|it| it.is_dir()),
            rest => folder_of(&entry.path(), rest.strip_prefix('-')?),
        }
    })
}

/// A transcript lies below `SLUG/agent-transcripts`, and does not name its project.
pub fn project_of(transcript: &Path) -> Option<PathBuf> {
    let project = transcript.ancestors().find(|it| it.ends_with("agent-transcripts"))?.parent()?;
    folder_of(Path::new("/"), &slug(project.file_name()?.to_str()?))
}
