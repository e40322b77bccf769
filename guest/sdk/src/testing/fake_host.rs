//! The contract's imports, over the memory of the test's thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

pub use super::calls::describe;
use super::fake_repo::Repository;
pub use super::fake_repo::{changes, committed, head};
use super::workspace::{OWN_DIR, context};
use crate::bindings::files::{Entry, EntryKind, Failure, WriteMode};
use crate::glob::Glob;

#[derive(Clone)]
pub(super) enum Node {
    File(Vec<u8>),
    Dir,
    Link(String),
}

/// A question that a policy put.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// The id that the answer will carry.
    pub id: String,
    /// The question, or the model's prompt.
    pub text: String,
    /// A person's choices.
    pub options: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct World {
    /// Each path's node, and the time of its last change.
    pub nodes: BTreeMap<String, (Node, u64)>,
    pub state: Vec<u8>,
    pub facts: BTreeMap<String, String>,
    pub questions: Vec<Question>,
    pub has_model: bool,
    pub has_person: bool,
    pub now: u64,
    pub repository: Repository,
}

thread_local! {
    pub(super) static WORLD: RefCell<World> = RefCell::default();
}

const MAX_LINKS: usize = 40;

fn absolute(path: &str) -> String {
    let own = path.strip_prefix("$own/").map(|rest| format!("{OWN_DIR}/{rest}"));
    context().absolute(own.as_deref().unwrap_or(path))
}

impl World {
    pub fn follow(&self, path: &str) -> String {
        let mut path = absolute(path);
        for _ in 0..MAX_LINKS {
            let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            let through_link =
                ends.into_iter().find_map(|end| match self.nodes.get(&path[..end]) {
                    Some((Node::Link(target), _)) => Some(format!("{target}{}", &path[end..])),
                    _ => None,
                });
            let Some(next) = through_link else { break };
            path = next;
        }
        path
    }

    /// Whether the glob matches anything, also through a link to a folder.
    pub fn has_match(&self, glob: &Glob) -> bool {
        let through = |(link, (node, _)): (&String, &(Node, u64))| {
            let target = matches!(node, Node::Link(_)).then(|| self.follow(link));
            let below = |path: &String| {
                let rest = Path::new(path).strip_prefix(target.as_ref()?).ok()?;
                Some(Path::new(link).join(rest))
            };
            match target {
                Some(_) => self.nodes.keys().filter_map(below).any(|path| glob.matches(&path)),
                None => glob.matches(Path::new(link)),
            }
        };
        self.nodes.iter().any(through)
    }

    pub fn follow_parent(&self, path: &str) -> String {
        let path = absolute(path);
        let (parent, name) = path.rsplit_once('/').unwrap_or_default();
        format!("{}/{name}", self.follow(&format!("{parent}/")).trim_end_matches('/'))
    }

    pub fn put(&mut self, path: &str, node: Node) {
        let path = self.follow_parent(path);
        for (end, _) in path.match_indices('/').skip(1) {
            self.nodes.entry(path[..end].to_owned()).or_insert((Node::Dir, self.now));
        }
        self.nodes.insert(path, (node, self.now));
    }

    fn entry(&self, path: &str) -> Result<Entry, Failure> {
        let (node, modified) = self.nodes.get(path).ok_or(Failure::NotFound)?;
        Ok(Entry {
            name: path.rsplit('/').next().unwrap_or_default().to_owned(),
            kind: match self.nodes.get(&self.follow(path)) {
                Some((Node::File(_), _)) => EntryKind::File,
                Some((Node::Dir, _)) => EntryKind::Dir,
                _ => EntryKind::Missing,
            },
            size: if let Node::File(bytes) = node { bytes.len() as u64 } else { 0 },
            modified_unix_ms: *modified,
            link_target: if let Node::Link(target) = node { Some(target.clone()) } else { None },
        })
    }
}

pub fn read(path: &str) -> Result<Vec<u8>, Failure> {
    WORLD.with_borrow(|world| match world.nodes.get(&world.follow(path)) {
        Some((Node::File(bytes), _)) => Ok(bytes.clone()),
        Some(_) => Err(Failure::Other("not a regular file".to_owned())),
        None => Err(Failure::NotFound),
    })
}

pub fn stat(path: &str) -> Result<Entry, Failure> {
    WORLD.with_borrow(|world| world.entry(&world.follow_parent(path)))
}

pub fn list_dir(path: &str) -> Result<Vec<Entry>, Failure> {
    WORLD.with_borrow(|world| {
        let folder = world.follow(path);
        if world.entry(&folder)?.kind != EntryKind::Dir {
            return Err(Failure::Other("not a folder".to_owned()));
        }
        let prefix = format!("{folder}/");
        let below = world.nodes.range(prefix.clone()..).map(|(path, _)| path);
        below
            .take_while(|path| path.starts_with(&prefix))
            .filter(|path| !path[prefix.len()..].contains('/'))
            .map(|path| world.entry(path))
            .collect()
    })
}

pub fn write(path: &str, contents: &[u8], mode: WriteMode) -> Result<(), Failure> {
    let kept = match (mode, read(path)) {
        (WriteMode::CreateNew, _) if stat(path).is_ok() => return Err(Failure::Exists),
        (WriteMode::Append, Ok(bytes)) => bytes,
        (_, Ok(_) | Err(Failure::NotFound)) => Vec::new(),
        (_, Err(failure)) => return Err(failure),
    };
    WORLD.with_borrow_mut(|world| {
        world.put(&world.follow(path), Node::File([&kept, contents].concat()))
    });
    Ok(())
}

pub fn make_dir(path: &str) -> Result<(), Failure> {
    match stat(path) {
        Ok(entry) if entry.is_dir() => {}
        Ok(_) => return Err(Failure::Exists),
        Err(_) => WORLD.with_borrow_mut(|world| world.put(path, Node::Dir)),
    }
    Ok(())
}

pub fn link(path: &str, target: &str) -> Result<(), Failure> {
    if stat(path).is_ok() {
        return Err(Failure::Exists);
    }
    WORLD.with_borrow_mut(|world| world.put(path, Node::Link(absolute(target))));
    Ok(())
}

pub fn remove(path: &str) -> Result<(), Failure> {
    let entry = stat(path)?;
    if entry.is_dir() && entry.link_target.is_none() {
        return Err(Failure::Other("is a folder".to_owned()));
    }
    WORLD.with_borrow_mut(|world| world.nodes.remove(&world.follow_parent(path)));
    Ok(())
}

pub fn load() -> Vec<u8> {
    WORLD.with_borrow(|world| world.state.clone())
}

pub fn save(bytes: &[u8]) {
    WORLD.with_borrow_mut(|world| world.state = bytes.to_vec());
}

pub fn publish(key: &str, value: &str) {
    WORLD.with_borrow_mut(|world| world.facts.insert(key.to_owned(), value.to_owned()));
}

pub fn fact(key: &str) -> Option<String> {
    WORLD.with_borrow(|world| world.facts.get(key).filter(|value| !value.is_empty()).cloned())
}

pub fn model(id: &str, prompt: &str) -> bool {
    WORLD.with_borrow(|world| world.has_model) && put_question(id, prompt, &[])
}

pub fn person(id: &str, question: &str, options: &[String]) -> bool {
    WORLD.with_borrow(|world| world.has_person) && put_question(id, question, options)
}

fn put_question(id: &str, text: &str, options: &[String]) -> bool {
    let question = Question { id: id.to_owned(), text: text.to_owned(), options: options.to_vec() };
    WORLD.with_borrow_mut(|world| world.questions.push(question));
    true
}
