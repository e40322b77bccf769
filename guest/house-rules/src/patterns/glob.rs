//! Globs of files, in any letter case. One that names a folder covers all that is in it.

use fast_glob::glob_match;
use harness_policy::Context;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
const MAX_CHOICES: usize = 1024;

pub fn check(glob: &str) -> Result<(), String> {
    let count = |letter| glob.matches(letter).count();
    let mut after_backslashes = glob.split('\\').skip(1);
    let cause =
        if after_backslashes.any(|rest| !rest.starts_with(['*', '?', '[', ']', '{', '}', '!'])) {
            "has a backslash; write `/` between folders"
        } else if count('{') != count('}') || count('[') != count(']') {
            "has a bracket that is not closed"
        } else if choices(glob).len() > MAX_CHOICES {
            "has more than 1,024 choices in braces"
        } else if choices(glob).iter().any(|it| it.contains([',', '|'])) {
            "is more than one glob; write several as a list, such as [\"a/**\", \"*.lock\"], \
             and `?` for a `,` or `|` within a name"
        } else {
            return Ok(());
        };
    Err(cause.to_owned())
}

/// `a.ts` and `a.tsx` for `a.{ts,tsx}`.
fn choices(glob: &str) -> Vec<String> {
    let (mut open, mut done) = (vec![glob.trim().to_owned()], Vec::new());
    while let Some(glob) = open.pop().filter(|_| done.len() <= MAX_CHOICES) {
        let braces =
            glob.split_once('}').and_then(|(start, end)| Some((start.rsplit_once('{')?, end)));
        match braces.filter(|((start, _), _)| !start.ends_with('\\')) {
            Some(((start, inner), end)) => {
                open.extend(inner.rsplit(',').map(|choice| format!("{start}{choice}{end}")))
            }
            None => done.push(glob),
        }
    }
    done
}

/// The names of a glob without braces, from its start: the workspace, `/` or `~`.
fn names(glob: &str) -> Vec<&str> {
    let mut names: Vec<&str> = glob.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    while names.last() == Some(&"**") {
        names.pop();
    }
    if glob.starts_with('*') && matches!(names[..], [name] if name != "*") {
        names.insert(0, "**");
    }
    names
}

fn is_literal(name: &str) -> bool {
    !name.contains(WILDCARDS) && !name.contains('\\')
}

/// Of the names before a glob's first wildcard.
#[derive(Clone, Copy)]
pub enum End {
    /// It is also in the paths of the folders that lead to the files.
    First,
    Last,
}

/// Texts of which the path of every match holds one.
pub fn clues(globs: &[String], end: End) -> Vec<String> {
    let clue = |glob: String| {
        let names = names(&glob);
        let fixed = names.iter().take_while(|name| is_literal(name));
        let mut fixed = fixed.filter(|name| !matches!(**name, "~" | ".."));
        let is_inside = !glob.starts_with(['/', '~']) && !glob.starts_with("..");
        let name = match end {
            End::First => fixed.next(),
            End::Last => fixed.last(),
        };
        let pieces = names.iter().filter(|name| !name.contains(['[', '\\']));
        let pieces =
            pieces.flat_map(|name| name.split(WILDCARDS)).filter(|it| !matches!(*it, "~" | ".."));
        match name {
            Some(name) if is_inside => format!("/{name}"),
            Some(name) => (*name).to_owned(),
            None => pieces.max_by_key(|piece| piece.len()).unwrap_or_default().to_owned(),
        }
    };
    included(globs).flat_map(choices).map(clue).collect()
}

/// Whether a glob begins with a wildcard, so that its files may be in any folder.
pub fn floats(globs: &[String]) -> bool {
    let floats = |glob: String| names(&glob).first().is_none_or(|name| !is_literal(name));
    included(globs).flat_map(choices).any(floats)
}

/// What is left of `path` below `folder`; nothing where they are the same.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let folder = folder.trim_end_matches('/');
    let (start, rest) = path.split_at_checked(folder.len())?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('/')? };
    start.eq_ignore_ascii_case(folder).then_some(rest)
}

pub struct Glob {
    /// The absolute path before the first wildcard.
    pub root: String,
    /// As in a shell, a wildcard passes over a name that begins with a dot.
    spares_hidden: bool,
    /// In lower case.
    rest: Vec<String>,
}

