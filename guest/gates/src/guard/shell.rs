//! What a shell line may change beyond the files that the host lists as written.

use harness_policy::{Context, Invocation, ToolCall};

use super::reach::{self, Reach};
use crate::Gates;

const INTERPRETERS: [&str; 9] =
    ["python", "node", "perl", "ruby", "php", "deno", "bun", "uv", "awk"];
const EDITORS: [&str; 8] = ["ed", "ex", "vi", "vim", "nvim", "sponge", "patch", "sd"];
const CHANGERS: [&str; 6] = ["rm", "mv", "cp", "tee", "unlink", "truncate"];
/// What a script that changes a file has in it.
const WRITING: [&str; 16] = [
    "write",
    "'w",
    "\"w",
    "'a'",
    "\"a\"",
    "r+",
    "dump(",
    "unlink",
    "remove(",
    "rename",
    "rmtree",
    "rmsync",
    "move(",
    "copyfile",
    "appendfile",
    "inplace",
];

const GUARDED_WORDS: [&str; 4] = ["_Phase", ".harness", ".pi/harness", "Projects/"];

fn has_guarded_word(text: &str) -> bool {
    GUARDED_WORDS.iter().any(|word| text.contains(word))
}

/// A path, or a pattern for some, that a call may change.
#[derive(Clone)]
pub struct Target {
    pub path: String,
    /// A folder goes with all that is in it.
    pub whole: bool,
    /// Only the path's end is known, as in `$dir/name`.
    pub anywhere: bool,
    /// What `find` narrows a folder to.
    names: Vec<String>,
}

impl Target {
    pub fn file(path: String) -> Self {
        Self { path, whole: false, anywhere: false, names: Vec::new() }
    }

    fn at(cx: &Context, cwd: &str, word: &str, whole: bool) -> Self {
        if word.starts_with(['$', '`'])
            && let Some((_, end)) = word.split_once('/')
            && !reach::is_pattern(end)
        {
            return Self {
                anywhere: true,
                whole,
                ..Self::file(end.trim_end_matches('/').to_owned())
            };
        }
        let from =
            if word.starts_with(['/', '~']) { word.to_owned() } else { format!("{cwd}/{word}") };
        Self { whole, ..Self::file(cx.absolute(&from)) }
    }

    pub fn reach(&self, cx: &Context, path: &str) -> Reach {
        // `cd "$build" && rm -r *` could be anything, and nothing speaks for it.
        if self.path.contains(['$', '`']) && !has_guarded_word(cx.relative(&self.path)) {
            return Reach::Apart;
        }
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_named = |name: &str| {
            self.names.iter().any(|it| reach::matches(&it.to_lowercase(), &name.to_lowercase()))
        };
        let reach = match self.anywhere {
            true if path.ends_with(&format!("/{}", self.path)) && name.contains('_') => {
                Reach::Within
            }
            true => reach::of(&cx.absolute(&self.path), path),
            false => reach::of(&self.path, path),
        };
        // The stores are folders of JSON files.
        let is_found = || is_named(name) || (!name.contains('.') && is_named("x.json"));
        match reach {
            Reach::Above if !self.whole || !(self.names.is_empty() || is_found()) => Reach::Apart,
            reach => reach,
        }
    }
}

fn operands(words: &[String]) -> Vec<&str> {
    words
        .iter()
        .map(String::as_str)
        .filter(|word| !word.starts_with('-') && !word.is_empty())
        .collect()
}

fn has_flag(words: &[String], letters: &[char], long: &str) -> bool {
    let is_short = |word: &String| word.starts_with('-') && !word.starts_with("--");
    words.iter().any(|word| word.starts_with(long) || (is_short(word) && word.contains(letters)))
}

fn changes_files(words: &[String]) -> bool {
    let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    has(&CHANGERS)
        || (has(&["sed", "perl"])
            && words.iter().any(|it| it.starts_with("-i") || it.starts_with("-pi")))
}

/// A word whose value only the running shell has.
fn is_unknown(word: &str) -> bool {
    word.starts_with(['$', '`']) && !word.contains('/') || word.starts_with("$(") || word == "{}"
}

