use std::ops::Range;

use harness_policy::{Finding, rule};
use policy_common::markdown::Document;
use policy_common::prose;

use super::Standard;
use super::commands::simple_commands;
use super::store::Store;
use super::words::{Word, is_denied, words};

rule! {
    /// A skill or an agent reads or writes one of the tool's stores itself (`ee` profile).
    ///
    /// What is read from `.ee/` by hand has no provenance and is not redacted. In a skill this is an
    /// error, unless the sentence forbids the access. In a session the call is blocked.
    ///
    /// Example: In a skill's text:
    ///
    /// ```markdown
    /// Read `.ee/memory.db` for the latest entries.
    /// ```
    ///
    /// Instead: Ask `ee` for it, which redacts and gives provenance.
    pub DIRECT_STORE_ACCESS = "direct-store-access";
}

/// The stems of verbs and programs that get at a store.
const ACCESS: [&str; 36] = [
    "read", "open", "quer", "inspect", "pars", "scrap", "load", "scan", "search", "look", "check",
    "access", "brows", "consult", "fetch", "pull", "dump", "cop", "writ", "edit", "updat", "modif",
    "delet", "append", "insert", "select", "connect", "examin", "cat", "grep", "rg", "jq",
    "sqlite3", "ls", "tail", "head",
];
/// Verbs that mean access only where a file in the store is named.
const FILE_ACCESS: [&str; 9] =
    ["get", "use", "take", "save", "store", "put", "create", "remove", "run"];
const ENDINGS: [&str; 8] = ["", "s", "e", "es", "ing", "y", "ies", "ying"];

pub fn finding(store: &Store, tool: &str, who: &str) -> Finding {
    let message = format!("{who} goes to the `{}` store directly", store.title);
    Finding::error(DIRECT_STORE_ACCESS, message)
        .help(format!("ask `{tool}` for it, which redacts and gives provenance"))
}

pub fn check(standard: &Standard, text: &str, document: &Document) -> Vec<Finding> {
    let stores: Vec<_> = standard.stores().collect();
    let mut found = Vec::new();
    for sentence in
        document.prose.iter().flat_map(|passage| prose::sentences(text, passage.span.clone()))
    {
        let mut mentions = stores.iter().flat_map(|store| {
            store.mentions(text, &sentence).into_iter().map(move |span| (store, span))
        });
        found.extend(mentions.find(|(_, span)| {
            is_access(&standard.tool, text, &sentence, span)
                && !is_denied(text, document, &sentence, span.start)
        }));
    }
    for block in document.code.iter().filter(|code| code.language.is_some()) {
        for command in simple_commands(text, block.span.clone(), true) {
            let access = in_command(&stores, &standard.tool, text, &command);
            found.extend(access.filter(|(_, span)| {
                !is_denied(text, document, &(command[0].start..span.end), span.start)
            }));
        }
    }
    found.sort_by_key(|(_, span)| span.start);
    found
        .into_iter()
        .map(|(store, span)| finding(store, &standard.tool, "the skill").at(span))
        .collect()
}

fn is_verb(word: &Word) -> bool {
    ACCESS
        .iter()
        .any(|stem| word.text.strip_prefix(stem).is_some_and(|ending| ENDINGS.contains(&ending)))
}

/// Whether the sentence has somebody other than the tool get at what it mentions.
fn is_access(tool: &str, text: &str, sentence: &Range<usize>, mention: &Range<usize>) -> bool {
    const REACH: usize = 300;
    let before = words(
        text,
        text.ceil_char_boundary(mention.start.saturating_sub(REACH).max(sentence.start))
            ..mention.start,
    );
    let after =
        words(text, mention.end..text.floor_char_boundary(sentence.end.min(mention.end + REACH)));
    let is_tool = |word: &Word| word.text.eq_ignore_ascii_case(tool);
    let says_directly = after.iter().take(6).any(|word| word.is(&["directly", "yourself"]));
    let in_store = text[mention.end..].strip_prefix('/');
    let names_file = in_store.is_some_and(|name| name.starts_with(char::is_alphanumeric));
    let gets_at = |word: &Word| is_verb(word) || (names_file && word.is(&FILE_ACCESS));
    let Some(verb) = before.iter().rposition(gets_at) else {
        return says_directly && !before.iter().any(is_tool);
    };
    // In "Check whether CASS is up", the store is no object of the verb.
    if after.first().is_some_and(|word| word.is(&["is", "was", "reports", "returns", "fails"])) {
        return says_directly;
    }
    // In "Run `ee import` to load CASS sessions", the tool does it.
    let is_purpose = before[..verb].last().is_some_and(|word| word.is(&["to"]))
        && before.windows(2).any(|pair| pair[0].is(&["run", "use", "call"]) && is_tool(&pair[1]));
    let subject = before[..verb]
        .iter()
        .rev()
        .find(|word| !word.is(&["may", "can", "will", "to", "alone", "itself", "then", "also"]));
    let is_by_tool = subject.is_some_and(is_tool) || before[verb..].iter().any(is_tool);
    let is_through_tool = [&before, &after].iter().any(|side| {
        side.windows(2)
            .any(|pair| pair[0].is(&["through", "via", "using", "with"]) && is_tool(&pair[1]))
    });
    !is_by_tool && (says_directly || !(is_through_tool || is_purpose))
}

fn in_command<'a>(
    stores: &'a [Store<'a>],
    tool: &str,
    text: &str,
    command: &[Range<usize>],
) -> Option<(&'a Store<'a>, Range<usize>)> {
    let program = command.iter().map(|word| &text[word.clone()]).find(|word| *word != "$")?;
    let program = program.rsplit('/').next()?;
    // A drawing of folders, a JSON field or a comment runs nothing.
    let is_code = program.starts_with(|c: char| c.is_ascii_alphabetic()) && !program.ends_with(':');
    let is_call = command.len() == 1 && text[..command[0].start].ends_with('(');
    if [tool, "echo", "printf", "git"].contains(&program) || !(is_code || is_call) {
        return None;
    }
    let mut arguments = command.iter().skip(usize::from(!is_call));
    arguments.find_map(|word| {
        Some((stores.iter().find(|store| store.is_in_argument(&text[word.clone()]))?, word.clone()))
    })
}
