//! Judges an agent's tool calls before they run.

mod edits;
mod reach;
mod shell;
pub mod step;

use harness_policy::{Context, Finding, Result, ToolCall, Verdict, files};

use crate::approvals::Approvals;
use crate::projects::{self, Folder, is_phase_file};
use crate::standing::{Next, Standing};
use crate::todos::Store;
use crate::{Gates, phase_file, products};
use reach::Reach;
use shell::Target;

harness_policy::rule! {
    /// An agent would change the approvals, the todo store or the harness configuration, or move
    /// or delete a Phase file.
    ///
    /// Todos change through the todo tools. The rest is for people. The folder of a complete
    /// project may be moved.
    pub PROTECTED_FILE = "protected-file";

    /// A change to a Phase file whose result cannot be known beforehand.
    ///
    /// What `sed -i` or a script leaves behind cannot be judged. Use the `setProjectPhase` tool,
    /// `harness-host gates mark PROJECT VALUE`, or an edit that quotes the file exactly.
    pub OPAQUE_PHASE_WRITE = "opaque-phase-write";
}

/// No call can touch a guarded file without one of these, as far as the guard could tell.
pub const FILE_WORDS: [&str; 4] = ["_Phase.", ".harness", ".pi/harness", "harness-host/config"];
/// A department's folder can have any name, so what removes a folder is a word too.
pub const SHELL_WORDS: [&str; 4] = ["/Projects", "_Phase", "rm -", "mv "];

/// What a search and replace over many files has in it, if it is after Phase files.
pub fn phase_words(settings: &Gates) -> impl Iterator<Item = String> {
    let lifecycle = &settings.lifecycle;
    lifecycle
        .positions()
        .map(|position| lifecycle.value(position))
        .chain(["human_gates".to_owned()])
}

pub fn judge(settings: &Gates, cx: &Context, call: &ToolCall) -> Result<Verdict> {
    let is_open = |path: &&String| call.command.is_some() && reach::is_pattern(cx.relative(path));
    let (patterns, exact): (Vec<_>, Vec<_>) = call.writes.iter().partition(is_open);
    let as_target = |path: &&String| Target::file((*path).clone());
    let mut loose = shell::targets(settings, cx, call);
    loose.extend(patterns.iter().map(as_target));

    let mut targets = exact.iter().map(as_target).chain(loose.iter().cloned());
    let reason = match targets.find_map(|target| protected(cx, &target)) {
        None => reached_phase_file(settings, cx, &loose)?,
        reason => reason,
    };
    let reason = reason.or_else(|| {
        exact.iter().find_map(|path| {
            let (folder, name) = Folder::of(cx, path)?;
            let is_it = is_phase_file(name) && !name.contains('/');
            is_it.then(|| phase_write(settings, cx, call, &folder, path))?
        })
    });
    Ok(reason.map_or_else(Verdict::pass, Verdict::block))
}

fn protected(cx: &Context, target: &Target) -> Option<Finding> {
    const CONFIGURATION: (&str, &str) = ("the harness configuration", "ask the user to change it");
    let guarded = [
        (Store::folder(cx), ("the todo store", "use the todo tools, such as updateTodoItem")),
        (Approvals::folder(cx), ("the approvals", "only a person approves; ask the user")),
        (format!("{}/config.json", cx.harness_dir), CONFIGURATION),
        // Either of these would take the place of the one in use.
        (cx.absolute(".harness/config.json"), CONFIGURATION),
        (cx.absolute(".pi/harness/config.json"), CONFIGURATION),
    ];
    let is_hit = |path: &str| match target.reach(cx, path) {
        Reach::Within => true,
        Reach::Above => files::stat(path).is_ok(),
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

/// Narrows by department and then by folder, so that only the projects in reach are opened.
fn reached_phase_file(
    settings: &Gates,
    cx: &Context,
    targets: &[Target],
) -> Result<Option<Finding>> {
    if targets.is_empty() {
        return Ok(None);
    }
    let is_near = |target: &Target, folder: &str| {
        target.anywhere || reach::of(&target.path, folder) != Reach::Apart
    };
    for department in projects::departments(cx)? {
        let root = format!("{}/{department}/{}", cx.workspace, projects::PROJECTS);
        let targets: Vec<_> = targets.iter().filter(|target| is_near(target, &root)).collect();
        if targets.is_empty() {
            continue;
        }
        for folder in projects::folders_of(&department)? {
            let path = format!("{root}/{}", folder.slug);
            let near: Vec<_> = targets.iter().filter(|target| is_near(target, &path)).collect();
            let Some(project) = near.first().and_then(|_| folder.open(settings)) else { continue };
            let (shown, path) = (&project.phase_path, cx.absolute(&project.phase_path));
            let hit = near.iter().find(|target| target.reach(cx, &path) != Reach::Apart);
            if let Some(target) = hit.filter(|_| !is_complete(settings, cx, &project)) {
                return Ok(Some(if target.whole {
                    removal(shown)
                } else {
                    opaque(shown, "the shell decides")
                }));
            }
        }
    }
    Ok(None)
}

fn phase_write(
    settings: &Gates,
    cx: &Context,
    call: &ToolCall,
    folder: &Folder,
    path: &str,
) -> Option<Finding> {
    let (shown, project) = (cx.relative(path), folder.open(settings));
    // Beside a well-named Phase file, another such name is only a document.
    let proper = folder.product("Phase");
    if let Some(project) = project.as_ref().filter(|it| !it.phase_path.eq_ignore_ascii_case(shown))
    {
        return (project.phase_path != proper).then(|| removal(&project.phase_path));
    }
    let is_meant = folder.names_phase_file(shown.rsplit('/').next().unwrap_or(shown))
        || call.changes.iter().any(|it| it.path == path && phase_file::is_meant(it.new.as_bytes()));
    if project.is_none() && !is_meant {
        return None;
    }
    let before = project.as_ref().map(|it| String::from_utf8_lossy(&it.bytes));
    let results = match edits::results(call, path, before.as_deref().unwrap_or_default()) {
        Ok(results) => results,
        Err(_) if project.as_ref().is_some_and(|it| is_complete(settings, cx, it)) => return None,
        Err(edits::Unknown::Removed) => return Some(removal(shown)),
        Err(edits::Unknown::Because(cause)) => return Some(opaque(shown, cause)),
    };
    let touches_reviewed = project.as_ref().is_some_and(|project| {
        let Ok(file) = &project.state else { return false };
        let reviewed = products::under_review(&settings.lifecycle, project, file.position.phase);
        call.writes.iter().any(|path| reviewed.iter().any(|it| it == cx.relative(path)))
    });
    let write = step::Write { settings, cx, project: project.as_ref(), touches_reviewed };
    results.iter().find_map(|text| write.judge(shown, text).err())
}
