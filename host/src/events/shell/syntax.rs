//! Walks a shell line's syntax tree.

use std::collections::HashMap;
use std::path::PathBuf;

use brush_parser::ast::{
    Assignment, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand,
    CompoundList, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, RedirectList,
    SimpleCommand,
};

use super::parse::{self, MAX_NESTING};
use super::wrappers::{self, Inner};
use super::{program_name, programs, words};
use crate::events::call::{Change, Effects, Invocation};
use crate::events::patch;
use crate::events::path::{self, Base};

pub fn read(line: &str, base: Base, effects: &mut Effects) {
    let variables = HashMap::from([("HOME".to_owned(), path::text(base.home))]);
    Walk { cwd: base.cwd.to_owned(), home: base.home.to_owned(), variables, depth: 0, effects }
        .line(line);
}

pub(super) struct Walk<'a> {
    pub cwd: PathBuf,
    pub home: PathBuf,
    /// Those that the line itself sets.
    pub variables: HashMap<String, String>,
    depth: usize,
    effects: &'a mut Effects,
}

/// What a command's redirections feed it and replace.
#[derive(Default)]
struct Streams {
    input: Option<String>,
    replaced: Option<PathBuf>,
}

impl Walk<'_> {
    pub fn line(&mut self, line: &str) {
        if self.depth >= MAX_NESTING {
            return;
        }
        self.depth += 1;
        match parse::line(line) {
            Some(lists) => lists.iter().for_each(|list| self.list(list)),
            // A shell runs what stands before a syntax error, so guards must still see it.
            None => {
                line.split(['\n', ';', '&', '|', '(', ')']).for_each(|piece| self.unparsed(piece))
            }
        }
        self.depth -= 1;
    }

    fn unparsed(&mut self, piece: &str) {
        let mut parts = piece.split('>').map(|part| shlex::split(part).unwrap_or_default());
        let argv = parts.next().unwrap_or_default();
        for target in parts.filter_map(|words| words.into_iter().next()) {
            self.effects.writes.extend(self.file(&target));
        }
        self.run(argv, &Streams::default());
    }

    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let cwd = self.cwd.clone();
        walk(self);
        self.cwd = cwd;
    }

    fn base(&self) -> Base<'_> {
        Base { cwd: &self.cwd, home: &self.home }
    }

    /// A word as a file, unless it is a device, or only the shell knows where it starts.
    fn file(&self, word: &str) -> Option<PathBuf> {
        let unknown = word.is_empty()
            || word == "-"
            || word.starts_with(['$', '`'])
            || word.starts_with("/dev/");
        (!unknown).then(|| self.base().absolute(word))
    }

    fn list(&mut self, list: &CompoundList) {
        for (_, pipeline) in list.0.iter().flat_map(|item| &item.0) {
            pipeline.seq.iter().for_each(|command| self.command(command));
        }
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => self.compound(compound, redirects.as_ref()),
            Command::Function(function) => {
                self.subshell(|walk| walk.compound(&function.body.0, function.body.1.as_ref()))
            }
            Command::ExtendedTest(..) => {}
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, redirects: Option<&RedirectList>) {
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut Streams::default());
        }
        let lists: Vec<&CompoundList> = match compound {
            CompoundCommand::Subshell(subshell) => {
                return self.subshell(|walk| walk.list(&subshell.list));
            }
            CompoundCommand::Coprocess(coprocess) => return self.command(&coprocess.body),
            CompoundCommand::Arithmetic(_) => Vec::new(),
            CompoundCommand::BraceGroup(group) => vec![&group.list],
            CompoundCommand::ArithmeticForClause(clause) => vec![&clause.body.list],
            CompoundCommand::ForClause(clause) => {
                let values: Vec<String> = clause
                    .values
                    .iter()
                    .flatten()
                    .map(|word| words::expand(self, &word.value))
                    .collect();
                self.variables.remove(&clause.variable_name);
                if let [only] = &values[..] {
                    self.variables.insert(clause.variable_name.clone(), only.clone());
                }
                vec![&clause.body.list]
            }
            CompoundCommand::CaseClause(clause) => {
                clause.cases.iter().filter_map(|case| case.cmd.as_ref()).collect()
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                vec![&clause.0, &clause.1.list]
            }
            CompoundCommand::IfClause(clause) => {
                let elses = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|branch| branch.condition.iter().chain([&branch.body]));
                [&clause.condition, &clause.then].into_iter().chain(elses).collect()
            }
        };
        lists.into_iter().for_each(|list| self.list(list));
    }

    fn simple(&mut self, command: &SimpleCommand) {
        let (mut argv, mut streams) = (Vec::new(), Streams::default());
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            self.item(item, &mut argv, &mut streams);
        }
        argv.extend(command.word_or_name.iter().map(|word| words::expand(self, &word.value)));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.item(item, &mut argv, &mut streams);
        }
        self.run(argv, &streams);
    }

    fn item(&mut self, item: &Item, argv: &mut Vec<String>, streams: &mut Streams) {
        match item {
            Item::AssignmentWord(assignment, _)
                if argv.first().is_none_or(|word| word == "export") =>
            {
                self.assign(assignment)
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                argv.push(words::expand(self, &word.value))
            }
            Item::IoRedirect(redirect) => self.redirect(redirect, streams),
            Item::ProcessSubstitution(_, subshell) => {
                self.subshell(|walk| walk.list(&subshell.list))
            }
        }
    }

    fn assign(&mut self, assignment: &Assignment) {
        if let AssignmentValue::Scalar(word) = &assignment.value {
            let value = words::expand(self, &word.value);
            self.variables.insert(assignment.name.to_string(), value);
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, streams: &mut Streams) {
        use IoFileRedirectKind::{Clobber, DuplicateInput, Read, Write};
        use IoFileRedirectTarget::{Duplicate, Fd, Filename, ProcessSubstitution};
        let (word, kind, descriptor) = match redirect {
            IoRedirect::HereDocument(_, here) => {
                return streams.input = Some(here.doc.value.clone());
            }
            IoRedirect::HereString(_, word) => {
                return streams.input = Some(words::expand(self, &word.value) + "\n");
            }
            IoRedirect::File(_, _, ProcessSubstitution(_, subshell)) => {
                return self.subshell(|walk| walk.list(&subshell.list));
            }
            IoRedirect::File(_, _, Fd(_)) | IoRedirect::File(_, DuplicateInput, _) => return,
            IoRedirect::File(_, _, Duplicate(word))
                if word.value.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                return;
            }
            IoRedirect::File(descriptor, kind, Filename(word) | Duplicate(word)) => {
                (word, Some(kind), *descriptor)
            }
            IoRedirect::OutputAndError(word, _) => (word, None, None),
        };
        let word = words::expand(self, &word.value);
        let Some(file) = self.file(&word) else { return };
        if matches!(kind, Some(Write | Clobber))
            && descriptor.is_none_or(|descriptor| descriptor == 1)
        {
            streams.replaced = Some(file.clone());
        }
        if matches!(kind, Some(Read)) {
            self.effects.reads.push(file)
        } else {
            self.effects.writes.push(file)
        }
    }

    fn run(&mut self, argv: Vec<String>, streams: &Streams) {
        let mut argv = argv.as_slice();
        for _ in 0..MAX_NESTING {
            match wrappers::inner(argv, streams.input.as_deref()) {
                Some(Inner::Line(line)) => return self.subshell(|walk| walk.line(&line)),
                Some(Inner::Words(inner)) => argv = inner,
                Some(Inner::Witnessed(inner)) => {
                    self.effects
                        .invocations
                        .push(Invocation { argv: argv.to_vec(), cwd: self.cwd.clone() });
                    argv = inner;
                }
                None => break,
            }
        }
        let Some((program, arguments)) = argv.split_first() else { return };
        self.effects.invocations.push(Invocation { argv: argv.to_vec(), cwd: self.cwd.clone() });
        match (program_name(program), &streams.input, &streams.replaced) {
            ("cd" | "pushd", ..) => {
                let target = arguments.iter().find(|word| !word.starts_with('-'));
                self.cwd = self.base().absolute(
                    target.map_or(if arguments.is_empty() { "~" } else { "." }, String::as_str),
                );
            }
            ("apply_patch" | "applypatch", input, _) => {
                if let Some(text) = input.iter().chain(arguments).find(|text| patch::is_patch(text))
                {
                    patch::read(text, Base { cwd: &self.cwd, home: &self.home }, self.effects);
                }
            }
            ("cat", Some(text), Some(path)) if arguments.is_empty() => {
                self.effects.changes.push(Change {
                    path: path.clone(),
                    old: None,
                    new: text.clone(),
                });
            }
            (program, ..) => {
                let files = programs::files(program, arguments);
                let resolve = |words: Vec<String>| {
                    words.iter().filter_map(|word| self.file(word)).collect::<Vec<_>>()
                };
                let (reads, writes) = (resolve(files.reads), resolve(files.writes));
                self.effects.reads.extend(reads);
                self.effects.writes.extend(writes);
            }
        }
    }
}