pub fn targets(settings: &Gates, cx: &Context, call: &ToolCall) -> Vec<Target> {
    let Some(command) = &call.command else { return Vec::new() };
    let mut targets: Vec<_> =
        call.invocations.iter().flat_map(|run| of_invocation(cx, run)).collect();

    let redirected = command.split('>').skip(1).filter_map(|rest| rest.split_whitespace().next());
    let redirected: Vec<_> = redirected.map(|word| word.replace(['"', ';'], "")).collect();
    let open_ended = redirected.iter().filter(|word| word.starts_with('$') && !is_unknown(word));
    targets.extend(open_ended.map(|word| Target::at(cx, &cx.cwd, word, false)));

    // Where the line does not say which file is changed, it may be any that the line names.
    let lower = command.to_lowercase().replace("stdout.write", "").replace("stderr.write", "");
    let is_blind = |run: &Invocation| {
        let program = run.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let is_script =
            INTERPRETERS.contains(&program) && WRITING.iter().any(|it| lower.contains(it));
        let is_fed =
            command.contains("xargs") || run.arguments().last().is_some_and(|it| is_unknown(it));
        is_script || (is_fed && program != "find" && changes_files(&run.argv))
    };
    let blind = call.invocations.iter().find(|run| is_blind(run));
    let loops = command.contains("for ") && redirected.iter().any(|word| is_unknown(word));
    if blind.is_some() || loops {
        let cwd = blind.map_or(&cx.cwd, |run| &run.cwd);
        let words = command.split(|c: char| c.is_whitespace() || "'\"`()=,;<>|&".contains(c));
        for word in words.filter(|word| has_guarded_word(word)).take(100) {
            targets.push(Target::at(cx, cwd, word, false));
            let by_name = Target { names: vec![word.to_owned()], ..Target::at(cx, cwd, ".", true) };
            targets.extend((!word.contains('/')).then_some(by_name));
        }
    }
    if blind.is_some() {
        targets.extend(call.invocations.iter().flat_map(|run| searched(settings, cx, run)));
    }
    targets
}

/// The Phase files that a search for a phase value hands on, as in `grep -rl … | xargs sed -i`.
fn searched(settings: &Gates, cx: &Context, run: &Invocation) -> Vec<Target> {
    let words = operands(run.arguments());
    let is_sought = |word: &&str| super::phase_words(settings).any(|it| word.contains(&it));
    let is_search = matches!(run.program(), "grep" | "rg" | "git");
    let Some(pattern) = words.iter().position(is_sought).filter(|_| is_search) else {
        return Vec::new();
    };
    let roots = if pattern + 1 < words.len() { &words[pattern + 1..] } else { &["."][..] };
    let names = vec!["*_Phase.md".to_owned()];
    roots
        .iter()
        .map(|root| Target { names: names.clone(), ..Target::at(cx, &run.cwd, root, true) })
        .collect()
}

fn of_invocation(cx: &Context, run: &Invocation) -> Vec<Target> {
    let (program, words) = match (run.program(), run.arguments()) {
        ("git", [verb, rest @ ..]) if matches!(verb.as_str(), "rm" | "mv") => (verb.as_str(), rest),
        other => other,
    };
    let at = |word: &str, whole| Target::at(cx, &run.cwd, word, whole);
    let known = || operands(words).into_iter().filter(|word| !is_unknown(word));
    let is_deep = has_flag(words, &['r', 'R', 'a'], "--recursive");
    match program {
        "rm" if words.iter().any(|word| word == "--cached") => Vec::new(),
        "rm" if is_deep => known().map(|word| at(word, true)).collect(),
        "trash" | "trash-put" => known().map(|word| at(word, true)).collect(),
        "git" if matches!(operands(words).first(), Some(&("checkout" | "restore" | "clean"))) => {
            let is_harmless = has_flag(words, &['n'], "--staged");
            known()
                .skip(1)
                .filter(|word| *word != "." && !is_harmless)
                .map(|word| at(word, true))
                .collect()
        }
        "mv" | "cp" | "rsync" => {
            let mut sources = operands(words);
            let Some(folder) = sources.pop() else { return Vec::new() };
            sources.retain(|word| !is_unknown(word));
            let arrivals = sources.iter().filter(|_| !is_unknown(folder)).map(|source| {
                let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                (name, at(&format!("{folder}/{name}"), is_deep || program == "mv"))
            });
            // What a wildcard brings from elsewhere is not known by the names that are here.
            let arrivals = arrivals.filter(|(name, _)| *name != "." && !reach::is_pattern(name));
            let departures = sources.iter().filter(|_| program == "mv").map(|word| at(word, true));
            arrivals.map(|(_, target)| target).chain(departures).collect()
        }
        "find" if words.iter().any(|word| word == "-delete") || changes_files(words) => {
            let is_name = |two: &&[String]| matches!(two[0].as_str(), "-name" | "-iname");
            let names: Vec<_> =
                words.windows(2).filter(is_name).map(|two| two[1].clone()).collect();
            let roots = words.iter().take_while(|word| !word.starts_with(['-', '(', '!']));
            let leads_away = |two: &[String]| {
                matches!(two[0].as_str(), "-path" | "-ipath" | "-regex")
                    && !has_guarded_word(&two[1])
            };
            let is_inverted =
                words.iter().any(|word| matches!(word.as_str(), "!" | "-not" | "-prune"));
            let finds_files = !words.iter().any(|word| word == "-empty")
                && (is_inverted || !words.windows(2).any(leads_away));
            roots
                .filter(|_| finds_files)
                .map(|root| Target { names: names.clone(), ..at(root, true) })
                .collect()
        }
        _ if EDITORS.contains(&program) => known().map(|word| at(word, false)).collect(),
        // The host leaves out a path that starts with a variable.
        _ if changes_files(&run.argv) => {
            known().map(|word| at(word, false)).filter(|it| it.anywhere).collect()
        }
        _ => Vec::new(),
    }
}
