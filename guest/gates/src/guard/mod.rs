//! Judges an agent's tool calls before they run, by what the host is sure that they write.

mod edits;
pub mod step;
mod target;

use harness_policy::{Context, Finding, ToolCall, files};

use crate::approvals::Approvals;
use crate::departments::{self, Links};
use crate::projects::{self, Folder, is_phase_file};
use crate::standing::{Next, Standing};
use crate::todos::Store;
use crate::watch::{Hold, Watch};
use crate::{Gates, phase_file, products};
use edits::SHELL_DECIDES;
use target::{Reach, Target};

harness_policy::rule! {
    /// An agent would change the approvals, the todo store or the harness configuration, or move
    /// or delete a Phase file.
    ///
    /// These files say what a person has decided. The folder of a complete project may be moved.
    ///
    /// Example: `rm -r .harness/todos`, while it holds todos.
    ///
    /// Instead: Change todos through the todo tools, such as `updateTodoItem`. For the rest, ask
    /// the user.
    pub PROTECTED_FILE = "protected-file";

    /// A change to a Phase file whose result cannot be known beforehand.
    ///
    /// What `sed -i` or `cp` leaves behind cannot be judged.
    ///
    /// Example: `sed -i s/Started/Completed/ Forge/Projects/Forge_Cleanup/Forge_Cleanup_Phase.md`
    ///
    /// Instead: Use the `setProjectPhase` tool, `harness-host gates mark PROJECT VALUE`, or an edit
    /// that quotes the file exactly.
    pub OPAQUE_PHASE_WRITE = "opaque-phase-write";
}

/// No call can touch a guarded file without one of these, as far as the guard could tell.
pub const FILE_WORDS: [&str; 4] = ["_Phase.", ".harness", ".pi/harness", "harness-host/config"];

/// What a line has in it that reaches a Phase file without naming it: it removes a folder, since a
/// department's can have any name, or it edits many files and names a phase.
pub fn shell_words(settings: &Gates) -> impl Iterator<Item = &str> {
    let phases = settings.lifecycle.iter().map(|phase| phase.name.as_str());
    ["rm -", "mv ", "Phase"].into_iter().chain(phases)
}

/// Why the call may not run, if it may not.
pub fn objection(settings: &Gates, cx: &Context, call: &ToolCall) -> Option<Finding> {
    if call.writes.is_empty() {
        return None;
    }
    let (links, removes) = (Links::new(cx), call.removes());
    let targets = call.writes.iter().flat_map(|written| {
        let (path, is_removed) = (links.spelt(written), removes.contains(written));
        let is_pattern = call.command.is_some() && cx.relative(&path).contains(['*', '?', '[']);
        let paths = if is_pattern { target::at_each_depth(path) } else { vec![path] };
        paths.into_iter().map(move |path| Target { written, path, is_pattern, is_removed })
    });
    let targets: Vec<_> = targets.collect();
    let (wide, exact): (Vec<_>, Vec<_>) =
        targets.iter().partition(|target| target.is_pattern || target.is_removed);
    let of_phase_file = |target: &&Target| {
        let (folder, name) = Folder::of(cx, &target.path)?;
        let is_it = is_phase_file(name) && !name.contains('/');
        is_it.then(|| phase_write(settings, cx, call, &folder, target, &targets))?
    };
    let of_phase_files = || {
        reached_phase_file(settings, cx, call, &wide)
            .or_else(|| exact.iter().find_map(of_phase_file))
    };
    (targets.iter().find_map(|target| protected(cx, target)))
        .or_else(|| of_phase_files().filter(|_| !keeps_contents(call)))
}

/// The projects whose Phase file's new text the call gives, so that it can be judged beforehand.
pub fn spelt_out(cx: &Context, call: &ToolCall) -> Vec<Folder> {
    if call.changes.is_empty() {
        return Vec::new();
    }
    let links = Links::new(cx);
    let paths: Vec<_> = call.changes.iter().map(|change| links.spelt(&change.path)).collect();
    let changed = paths.iter().filter_map(|path| Folder::of(cx, path));
    changed.filter(|(_, name)| is_phase_file(name)).map(|(folder, _)| folder).collect()
}

fn protected(cx: &Context, target: &Target) -> Option<Finding> {
    const CONFIGURATION: (&str, &str) = ("the harness configuration", "ask the user to change it");
    let guarded = [
        (Store::folder(cx), ("the todo store", "use the todo tools, such as updateTodoItem")),
        (Approvals::folder(cx), ("the approvals", "only a person approves; ask the user")),
        (format!("{}/config.json", cx.harness_dir), CONFIGURATION),
        (format!("{}/gates.toml", cx.harness_dir), CONFIGURATION),
        // Either of these would take the place of the one in use.
        (cx.absolute(".harness/config.json"), CONFIGURATION),
        (cx.absolute(".pi/harness/config.json"), CONFIGURATION),
    ];
    let is_file = |path: &str| path.ends_with(".json") || path.ends_with(".toml");
    let is_hit = |path: &str| match target.reach(path) {
        Reach::Inside => !is_file(path) && target.may_name_a_record(),
        Reach::Itself if is_file(path) => !target.is_pattern || files::stat(path).is_ok(),
        Reach::Itself | Reach::Above => target.is_removed && files::stat(path).is_ok(),
        Reach::Apart => false,
    };
    let hit = guarded.iter().find(|(path, _)| is_hit(path)).map(|(_, words)| *words);
    let (what, help) =
        hit.or(target.path.ends_with("/harness-host/config.json").then_some(CONFIGURATION))?;
    let message = format!("an agent may not change {what} ({})", cx.relative(&target.path));
    Some(Finding::error(PROTECTED_FILE, message).help(help))
}

