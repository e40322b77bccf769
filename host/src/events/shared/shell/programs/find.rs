//! What `find` deletes and runs.

use super::super::unknown::UNSEEN;
use super::super::wrappers::Launch;
use super::super::{is_among, is_glob, program_name};
use super::Files;

/// The words of an expression that take no value. Any other takes one.
const PLAIN: &str = "( ) ! , -not -o -or -a -and -delete -depth -d -print -print0 -ls -prune -quit \
    -xdev -mount -empty -follow -daystart -readable -writable -executable -nouser -nogroup -true \
    -false -noleaf";
/// Those that leave out no file.
const NEUTRAL: &str = "-a -and -depth -d -print -print0 -ls -prune -xdev -mount -noleaf -true";

/// A search, up to one of its actions.
#[derive(Clone, Default)]
struct Search<'a> {
    roots: Vec<&'a str>,
    name: Option<&'a str>,
    kind: Option<&'a str>,
    only_children: bool,
    spares_roots: bool,
    /// It has a test that no glob can stand for.
    is_narrowed: bool,
}

impl Search<'_> {
    /// Globs for what is found, or None where that is not sure.
    fn found(&self) -> Option<Vec<String>> {
        let below = match (self.name, self.kind, self.only_children) {
            _ if self.is_narrowed => return None,
            (Some(name), None | Some("f" | "d"), true) => format!("/{name}"),
            (Some(name), None | Some("f" | "d"), false) => format!("/**/{name}"),
            (None, None, _) if !self.spares_roots => String::new(),
            (None, None, _) | (None, Some("f"), false) => "/*".to_owned(),
            _ => return None,
        };
        Some(self.roots.iter().map(|root| format!("{root}{below}")).collect())
    }
}

/// Each `-delete` or `-exec`, with its command and the search before it.
fn actions(arguments: &[String]) -> Vec<(&str, &[String], Search<'_>)> {
    let mut words = arguments.iter();
    let mut search = Search::default();
    let is_option = |word: &str| is_among(word, "-H -L -P -E -x -s");
    while let Some(word) = words.as_slice().first()
        && (is_option(word) || !word.starts_with(['-', '(', '!']))
    {
        search.roots.extend(words.next().map(String::as_str).filter(|word| !is_option(word)));
    }
    if search.roots.is_empty() {
        search.roots.push(".");
    }
    let mut actions = Vec::new();
    while let Some(word) = words.next().map(String::as_str) {
        if is_among(word, "-delete -exec -execdir -ok -okdir") {
            let rest = words.as_slice();
            let is_end = |word: &String| word == ";" || word == "+";
            let length = if word == "-delete" { Some(0) } else { words.position(is_end) };
            actions.extend(length.map(|length| (word, &rest[..length], search.clone())));
            // A command is a test for whatever follows it.
            search = Search { is_narrowed: true, ..Search::default() };
            continue;
        }
        let value = if is_among(word, PLAIN) { None } else { words.next().map(String::as_str) };
        match (word, value) {
            ("-name", _) if search.name.is_none() => search.name = value,
            ("-type", _) => search.kind = value,
            ("-maxdepth", Some("1")) => search.only_children = true,
            ("-mindepth", Some("1")) => search.spares_roots = true,
            _ => search.is_narrowed |= !is_among(word, NEUTRAL),
        }
    }
    actions
}

pub fn files(arguments: &[String]) -> Files {
    let mut files = Files::default();
    for (_, _, search) in actions(arguments).into_iter().filter(|it| it.0 == "-delete") {
        // It does not delete a folder that holds anything.
        let spares = search.kind == Some("d") || search.only_children && search.name.is_none();
        match search.found().filter(|_| !spares) {
            Some(found) => files.removes.extend(found),
            None => files.unread = true,
        }
    }
    files
}

pub fn launches(arguments: &[String]) -> Vec<Launch> {
    let commands = actions(arguments).into_iter().filter(|(_, command, _)| !command.is_empty());
    let launch = |(action, command, search): (&str, &[String], Search)| {
        let folder = action.ends_with("dir").then(|| UNSEEN.to_owned());
        // An editor that is run on many files may change few of them.
        let is_sure =
            program_name(&command[0]) == "rm" || search.name.is_some_and(|it| !is_glob(it));
        let mut argv = command.to_vec();
        if let Some(found) = search.found().filter(|_| is_sure && folder.is_none())
            && let Some(at) = argv.iter().position(|word| word == "{}")
        {
            argv.splice(at..=at, found);
        }
        Launch { argv, folder, placeholder: Some("{}".to_owned()), ..Launch::default() }
    };
    commands.map(launch).collect()
}
