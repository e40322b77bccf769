//! Which project a session belongs to, and what it is told.

use std::collections::BTreeMap;

use harness_policy::{Context, Ready, Result, Severity, ToolResult, Verdict, state};
use serde::{Deserialize, Serialize};

use crate::packet::{Action, Route, stop_finding};
use crate::projects::{self, Folder, Project, is_phase_file};
use crate::standing::Stop;
use crate::{Gates, dialog, phase_file, router};

#[derive(Default, Deserialize, Serialize)]
pub struct Memory {
    /// The folder of the project that was pointed to last.
    project: Option<String>,
    /// The project folder that the session was in by then.
    stood_in: Option<String>,
    /// The question that the user put off.
    pub put_off: Option<String>,
}

fn folder_here(cx: &Context) -> Option<Folder> {
    Some(Folder::of(cx, &cx.cwd)?.0)
}

pub fn join(cx: &Context, folder: &Folder) -> Result<()> {
    let stood_in = folder_here(cx).map(|folder| folder.path());
    state::save(&Memory { project: Some(folder.path()), stood_in, ..state::load() })
}

/// The project that was pointed to last: by a prompt, a Phase write or a change of folder.
fn current(settings: &Gates, cx: &Context) -> Option<Project> {
    let memory: Memory = state::load();
    let remembered = memory.project.and_then(|path| Some(Folder::of(cx, &cx.absolute(&path))?.0));
    let here = folder_here(cx);
    let has_moved = here.as_ref().map(Folder::path) != memory.stood_in;
    let order = if has_moved { [here, remembered] } else { [remembered, here] };
    order.into_iter().flatten().find_map(|folder| folder.open(settings))
}

/// The folders that a text names, in its order.
fn named_in(cx: &Context, prompt: &str) -> Result<Vec<Folder>> {
    let folders = projects::folders(cx)?;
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
    Ok(found)
}

pub fn prompted(settings: &Gates, cx: &Context, prompt: &str) -> Result<Verdict> {
    let (named, current) = (named_in(cx, prompt)?, current(settings, cx));
    let project = match current {
        Some(project) if named.contains(&project.folder) => Some(project),
        current => named.iter().find_map(|folder| folder.open(settings)).or(current),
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
            let help = finding.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
            verdict.notice(format!("{}{help}", finding.message))
        }
        _ => verdict,
    })
}

/// A Phase write that reaches a stop is routed at once, whether or not the agent thinks of it.
pub fn wrote(settings: &Gates, cx: &Context, result: &ToolResult) -> Result<Verdict> {
    let mut written = result.call.writes.iter().rev().filter_map(|path| Folder::of(cx, path));
    let folder = written.find(|(_, name)| is_phase_file(name) && !result.failed());
    let Some(project) = folder.and_then(|(folder, _)| folder.open(settings)) else {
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

pub fn handed_in(settings: &Gates, cx: &Context, ready: &Ready) -> Result<Verdict> {
    let bare = |task: &str| task.trim().trim_start_matches('#').to_lowercase();
    let is_task = |task: &str| !bare(task).is_empty() && bare(task) == bare(&ready.task);
    let has_task = |project: &Project| match &project.state {
        Ok(file) => file.task.as_deref().is_some_and(is_task),
        Err(_) => phase_file::mentions_task(&project.bytes, is_task),
    };
    let of_task = projects::all(settings, cx)?.filter(has_task);
    for project in current(settings, cx).into_iter().chain(of_task) {
        let mut route = router::route(settings, cx, &project);
        let mut reason = match (route.stop, &project.state) {
            (Some(stop), Ok(file)) if stop != Stop::BlockedPhase => {
                stop_finding(settings, &project, file.position.phase, stop, route.todo.as_deref())
            }
            _ if route.error.is_some() => route.findings.remove(0),
            _ => continue,
        };
        reason.severity = Severity::Error;
        reason.message += ", so the task is not ready";
        return Ok(Verdict::block(reason));
    }
    Ok(Verdict::pass())
}
