//! Holds a subscription against an event.

use std::borrow::Cow;
use std::path::Path;

/// Whether a subscription's event, such as `tool_call` or `tool_call:shell`, is this one.
pub fn is_event(subscribed: &str, event: &str, kind: Option<&str>) -> bool {
    match subscribed.split_once(':') {
        Some((name, wanted)) => name == event && kind == Some(wanted),
        None => subscribed == event,
    }
}

/// The text in which a call's mentions are sought, in lower case.
pub fn text_of_call<'a>(
    name: &'a str,
    command: Option<&'a str>,
    argvs: impl Iterator<Item = &'a [String]>,
    paths: impl Iterator<Item = Cow<'a, str>>,
) -> String {
    // The words as the program gets them, so that quoting hides nothing.
    let words = argvs.map(|argv| Cow::Owned(argv.join(" ")));
    let parts = [name].into_iter().chain(command).map(Cow::Borrowed).chain(words).chain(paths);
    parts.collect::<Vec<_>>().join("\n").to_lowercase()
}

/// Both the text and the word are in lower case.
pub fn mentions(text: &str, word: &str, workspace: &Path) -> bool {
    if word.starts_with('/') {
        // Or `/projects` would be in every call of a workspace that lies in `~/projects`.
        let own = workspace.to_string_lossy().to_lowercase();
        return text.split(&own).any(|part| part.contains(word));
    }
    text.contains(word)
}

/// The word, if the mention is one that is sought in a result's output.
pub fn sought_in_output(mention: &str) -> Option<&str> {
    mention.strip_prefix("output:")
}
