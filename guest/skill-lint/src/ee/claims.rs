use std::ops::Range;

use harness_policy::{Finding, rule};
use policy_common::markdown::Document;

use super::words::{Word, is_denied, statements, words};
use crate::report::shown;

rule! {
    /// The text says that the tool proved, decided or recommended something (`ee` profile).
    ///
    /// The tool reports facts, and the judgement is the skill's own. A sentence that forbids or
    /// denies the claim is fine.
    ///
    /// Example: In a skill's text:
    ///
    /// ```markdown
    /// Tell the user that `ee` recommends a retry.
    /// ```
    ///
    /// Instead: Write "`ee` reported two failures, so I recommend a retry".
    pub TOOL_JUDGEMENT = "tool-judgement";
}

const VERBS: [&str; 9] = [
    "proved",
    "proves",
    "proven",
    "decided",
    "decides",
    "recommended",
    "recommends",
    "concluded",
    "concludes",
];
const PLAIN_VERBS: [&str; 4] = ["prove", "decide", "recommend", "conclude"];
const NOUNS: [&str; 5] = ["proof", "decision", "recommendation", "recommendations", "conclusion"];
/// What may stand between the tool's name and its verb.
const AUXILIARIES: [&str; 12] = [
    "has", "had", "will", "can", "already", "just", "also", "then", "itself", "tool", "cli",
    "command",
];

pub fn check(tool: &str, text: &str, document: &Document) -> Vec<Finding> {
    let fault = |statement: Range<usize>| {
        let words = words(text, statement.clone());
        let is_tool = |index: &usize| {
            words[*index].text.eq_ignore_ascii_case(tool)
                && !text[..words[*index].span.start].ends_with('.')
        };
        let mut claims =
            (0..words.len()).filter(is_tool).filter_map(|index| claim(text, &words, index));
        let span = claims.find(|span| !is_denied(text, document, &statement, span.start))?;
        let said = shown(&text[span.clone()].replace('`', ""));
        let finding =
            Finding::error(TOOL_JUDGEMENT, format!("{said} credits the tool with a judgement"));
        Some(finding.at(span).help(format!("say what `{tool}` reported, and own the conclusion")))
    };
    statements(text, document).into_iter().filter_map(fault).collect()
}

/// The words that make the tool, at this index, the one who judges.
fn claim(text: &str, words: &[Word], index: usize) -> Option<Range<usize>> {
    let tool = &words[index].span;
    if let [.., verb, by] = &words[..index]
        && by.is(&["by"])
        && verb.is(&VERBS)
    {
        return Some(verb.span.start..tool.end);
    }
    // In "`ee status --json` proved", the whole command is the subject.
    let code_end = text[..tool.start].ends_with('`').then(|| text[tool.end..].find('`')).flatten();
    let mut end = tool.end + code_end.unwrap_or(0);
    let mut previous = "";
    for word in words[index + 1..].iter().skip_while(move |word| word.span.start < end).take(4) {
        if text[end..word.span.start].contains([',', ';', ':', '|', ')']) {
            return None;
        }
        let judges = word.is(&VERBS)
            || (word.is(&PLAIN_VERBS) && ["will", "can"].contains(&previous))
            || (word.is(&NOUNS) && previous == "s");
        if judges {
            return Some(tool.start..word.span.end);
        }
        if !word.is(&AUXILIARIES) && word.text != "s" && !word.text.ends_with("ly") {
            return None;
        }
        (previous, end) = (&word.text, word.span.end);
    }
    None
}
