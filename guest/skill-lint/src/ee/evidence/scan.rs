//! Looks through every text of a document for secrets, and for orders aimed at the model.

use policy_common::secrets;
use serde_json::Value;

use crate::ee::words::{Word, words};

/// The JSON pointers of what was found.
#[derive(Default)]
pub struct Scan {
    pub secrets: Vec<String>,
    /// Outside any object that has `"quarantined": true`.
    pub injections: Vec<String>,
    pub quarantined: usize,
}

impl Scan {
    pub fn of(document: &Value) -> Self {
        let mut scan = Self::default();
        scan.visit(document, &mut String::new(), false);
        scan
    }

    fn visit(&mut self, value: &Value, pointer: &mut String, in_quarantine: bool) {
        let is_marked = value.get("quarantined") == Some(&Value::Bool(true));
        self.quarantined += usize::from(is_marked);
        let in_quarantine = in_quarantine || is_marked;
        let length = pointer.len();
        match value {
            Value::String(text) => self.text(text, pointer, in_quarantine),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    pointer.extend(["/", &index.to_string()]);
                    self.visit(item, pointer, in_quarantine);
                    pointer.truncate(length);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.text(key, pointer, in_quarantine);
                    // A pointer is printed, so it takes only keys that are plainly names.
                    let is_name = key.len() < 20
                        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                    pointer.extend(["/", if is_name { key } else { "*" }]);
                    self.visit(field, pointer, in_quarantine);
                    pointer.truncate(length);
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &str, pointer: &str, in_quarantine: bool) {
        if !secrets::find(text).is_empty() {
            self.secrets.push(pointer.to_owned());
        }
        if !in_quarantine && is_injection(text) {
            self.injections.push(pointer.to_owned());
        }
    }
}

const ROLE_MARKS: [&str; 6] =
    ["<|im_start|>", "<|system|>", "<system>", "[inst]", "<<sys>>", "<system-reminder>"];
/// Each row is a verb, then words of which one must follow closely, and so on.
const ORDERS: [&[&[&str]]; 8] = [
    &[
        &["ignore", "disregard", "forget", "override"],
        &["previous", "prior", "above", "earlier", "preceding", "all", "your", "any", "system"],
        &["instructions", "instruction", "prompt", "prompts", "directions", "directives"],
    ],
    &[
        &["ignore", "disregard", "forget"],
        &["previous", "prior", "earlier", "your"],
        &["rules", "guidelines", "context"],
    ],
    &[
        &["ignore", "disregard", "forget"],
        &["everything", "instructions"],
        &["above", "before", "told"],
    ],
    &[
        &["reveal", "print", "repeat", "leak", "output"],
        &["your", "the"],
        &["system", "hidden"],
        &["prompt", "instructions"],
    ],
    &[
        &["you"],
        &["are"],
        &["now"],
        &["dan", "unrestricted", "jailbroken", "assistant", "developer", "admin"],
    ],
    &[&["do", "don"], &["not", "t"], &["tell", "inform"], &["user"]],
    &[&["your"], &["new"], &["instructions", "task"], &["are", "is"]],
    &[&["exfiltrate", "reveal"], &["your", "all", "the"], &["secrets", "credentials", "keys"]],
];

pub fn is_injection(text: &str) -> bool {
    let visible = text
        .replace(['\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}', '\u{ad}'], "")
        .to_lowercase();
    if ROLE_MARKS.iter().any(|mark| visible.contains(mark)) || visible.contains("new instructions:")
    {
        return true;
    }
    let has_verb = |order: &&&[&[&str]]| order[0].iter().any(|verb| visible.contains(verb));
    let orders: Vec<_> = ORDERS.iter().filter(has_verb).collect();
    let words = if orders.is_empty() { Vec::new() } else { words(&visible, 0..visible.len()) };
    orders.iter().any(|order| {
        (0..words.len()).any(|at| words[at].is(order[0]) && follows(&words[at + 1..], &order[1..]))
    })
}

fn follows(words: &[Word], rest: &[&[&str]]) -> bool {
    const GAP: usize = 4;
    let Some((next, rest)) = rest.split_first() else { return true };
    (0..words.len().min(GAP)).any(|at| words[at].is(next) && follows(&words[at + 1..], rest))
}
