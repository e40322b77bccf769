//! What a shell remembers from one command to the next.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::super::syntax::Command;
use super::super::unknown::{is_sure, starts_sure};
use super::Walk;
use crate::events::path;

/// Keeps a scope cheap to copy, which each branch and subshell does.
const MAX_NAMES: usize = 256;
/// Longer than any system lets a path be.
const MAX_PATH: usize = 4096;

#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: Rc<str>,
    /// Those of `pushd`.
    pub folders: Rc<Vec<Rc<str>>>,
    /// The arguments are the variable `@`.
    variables: Rc<BTreeMap<String, Variable>>,
    functions: Rc<BTreeMap<String, Rc<Command>>>,
    pub errexit: bool,
    pub pipefail: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    /// One, unless it is an array. None when only the shell knows.
    pub items: Option<Rc<[String]>>,
    pub exported: bool,
}

impl Scope {
    pub fn new(cwd: String) -> Self {
        Self { cwd: cwd.into(), ..Self::default() }
    }

    /// That of a new shell which this one starts.
    pub fn child(&self) -> Self {
        let mut variables = (*self.variables).clone();
        variables.values_mut().filter(|it| !it.exported).for_each(|it| it.items = None);
        Self { cwd: self.cwd.clone(), variables: Rc::new(variables), ..Self::default() }
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name)
    }

    pub fn change(&mut self, name: &str, change: impl FnOnce(&mut Variable)) {
        if self.variables.len() < MAX_NAMES || self.variables.contains_key(name) {
            change(Rc::make_mut(&mut self.variables).entry(name.to_owned()).or_default());
        }
    }

    pub fn set(&mut self, name: &str, items: &[String]) {
        self.change(name, |variable| variable.items = Some(items.into()));
    }

    pub fn export(&mut self, name: &str, value: &str) {
        let items = Some([value.to_owned()].into());
        self.change(name, |variable| *variable = Variable { items, exported: true });
    }

    pub fn forget(&mut self, name: &str) {
        self.change(name, |variable| variable.items = None);
    }

    /// Gives the variable back what it was in `earlier`.
    pub fn restore(&mut self, name: &str, earlier: &Self) {
        match earlier.variable(name) {
            Some(was) => self.change(name, |variable| *variable = was.clone()),
            None => drop(Rc::make_mut(&mut self.variables).remove(name)),
        }
    }

    pub fn exported(&self) -> impl Iterator<Item = (&str, &str)> {
        let exported = self.variables.iter().filter(|(_, variable)| variable.exported);
        exported
            .filter_map(|(name, it)| Some((name.as_str(), it.items.as_ref()?.first()?.as_str())))
    }

    pub fn function(&self, name: &str) -> Option<Rc<Command>> {
        self.functions.get(name).cloned()
    }

    pub fn define(&mut self, name: &str, body: &Rc<Command>) -> bool {
        let has_room = self.functions.len() < MAX_NAMES;
        if has_room {
            Rc::make_mut(&mut self.functions).insert(name.to_owned(), Rc::clone(body));
        }
        has_room
    }
}

impl Walk<'_> {
    /// Keeps only what also holds in `other`, for where the shell may have come either way.
    pub(super) fn merge(&mut self, other: &Scope) {
        if self.scope.cwd != other.cwd {
            let unknown = self.unknowns.stand_in("$PWD");
            self.scope.cwd = self.folder(&unknown);
        }
        if self.scope.folders != other.folders {
            self.scope.folders = Rc::default();
        }
        let ours = Rc::clone(&self.scope.variables);
        if !Rc::ptr_eq(&ours, &other.variables) {
            for name in ours.keys().chain(other.variables.keys()) {
                if ours.get(name) != other.variable(name) {
                    self.scope.forget(name);
                }
            }
        }
        self.scope.errexit &= other.errexit;
        self.scope.pipefail &= other.pipefail;
    }

    pub(super) fn value(&self, name: &str) -> Option<String> {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            let arguments = self.scope.variable("@")?.items.as_ref()?;
            // An unknown word may be any number of arguments.
            let before = arguments.iter().take(position - 1).all(|word| is_sure(word));
            return before.then(|| arguments.get(position - 1).cloned().unwrap_or_default());
        }
        match (name, self.scope.variable(name)) {
            (_, Some(variable)) => variable.items.as_ref()?.first().cloned(),
            ("PWD", _) => Some(self.scope.cwd.to_string()).filter(|cwd| is_sure(cwd)),
            ("HOME", _) => Some(self.home.clone()),
            _ => self.known.variables.iter().find(|it| it.0 == name).map(|it| it.1.clone()),
        }
    }

    /// Where `cd` to the word leads. A place that is unknown stays so, whatever `..` follows.
    pub(super) fn folder(&self, word: &str) -> Rc<str> {
        let joined = Path::new(&*self.scope.cwd).join(word);
        let text = path::text(&joined);
        match is_sure(&text) {
            _ if self.unknowns.length(&text) > MAX_PATH => format!("/{}", super::UNSEEN).into(),
            true => path::text(&path::clean(&joined)).into(),
            false => text.into(),
        }
    }

    /// Whether a path starts at a known place.
    pub(super) fn is_anchored(&self, word: &str) -> bool {
        word.starts_with('/') || starts_sure(word) && is_sure(&self.scope.cwd)
    }
}
