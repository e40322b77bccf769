//! The removals of a line that keep no copy. What `mv`, `gzip` or `trash` removes is not among them.

use harness_policy::Invocation;
use policy_common::git::{Arguments, Git};

use super::disposable::{is_temporary, is_temporary_word};
use crate::call::{Call, arguments, describe, quoted};
use crate::glob::Glob;
use crate::words::{is_among, is_computed};

pub struct Removal {
    /// The invocation's index.
    pub index: usize,
    pub target: Target,
    /// A folder goes with all that is in it.
    pub is_recursive: bool,
}

pub enum Target {
    /// All of these go.
    Sure(Glob),
    /// Some of these may go.
    Among(Glob),
    /// Only the running shell knows; this is how it is written.
    Unknown(String),
}

impl Removal {
    pub fn glob(&self) -> Option<&Glob> {
        match &self.target {
            Target::Sure(glob) | Target::Among(glob) => Some(glob),
            Target::Unknown(_) => None,
        }
    }

    pub fn takes(&self, path: &str) -> bool {
        self.glob()
            .is_some_and(|it| if self.is_recursive { it.covers(path) } else { it.matches(path) })
    }

    /// The same removal, of what the glob matches.
    pub fn of(&self, glob: Glob) -> Self {
        let is_sure = matches!(self.target, Target::Sure(_));
        Self { target: if is_sure { Target::Sure(glob) } else { Target::Among(glob) }, ..*self }
    }

    /// `would` or `may`.
    pub fn verb(&self) -> &'static str {
        if matches!(self.target, Target::Sure(_)) { "would" } else { "may" }
    }
}

pub fn removals(call: &Call) -> Vec<Removal> {
    let mut found = Vec::new();
    for (index, run) in call.runs.iter().enumerate() {
        let flags = Arguments::read(arguments(run), "R r|recursive");
        let program = run.program().to_ascii_lowercase();
        let is_recursive = !is_among(&program, "rm unlink shred") || flags.has_any(&["-r", "-R"]);
        let targets = match program.as_str() {
            "find" => found_and_deleted(call, run),
            "shred" => named(call, index, "shred", is_recursive),
            "rsync" => mirrored_over(call, run),
            // Without `-f`, git itself refuses to lose anything.
            "git" if Git::of(run).is_some_and(is_forced_rm) => named(call, index, "git", true),
            name if is_among(name, "rm unlink rimraf remove-item ri del erase rd") => {
                named(call, index, "rm", is_recursive)
            }
            _ => continue,
        };
        let removals = targets.into_iter().map(|target| Removal { index, target, is_recursive });
        found.extend(removals.filter(|removal| !is_of_temporary_files(call, removal)));
    }
    found
}

fn is_forced_rm(git: Git) -> bool {
    git.subcommand == "rm" && git.arguments.has("--force")
}

fn is_of_temporary_files(call: &Call, removal: &Removal) -> bool {
    let Some(glob) = removal.glob() else { return false };
    let holds_own = glob.covers(&call.cx.workspace) || glob.covers(&call.cx.home);
    !holds_own && !is_among(&glob.text, "/tmp /var/tmp") && is_temporary(call.cx, &glob.text)
}

/// What the host says that this one invocation removes. Of the whole line it says the same, but
/// leaves out each path that starts at an unknown place.
fn named(call: &Call, index: usize, program: &str, is_recursive: bool) -> Vec<Target> {
    let run = &call.runs[index];
    // The invocation's folder has followed git's `-C` already.
    let words = arguments(run).skip_while(|word| program == "git" && *word != "rm");
    let alone = describe(&quoted([program].into_iter().chain(words)), &run.cwd).writes;
    let search = call.runs[..index].iter().rfind(|run| run.program() == "find");
    let unknown = |word: &str| match search {
        _ if is_temporary_word(word) => Vec::new(),
        Some(search) if word.is_empty() || word.contains("{}") || word.contains("find ") => {
            candidates(call, search)
        }
        _ if let Some(paths) = looped_over(call, run, word) => {
            paths.into_iter().map(|path| Target::Among(Glob::of_shell(path))).collect()
        }
        _ if !word.starts_with(['$', '`']) && is_temporary(call.cx, &run.cwd) => Vec::new(),
        _ if is_recursive || is_computed(&run.cwd) => vec![Target::Unknown(word.to_owned())],
        // Plain files, which most likely lie here.
        _ => vec![Target::Among(Glob::of_shell(call.path(run, "**/*")))],
    };

    let (placed, unplaced): (Vec<_>, Vec<_>) =
        alone.into_iter().partition(|path| call.tool.writes.contains(path));
    let mut targets = Vec::new();
    for path in placed {
        let names: Vec<_> = path.split('/').map(|name| as_glob(call, name)).collect();
        let glob = Glob { text: names.join("/"), takes_hidden: search.is_some() };
        targets.push(if glob.text == path { Target::Sure(glob) } else { Target::Among(glob) });
    }
    if call.tool.has_unread_parts() {
        let operands = Arguments::read(arguments(run), "").operands;
        let words = operands.iter().filter(|word| unplaced.contains(&call.path(run, word)));
        targets.extend(words.flat_map(|word| unknown(word)));
        if operands.is_empty() && call.line().contains("xargs") {
            targets.extend(unknown(""));
        }
    }
    targets
}

