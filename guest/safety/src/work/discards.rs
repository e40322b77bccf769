//! The git commands that overwrite or remove what is not committed.

use harness_policy::Invocation;
use policy_common::git::Git;

use super::saved::AtRisk;
use crate::call::{Call, repository, through_links};
use crate::glob::{Glob, is_wild};
use crate::words::{fits, is_among, is_computed};

pub struct Discard {
    /// Such as `git reset`.
    pub command: String,
    /// The folder that it works in.
    pub folder: String,
    /// It is told of a working tree or a repository other than the folder's.
    pub is_redirected: bool,
    pub risk: AtRisk,
    pub taken: Vec<Glob>,
    pub spared: Vec<Glob>,
    /// `git clean` without `-d` or a path leaves untracked folders alone.
    pub spares_folders: bool,
    /// `git clean` leaves another repository alone, unless it is forced twice.
    pub spares_repositories: bool,
}

const WHOLE_TREE: &[&str] = &[":/"];
const THIS_FOLDER: &[&str] = &["."];

pub fn discard(call: &Call, index: usize) -> Option<Discard> {
    let run = &call.runs[index];
    let git = Git::of(run)?;
    let (flags, operands) = (&git.arguments, &git.arguments.operands[..]);
    let spares_conflicts = flags.has_any(&["--ours", "--theirs"]);
    let tracked = |staged| AtRisk { staged, unstaged: true, spares_conflicts, ..AtRisk::default() };
    let is_fed = call.line().contains("xargs") && {
        let feeders = call.runs[..index].iter().zip(&call.details[..index]).rev();
        let feeders = feeders.take_while(|(run, it)| it.piped || run.program() == "xargs");
        let feeders: Vec<String> = feeders.map(|(run, _)| run.argv.join(" ")).collect();
        let takes_paths = match git.subcommand {
            "restore" => operands.is_empty(),
            // It may as well be fed a branch.
            "checkout" => feeders.iter().any(|it| lists_files(it)),
            _ => false,
        };
        (flags.before_dashes == Some(operands.len()) || takes_paths && !spares_conflicts)
            && !feeders.iter().any(|it| lists_only_removed(it))
    };
    let is_listed_elsewhere = flags.has("--pathspec-from-file") || is_fed;
    let named_or_here = if operands.is_empty() { THIS_FOLDER } else { operands };
    let here = call.cx.absolute(&through_links(&format!("{}/.", run.cwd)));
    let mut folder = here.clone();

    let (risk, paths) = match git.subcommand {
        "checkout" | "restore" | "reset" if flags.has("--patch") => return None,
        "reset" if flags.has("--hard") => (tracked(true), WHOLE_TREE),
        "reset" if flags.has("--merge") => {
            (AtRisk { staged: true, spares_conflicts: true, ..AtRisk::default() }, WHOLE_TREE)
        }
        "switch" if flags.has_any(&["--force", "--discard-changes"]) => (tracked(true), WHOLE_TREE),
        "read-tree" if flags.has("--reset") && flags.has("-u") => (tracked(true), WHOLE_TREE),
        "checkout-index" if flags.has_any(&["-f", "--force"]) && !flags.has("--prefix") => {
            (tracked(false), named_or_here)
        }
        "checkout" => match operands.split_at(first_path(call, run, &git)) {
            (_, []) if flags.has("--force") => (tracked(true), WHOLE_TREE),
            (source, []) if is_listed_elsewhere => (tracked(!source.is_empty()), WHOLE_TREE),
            (source, paths) => (tracked(!source.is_empty()), paths),
        },
        "restore" if flags.has("--no-worktree") => return None,
        "restore" if flags.has("--worktree") || !flags.has("--staged") => (
            tracked(flags.has("--staged")),
            if is_listed_elsewhere { WHOLE_TREE } else { operands },
        ),
        "clean" if flags.has_any(&["--dry-run", "--interactive"]) => return None,
        "clean" if flags.has("--force") || git.setting("clean.requireForce").is_some() => {
            let (untracked, ignored) = (!flags.has("-X"), flags.has_any(&["-x", "-X"]));
            (AtRisk { untracked, ignored, ..AtRisk::default() }, named_or_here)
        }
        "worktree" if flags.has("--force") && operands.first() == Some(&"remove") => {
            folder = call.path(run, operands.get(1)?);
            // What is no working tree, git refuses to remove.
            if !is_computed(&folder) && repository(&folder) != Some(&folder) {
                return None;
            }
            (AtRisk { untracked: true, ..tracked(true) }, WHOLE_TREE)
        }
        _ => return None,
    };
    paths.first()?;

    let top = repository(&folder).unwrap_or(&folder);
    let (mut taken, mut spared) = (Vec::new(), Vec::new());
    for path in paths {
        let (excludes, glob) = pathspec(call, &here, top, path);
        if excludes { spared.push(glob) } else { taken.push(glob) }
    }
    if taken.is_empty() {
        taken.push(Glob::of_tool(folder.clone()));
    }
    let is_clean = git.subcommand == "clean";
    let excluded = flags.values("--exclude").filter(|_| is_clean && risk.untracked);
    spared.extend(excluded.map(|glob| Glob::of_tool(format!("{top}/**/{glob}"))));
    Some(Discard {
        command: format!("git {}", git.subcommand),
        is_redirected: git.global.has_any(&["--work-tree", "--git-dir"])
            || call.details[index].env.iter().any(|it| is_among(&it.0, "GIT_DIR GIT_WORK_TREE")),
        spares_folders: is_clean && operands.is_empty() && !flags.has("-d"),
        spares_repositories: is_clean && flags.count("--force") < 2,
        folder,
        risk,
        taken,
        spared,
    })
}