fn opaque(path: &str, cause: &str) -> Finding {
    Finding::error(OPAQUE_PHASE_WRITE, format!("cannot tell what this makes of {path}: {cause}"))
        .help("use setProjectPhase, or an edit that quotes the file exactly")
}

fn removal(path: &str) -> Finding {
    Finding::error(PROTECTED_FILE, format!("this could change, move or delete {path}"))
        .help("a project keeps its Phase file until it is complete; ask the user")
}

fn is_complete(settings: &Gates, cx: &Context, project: &projects::Project) -> bool {
    Standing::of(settings, cx, project).is_ok_and(|standing| standing.next == Next::Complete)
}

/// An edit of many files, such as a spelling fix, is seldom after the Phase file among them.
fn names_its_phase(settings: &Gates, call: &ToolCall, project: &projects::Project) -> bool {
    let line = call.command.as_deref().unwrap_or_default();
    let name = |file: &phase_file::PhaseFile| &settings.lifecycle[file.position.phase].name;
    line.contains("Phase") || project.state.as_ref().is_ok_and(|file| line.contains(name(file)))
}

/// The host lists a change of mode or time among the writes.
fn keeps_contents(call: &ToolCall) -> bool {
    let mut programs = call.invocations.iter().map(|run| run.program()).filter(|it| *it != "cd");
    call.changes.is_empty()
        && programs.clone().next().is_some()
        && programs.all(|program| matches!(program, "chmod" | "chown" | "chgrp" | "touch"))
}

/// Narrows by department and then by folder, so that only the projects in reach are opened.
fn reached_phase_file(
    settings: &Gates,
    cx: &Context,
    call: &ToolCall,
    targets: &[&Target],
) -> Option<Finding> {
    let is_near = |folder: String| {
        let path = format!("{}/{folder}", cx.workspace);
        targets.iter().any(|target| target.reach(&path) != Reach::Apart)
    };
    let reason = |folder: Folder| {
        let project = folder.open(settings)?;
        let (shown, path) = (&project.phase_path, cx.absolute(&project.phase_path));
        let target = targets.iter().find(|target| match target.reach(&path) {
            Reach::Itself => target.is_removed || names_its_phase(settings, call, &project),
            Reach::Above => target.is_removed,
            Reach::Inside | Reach::Apart => false,
        })?;
        let reason = if target.is_removed { removal(shown) } else { opaque(shown, SHELL_DECIDES) };
        (!is_complete(settings, cx, &project)).then_some(reason)
    };
    targets.first()?;
    let departments = departments::all(cx).into_iter();
    departments.filter(|it| is_near(format!("{it}/{}", projects::PROJECTS))).find_map(|it| {
        departments::folders(cx, &it).filter(|folder| is_near(folder.path())).find_map(reason)
    })
}

fn phase_write(
    settings: &Gates,
    cx: &Context,
    call: &ToolCall,
    folder: &Folder,
    target: &Target,
    all: &[Target],
) -> Option<Finding> {
    let (shown, project) = (cx.relative(&target.path), folder.open(settings));
    // Beside a well-named Phase file, another such name is only a document.
    let proper = folder.product("Phase");
    if let Some(project) = project.as_ref().filter(|it| !it.phase_path.eq_ignore_ascii_case(shown))
    {
        return (project.phase_path != proper).then(|| removal(&project.phase_path));
    }
    // A file behind a link is written under both its paths, and changed under one.
    let is_own = |path: &str| all.iter().any(|it| it.written == path && it.path == target.path);
    let changes: Vec<_> = call.changes.iter().filter(|it| is_own(&it.path)).collect();
    let is_meant = folder.names_phase_file(shown.rsplit('/').next().unwrap_or(shown))
        || changes.iter().any(|change| phase_file::is_meant(change.new.as_bytes()));
    if project.is_none() && !is_meant {
        return None;
    }
    if let Some(fault) = departments::fault(cx, &folder.department) {
        return Some(fault);
    }
    let before = project.as_ref().map(|it| String::from_utf8_lossy(&it.bytes));
    let results = edits::results(call, &changes, before.as_deref().unwrap_or_default());
    if let Some(hold) = Watch::new(settings, cx).hold(folder).filter(Hold::stops_work) {
        // `git restore` may be putting it back, and if not, the hold stays.
        let undoes = |texts: Vec<String>| texts.iter().all(|it| hold.is_undone_by(settings, it));
        return (!results.map_or(true, undoes)).then(|| hold.finding(cx));
    }
    let results = match results {
        Ok(results) => results,
        Err(_) if project.as_ref().is_some_and(|it| is_complete(settings, cx, it)) => return None,
        Err(cause) => return Some(opaque(shown, cause)),
    };
    let touches_reviewed = project.as_ref().is_some_and(|project| {
        let Ok(file) = &project.state else { return false };
        let reviewed = products::under_review(&settings.lifecycle, project, file.position.phase);
        all.iter().any(|target| reviewed.iter().any(|it| it == cx.relative(&target.path)))
    });
    let write = step::Write { settings, cx, project: project.as_ref(), touches_reviewed };
    results.iter().find_map(|text| write.judge(shown, text).err())
}
