//! The tools that find and show, and the user's inbox.

use std::collections::BTreeMap;

use harness_policy::{Context, Reply, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::model::{Group, Item, Kind, List, ListStatus, Priority, Status, word};
use super::store::Found;
use super::{Store, required};
use crate::lifecycle::{folded, shortened};
use crate::projects;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Inbox {
    /// Only this person's items.
    owner_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FindLists {
    /// With group `user`, this finds a person's own list.
    owner_id: Option<String>,
    /// Only this group.
    group: Option<Group>,
    /// Only this project, as Department/Name.
    project: Option<String>,
    /// Only open or closed lists.
    status: Option<ListStatus>,
    /// Look in the trash instead.
    #[serde(default)]
    trashed: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct FindItems {
    /// Only this list.
    list_id: Option<String>,
    /// Only this owner.
    owner_id: Option<String>,
    /// Only this department.
    department: Option<String>,
    /// Only this project, as Department/Name.
    project: Option<String>,
    /// Only this phase.
    phase: Option<String>,
    /// Only this kind.
    kind: Option<Kind>,
    /// Only this status.
    status: Option<Status>,
    /// Only this priority.
    priority: Option<Priority>,
    /// Look in the trash instead.
    #[serde(default)]
    trashed: bool,
    /// At most this many, the oldest first.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Words that must all occur, in any letter case.
    query: String,
    /// Look in the trash instead.
    #[serde(default)]
    trashed: bool,
}

/// A model pays for every line on every later turn; `--json` has them all.
const MOST_LINES: usize = 100;

fn fits<T: PartialEq>(wanted: &Option<T>, value: &T) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted == value)
}

fn fits_name(wanted: &Option<String>, name: &Option<String>) -> bool {
    wanted.as_deref().is_none_or(|wanted| name.as_deref().map(folded) == Some(folded(wanted)))
}

fn holds_words<'a>(query: &str, texts: impl IntoIterator<Item = &'a String>) -> bool {
    let text = texts.into_iter().map(|text| text.to_lowercase() + "\n").collect::<String>();
    query.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

fn list_line(list: &List) -> String {
    let List { id, owner_id, .. } = list;
    format!("{id}  {}  {owner_id}  {}", word(&list.group), shortened(&list.title))
}

fn item_line(item: &Item) -> String {
    let (status, kind) = (word(&item.status), word(&item.kind));
    format!("{}  {status}  {kind}  {}  {}", item.id, item.owner_id, shortened(&item.title))
}

fn lines<T>(records: &[T], line: fn(&T) -> String) -> String {
    let mut lines: Vec<_> = records.iter().take(MOST_LINES).map(line).collect();
    match records.len() {
        0 => lines.push("None found.".to_owned()),
        1..=MOST_LINES => {}
        all => lines.push(format!("and {} more; narrow the search", all - MOST_LINES)),
    }
    lines.join("\n")
}

/// A file that cannot be read hides no other, and fails the command.
fn reply(text: String, data: &impl Serialize, faults: &[String]) -> Result<Reply> {
    let reply = Reply::new(text, data)?;
    Ok(if faults.is_empty() { reply } else { reply.notice(faults.join("\n")).exit_code(1) })
}

fn lists_where(store: &Store, keep: impl Fn(&List) -> bool) -> Result<Reply> {
    let Found { mut records, faults } = store.lists()?;
    records.retain(keep);
    reply(lines(&records, list_line), &records, &faults)
}

/// An item counts as trashed while its list is.
fn items_where(
    store: &Store,
    project: Option<&str>,
    trashed: bool,
    keep: impl Fn(&Item, Option<&List>) -> bool,
) -> Result<Found<Item>> {
    let (lists, mut items) = (store.lists()?, store.items(project)?);
    let by_id: BTreeMap<_, _> = lists.records.iter().map(|list| (&list.id, list)).collect();
    items.records.retain(|item| {
        let list = by_id.get(&item.list_id).copied();
        (item.trashed || list.is_some_and(|list| list.trashed)) == trashed && keep(item, list)
    });
    items.faults.extend(lists.faults);
    Ok(items)
}

pub fn find_lists(store: &Store, filter: &FindLists) -> Result<Reply> {
    lists_where(store, |list| {
        list.trashed == filter.trashed
            && fits(&filter.owner_id, &list.owner_id)
            && fits(&filter.group, &list.group)
            && fits(&filter.status, &list.status)
            && fits_name(&filter.project, &list.project)
    })
}

pub fn search_lists(store: &Store, search: &Search) -> Result<Reply> {
    let query = required("query", search.query.clone())?;
    lists_where(store, |list| {
        let texts = [&list.id, &list.title, &list.owner_id].into_iter();
        list.trashed == search.trashed
            && holds_words(&query, texts.chain(&list.description).chain(&list.project))
    })
}

pub fn read_list(store: &Store, id: &str) -> Result<Reply> {
    let list = store.list(id)?;
    let items = items_where(store, None, list.trashed, |item, _| item.list_id == list.id)?;
    let text = format!("{}\n{}", super::record(&list)?.text, lines(&items.records, item_line));
    let mut data = serde_json::to_value(&list)?;
    data["items"] = serde_json::to_value(&items.records)?;
    reply(text, &data, &items.faults)
}

pub fn find_items(cx: &Context, filter: &FindItems) -> Result<Reply> {
    let project = filter.project.as_ref().map(|name| projects::canonical(cx, name));
    let mut found = items_where(&Store::new(cx), project.as_deref(), filter.trashed, |item, _| {
        fits(&filter.list_id, &item.list_id)
            && fits(&filter.owner_id, &item.owner_id)
            && fits(&filter.kind, &item.kind)
            && fits(&filter.status, &item.status)
            && fits(&filter.priority, &item.priority)
            && fits_name(&filter.department, &item.department)
            && fits_name(&filter.phase, &item.phase)
    })?;
    found.records.truncate(filter.limit.unwrap_or(usize::MAX));
    reply(lines(&found.records, item_line), &found.records, &found.faults)
}

pub fn search_items(store: &Store, search: &Search) -> Result<Reply> {
    let query = required("query", search.query.clone())?;
    let found = items_where(store, None, search.trashed, |item, _| {
        let note = item.resolution.as_ref().and_then(|resolution| resolution.note.as_ref());
        let texts = [&item.id, &item.title].into_iter().chain(&item.options).chain(&item.links);
        let texts = texts.chain(&item.body).chain(&item.project).chain(&item.phase).chain(note);
        holds_words(&query, texts)
    })?;
    reply(lines(&found.records, item_line), &found.records, &found.faults)
}

/// Everybody's by default: a gate that a colleague's agent reached waits for whoever can decide.
pub fn inbox(store: &Store, filter: Inbox) -> Result<Reply> {
    let mut found = items_where(store, None, false, |item, list| {
        let on_a_user_list = list.is_some_and(|list| list.group == Group::User);
        item.is_open()
            && (on_a_user_list || item.kind.is_for_a_person())
            && fits(&filter.owner_id, &item.owner_id)
    })?;
    found.records.sort_by_key(|item| item.priority);
    let entries: Vec<_> = found.records.iter().map(inbox_entry).collect();
    let text =
        if entries.is_empty() { "Nothing waits for you.".into() } else { entries.join("\n\n") };
    reply(text, &found.records, &found.faults)
}

fn inbox_entry(item: &Item) -> String {
    let mut facts = vec![item.id.clone(), word(&item.kind), format!("for {}", item.owner_id)];
    facts.extend(item.project.clone());
    facts.extend((item.priority != Priority::Normal).then(|| word(&item.priority)));
    facts.extend(item.due.as_ref().map(|due| format!("due {due}")));
    let mut lines = vec![shortened(&item.title), facts.join(", ")];
    lines.extend(item.links.iter().map(|link| format!("read {link}")));
    lines.extend(item.body.iter().flat_map(|body| body.lines()).map(shortened));
    lines.extend(
        (!item.options.is_empty()).then(|| format!("options: {}", item.options.join(" | "))),
    );
    lines.join("\n  ")
}