/// Where the paths begin among the operands of `git checkout`. A commit may come first.
fn first_path(call: &Call, run: &Invocation, git: &Git) -> usize {
    let flags = &git.arguments;
    let is_path = |word: &str| {
        word.starts_with(['.', ':'])
            || flags.has_any(&["--ours", "--theirs"])
            || is_wild(word)
            || stands_for_files(call, word)
            || !Glob::of_tool(call.path(run, word)).on_disk().is_empty()
    };
    match (flags.before_dashes, flags.operands.first()) {
        (Some(count), _) => count,
        _ if flags.has_any(&["-b", "-B", "--orphan", "--detach", "--track"]) => {
            flags.operands.len()
        }
        (_, Some(first)) if !is_path(first) => 1,
        _ => 0,
    }
}

/// Whether a computed word tells that it is no branch, by its command or its variable's name.
fn stands_for_files(call: &Call, word: &str) -> bool {
    if let Some(command) = word.strip_prefix("$(").or(word.strip_prefix('`')) {
        return lists_files(command) && !lists_only_removed(command);
    }
    let variable = word.strip_prefix('$').unwrap_or_default().trim_matches(['{', '}']);
    let variable = variable.to_ascii_lowercase();
    fits(&variable, "{,*_}{file,files,filename,filepath,path,paths}")
        || variable == "f" && !call.line().contains("branch")
}

fn lists_files(command: &str) -> bool {
    command.starts_with("git diff ") && command.contains("--name-only")
        || command.starts_with("git ls-files")
}

/// To bring back removed files loses nothing.
fn lists_only_removed(command: &str) -> bool {
    let has = |flags| command.split([' ', ')', '`']).any(|word| is_among(word, flags));
    lists_files(command) && has("-d --deleted --diff-filter=D") && !has("-m --modified")
}

/// Whether it excludes, and what it matches. In git, `*` also crosses folders.
pub(super) fn pathspec(call: &Call, here: &str, top: &str, word: &str) -> (bool, Glob) {
    let (magic, path) = match word.strip_prefix(':') {
        Some(rest) if rest.starts_with('(') => rest.split_once(')').unwrap_or((rest, "")),
        Some(rest) => rest.split_at(rest.len() - rest.trim_start_matches(['/', '!', '^']).len()),
        None => ("", word),
    };
    let path = match path {
        _ if is_computed(path) => top.to_owned(),
        _ if magic.contains('/') || magic.contains("top") => format!("{top}/{path}"),
        _ if path.starts_with('/') => through_links(path),
        _ => format!("{here}/{path}"),
    };
    let path = call.cx.absolute(&path);
    let text = match path.rsplit_once('/') {
        Some((folder, name)) if name.starts_with('*') => format!("{folder}/**/{name}"),
        _ => path,
    };
    (magic.contains(['!', '^']) || magic.contains("exclude"), Glob::of_tool(text))
}
