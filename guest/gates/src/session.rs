//! Which project a session belongs to, and what it is told.

use std::collections::BTreeMap;

use harness_policy::{Context, Result, ToolResult, Verdict, state};
use serde::{Deserialize, Serialize};

use crate::departments::{self, Links};
use crate::packet::{Action, Route, sentence};
use crate::projects::{self, Folder, Project, is_phase_file};
use crate::watch::shell::Looks;
use crate::watch::{Hold, Watch};
use crate::{Gates, dialog, router};

#[derive(Default, Deserialize, Serialize)]
pub struct Memory {
    /// The folder of the project that was pointed to last.
    project: Option<String>,
    /// The project folder that the session was in by then.
    stood_in: Option<String>,
    /// The question that the user put off.
    pub put_off: Option<String>,
    pub looks: Looks,
}

fn folder_here(cx: &Context) -> Option<Folder> {
    Some(Folder::of(cx, &cx.cwd)?.0)
}

pub fn join(cx: &Context, folder: &Folder) -> Result<()> {
    let stood_in = folder_here(cx).map(|folder| folder.path());
    state::save(&Memory { project: Some(folder.path()), stood_in, ..state::load() })
}

/// The folders that were pointed to, the last first: by a prompt, a Phase write or a change of folder.
pub fn folders(cx: &Context) -> Vec<Folder> {
    let memory: Memory = state::load();
    let remembered = memory.project.and_then(|path| Some(Folder::of(cx, &cx.absolute(&path))?.0));
    let here = folder_here(cx);
    let has_moved = here.as_ref().map(Folder::path) != memory.stood_in;
    let order = if has_moved { [here, remembered] } else { [remembered, here] };
    order.into_iter().flatten().collect()
}

/// The session's project, even if it is held for having lost its Phase file.
pub fn current(settings: &Gates, cx: &Context) -> Option<Project> {
    folders(cx).iter().find_map(|folder| open(settings, cx, folder))
}

fn open(settings: &Gates, cx: &Context, folder: &Folder) -> Option<Project> {
    let held = || Watch::new(settings, cx).hold(folder).filter(Hold::stops_work);
    folder.open(settings).or_else(|| held().map(|_| Project::gone(folder)))
}

/// The folders that a text names, in its order.
fn named_in(cx: &Context, prompt: &str) -> Vec<Folder> {
    let folders = projects::folders(cx);
    let mut names: BTreeMap<String, Vec<&Folder>> = BTreeMap::new();
    for folder in &folders {
        // A name of one word, such as Website, turns up in talk of other things.
        let bare = [folder.slug.as_str(), folder.short_name()].map(str::to_owned);
        let distinct = bare.into_iter().filter(|name| name.contains('_'));
        for name in distinct.chain([folder.id(), format!("projects/{}", folder.slug)]) {
            let owners = names.entry(name.to_lowercase()).or_default();
            if !owners.contains(&folder) {
                owners.push(folder);
            }
        }
    }
    let only = |name: &str| names.get(name).filter(|all| all.len() == 1).map(|all| all[0]);
    let mut found: Vec<Folder> = Vec::new();
    let words = prompt.split(|c: char| !c.is_alphanumeric() && !"_-/.".contains(c));
    for word in words.filter(|word| word.len() < 1024 && word.contains(['_', '/'])) {
        let word = word.trim_matches(['.', '_', '-']).to_lowercase();
        let parts: Vec<_> = word.split('/').collect();
        let by_id = || parts.windows(2).find_map(|pair| only(&pair.join("/")));
        let by_file = || {
            let stem = parts.last()?.strip_suffix(".md")?;
            stem.rmatch_indices('_')
                .map(|(end, _)| &stem[..end])
                .find_map(|slug| only(slug).filter(|folder| folder.slug.to_lowercase() == slug))
        };
        let folder = only(word.trim_end_matches('/')).or_else(by_id).or_else(by_file);
        found.extend(folder.filter(|folder| !found.contains(folder)).cloned());
    }
    found
}

/// Routing tells of a project whose sighting cannot be kept, so nothing is said here.
fn survey(settings: &Gates, cx: &Context) {
    drop(Watch::new(settings, cx).survey());
}

pub fn began(settings: &Gates, cx: &Context) -> Verdict {
    survey(settings, cx);
    let faults = departments::unreadable(cx);
    let notice = faults.iter().map(sentence).collect::<Vec<_>>().join("\n");
    Verdict { notice: Some(notice).filter(|it| !it.is_empty()), ..Verdict::report(faults) }
}

pub fn prompted(settings: &Gates, cx: &Context, prompt: &str) -> Result<Verdict> {
    survey(settings, cx);
    let (named, current) = (named_in(cx, prompt), current(settings, cx));
    let project = match current {
        Some(project) if named.contains(&project.folder) => Some(project),
        current => named.iter().find_map(|folder| open(settings, cx, folder)).or(current),
    };
    let Some(project) = project else { return Ok(Verdict::pass()) };
    join(cx, &project.folder)?;
    tell(settings, cx, &project, router::route(settings, cx, &project))
}

pub fn compacted(settings: &Gates, cx: &Context) -> Verdict {
    current(settings, cx).map_or_else(Verdict::pass, |project| {
        let route = router::route(settings, cx, &project);
        Verdict::report(route.findings.clone()).context(route.packet())
    })
}

/// The packet for the agent, and at a stop a question or a notice for the user.
fn tell(settings: &Gates, cx: &Context, project: &Project, route: Route) -> Result<Verdict> {
    let verdict = Verdict::report(route.findings.clone()).context(route.packet());
    let is_stopped = matches!(route.action, Action::Gate | Action::Blocked);
    Ok(match route.findings.first() {
        Some(finding) if is_stopped && !dialog::ask(settings, cx, project, &route)? => {
            verdict.notice(sentence(finding))
        }
        _ => verdict,
    })
}

/// A Phase write that reaches a stop is routed at once, whether or not the agent thinks of it.
pub fn wrote(settings: &Gates, cx: &Context, result: &ToolResult) -> Result<Verdict> {
    let mut written = result.call.writes.iter().rev();
    let path = written.find(|path| is_phase_file(path) && !result.failed());
    let folder = path.and_then(|path| Some(Folder::of(cx, &Links::new(cx).spelt(path))?.0));
    let Some(project) = folder.and_then(|folder| folder.open(settings)) else {
        return Ok(Verdict::pass());
    };
    join(cx, &project.folder)?;
    match router::route(settings, cx, &project) {
        route if matches!(route.action, Action::Gate | Action::Blocked) => {
            tell(settings, cx, &project, route)
        }
        route => Ok(Verdict::report(route.findings)),
    }
}
