//! A call's invocations, and what each can do to files. A call that is no shell line has none.

use harness_policy::{Context, Details, Invocation, ToolCall, repo};
use policy_common::git::{self, Branch, Git};

use crate::patterns::command;
use crate::patterns::glob::Glob;

/// They change no file but through a redirection.
const READERS: &str = ": [ [[ ag basename cat cd cmp command cut date df diff dirname du echo egrep \
    env exit export false fgrep file find grep head jq kill ls nl popd printf ps pushd pwd readlink \
    realpath rg seq set sleep stat tail test tr tree true type uname wc which whoami";
/// The host lists what they write, or says that it cannot. Git's own changes are nobody's edit.
const PLAIN_WRITERS: &str =
    "apply_patch awk chmod cp gh git ln mkdir mv rm rmdir sed sort tee touch uniq";
/// The git commands that put other versions of files in place.
const MOVES: &str = "am bisect checkout cherry-pick merge pull rebase reset revert stash switch";

fn is_among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|it| it == word)
}

pub struct Line<'a> {
    pub call: &'a ToolCall,
    pub runs: Vec<(&'a Invocation, Details)>,
    pub git: git::Line<'a>,
    assumed: Option<Branch>,
}

impl<'a> Line<'a> {
    pub fn new(call: &'a ToolCall) -> Self {
        Self {
            call,
            runs: call.detailed().collect(),
            git: git::Line::new(&call.invocations),
            assumed: None,
        }
    }

    /// As if the line began on this branch, whatever is checked out.
    pub fn on_branch(call: &'a ToolCall, branch: &str) -> Self {
        let git = git::Line::on_branch(&call.invocations, branch);
        Self { git, assumed: Some(Branch::Named(branch.to_owned())), ..Self::new(call) }
    }

    fn fits(&self, index: usize, pattern: &str) -> bool {
        let (run, details) = &self.runs[index];
        command::matches(pattern, run, details)
    }

    /// Whether the invocation, or a wrapper that starts it, matches: `uv run` in `uv run pytest`.
    pub fn is_under(&self, index: usize, patterns: &[String]) -> bool {
        patterns.iter().any(|pattern| self.is_within(index, pattern, true))
    }

    fn is_within(&self, index: usize, pattern: &str, by_any_runner: bool) -> bool {
        let wrapper = |&inner: &usize| {
            let (outer, argv) = (inner.checked_sub(1)?, &self.runs[inner].0.argv);
            let words = self.runs[outer].0.arguments();
            let (program, rest) = words[words.len().checked_sub(argv.len())?..].split_first()?;
            (program.contains(&argv[0]) && *rest == argv[1..]).then_some(outer)
        };
        let mut chain = std::iter::successors(Some(index), wrapper);
        chain.any(|index| {
            let (run, details) = &self.runs[index];
            command::matches_with_runner(pattern, run, details)
                || by_any_runner && self.fits(index, pattern)
        })
    }

    /// The indices of the invocations that match.
    pub fn matching(&self, patterns: &[impl AsRef<str>], unless: &[String]) -> Vec<usize> {
        let fits = |&index: &usize| patterns.iter().any(|it| self.fits(index, it.as_ref()));
        // In `pytest` unless `uv run pytest`, the runner is what makes the exception.
        let excepts = |index: usize, exception: &str| {
            let is_same =
                patterns.iter().any(|it| command::have_same_runner(it.as_ref(), exception));
            self.is_within(index, exception, is_same)
        };
        let stands = |&index: &usize| !unless.iter().any(|it| excepts(index, it));
        (0..self.runs.len()).filter(fits).filter(stands).collect()
    }

    /// The branch that an invocation runs on, or else the workspace's.
    pub fn branch(&self, cx: &Context, index: Option<usize>) -> Branch {
        match index {
            Some(index) => self.git.branch_at(index),
            None => self.assumed.clone().unwrap_or_else(|| branch_of(cx)),
        }
    }

    pub fn is_script(&self, index: usize) -> bool {
        let program = self.runs[index].0.program();
        !is_among(program, READERS) && !is_among(program, PLAIN_WRITERS)
    }

    /// Whether the call may change files that the host did not list.
    pub fn runs_scripts(&self) -> bool {
        self.call.kind == "mcp"
            || self.call.has_unread_parts()
            || (0..self.runs.len()).any(|index| self.is_script(index))
    }

    /// Whether nothing but a command of these patterns can have changed a file.
    pub fn runs_only(&self, patterns: &[String]) -> bool {
        let mut scripts = (0..self.runs.len()).filter(|&at| self.is_script(at)).peekable();
        scripts.peek().is_some()
            && scripts.all(|at| self.is_under(at, patterns))
            && self.call.writes.is_empty()
            && !self.call.has_unread_parts()
    }

    /// Whether the invocation may change files that the host did not list, as `git apply FILE` does.
    pub fn may_write_unlisted(&self, index: usize) -> bool {
        let run = self.runs[index].0;
        let writes = match Git::of(run) {
            Some(git) => git.subcommand == "apply",
            None => is_among(run.program(), PLAIN_WRITERS) && run.program() != "gh",
        };
        self.is_script(index) || writes && self.call.has_unread_parts()
    }

    pub fn runs_git(&self, subcommands: &str) -> bool {
        let is_meant = |git: Git| is_among(git.subcommand, subcommands);
        self.call.invocations.iter().any(|run| Git::of(run).is_some_and(is_meant))
    }

    pub fn moves_in_history(&self) -> bool {
        self.runs_git(MOVES) || !self.matching(&["gh pr checkout"], &[]).is_empty()
    }

    /// The invocations that may be the one to write a listed path: those that name it, or else
    /// those whose output is redirected.
    pub fn writers(&self, cx: &Context, path: &str) -> Vec<usize> {
        let all = 0..self.runs.len();
        let names_it = |&index: &usize| {
            let run = self.runs[index].0;
            !is_among(run.program(), READERS) && named(cx, run).any(|it| it == path)
        };
        let naming: Vec<usize> = all.clone().filter(names_it).collect();
        match naming.is_empty() {
            true => all.filter(|&index| self.runs[index].1.redirected).collect(),
            false => naming,
        }
    }

    /// The paths that the call writes or removes. To make a folder changes no file.
    pub fn writes(&self, cx: &Context) -> Vec<&'a String> {
        let makers = self.call.invocations.iter().filter(|run| run.program() == "mkdir");
        let (made, removed): (Vec<String>, _) =
            (makers.flat_map(|run| named(cx, run)).collect(), self.call.removes());
        self.call.writes.iter().filter(|it| !made.contains(it) || removed.contains(it)).collect()
    }

    /// Whether one of the listed writes is this file, a folder above it, or a wildcard for it.
    pub fn lists(&self, file: &str) -> bool {
        self.call.writes.iter().any(|path| Glob::of_call(path).matches(file))
    }
}

fn named<'a>(cx: &'a Context, run: &'a Invocation) -> impl Iterator<Item = String> {
    run.arguments().iter().map(|word| match word.starts_with(['/', '~']) {
        true => cx.absolute(word),
        false => cx.absolute(&format!("{}/{word}", run.cwd)),
    })
}

pub fn branch_of(cx: &Context) -> Branch {
    let position = repo::head(&cx.workspace);
    position.map_or(Branch::Unknown, |it| it.branch.map_or(Branch::Detached, Branch::Named))
}
