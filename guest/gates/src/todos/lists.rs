//! The tools that change lists.

use harness_policy::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::model::{Group, List, ListStatus};
use super::{Store, Trash, actor, optional, required};
use crate::projects;
use crate::stored::{Unrecognized, VERSION};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Create {
    /// The list's name.
    title: String,
    /// Whose queue it is. An owner has one list of group `user`.
    group: Group,
    /// Its owner; by default the user, or for group `agent` the caller.
    owner_id: Option<String>,
    /// What the list is for.
    description: Option<String>,
    /// The project that it serves, as Department/Name.
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Update {
    /// The list's id.
    id: String,
    /// A new name.
    title: Option<String>,
    /// A new description.
    description: Option<String>,
    /// A new owner.
    owner_id: Option<String>,
    /// A closed list takes no new items.
    status: Option<ListStatus>,
}

pub fn create(cx: &Context, new: Create) -> Result<List> {
    let store = Store::new(cx);
    let usual_owner = if new.group == Group::Agent { actor(cx) } else { cx.user.clone() };
    let owner_id = required("ownerId", new.owner_id.unwrap_or(usual_owner))?;
    let id = store.list_id(new.group, &owner_id);
    if let Some(list) = store.find_list(&id)? {
        let state = if list.trashed { ", in the trash" } else { "" };
        return Err(format!("{owner_id} already has a user list{state}: {id}").into());
    }
    let list = List {
        version: VERSION,
        id,
        title: required("title", new.title)?,
        group: new.group,
        owner_id,
        description: optional("description", new.description)?,
        project: optional("project", new.project)?.map(|name| projects::canonical(cx, &name)),
        status: ListStatus::Open,
        trashed: false,
        unrecognized: Unrecognized::new(),
    };
    store.save_list(&list)?;
    Ok(list)
}

pub fn update(cx: &Context, change: Update) -> Result<List> {
    let store = Store::new(cx);
    let mut list = store.list(&change.id)?;
    if let Some(owner) = change.owner_id.filter(|owner| *owner != list.owner_id) {
        if list.group == Group::User {
            return Err("a user list keeps its owner; move its items with updateTodoItem".into());
        }
        list.owner_id = required("ownerId", owner)?;
    }
    if let Some(title) = change.title {
        list.title = required("title", title)?;
    }
    list.description = optional("description", change.description.or(list.description))?;
    list.status = change.status.unwrap_or(list.status);
    store.save_list(&list)?;
    Ok(list)
}

pub fn trash(cx: &Context, change: &Trash) -> Result<List> {
    let store = Store::new(cx);
    let mut list = store.list(&change.id)?;
    if !change.restore && !cx.by_person() {
        let mut items = store.items(None)?.records.into_iter();
        let held =
            items.find(|it| it.list_id == list.id && it.is_open() && it.kind.is_for_a_person());
        if let Some(item) = held {
            let reason = format!("the list holds {}, which waits for a person", item.id);
            return Err(format!("{reason}, so only a person can trash it").into());
        }
    }
    list.trashed = !change.restore;
    store.save_list(&list)?;
    Ok(list)
}
