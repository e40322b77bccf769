use std::collections::BTreeMap;

use harness_policy::repo::{ChangedFile, Changes, FileState, Unknown};
use harness_policy::{Finding, files};

use crate::call::{Call, is_folder, repository, through_links};
use crate::glob::Glob;
use crate::words::{below, is_computed, listed, upwards};
use crate::work::{self, AtRisk, Discard, Disposable, Removal, Saved, Target, is_temporary};

harness_policy::rule! {
    /// A command would destroy work that is in no commit or stash.
    ///
    /// `git reset --hard`, `checkout`, `restore`, `switch -f`, `clean`, `rm` and `find -delete`
    /// pass in a clean tree, and on build output and temporary files. They are stopped when git
    /// shows unsaved work in their way, and when nothing shows that there is none. The setting
    /// `disposable` lists more files that may be lost.
    ///
    /// Example: `git reset --hard`, while a tracked file has changes.
    ///
    /// Instead: Save the work first, as in `git stash -u && git reset --hard`.
    pub LOST_WORK = "lost-work";
}

pub const MENTIONS: &str = "rm+ xargs unlink shred rimraf remove-item ^ri+ ^del+ ^erase ^rd+ -del reset \
    checkout restore switch clean read-tree worktree+";

const SAVE_FIRST: &str =
    "save it first with `git stash -u` or a commit, or leave these files out; else ask the user";
const MOVE_ASIDE: &str = "git has no copy of an ignored file: leave these out, or move them aside";

pub fn check(call: &Call) -> Option<Finding> {
    let discarded = |index| by_git(call, index, &work::discard(call, index)?);
    (0..call.runs.len()).find_map(discarded).or_else(|| by_removal(call))
}

fn lost(call: &Call, start: &str, files: &[ChangedFile]) -> Option<Finding> {
    let mut names: Vec<String> = files.iter().map(|file| call.shown(&file.path)).collect();
    names.sort_unstable();
    names.dedup();
    let has_ignored = files.iter().any(|file| file.state == FileState::Ignored);
    let finding = Finding::error(LOST_WORK, format!("{start} unsaved work in {}", listed(&names)));
    (!files.is_empty()).then(|| finding.help(if has_ignored { MOVE_ASIDE } else { SAVE_FIRST }))
}

fn unknown(what: &str, cause: &str, help: &str) -> Option<Finding> {
    Some(Finding::error(LOST_WORK, format!("{what} may destroy unsaved work: {cause}")).help(help))
}

fn changes(top: &str, globs: &[&Glob], risk: AtRisk) -> Result<Vec<ChangedFile>, Unknown> {
    // Wildcards and long lists are matched here, so that the question to git stays short.
    let mut within: Vec<String> = globs.iter().map(|glob| glob.base()).collect();
    if within.len() > 100 || within.iter().any(|path| below(path, top).is_none_or(str::is_empty)) {
        within.clear();
    }
    let question = Changes::around(top).within(&within);
    if risk.ignored { question.with_ignored().list() } else { question.list() }
}

fn is_worth_keeping(call: &Call, top: &str, file: &ChangedFile) -> bool {
    let needed = match file.state {
        FileState::Ignored => Disposable::IfIgnored,
        FileState::Untracked => Disposable::UnlessTracked,
        _ => Disposable::Always,
    };
    let found = Disposable::of(call, &file.path, top);
    let is_only_named_so = found == needed && file.state == FileState::Untracked;
    found < needed || is_only_named_so && Disposable::is_among_source(call, &file.path, top)
}

fn by_git(call: &Call, index: usize, discard: &Discard) -> Option<Finding> {
    let Discard { command, folder, risk, taken, spared, .. } = discard;
    let (command, top) = (format!("`{command}`"), repository(folder));
    let is_unplaced = is_computed(folder) && !is_folder(folder);
    if !discard.is_redirected && (top.is_none() || is_unplaced) && is_temporary(call.cx, folder) {
        return None;
    } else if discard.is_redirected || is_unplaced {
        let help = "run it in the working tree itself, named by its path";
        return unknown(&command, "the line does not tell which working tree it changes", help);
    }
    let top = top.unwrap_or(folder);
    let listed = match changes(top, &taken.iter().collect::<Vec<_>>(), *risk) {
        Ok(listed) => listed,
        Err(why) => return unknown(&command, why.cause(), "ask the user"),
    };
    let saved = Saved::before(call, index, top);
    let goes = |file: &&ChangedFile| {
        let path = file.path.as_str();
        let is_repository = path.ends_with('/') && file.state == FileState::Untracked;
        let is_spared = is_repository && discard.spares_repositories
            || spared.iter().any(|glob| glob.covers(path))
            || discard.spares_folders && is_in_untracked_folder(path, folder, &listed);
        saved.would_lose(*risk, file)
            && taken.iter().any(|glob| glob.covers(path))
            && !is_spared
            && is_worth_keeping(call, top, file)
    };
    let files: Vec<ChangedFile> = listed.iter().filter(goes).cloned().collect();
    lost(call, &format!("{command} would destroy"), &files)
}

