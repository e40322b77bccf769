use super::{Branch, Git};

/// One thing that a `git push` would change on the remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Update {
    /// What is changed.
    pub target: Target,
    /// Whether commits that are there may be dropped.
    pub force: Force,
    /// It is removed, not moved.
    pub deletes: bool,
}

/// A name on the remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Such as `main`. A tag that is pushed by its bare name looks the same.
    Branch(String),
    /// All the branches that fit a pattern with one `*`, as under `--all`.
    Matching(String),
    /// A branch that only the running shell or git could name.
    Unknown,
    /// Tags, notes and other references that are no branches.
    Other,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    /// Only commits are added.
    No,
    /// `--force-with-lease`: only what has been fetched is overwritten.
    WithLease,
    /// `--force`, `--mirror` or `+`.
    Bare,
}

/// The ways in which a line asks git for the current branch.
const CURRENT: [&str; 3] = ["--show-current", "--abbrev-ref HEAD", "--short HEAD"];

/// `branch` and `by_default` may start git, so they are called only where the words do not tell.
pub(super) fn updates(
    git: &Git,
    branch: &dyn Fn() -> Branch,
    by_default: &dyn Fn() -> Option<Vec<String>>,
) -> Vec<Update> {
    let arguments = &git.arguments;
    if git.subcommand != "push" || arguments.has("--dry-run") {
        return Vec::new();
    }
    let remote = arguments.operands.first().copied().unwrap_or("origin");
    let of_remote = |key: &str| git.setting(&format!("remote.{remote}.{key}"));
    let mirrors = arguments.has("--mirror")
        || of_remote("mirror").is_some_and(|it| !matches!(it, "false" | "no" | "off" | "0" | ""));
    let force = match () {
        () if mirrors || arguments.has("--force") => Force::Bare,
        () if arguments.has("--force-with-lease") => Force::WithLease,
        () => Force::No,
    };
    let update = |target| Update { target, force, deletes: arguments.has("--delete") };

    let mut refspecs = arguments.operands.get(1..).unwrap_or_default().to_vec();
    if mirrors || arguments.has("--all") {
        refspecs.push(":");
    }
    if arguments.has("--tags") {
        refspecs.push("refs/tags/*");
    }
    if refspecs.is_empty() {
        refspecs.push(match (of_remote("push"), git.setting("push.default")) {
            (Some(refspec), _) => refspec,
            (None, Some("matching")) => ":",
            (None, Some("current")) => "HEAD",
            _ => {
                let Some(names) = by_default() else { return vec![update(Target::Unknown)] };
                return names.into_iter().map(|name| update(target(&name, branch))).collect();
            }
        });
    }

    let (mut found, mut refspecs) = (Vec::new(), refspecs.into_iter());
    while let Some(refspec) = refspecs.next() {
        if refspec == "tag" && refspecs.next().is_some() {
            found.push(update(Target::Other));
        } else if !refspec.starts_with('^') {
            let plain = refspec.trim_start_matches('+');
            let (source, destination) = plain.rsplit_once(':').unwrap_or((plain, plain));
            let mut one = update(target(if plain == ":" { "*" } else { destination }, branch));
            one.deletes |= source.is_empty() && plain != ":";
            if plain != refspec {
                one.force = Force::Bare;
            }
            found.push(one);
        }
    }
    found
}

fn target(name: &str, branch: &dyn Fn() -> Branch) -> Target {
    let short = ["refs/heads/", "heads/"].iter().find_map(|start| name.strip_prefix(start));
    let name = short.unwrap_or(name);
    let is_computed = name.contains(['$', '`']);
    let is_current = name.starts_with(['$', '`']) && CURRENT.iter().any(|it| name.contains(it));
    match name {
        _ if is_current || matches!(name, "HEAD" | "@") => match branch() {
            Branch::Named(name) => Target::Branch(name),
            Branch::Detached | Branch::Unknown => Target::Unknown,
        },
        _ if is_computed => Target::Unknown,
        "refs/*" => Target::Matching("*".to_owned()),
        _ if short.is_none() && name.starts_with("refs/") => Target::Other,
        _ if name.contains('*') => Target::Matching(name.to_owned()),
        _ => Target::Branch(name.to_owned()),
    }
}
