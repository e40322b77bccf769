//! What a policy can subscribe to: a harmless example of each, and the slips that match nothing.

use serde_json::{Value, json};
use strum::VariantNames;

use crate::events::Event;
use crate::events::call::ToolKind;
use crate::sandbox::wit::Subscription;
use crate::text::did_you_mean;

const TOOL_EVENTS: [&str; 2] = ["tool_call", "tool_result"];
const OTHER_EVENTS: [&str; 6] = [
    "session_start",
    "session_compact",
    "session_shutdown",
    "before_agent_start",
    "mc-ready",
    "agent_stop",
];

/// A message for each subscription that no event can match. Such a policy still loads.
pub fn slips(policy: &str, subscriptions: &[Subscription]) -> Vec<String> {
    let slip = |Subscription { event, .. }: &Subscription| {
        Some(format!("{policy} subscribes to `{event}`, which never happens{}", advice(event)?))
    };
    subscriptions.iter().filter_map(slip).collect()
}

/// `None` where the event is a real one.
fn advice(event: &str) -> Option<String> {
    let events = || TOOL_EVENTS.into_iter().chain(OTHER_EVENTS);
    let (name, kind) = event.split_once(':').map_or((event, None), |(name, it)| (name, Some(it)));
    if !events().any(|known| known == name) {
        return Some(did_you_mean(name, events()));
    }
    let kind = kind?;
    if !TOOL_EVENTS.contains(&name) {
        return Some(format!("; did you mean `{name}`?"));
    }
    (!ToolKind::VARIANTS.contains(&kind)).then(|| match ToolKind::of(kind) {
        ToolKind::Other => format!("; the kinds are {}", ToolKind::VARIANTS.join(", ")),
        meant => format!("; did you mean `{name}:{meant}`?"),
    })
}

/// An event that the subscription asks for. Nothing in it is ever run or written.
pub fn example(subscription: &Subscription) -> Option<Event> {
    let (name, kind) = subscription.event.split_once(':').unwrap_or((&subscription.event, "shell"));
    let text = subscription.mentions.first().map_or("example", String::as_str);
    let (tool, input) = example_call(kind, text);
    // Each type of event takes the keys that it knows.
    Event::try_from(json!({
        "type": name, "tool": tool, "input": input, "output": "", "is_error": false,
        "prompt": text, "message": text, "task": "1", "outcome": text,
    }))
    .ok()
}

fn example_call(kind: &str, text: &str) -> (String, Value) {
    let path = format!("example/{}", text.trim_start_matches('/'));
    match kind {
        "shell" => ("bash".to_owned(), json!({"command": format!("echo {text}")})),
        "write" => (kind.to_owned(), json!({"path": path, "content": ""})),
        "edit" => (kind.to_owned(), json!({"path": path, "old_str": "a", "new_str": "b"})),
        "read" | "search" => (kind.to_owned(), json!({"path": path})),
        "web" => ("fetch".to_owned(), json!({})),
        "mcp" => (format!("mcp__example__{text}"), json!({})),
        _ => (format!("example_{text}"), json!({})),
    }
}