fn is_in_untracked_folder(path: &str, start: &str, listed: &[ChangedFile]) -> bool {
    fn is_untracked(path: &str, listed: &[ChangedFile]) -> bool {
        match listed.iter().find(|file| below(&file.path, path).is_some()) {
            Some(file) if !matches!(file.state, FileState::Untracked | FileState::Ignored) => false,
            Some(file) if file.path.trim_end_matches('/') == path => true,
            Some(_) => files::list_dir(path).is_ok_and(|entries| {
                entries.iter().all(|entry| is_untracked(&format!("{path}/{}", entry.name), listed))
            }),
            None => false,
        }
    }
    // Each file costs a walk, so in a long list all count as lost.
    let parent = upwards(path).nth(1).filter(|parent| *parent != start && listed.len() <= 100);
    path.ends_with('/') || parent.is_some_and(|parent| is_untracked(parent, listed))
}

fn by_removal(call: &Call) -> Option<Finding> {
    let mut by_repository: BTreeMap<String, Vec<Removal>> = BTreeMap::new();
    for removal in call.removals() {
        match &removal.target {
            Target::Unknown(word) if is_output(call, word, "") => {}
            Target::Unknown(word) => {
                let what = if word.is_empty() { "what `xargs` is given" } else { word };
                let help = "write the paths out, so that they can be checked";
                return unknown(&format!("removing {what}"), "only the shell knows the path", help);
            }
            Target::Sure(glob) | Target::Among(glob) => {
                let Some(text) = real_path(call, &glob.text) else { continue };
                let glob = Glob { text, takes_hidden: glob.takes_hidden };
                let top = repository(&glob.base()).unwrap_or_default().to_owned();
                if Disposable::of(call, &glob.text, &top) != Disposable::Always {
                    by_repository.entry(top).or_default().push(removal.of(glob));
                }
            }
        }
    }
    by_repository.iter().find_map(|(top, removals)| in_repository(call, top, removals))
}

/// None for a link, which goes without what it leads to, unless it is written with a final slash.
fn real_path(call: &Call, path: &str) -> Option<String> {
    let path = match files::stat(path) {
        Ok(files::Entry { link_target: Some(target), name, .. }) => {
            Some(target).filter(|_| call.line().contains(&format!("{name}/")))?
        }
        _ => path.to_owned(),
    };
    Some(through_links(&path)).filter(|real| *real == path || !is_temporary(call.cx, real))
}

fn is_output(call: &Call, path: &str, top: &str) -> bool {
    Disposable::of(call, path, top) >= Disposable::UnlessTracked
}

/// `top` is empty for what is in no repository.
fn in_repository(call: &Call, top: &str, removals: &[Removal]) -> Option<Finding> {
    let globs: Vec<&Glob> = removals.iter().filter_map(|removal| removal.glob()).collect();
    let risk = AtRisk { unstaged: true, untracked: true, ignored: true, ..AtRisk::default() };
    let answer =
        if top.is_empty() { Err(Unknown::NoRepository) } else { changes(top, &globs, risk) };
    let listed = match answer {
        Ok(listed) => listed,
        Err(why) => return without_git(call, &globs, &why),
    };
    let (mut files, mut verb) = (Vec::new(), "may");
    for removal in removals {
        let saved = Saved::before(call, removal.index, top);
        let risk = AtRisk { staged: call.runs[removal.index].program() == "git", ..risk };
        let at_risk = listed.iter().filter(|file| saved.would_lose(risk, file));
        for file in at_risk.flat_map(|file| taken_of(removal, file)) {
            if is_worth_keeping(call, top, &file) {
                verb = removal.verb().max(verb);
                files.push(file);
            }
        }
    }
    lost(call, &format!("this {verb} remove"), &files)
}

/// The file, or of an ignored folder, whose contents git does not list, the part that goes.
fn taken_of(removal: &Removal, file: &ChangedFile) -> Vec<ChangedFile> {
    if removal.takes(&file.path) {
        return vec![file.clone()];
    }
    let is_inside =
        |glob: &&Glob| file.path.ends_with('/') && below(&glob.base(), &file.path).is_some();
    let paths = removal.glob().filter(is_inside).map(Glob::on_disk).unwrap_or_default();
    let with_slash = |path: String| if is_folder(&path) { path + "/" } else { path };
    paths.into_iter().map(|path| ChangedFile { path: with_slash(path), ..file.clone() }).collect()
}

fn without_git(call: &Call, globs: &[&Glob], why: &Unknown) -> Option<Finding> {
    let is_kept = |path: &String| {
        let top =
            [&call.cx.workspace, &call.cx.home].into_iter().find(|it| below(path, it).is_some());
        !is_output(call, path, top.map_or("", String::as_str))
    };
    let present = |glob: &&Glob| match why {
        Unknown::NoRepository => glob.on_disk(),
        // In a replay, today's disk says nothing of what was there.
        Unknown::Unavailable(_) => vec![glob.text.clone()],
    };
    let kept = globs.iter().filter(|glob| is_kept(&glob.text)).flat_map(present);
    let names: Vec<String> = kept.filter(is_kept).map(|path| call.shown(&path)).collect();
    names.first()?;
    unknown(&format!("removing {}", listed(&names)), why.cause(), "move it aside, or ask the user")
}
