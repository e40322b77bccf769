//! What a new todo is about, where its author did not say.

use harness_policy::Context;

use super::model::{Item, Kind};
use crate::projects::{self, Folder, Project};
use crate::{Gates, session};

/// The project that is named, or else linked to, or the session's, or the only one in work.
pub fn project(
    settings: &Gates,
    cx: &Context,
    name: Option<&str>,
    links: &[String],
) -> Option<Project> {
    if let Some(name) = name {
        return projects::named(settings, cx, name).ok();
    }
    let linked = |link: &String| Folder::of(cx, &cx.absolute(link))?.0.open(settings);
    let is_in_work = |project: &Project| {
        project.state.as_ref().is_ok_and(|it| it.position.phase < settings.lifecycle.last_phase())
    };
    links.iter().find_map(linked).or_else(|| session::current(settings, cx)).or_else(|| {
        let mut in_work = projects::all(settings, cx).filter(is_in_work);
        in_work.next().filter(|_| in_work.next().is_none())
    })
}

pub fn phase(settings: &Gates, project: &Project) -> Option<String> {
    Some(settings.lifecycle[project.state.as_ref().ok()?.position.phase].name.clone())
}

/// What a person would lack in order to decide.
pub fn shortfall(item: &Item) -> Option<String> {
    let fields = [
        (item.kind == Kind::HumanDecision && item.options.is_empty(), "`options` to choose from"),
        (item.links.is_empty(), "`links` to the work-product"),
    ];
    let missing: Vec<_> = fields.iter().filter(|it| it.0).map(|it| it.1).collect();
    (item.kind.is_for_a_person() && item.is_open() && !missing.is_empty())
        .then(|| format!("{} still needs {}; use updateTodoItem", item.id, missing.join(", and ")))
}