/// The matcher would take a leading `!` for negation, and `[id]` is a folder's name in many projects.
fn name_matches(pattern: &str, name: &str) -> bool {
    let escaped = if pattern.starts_with('!') { "\\" } else { "" };
    pattern == name || glob_match(format!("{escaped}{pattern}"), name)
}

impl Glob {
    fn new(cx: &Context, glob: &str) -> Self {
        let start = if glob.starts_with('/') { "/" } else { "" };
        let split = Self::split(&names(glob));
        Self { root: cx.absolute(&format!("{start}{}", split.root)), ..split }
    }

    /// An absolute path in a call, whose wildcards the shell has yet to expand.
    pub fn of_call(path: &str) -> Self {
        Self { spares_hidden: true, ..Self::split(&path.split_terminator('/').collect::<Vec<_>>()) }
    }

    fn split(names: &[&str]) -> Self {
        let (root, rest) = names.split_at(names.iter().take_while(|name| is_literal(name)).count());
        let rest = rest.iter().map(|name| name.to_lowercase()).collect();
        Self { root: root.join("/"), spares_hidden: false, rest }
    }

    pub fn has_wildcards(&self) -> bool {
        !self.rest.is_empty()
    }

    /// For each count of the glob's names, whether that many can stand for the path. A match stays one.
    fn progress(&self, path: &str) -> Option<Vec<bool>> {
        let mut reached = vec![false; self.rest.len() + 1];
        reached[0] = true;
        for name in below(path, &self.root)?.to_lowercase().split_terminator('/') {
            let (mut next, mut is_skipping) = (vec![false; reached.len()], false);
            next[self.rest.len()] = reached[self.rest.len()];
            for (at, pattern) in self.rest.iter().enumerate() {
                let is_here = reached[at] || is_skipping;
                is_skipping = is_here && pattern == "**";
                next[at] |= is_skipping;
                let is_spared =
                    self.spares_hidden && name.starts_with('.') && !pattern.starts_with('.');
                next[at + 1] |= is_here && !is_spared && name_matches(pattern, name);
            }
            reached = next;
        }
        Some(reached)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.progress(path).is_some_and(|reached| reached[self.rest.len()])
    }

    /// Whether it matches the path itself, and not just a folder above it.
    pub fn ends_at(&self, path: &str) -> bool {
        self.matches(path) && !path.rsplit_once('/').is_some_and(|(folder, _)| self.matches(folder))
    }

    /// Whether a match could lie below this folder, which is at or below the root.
    pub fn leads_through(&self, folder: &str) -> bool {
        self.progress(folder).is_some_and(|reached| reached.contains(&true))
    }

    /// Whether the glob picks files by their own name, not by a folder's.
    pub fn names_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        self.matches(path)
            && self.rest.last().is_some_and(|it| it != "*" && name_matches(it, &name))
    }
}

pub struct Globs {
    pub included: Vec<Glob>,
    excluded: Vec<Glob>,
}

impl Globs {
    /// Unless a glob includes files, the whole workspace is.
    pub fn new(cx: &Context, globs: &[String], exceptions: &[String]) -> Self {
        let read = |glob: &str| {
            // In a `.gitignore`, `/src` starts at the project, and people write it so here too.
            let readings =
                [glob].into_iter().chain(glob.strip_prefix('/').filter(|it| !it.starts_with('*')));
            readings.flat_map(choices).map(|glob| Glob::new(cx, &glob)).collect::<Vec<_>>()
        };
        let negated = globs.iter().filter_map(|glob| glob.strip_prefix('!'));
        let excluded =
            negated.chain(exceptions.iter().map(String::as_str)).flat_map(read).collect();
        Self { included: included(globs).flat_map(read).collect(), excluded }
    }

    pub fn matches(&self, path: &str) -> bool {
        let any = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(path));
        any(&self.included) && !any(&self.excluded)
    }
}

fn included(globs: &[String]) -> impl Iterator<Item = &str> {
    let plain = globs.iter().map(String::as_str).filter(|glob| !glob.starts_with('!'));
    plain.clone().chain(plain.count().eq(&0).then_some("**"))
}
