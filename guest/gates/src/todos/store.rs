//! One file a list or item, and no index or counter, so that branches merge.
//!
//! An item's id is `<shelf>-<hex>`, and it lies in its shelf's folder. Each project has a shelf,
//! so routing one project never reads the todos of the others.

use harness_policy::{Context, Result};
use policy_common::hash::sha256;
use serde::de::DeserializeOwned;

use super::model::{Group, Item, List, ListStatus};
use crate::lifecycle::shortened;
use crate::stored::{self, Unrecognized, VERSION};

const NO_PROJECT: &str = "todo";
const HEX_DIGITS: usize = 10;

pub struct Store<'a> {
    cx: &'a Context,
}

/// What could be read, and why the rest could not.
pub struct Found<T> {
    pub records: Vec<T>,
    pub faults: Vec<String>,
}

/// Text as part of a file name that is the same on every file system.
fn file_word(text: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() { c } else { '-' };
    text.to_lowercase().chars().map(safe).take(40).collect()
}

fn id(prefix: &str, unique: &str) -> String {
    format!("{prefix}-{}", &sha256(unique)[..HEX_DIGITS])
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.len() < 240 && text.chars().all(|c| c.is_alphanumeric() || c == '-')
}

impl<'a> Store<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx }
    }

    pub fn folder(cx: &Context) -> String {
        format!("{}/todos", cx.harness_dir)
    }

    /// The same `unique` text gives the same id on every branch.
    pub fn item_id(project: Option<&str>, unique: &str) -> String {
        id(&project.map_or(NO_PROJECT.to_owned(), file_word), unique)
    }

    /// Whether the text has the form of this store's ids, and not of another tracker's.
    pub fn looks_like_id(text: &str) -> bool {
        let is_hex =
            |end: &str| end.len() == HEX_DIGITS && end.chars().all(|c| c.is_ascii_hexdigit());
        is_id(text) && text.rsplit_once('-').is_some_and(|(_, end)| is_hex(end))
    }

    pub fn list_id(&self, group: Group, owner: &str) -> String {
        match group {
            Group::User => id(&format!("user-{}", file_word(owner)), owner),
            _ => id("list", &self.nonce()),
        }
    }

    pub fn nonce(&self) -> String {
        format!("{} {}", self.cx.seed, self.cx.unix_ms)
    }

    fn list_path(&self, id: &str) -> Option<String> {
        is_id(id).then(|| format!("{}/lists/{id}.json", Self::folder(self.cx)))
    }

    fn item_path(&self, id: &str) -> Option<String> {
        let (shelf, _) = id.rsplit_once('-').filter(|_| is_id(id))?;
        Some(format!("{}/items/{shelf}/{id}.json", Self::folder(self.cx)))
    }

    pub fn find_list(&self, id: &str) -> Result<Option<List>> {
        self.list_path(id).map_or(Ok(None), |path| stored::load(self.cx, &path))
    }

    pub fn find_item(&self, id: &str) -> Result<Option<Item>> {
        self.item_path(id).map_or(Ok(None), |path| stored::load(self.cx, &path))
    }

    pub fn has_item(&self, id: &str) -> bool {
        self.item_path(id).is_some_and(|path| harness_policy::files::stat(&path).is_ok())
    }

    pub fn list(&self, id: &str) -> Result<List> {
        let missing = || {
            format!(
                "there is no todo list `{}`; try `harness-host gates findTodoLists`",
                shortened(id)
            )
        };
        Ok(self.find_list(id)?.ok_or_else(missing)?)
    }

    pub fn item(&self, id: &str) -> Result<Item> {
        let missing = || format!("there is no todo item `{}`; try findTodoItems", shortened(id));
        Ok(self.find_item(id)?.ok_or_else(missing)?)
    }

    pub fn save_list(&self, list: &List) -> Result<()> {
        stored::save(&self.list_path(&list.id).ok_or("the list's `id` is not valid")?, list)
    }

    pub fn save_item(&self, item: &Item) -> Result<()> {
        stored::save(&self.item_path(&item.id).ok_or("the item's `id` is not valid")?, item)
    }

    pub fn lists(&self) -> Result<Found<List>> {
        self.load_all(&[format!("{}/lists", Self::folder(self.cx))])
    }

    /// The items of one project, or all; the oldest first.
    pub fn items(&self, project: Option<&str>) -> Result<Found<Item>> {
        let root = format!("{}/items", Self::folder(self.cx));
        let shelves = match project {
            Some(project) => vec![file_word(project)],
            None => {
                let folders = stored::entries(&root)?.into_iter().filter(|entry| entry.is_dir());
                folders.map(|entry| entry.name).collect()
            }
        };
        let folders: Vec<_> = shelves.iter().map(|shelf| format!("{root}/{shelf}")).collect();
        let mut found: Found<Item> = self.load_all(&folders)?;
        if let Some(project) = project.map(str::to_lowercase) {
            let is_its = |name: &String| name.to_lowercase() == project;
            found.records.retain(|item| item.project.as_ref().is_some_and(is_its));
        }
        found.records.sort_by(|a, b| a.created_at.cmp(&b.created_at));
        Ok(found)
    }

    fn load_all<T: DeserializeOwned>(&self, folders: &[String]) -> Result<Found<T>> {
        let mut found = Found { records: Vec::new(), faults: Vec::new() };
        for folder in folders {
            for entry in stored::entries(folder)?.iter().filter(|it| it.name.ends_with(".json")) {
                match stored::load(self.cx, &format!("{folder}/{}", entry.name)) {
                    Ok(record) => found.records.extend(record),
                    Err(fault) => found.faults.push(fault.to_string()),
                }
            }
        }
        Ok(found)
    }

    /// The one list of this owner and group `user`, made or brought back where need be.
    pub fn user_list(&self, owner: &str) -> Result<List> {
        self.standing_list(self.list_id(Group::User, owner), Group::User, owner)
    }

    /// Where follow-ups go that name no list.
    pub fn agents_list(&self) -> Result<List> {
        self.standing_list("agents".to_owned(), Group::Agent, "agents")
    }

    fn standing_list(&self, id: String, group: Group, owner: &str) -> Result<List> {
        let found = self.find_list(&id)?;
        let mut list = found.clone().unwrap_or_else(|| List {
            version: VERSION,
            id,
            title: format!("Todos of {owner}"),
            group,
            owner_id: owner.to_owned(),
            description: None,
            project: None,
            status: ListStatus::Open,
            trashed: false,
            unrecognized: Unrecognized::new(),
        });
        (list.trashed, list.status) = (false, ListStatus::Open);
        if found.as_ref() != Some(&list) {
            self.save_list(&list)?;
        }
        Ok(list)
    }
}
