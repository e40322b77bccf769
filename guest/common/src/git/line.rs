use std::cell::RefCell;
use std::collections::BTreeMap;

use harness_policy::Invocation;
use harness_policy::repo::{self, Changes, Position};

use super::{Git, Update, push};

/// What is checked out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Branch {
    /// A branch.
    Named(String),
    /// A commit.
    Detached,
    /// Neither git nor the line tells.
    Unknown,
}

/// A shell line's invocations, with the branch that each would run on. The policy must ask for
/// `repo`. Git is asked for a folder's position once, and only when an answer depends on it.
pub struct Line<'a> {
    runs: &'a [Invocation],
    positions: RefCell<BTreeMap<&'a str, Option<Position>>>,
}

enum Switch {
    To(Branch),
    Back,
}

impl<'a> Line<'a> {
    /// Asks nothing yet.
    pub fn new(runs: &'a [Invocation]) -> Self {
        Self { runs, positions: RefCell::default() }
    }

    /// As if every folder were in one repository that has this branch checked out.
    pub fn on_branch(runs: &'a [Invocation], branch: &str) -> Self {
        let branch = Some(branch.to_owned());
        let position =
            Position { root: String::new(), branch, commit: None, pushes_to: Vec::new() };
        let positions = runs.iter().map(|run| (run.cwd.as_str(), Some(position.clone())));
        Self { runs, positions: RefCell::new(positions.collect()) }
    }

    /// The branch that the invocation at `index` runs on, after the switches before it.
    pub fn branch_at(&self, index: usize) -> Branch {
        let folder = &self.runs[index].cwd;
        let mut now = self.position(folder).map_or(Branch::Unknown, |position| {
            position.branch.map_or(Branch::Detached, Branch::Named)
        });
        let mut before = Branch::Unknown;
        for run in &self.runs[..index] {
            match switch(run).filter(|_| self.is_one_repository(&run.cwd, folder)) {
                Some(Switch::To(branch)) => before = std::mem::replace(&mut now, branch),
                Some(Switch::Back) => std::mem::swap(&mut now, &mut before),
                None => {}
            }
        }
        now
    }

    /// What the invocation at `index` would change on a remote: nothing, unless it is a `git push`.
    pub fn pushes_at(&self, index: usize) -> Vec<Update> {
        let run = &self.runs[index];
        let by_default = || match (self.branch_at(index), self.position(&run.cwd)) {
            (Branch::Named(name), Some(at)) if at.branch.as_ref() == Some(&name) => {
                // The line may set the upstream that is missing now.
                Some(if at.pushes_to.is_empty() { vec![name] } else { at.pushes_to })
            }
            (Branch::Named(name), _) => Some(vec![name]),
            (Branch::Detached, _) => Some(Vec::new()),
            (Branch::Unknown, _) => None,
        };
        let updates = |git| push::updates(&git, &|| self.branch_at(index), &by_default);
        Git::of(run).map(updates).unwrap_or_default()
    }

    /// The repository around a folder, before the line runs.
    pub fn position(&self, folder: &'a str) -> Option<Position> {
        self.positions.borrow_mut().entry(folder).or_insert_with(|| repo::head(folder).ok()).clone()
    }

    fn is_one_repository(&self, one: &'a str, other: &'a str) -> bool {
        let root = |folder| self.position(folder).map(|position| position.root);
        one == other || root(one).is_some_and(|found| Some(found) == root(other))
    }
}

fn switch(run: &Invocation) -> Option<Switch> {
    if run.program() == "gh" && run.arguments().get(..2).is_some_and(|it| it == ["pr", "checkout"])
    {
        return Some(Switch::To(Branch::Unknown));
    }
    let Git { subcommand, arguments, .. } = Git::of(run)?;
    let created = |flags: [&str; 3]| flags.into_iter().find_map(|flag| arguments.value(flag));
    let name = match (subcommand, &arguments.operands[..]) {
        ("checkout", _) if let Some(name) = created(["-b", "-B", "--orphan"]) => name,
        ("switch", _) if let Some(name) = created(["-c", "-C", "--orphan"]) => name,
        ("checkout" | "switch", _) if arguments.has("--detach") => {
            return Some(Switch::To(Branch::Detached));
        }
        ("checkout" | "switch", ["-" | "@{-1}"]) => return Some(Switch::Back),
        ("checkout" | "switch", [remote]) if arguments.has("--track") => remote.split_once('/')?.1,
        ("checkout", [name]) => match arguments.before_dashes {
            Some(1) => name,
            None if *name != "HEAD" && !is_path(&run.cwd, name) => name,
            _ => return None,
        },
        ("switch", [name]) | ("rebase", [_, name]) => name,
        ("branch", [name]) if arguments.has_any(&["-m", "-M"]) => name,
        _ => return None,
    };
    Some(Switch::To(match name {
        _ if name.contains(['$', '`']) => Branch::Unknown,
        _ if name.contains(['~', '^']) => Branch::Detached,
        _ => Branch::Named(name.to_owned()),
    }))
}

/// `git checkout NAME` restores a file or switches to a branch. Nobody restores an unchanged file.
fn is_path(folder: &str, name: &str) -> bool {
    let is_no_branch_name =
        name.starts_with(['.', '/', ':']) || name.ends_with('/') || name.contains(['*', '?', '[']);
    let is_changed = || {
        let changes = Changes::around(folder).within(&[format!("{folder}/{name}")]).list();
        changes.is_ok_and(|files| files.iter().any(|it| it.state != repo::FileState::Untracked))
    };
    is_no_branch_name || is_changed()
}
