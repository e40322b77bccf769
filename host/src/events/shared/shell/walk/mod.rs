//! Follows a parsed line as a shell would, and records what it may do.

mod braces;
mod builtins;
mod expand;
mod flow;
mod printing;
mod record;
mod run;
mod scope;
mod status;
mod streams;

use std::collections::HashMap;
use std::path::PathBuf;

use super::syntax::{self, MAX_NESTING};
use super::unknown::{UNSEEN, Unknowns};
use super::{Dialect, Known, powershell};
use crate::events::effects::Effects;
use crate::events::path::{self, Base};
use scope::Scope;
use status::Weight;

/// Loops, functions, braces and variables let a short line stand for a huge one. They are followed
/// until this many bytes, and eight times the line, have been made; the rest is passed over once.
const FUEL: usize = 2 << 20;
/// What a word or a command costs besides its text.
const OVERHEAD: usize = 32;

pub fn read(line: &str, dialect: Dialect, base: Base, known: &Known, effects: &mut Effects) {
    let mut line = line.trim_start_matches('\u{FEFF}').to_owned();
    if line.matches('\n').count() == line.matches("\r\n").count() {
        line = line.replace("\r\n", "\n");
    }
    let mut walk = Walk {
        scope: Scope::new(path::text(base.cwd)),
        home: path::text(base.home),
        known,
        effects,
        unknowns: Unknowns::default(),
        scripts: HashMap::new(),
        statuses: Vec::new(),
        traps: Vec::new(),
        locals: Vec::new(),
        jumps: 0,
        depth: 0,
        fuel: FUEL + 8 * line.len(),
    };
    let context = Context {
        dialect,
        output: Output::Shown,
        shows_status: true,
        shows_exit: true,
        is_tested: false,
        weight: Weight::Work,
    };
    walk.subshell(context, |walk, context| walk.line(&line, context));
    effects.status_hidden = status::is_hidden(&walk.statuses);
    effects.drop_repeats();
}

/// The methods that follow a command return what it prints, which is mostly [`UNSEEN`].
struct Walk<'a> {
    scope: Scope,
    home: String,
    known: &'a Known,
    effects: &'a mut Effects,
    unknowns: Unknowns,
    /// The files that the line has written in full, and might run.
    scripts: HashMap<PathBuf, String>,
    /// For each invocation, whether its status is shown.
    statuses: Vec<(Weight, bool)>,
    /// Lines to run when their shell ends.
    traps: Vec<String>,
    /// The variables that end with their function.
    locals: Vec<String>,
    /// Counts `break`, `continue` and `return`.
    jumps: usize,
    depth: usize,
    fuel: usize,
}

/// Where a command stands in the line.
#[derive(Clone, Copy)]
struct Context {
    dialect: Dialect,
    output: Output,
    /// If the command fails, the line does.
    shows_status: bool,
    /// If the command's shell ends in failure, the line does.
    shows_exit: bool,
    /// It is a condition, on which `set -e` does not act.
    is_tested: bool,
    /// The most that the command counts as the line's work.
    weight: Weight,
}

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Shown,
    Piped,
    Redirected,
}

impl Context {
    fn hidden(self) -> Self {
        Self { shows_status: false, ..self }
    }

    fn aside(self) -> Self {
        Self { weight: Weight::None, shows_exit: false, ..self.hidden() }
    }

    fn condition(self) -> Self {
        Self { is_tested: true, weight: self.weight.min(Weight::Chore), ..self.hidden() }
    }
}

impl Walk<'_> {
    fn line(&mut self, line: &str, context: Context) -> String {
        if !self.spend(line.len()) {
            return self.unread();
        }
        let parsed = match context.dialect {
            Dialect::Bash => syntax::parse(line, self.depth),
            Dialect::PowerShell => powershell::parse(line),
        };
        let printed = self.list(&parsed.list, context);
        if parsed.is_whole { printed } else { self.unread() }
    }

    fn unread(&mut self) -> String {
        self.effects.unread = true;
        UNSEEN.to_owned()
    }

    /// Whether there is fuel left.
    fn spend(&mut self, bytes: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(bytes + OVERHEAD);
        self.effects.unread |= self.fuel == 0;
        self.fuel > 0
    }

    fn nested(&mut self, walk: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth >= MAX_NESTING {
            return self.unread();
        }
        self.depth += 1;
        let printed = walk(self);
        self.depth -= 1;
        printed
    }

    fn subshell(
        &mut self,
        context: Context,
        walk: impl FnOnce(&mut Self, Context) -> String,
    ) -> String {
        let (outer, traps) = (self.scope.clone(), std::mem::take(&mut self.traps));
        let mut printed = walk(self, Context { shows_exit: context.shows_status, ..context });
        for trap in std::mem::take(&mut self.traps) {
            printed += &self.line(&trap, context.aside());
        }
        (self.scope, self.traps) = (outer, traps);
        printed
    }
}
