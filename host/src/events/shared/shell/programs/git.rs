//! The files that a git command names and changes. What else it changes depends on the repository.

use super::super::options::Options;
use super::super::unknown::UNSEEN;
use super::{Files, copies, diffs};

/// The folders that git's own options lead through, and the words from the subcommand on.
pub fn split(arguments: &[String]) -> (Vec<&str>, &[String]) {
    let valued = "-C -c --git-dir --work-tree --namespace --config-env";
    let (options, rest) = Options::leading(arguments, valued);
    let mut folders = options.values("-C");
    if options.has("--work-tree") {
        folders.push(UNSEEN);
    }
    (folders, if options.has("--help --version -h -v") { &[] } else { rest })
}

pub fn files(arguments: &[String], input: Option<&str>) -> Files {
    let Some((verb, arguments)) = arguments.split_first() else { return Files::default() };
    let parse = |valued| Options::new(arguments, valued);
    let mut files = match verb.as_str() {
        _ if arguments.first().is_some_and(|word| word == "-h") => Files::default(),
        "rm" | "mv" if parse("").has("-n --dry-run --cached") => Files::default(),
        "rm" => Files::removing(&parse("--pathspec-from-file").operands),
        "mv" => copies::files("mv", arguments),
        "restore" => restore(&parse("-s --source --conflict --pathspec-from-file")),
        "checkout" => checkout(&parse(
            "-b -B -U --orphan --conflict --unified --inter-hunk-context --pathspec-from-file",
        )),
        "apply" => return diffs::git_apply(arguments, input),
        "diff" | "log" | "show" => return Files::writing(&parse("--output").values("--output")),
        _ => return Files::default(),
    };
    // A path such as `:!keep` changes what the others mean.
    if files.writes.iter().chain(&files.removes).any(|path| path.starts_with(':')) {
        return Files::unread();
    }
    files.unread |= arguments.iter().any(|word| word.starts_with("--pathspec-from-file"));
    files
}

fn restore(options: &Options) -> Files {
    let only_unstages = options.has("-S --staged") && !options.has("-W --worktree");
    if only_unstages || options.has("--no-worktree") {
        return Files::default();
    }
    Files::writing(&options.operands)
}

fn checkout(options: &Options) -> Files {
    let operands = &options.operands[..];
    // No branch may have such a name.
    let is_path = |word: &str| {
        word.starts_with(['.', '/'])
            || word.ends_with('/')
            || word.ends_with(".lock")
            || word.contains('*')
    };
    let switches = "-b -B -t -d --orphan --track --detach --recurse-submodules";
    Files::writing(match (options.dashes, operands) {
        (Some(at), _) => &operands[at..],
        _ if options.has(switches) => &[],
        (_, [first, ..]) if is_path(first) || options.has("--ours --theirs") => operands,
        (_, [_, paths @ ..]) => paths,
        _ => &[],
    })
}
