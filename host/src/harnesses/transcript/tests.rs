use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::{Parser, Reader, Tokens, files};
use crate::events::mutation::{json_lines, mutated, mutations, seeded};
use crate::events::{Event, EventKind};

static SAMPLES: LazyLock<[Vec<Value>; 3]> = LazyLock::new(|| {
    [
        include_str!("../../../../tests/cli/fixtures/transcripts/claude.jsonl"),
        include_str!("../../../../tests/cli/fixtures/transcripts/codex.jsonl"),
        include_str!("../../../../tests/cli/fixtures/transcripts/pi.jsonl"),
    ]
    .map(json_lines)
});

fn events(lines: Vec<Value>) -> Vec<Event> {
    let mut reader = Reader::default();
    lines.into_iter().flat_map(|line| reader.read(line).unwrap_or_default()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_result_in_a_damaged_transcript_answers_one_earlier_call(
        sample in 0..3_usize,
        damages in prop::collection::vec((any::<Index>(), any::<Index>(), mutations()), 1..8),
    ) {
        let mut lines = SAMPLES[sample].clone();
        for (from, to, mutations) in damages {
            let (from, to) = (from.index(lines.len()), to.index(lines.len()));
            lines[from] = mutated(lines[from].take(), &mutations);
            if mutations.len() < 2 {
                lines[to] = lines[from].clone();
            }
        }
        let events = events(lines);
        let is_own_call = |event: &&Event| event.origin.agent.is_none() && event.kind.name() == "tool_call";
        prop_assert!(events.iter().filter(is_own_call).is_sorted_by_key(|event| event.origin.turn));
        let mut open = Vec::new();
        for event in &events {
            let call = (&event.id, event.kind.tool());
            match event.kind {
                EventKind::ToolCall { .. } => open.push(call),
                EventKind::ToolResult(_) => {
                    let at = open.iter().position(|open| *open == call);
                    prop_assert!(at.is_some(), "{:?}", event);
                    open.remove(at.unwrap());
                }
                _ => {}
            }
        }
    }

    #[test]
    fn a_line_of_a_later_type_changes_nothing(sample in 0..3_usize, at in any::<Index>(), mutations in mutations()) {
        let mut lines = SAMPLES[sample].clone();
        let expected = events(lines.clone());
        prop_assert!(expected.iter().any(|event| matches!(event.kind, EventKind::ToolResult(_))));
        let at = at.index(lines.len());
        let later = json!({"type": "later", "sessionId": "s", "data": mutated(lines[at].clone(), &mutations)});
        lines.insert(at, later);
        prop_assert_eq!(events(lines), expected);
    }
}

/// A transcript's events and tokens, with each line parsed whole or only as far as its format says.
fn replayed(text: &str, is_whole: bool) -> (Vec<Event>, Tokens) {
    let (mut reader, mut events) = (Reader::default(), Vec::new());
    for line in text.lines() {
        let parser = if is_whole { &Parser::All } else { &reader.parser };
        events.extend(
            parser.parse(line.as_bytes()).and_then(|it| reader.read(it).ok()).unwrap_or_default(),
        );
    }
    events.extend(reader.finish());
    (events, reader.recording.spent)
}

#[test]
fn no_format_reads_what_it_does_not_keep() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folders = ["tests/cli/fixtures", "examples/sessions"].map(|folder| root.join(folder));
    let mut with_tokens = 0;
    for file in files::at(&folders).sessions {
        let Ok(text) = std::fs::read_to_string(&file) else { continue };
        let whole = replayed(&text, true);
        with_tokens += usize::from(whole.1.total() > 0);
        assert_eq!(replayed(&text, false), whole, "{}", file.display());
    }
    assert!(with_tokens >= 5, "{with_tokens}");
}
