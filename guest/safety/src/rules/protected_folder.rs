use harness_policy::{Finding, files};

use crate::call::{Call, repository};
use crate::glob::Glob;
use crate::words::{below, is_among, upwards};
use crate::work::{Removal, Target, is_temporary};

harness_policy::rule! {
    /// A command would remove the home folder, the root, a system folder or a repository's `.git`.
    ///
    /// A stray `~/` or an empty variable is enough. Emptying such a folder with `*` counts too, and
    /// so do the folders that a home comes with, such as `~/Documents`. The setting `protected`
    /// lists more.
    ///
    /// Example: `rm -rf build/ ~/`
    ///
    /// Instead: Name only the files that should go. If all of them must, leave it to the user.
    pub PROTECTED_FOLDER = "protected-folder";
}

/// What is directly in these belongs to the system too.
const SYSTEM_TREES: &str = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /proc /sbin /sys /usr /var \
    /Library /System /Users /private /private/etc /private/var";
const SYSTEM_FOLDERS: &str =
    "/media /mnt /nix /opt /root /run /snap /srv /tmp /Applications /Volumes";
const HOME_FOLDERS: &str =
    "Desktop Documents Downloads Library Movies Music Pictures Videos .config .gnupg .local .ssh";
/// The parts of `.git` that cannot be made again.
const HISTORY: &str = "objects refs logs HEAD packed-refs";

pub fn check(call: &Call) -> Option<Finding> {
    call.removals().iter().find_map(|removal| {
        let what = match &removal.target {
            Target::Unknown(word) => {
                word.trim_end_matches('/').ends_with("/.git").then(|| word.clone())
            }
            Target::Sure(glob) | Target::Among(glob) => standard(call, removal, glob)
                .or_else(|| history(call, removal, glob))
                .or_else(|| users_own(call, removal, glob)),
        }?;
        let message = format!("this {} remove {what}", removal.verb());
        let help = "name only the files that should go; if all must, the user should do it";
        Some(Finding::error(PROTECTED_FOLDER, message).help(help))
    })
}

fn standard(call: &Call, removal: &Removal, glob: &Glob) -> Option<String> {
    // `folder/*` empties the folder.
    let whole = glob.text.trim_end_matches(['*', '/']);
    let whole = if glob.text[whole.len()..].starts_with('/') { whole } else { &glob.text };
    let takes = |folder: &str| removal.takes(folder) || whole == folder;
    let home = call.cx.home.as_str();
    if whole.is_empty() {
        return Some("everything under /".to_owned());
    } else if takes(home) {
        return Some(format!("the home folder, {home}"));
    }
    let mut personal = HOME_FOLDERS.split(' ').map(|name| format!("{home}/{name}"));
    if let Some(folder) = personal.find(|folder| takes(folder)) {
        return Some(format!("all of {}", call.shown(&folder)));
    }
    // A project may be at `/srv` or `/var/www`.
    let is_own = below(whole, &call.cx.workspace).is_some() && call.cx.workspace != "/";
    let in_tree = upwards(whole).nth(1).is_some_and(|parent| is_among(parent, SYSTEM_TREES));
    let mut system = SYSTEM_TREES.split(' ').chain(SYSTEM_FOLDERS.split(' '));
    let folder = system.find(|it| takes(it)).or(in_tree.then_some(whole)).filter(|_| !is_own)?;
    Some(format!("{folder}, which belongs to the system"))
}

fn history(call: &Call, removal: &Removal, glob: &Glob) -> Option<String> {
    let base = glob.base();
    let named = base.split_once("/.git/").map(|it| it.0).or(base.strip_suffix("/.git"));
    let tops = [named, repository(&base), repository(&call.cx.workspace)];
    let top = tops.into_iter().flatten().find(|top| {
        let takes = |part: &str| removal.takes(&format!("{top}/.git/{part}"));
        let takes_objects =
            base.starts_with(&format!("{top}/.git/objects/")) && removal.is_recursive;
        // A linked worktree's `.git` is a file, and its history is elsewhere.
        let is_linked = || files::stat(&format!("{top}/.git")).is_ok_and(|it| it.is_file());
        (HISTORY.split(' ').any(takes) || takes_objects) && (named.is_some() || !is_linked())
    })?;
    let shown = call.shown(&format!("{top}/.git"));
    (!is_temporary(call.cx, top)).then(|| format!("the repository's history, in {shown}"))
}

fn users_own(call: &Call, removal: &Removal, glob: &Glob) -> Option<String> {
    let is_taken = |own: &&String| {
        call.is_listed(&glob.text, std::slice::from_ref(own))
            || Glob::of_tool(call.cx.absolute(own)).on_disk().iter().any(|path| removal.takes(path))
    };
    call.settings.protected.iter().find(is_taken).map(|own| format!("{own}, which is protected"))
}
