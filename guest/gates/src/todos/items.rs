//! The tools that change items.

use harness_policy::{Context, Result};
use policy_common::time::{from_rfc3339, to_rfc3339};
use schemars::JsonSchema;
use serde::Deserialize;

use super::model::{Group, Item, Kind, List, ListStatus, Priority, Resolution, Status, word};
use super::{Store, Trash, actor, optional, required, subject};
use crate::projects::{self, Project};
use crate::stored::VERSION;
use crate::{Gates, session};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Create {
    /// The action or decision that is asked for.
    title: String,
    /// By default `human-decision` where there are options, `agent-follow-up` on an agent's list,
    /// and else `informational`.
    kind: Option<Kind>,
    /// By default the owner's user list.
    list_id: Option<String>,
    /// Who is responsible; by default the list's owner.
    owner_id: Option<String>,
    /// The project, as Department/Name; by default the one in work.
    project: Option<String>,
    /// The phase, such as Spec; by default the project's present one.
    phase: Option<String>,
    /// What the owner needs to know in order to act. The substance belongs in a work-product.
    body: Option<String>,
    /// The choices of a decision.
    #[serde(default)]
    options: Vec<String>,
    /// Paths of the work-products.
    #[serde(default)]
    links: Vec<String>,
    /// By default `normal`.
    priority: Option<Priority>,
    /// A date, as 2026-05-31.
    due: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Update {
    /// The item's id.
    id: String,
    /// Only a person can close a decision, an approval or a blocked phase.
    status: Option<Status>,
    /// What was decided or done. Alone, it also makes the item `done`.
    resolution: Option<String>,
    /// A new title.
    title: Option<String>,
    /// A new body.
    body: Option<String>,
    /// A new kind.
    kind: Option<Kind>,
    /// A new owner.
    owner_id: Option<String>,
    /// The list to move it to.
    list_id: Option<String>,
    /// Replaces the options.
    options: Option<Vec<String>>,
    /// Replaces the links.
    links: Option<Vec<String>>,
    /// A new priority.
    priority: Option<Priority>,
    /// A new date, or empty for none.
    due: Option<String>,
}

fn due(text: Option<String>) -> Result<Option<String>> {
    let is_date =
        |text: &str| from_rfc3339(text).or(from_rfc3339(&format!("{text}T00:00:00Z"))).is_some();
    match optional("due", text)? {
        Some(text) if !is_date(&text) => {
            Err(format!("`due` must be a date such as 2026-05-31, not `{text}`").into())
        }
        date => Ok(date),
    }
}

fn texts(field: &str, texts: Vec<String>) -> Result<Vec<String>> {
    optional(field, Some(texts.concat()))?;
    Ok(texts.into_iter().filter(|text| !text.trim().is_empty()).collect())
}

/// Links below the workspace are kept relative, so that they hold in every clone.
fn links(cx: &Context, links: Vec<String>) -> Result<Vec<String>> {
    Ok(texts("links", links)?.iter().map(|link| cx.relative(link).to_owned()).collect())
}

fn open_list(store: &Store, id: &str) -> Result<List> {
    match store.list(id)? {
        list if list.trashed => Err(format!("list {id} is in the trash; restore it first").into()),
        list if list.status == ListStatus::Closed => Err(format!("list {id} is closed").into()),
        list => Ok(list),
    }
}

pub fn create(settings: &Gates, cx: &Context, new: Create) -> Result<Item> {
    let store = Store::new(cx);
    let owner = new.owner_id.map(|owner| required("ownerId", owner)).transpose()?;
    let list = match new.list_id {
        Some(id) => open_list(&store, &id)?,
        None if new.kind == Some(Kind::AgentFollowUp) => store.agents_list()?,
        None => store.user_list(owner.as_ref().unwrap_or(&cx.user))?,
    };
    let options = texts("options", new.options)?;
    let kind = new.kind.unwrap_or(match list.group {
        _ if !options.is_empty() => Kind::HumanDecision,
        Group::Agent | Group::System => Kind::AgentFollowUp,
        Group::User | Group::Project => Kind::Informational,
    });
    let project = optional("project", new.project)?.map(|name| projects::canonical(cx, &name));
    let (project, links) = (project.or(list.project), links(cx, new.links)?);
    // Other todos may be about anything, so only a session's own project is taken for theirs.
    let about = match &project {
        _ if kind.is_for_a_person() => subject::project(settings, cx, project.as_deref(), &links),
        None if !cx.by_person() => session::current(settings, cx),
        _ => None,
    };
    let project = project.or(about.as_ref().map(Project::id));
    let item = Item {
        version: VERSION,
        id: Store::item_id(project.as_deref(), &store.nonce()),
        list_id: list.id,
        title: required("title", new.title)?,
        kind,
        owner_id: owner.unwrap_or(list.owner_id),
        department: project.as_ref().and_then(|id| Some(id.split_once('/')?.0.to_owned())),
        project,
        phase: optional("phase", new.phase)?.or_else(|| subject::phase(settings, about.as_ref()?)),
        body: optional("body", new.body)?,
        options,
        links,
        priority: new.priority.unwrap_or_default(),
        due: due(new.due)?,
        requested_by: actor(cx),
        created_at: to_rfc3339(cx.unix_ms),
        ..Item::default()
    };
    store.save_item(&item)?;
    Ok(item)
}

fn kept_for_a_person(item: &Item) -> harness_policy::Error {
    let (id, kind) = (&item.id, word(&item.kind));
    format!("{id} is a {kind} item: only a person can resolve, reassign or trash it. Ask the user.")
        .into()
}

pub fn update(cx: &Context, change: Update) -> Result<Item> {
    let store = Store::new(cx);
    let before = store.item(&change.id)?;
    let mut item = before.clone();
    if let Some(title) = change.title {
        item.title = required("title", title)?;
    }
    if let Some(owner) = change.owner_id {
        item.owner_id = required("ownerId", owner)?;
    }
    if let Some(id) = change.list_id.filter(|id| *id != item.list_id) {
        item.list_id = open_list(&store, &id)?.id;
    }
    item.body = optional("body", change.body.or(item.body))?;
    item.options = texts("options", change.options.unwrap_or(item.options))?;
    item.links = links(cx, change.links.unwrap_or(item.links))?;
    item.due = due(change.due.or(item.due))?;
    item.kind = change.kind.unwrap_or(item.kind);
    item.priority = change.priority.unwrap_or(item.priority);

    let note = optional("resolution", change.resolution)?;
    let implied = if note.is_some() && before.is_open() { Status::Done } else { item.status };
    item.status = change.status.unwrap_or(implied);
    if matches!(item.status, Status::Open | Status::InProgress) {
        if note.is_some() {
            return Err("a `resolution` goes with the status `done` or `cancelled`".into());
        }
        item.resolution = None;
    } else if item.status != before.status || note.is_some() {
        item.resolution = Some(Resolution { by: actor(cx), at: to_rfc3339(cx.unix_ms), note });
    }

    if !cx.by_person() && !agent_may_change(&before, &item) {
        return Err(kept_for_a_person(if before.kind.is_for_a_person() { &before } else { &item }));
    }
    store.save_item(&item)?;
    Ok(item)
}

/// An agent may reword an open question, and neither answer it nor reword what was answered.
fn agent_may_change(before: &Item, after: &Item) -> bool {
    if !before.kind.is_for_a_person() {
        return !after.kind.is_for_a_person() || after.is_open();
    }
    before.is_open()
        && after.is_open()
        && (before.kind, &before.owner_id, &before.list_id)
            == (after.kind, &after.owner_id, &after.list_id)
}

pub fn trash(cx: &Context, change: &Trash) -> Result<Item> {
    let store = Store::new(cx);
    let mut item = store.item(&change.id)?;
    if !change.restore && item.kind.is_for_a_person() && !cx.by_person() {
        return Err(kept_for_a_person(&item));
    }
    item.trashed = !change.restore;
    store.save_item(&item)?;
    Ok(item)
}
