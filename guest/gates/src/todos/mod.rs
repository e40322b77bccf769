//! The todo store and its twelve tools.

mod items;
mod lists;
mod model;
mod queries;
mod store;
mod subject;

use harness_policy::{Arguments, Command, Context, Reply, Result};
pub use model::{Item, Kind, Priority, Resolution, Status, word};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use store::Store;

use crate::Gates;

const LONGEST_TEXT: usize = 64 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// Its id.
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Trash {
    /// Its id.
    id: String,
    /// Bring it back instead.
    #[serde(default)]
    restore: bool,
}

fn tool<A: JsonSchema>(name: &str, summary: &str) -> Command {
    Command::new::<A>(name, summary).tool(name)
}

pub fn commands() -> [Command; 13] {
    [
        Command::new::<queries::Inbox>("todos", "Show the open items that wait for a person"),
        tool::<lists::Create>("createTodoList", "Create a todo list"),
        tool::<queries::FindLists>("findTodoLists", "Find todo lists by owner, group or project"),
        tool::<queries::Search>("searchTodoLists", "Search todo lists by text").positional("query"),
        tool::<Read>("readTodoList", "Read a todo list and its items").positional("id"),
        tool::<lists::Update>("updateTodoList", "Change a todo list").positional("id"),
        tool::<Trash>("trashTodoList", "Trash or restore a todo list").positional("id"),
        tool::<items::Create>("createTodoItem", "File a todo, such as a decision for the user"),
        tool::<queries::FindItems>("findTodoItems", "Find todo items by their fields"),
        tool::<queries::Search>("searchTodoItems", "Search todo items by text").positional("query"),
        tool::<Read>("readTodoItem", "Read a todo item").positional("id"),
        tool::<items::Update>("updateTodoItem", "Change or resolve a todo item").positional("id"),
        tool::<Trash>("trashTodoItem", "Trash or restore a todo item").positional("id"),
    ]
}

pub fn run(settings: &Gates, cx: &Context, name: &str, arguments: &Arguments) -> Result<Reply> {
    let store = Store::new(cx);
    match name {
        "todos" => queries::inbox(&store, arguments.parse()?),
        "createTodoList" => record(&lists::create(cx, arguments.parse()?)?),
        "findTodoLists" => queries::find_lists(&store, &arguments.parse()?),
        "searchTodoLists" => queries::search_lists(&store, &arguments.parse()?),
        "readTodoList" => queries::read_list(&store, &arguments.parse::<Read>()?.id),
        "updateTodoList" => record(&lists::update(cx, arguments.parse()?)?),
        "trashTodoList" => record(&lists::trash(cx, &arguments.parse()?)?),
        "createTodoItem" => {
            let item = items::create(settings, cx, arguments.parse()?)?;
            Ok(Reply { notice: subject::shortfall(&item), ..record(&item)? })
        }
        "findTodoItems" => queries::find_items(cx, &arguments.parse()?),
        "searchTodoItems" => queries::search_items(&store, &arguments.parse()?),
        "readTodoItem" => record(&store.item(&arguments.parse::<Read>()?.id)?),
        "updateTodoItem" => record(&items::update(cx, arguments.parse()?)?),
        "trashTodoItem" => record(&items::trash(cx, &arguments.parse()?)?),
        _ => Err(format!("there is no command `{name}`").into()),
    }
}

/// A record as JSON for people and agents too, there without its empty fields.
fn record(record: &impl Serialize) -> Result<Reply> {
    let mut shown = serde_json::to_value(record)?;
    if let Some(fields) = shown.as_object_mut() {
        fields
            .retain(|_, value| !value.is_null() && value.as_array().is_none_or(|a| !a.is_empty()));
    }
    Reply::new(serde_json::to_string_pretty(&shown)?, record)
}

/// Who makes a change.
pub fn actor(cx: &Context) -> String {
    if cx.by_person() { cx.user.clone() } else { cx.role.as_deref().unwrap_or("agent").to_owned() }
}

/// Text that may be left out, or cleared by giving it empty.
fn optional(field: &str, text: Option<String>) -> Result<Option<String>> {
    if text.as_ref().is_some_and(|text| text.len() > LONGEST_TEXT) {
        let advice = "put the substance in a work-product and link to it";
        return Err(format!("`{field}` is longer than 64 KB; {advice}").into());
    }
    Ok(text.filter(|text| !text.trim().is_empty()))
}

pub fn required(field: &str, text: String) -> Result<String> {
    let text = optional(field, Some(text))?.ok_or_else(|| format!("`{field}` is empty"))?;
    Ok(text.trim().to_owned())
}
