use harness_policy::Finding;
use policy_common::git::{Force, Git, Line, Target};

use crate::call::Call;
use crate::words::fits_any;

harness_policy::rule! {
    /// A push would overwrite the remote's commits without looking at them.
    ///
    /// `git push --force`, `--mirror` and `+branch` drop whatever others have pushed. The setting
    /// `forcePushBranches` lists exceptions.
    ///
    /// Example: `git push --force origin main`
    ///
    /// Instead: Push one branch with `--force-with-lease`, which refuses to drop commits that you
    /// have not fetched.
    pub FORCE_PUSH = "force-push";
}

pub fn check(call: &Call) -> Option<Finding> {
    let line = Line::new(call.runs);
    // Where a push goes may take a `git` to find out, and a plain push is harmless anywhere.
    let may_force = |git: Git| {
        git.arguments.has_any(&["--force", "--mirror"])
            || git.global.values("-c").any(|it| it.to_ascii_lowercase().starts_with("remote."))
            || git.arguments.operands.iter().any(|refspec| refspec.starts_with('+'))
    };
    let pushes = (0..call.runs.len()).filter(|at| Git::of(&call.runs[*at]).is_some_and(may_force));
    let mut forced = pushes.flat_map(|at| line.pushes_at(at)).filter(|it| it.force == Force::Bare);
    let what = forced.find_map(|update| match update.target {
        Target::Branch(name) if fits_any(&name, &call.settings.force_push_branches) => None,
        Target::Branch(name) => Some(format!("`{name}`")),
        Target::Matching(_) => Some("every branch".to_owned()),
        Target::Unknown => Some("a branch".to_owned()),
        Target::Other => Some("tags or other references".to_owned()),
    })?;
    let message = format!("this would overwrite {what} on the remote, with any commits of others");
    Some(Finding::error(FORCE_PUSH, message).help("push one branch, with `--force-with-lease`"))
}
