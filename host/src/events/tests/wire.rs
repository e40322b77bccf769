use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::events::lines::JsonLines;
use crate::events::mutation::{json_lines, mutated, mutations, seeded};
use crate::events::{Event, EventKind};

const SESSION: &str = include_str!("../../../../examples/sessions/stuck-build.jsonl");

fn samples() -> Vec<Value> {
    let mut samples = json_lines(SESSION);
    samples.extend([
        json!({"type": "mc-ready", "task": 7, "outcome": "done", "evidence": ["/e"], "id": 1}),
        json!({"type": "session_start", "source": "resume", "time": "2026-01-02T03:04:05+01:00"}),
        json!({"type": "agent_stop", "message": "done", "session": "s", "agent": "a", "turn": 3}),
    ]);
    samples
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_event_reads_back_or_is_refused_by_its_key(sample in select(samples()), mutations in mutations()) {
        let value = mutated(sample, &mutations);
        match Event::read(value.clone()) {
            Ok(Event { kind: EventKind::Unknown(name), .. }) => prop_assert_eq!(&value["type"], &json!(name)),
            Ok(event) => {
                let mut written = serde_json::to_value(&event).unwrap();
                written["witnessed"] = true.into();
                written["a_later_key"] = value;
                prop_assert_eq!(written.to_string().parse::<Event>().unwrap(), event);
            }
            Err(error) if value.is_object() => {
                let message = error.to_string();
                let key = message.split('`').nth(1).unwrap();
                prop_assert_eq!(value[key].is_null(), message.ends_with("is missing"), "{}", message);
            }
            Err(error) => prop_assert_eq!(error.to_string(), "not a JSON object"),
        }
    }

    #[test]
    fn a_damaged_line_costs_no_other(
        line in any::<Index>(),
        cut in any::<Index>(),
        noise in prop::collection::vec(any::<u8>().prop_filter("one line", |byte| *byte != b'\n'), 0..6),
        start in select(vec!["", "\u{feff}"]),
        end in select(vec!["\n", "\r\n"]),
    ) {
        let mut lines: Vec<Vec<u8>> = SESSION.lines().map(Vec::from).collect();
        let damaged = line.index(lines.len());
        let kept = 1 + cut.index(lines[damaged].len());
        lines[damaged].truncate(kept);
        lines[damaged].extend(noise);
        let file = [start.as_bytes(), &lines.join(end.as_bytes())].concat();
        let read: Vec<_> = JsonLines::new(file.as_slice()).map(Result::unwrap).collect();
        prop_assert_eq!(read.len(), lines.len());
        for (at, (line, whole)) in read.into_iter().zip(json_lines(SESSION)).enumerate() {
            prop_assert_eq!(line.number, at + 1);
            prop_assert!(at == damaged || line.value.ok() == Some(whole));
        }
    }

    #[test]
    fn any_javascript_string_reads(units in prop::collection::vec(select(vec![0xd83d_u16, 0xde00, 0x5c, 0x75, 0xe9]), 0..8)) {
        let escape = |unit: &u16| match unit {
            0x5c => r"\\".to_owned(),
            0x75 => "ud83d".to_owned(),
            unit => format!("\\u{unit:04x}"),
        };
        let text = format!("\"{}\"", units.iter().map(escape).collect::<String>());
        let expected = String::from_utf16_lossy(&units).replace('u', "ud83d");
        prop_assert_eq!(crate::events::json::parse(&text).unwrap(), json!(expected));
    }
}