/// What `$name` may stand for after `for name in WORDS`, if the host can place those words.
fn looped_over(call: &Call, run: &Invocation, word: &str) -> Option<Vec<String>> {
    let name = word.strip_prefix('$')?.trim_matches(['{', '}']);
    let (_, rest) = call.line().split_once(&format!("for {name} in "))?;
    let words =
        rest.split([';', '\n']).next().filter(|it| !is_computed(it) && !is_computed(&run.cwd))?;
    Some(describe(&format!("rm -- {words}"), &run.cwd).removes())
}

/// A name with `*` from its first unknown part on.
fn as_glob(call: &Call, name: &str) -> String {
    let is_own = || call.cx.cwd.split('/').any(|own| own == name);
    match name.find(['$', '`']).or_else(|| name.find("{}")).filter(|_| !is_own()) {
        Some(at) => format!("{}*", &name[..at]),
        None => name.to_owned(),
    }
}

fn found_and_deleted(call: &Call, run: &Invocation) -> Vec<Target> {
    if !arguments(run).any(|word| word == "-delete") {
        return Vec::new();
    }
    let alone = describe(&quoted(run.argv.iter().map(String::as_str)), &run.cwd);
    let sure = alone.removes();
    let is_placed = |path: &String| call.tool.writes.contains(path) && !is_computed(path);
    if !alone.has_unread_parts() && sure.iter().all(is_placed) {
        return sure.into_iter().map(|path| Target::Sure(Glob::of_tool(path))).collect();
    }
    // It deletes no folder that holds anything.
    let only_folders = run.arguments().windows(2).any(|pair| pair == ["-type", "d"]);
    if only_folders { Vec::new() } else { candidates(call, run) }
}

/// All that a `find` may come upon, whatever its other tests leave out.
fn candidates(call: &Call, run: &Invocation) -> Vec<Target> {
    let words: Vec<&str> =
        arguments(run).skip_while(|word| is_among(word, "-H -L -P -E")).collect();
    let count = words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
    let (roots, tests) = words.split_at(count);
    if tests.contains(&"-empty") {
        return Vec::new();
    }
    let is_name = |at: &usize| {
        let is_negated = *at > 0 && is_among(tests[at - 1], "! -not");
        let is_pruned = tests.get(at + 2..at + 4) == Some(&["-prune", "-o"]);
        is_among(tests[*at], "-name -iname -path") && !is_negated && !is_pruned
    };
    let names = (0..tests.len()).filter(is_name).filter_map(|at| tests.get(at + 1));
    let mut names: Vec<&str> = names.map(|name| name.trim_start_matches("./")).collect();
    if names.is_empty() {
        names.push("*");
    }
    let depth = if tests.windows(2).any(|pair| pair == ["-maxdepth", "1"]) { "" } else { "**/" };
    let roots = if roots.is_empty() { &["."] } else { roots };
    let pairs = roots.iter().flat_map(|root| names.iter().map(move |name| (root, name)));
    let target = |(root, name): (&&str, &&str)| {
        let glob = format!("{root}/{depth}{name}");
        match call.path(run, &glob) {
            path if !is_computed(&path) => Some(Target::Among(Glob::of_tool(path))),
            path if is_temporary(call.cx, &path) => None,
            _ => Some(Target::Unknown(glob)),
        }
    };
    pairs.filter_map(target).collect()
}

/// `rsync --delete from/ to` removes from `to` whatever `from` lacks.
fn mirrored_over(call: &Call, run: &Invocation) -> Vec<Target> {
    let flags = Arguments::read(arguments(run), "n|dry-run e|rsh= f|filter= exclude= include=");
    let only_lists = flags.has_any(&["--dry-run", "--list-only"]);
    let deletes = arguments(run).any(|word| word.starts_with("--del")) && !only_lists;
    match flags.operands[..] {
        [.., from, to] if deletes && from.ends_with('/') && !to.contains([':', '$', '`']) => {
            vec![Target::Among(Glob::of_shell(call.path(run, &format!("{to}/*"))))]
        }
        _ => Vec::new(),
    }
}
