use harness_policy::testing::{Workspace, shell};
use harness_policy::{Manifest, Policy};
use policy_common::git::{Branch, Force, Git, Line, Target};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Quiet {}

impl Policy for Quiet {
    fn manifest(&self) -> Manifest {
        Manifest::new("quiet", "1", "")
    }
}

fn on_feature() {
    let mut workspace = Workspace::<Quiet>::default();
    workspace.write("notes", "a").commit("feature").write("notes", "b");
}

fn has(line: &str, flag: &str) -> bool {
    Git::of(&shell(line).invocations[0]).unwrap().arguments.has(flag)
}

/// The last invocation's updates, each as a refspec; `~` marks a lease.
fn pushes(line: &str) -> String {
    let runs = shell(line).invocations;
    let updates = Line::new(&runs).pushes_at(runs.len() - 1).into_iter().map(|update| {
        let force = match update.force {
            Force::No => "",
            Force::WithLease => "~",
            Force::Bare => "+",
        };
        let name = match &update.target {
            Target::Branch(name) | Target::Matching(name) => name,
            Target::Unknown => "?",
            Target::Other => "(other)",
        };
        format!("{force}{}{name}", if update.deletes { ":" } else { "" })
    });
    updates.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_subcommand_is_found_past_global_options() {
    let call = shell("/usr/bin/git -C push -c a.B=1 --git-dir x --no-pager commit -m y a -- -b");
    let git = Git::of(&call.invocations[0]).unwrap();
    assert_eq!((git.subcommand, git.setting("a.b")), ("commit", Some("1")));
    assert_eq!(git.arguments.operands, ["a", "-b"]);
    assert_eq!(
        (git.arguments.before_dashes, git.arguments.value("--message")),
        (Some(1), Some("y"))
    );
    for line in ["git", "git --version", "git push --help", "git reset -h", "gitk push", "git -C"] {
        assert!(Git::of(&shell(line).invocations[0]).is_none(), "{line}");
    }
}

#[test]
fn a_flag_is_known_in_every_spelling_and_never_in_a_value() {
    for line in ["-n", "-anm x", "--no-verify", "--no-veri", "--verify -n", "-m x -n", "-mé -n"] {
        assert!(has(&format!("git commit {line}"), "--no-verify"), "{line}");
        assert!(has(&format!("git commit {line}"), "-n"), "{line}");
    }
    for line in ["-m -n", "-amn", "--message --no-verify", "-n --verify", "-- -n", "-uno", "-é"] {
        assert!(!has(&format!("git commit {line}"), "--no-verify"), "{line}");
    }
    assert!(has("git frobnicate --depth=1 -xy", "--depth") && has("git frobnicate -xy", "-y"));
    assert!(has("git -c 'alias.undo=reset --hard' undo", "--hard"));
    assert!(!has("git push --force-with-lease", "--force"));
    assert!(!has("git commit --allow-empty", "--all"));
}

#[test]
fn a_push_names_what_it_would_update() {
    on_feature();
    for (line, expected) in [
        ("git push", "feature"),
        ("git push -u origin HEAD", "feature"),
        ("git push origin '$(git branch --show-current)'", "feature"),
        ("git push origin $BRANCH", "?"),
        ("git push origin HEAD:refs/heads/main", "main"),
        ("git push origin main:feature", "feature"),
        ("git push -o main origin a +b", "a +b"),
        ("git push -uf origin main", "+main"),
        ("git push --force --no-force", "feature"),
        ("git push --force-with-lease=main:abc origin main", "~main"),
        ("git push -f --force-with-lease", "+feature"),
        ("git push origin :main", ":main"),
        ("git push origin -d main", ":main"),
        ("git push --all", "*"),
        ("git push origin :", "*"),
        ("git push --mirror", "+*"),
        ("git push origin refs/heads/a/*:refs/heads/release/*", "release/*"),
        ("git push --tags", "(other)"),
        ("git push origin tag main refs/tags/v1", "(other) (other)"),
        ("git -c remote.origin.push=+HEAD:main push", "+main"),
        ("git push -nf origin main", ""),
        ("git pull origin main", ""),
    ] {
        assert_eq!(pushes(line), expected, "{line}");
    }
}

#[test]
fn a_push_follows_a_switch_earlier_in_the_line() {
    on_feature();
    for (before, expected) in [
        ("git checkout main", "main"),
        ("git switch -q main && git merge feature", "main"),
        ("git checkout -b fix origin/main", "fix"),
        ("git switch -cfix", "fix"),
        ("git checkout -t origin/release/1", "release/1"),
        ("git branch -M main", "main"),
        ("git switch main && git switch -", "feature"),
        ("git checkout main -- notes", "feature"),
        ("git checkout notes", "feature"),
        ("git checkout .", "feature"),
        ("git checkout -", "?"),
        ("gh pr checkout 7", "?"),
        ("git switch --detach main", ""),
    ] {
        assert_eq!(pushes(&format!("{before} && git push")), expected, "{before}");
    }
}

#[test]
fn a_switch_in_another_repository_does_not_count() {
    on_feature();
    let mut runs = shell("git switch main && git commit").invocations;
    runs[0].cwd.push_str("/src");
    assert_eq!(Line::new(&runs).branch_at(1), Branch::Named("main".into()));
    runs[0].cwd = "/elsewhere".into();
    assert_eq!(Line::new(&runs).branch_at(1), Branch::Named("feature".into()));
}

#[test]
fn without_git_only_the_words_tell() {
    Workspace::<Quiet>::default();
    assert_eq!(pushes("git push -f"), "+?");
    assert_eq!(pushes("git switch main && git push"), "main");
}
