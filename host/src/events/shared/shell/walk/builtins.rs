//! The commands that change the shell itself.

use std::rc::Rc;

use super::super::options::Options;
use super::super::syntax::{Expansion, MAX_NESTING, Part, Word, is_in_name, is_name};
use super::super::unknown::{UNSEEN, is_sure};
use super::{Context, Walk};

/// Their arguments are assignments, which are not split into words.
pub const DECLARERS: &str = "export declare typeset local readonly";

impl Walk<'_> {
    /// Gives the variable's name, and the assignment with its value expanded.
    pub(super) fn assign<'w>(&mut self, word: &'w Word, context: Context) -> (&'w str, String) {
        let target = word.assigned().unwrap_or_default();
        let name = target.split(['+', '[']).next().unwrap_or(target);
        let (text, items) = match &word.0[..] {
            [_, Part::Expansion { kind: Expansion::Array(words), .. }] => {
                (word.text(), self.fields(words, context))
            }
            _ => {
                let text = self.text(word, context);
                let value = text.get(target.len() + 1..).unwrap_or_default().to_owned();
                (text, vec![value])
            }
        };
        if name == target {
            self.scope.set(name, &items)
        } else {
            self.scope.forget(name)
        }
        (name, text)
    }

    /// Carries out `export` or one of its kin, and gives its words.
    pub(super) fn declare(&mut self, words: &[Word], context: Context) -> Vec<String> {
        let mut argv = vec![words[0].text()];
        let (mut exports, mut converts) = (argv[0] == "export", false);
        for word in &words[1..] {
            let (name, text) = match word.assigned() {
                Some(_) => {
                    let (name, text) = self.assign(word, context.aside());
                    (name.to_owned(), text)
                }
                None => {
                    let text = self.text(word, context.aside());
                    let (name, value) = text.split_once('=').unzip();
                    if let Some((name, value)) = name.zip(value) {
                        self.scope.set(name, &[value.to_owned()]);
                    } else if argv[0] == "local" {
                        self.scope.forget(&text);
                    }
                    (name.unwrap_or(&text).to_owned(), text)
                }
            };
            if text.starts_with('-') {
                exports |= text.contains('x');
                converts |= text.contains(['i', 'n', 'l', 'u', 'A']);
            } else if converts {
                self.scope.forget(&name);
            } else if exports && self.scope.variable(&name).is_some() {
                self.scope.change(&name, |variable| variable.exported = true);
            }
            if !matches!(argv[0].as_str(), "export" | "readonly") {
                self.locals.push(name);
            }
            argv.push(text);
        }
        argv
    }

    /// None if it is no such command.
    pub(super) fn builtin(
        &mut self,
        argv: &[String],
        input: Option<&str>,
        context: Context,
    ) -> Option<String> {
        let (program, arguments) = (argv[0].as_str(), &argv[1..]);
        let first = arguments.first().map_or("", String::as_str);
        match program {
            "eval" => {
                let line = arguments.join(" ");
                self.effects.unread |= !is_sure(&line);
                return Some(self.line(&line, context));
            }
            "command" | "builtin" if !first.is_empty() && !first.starts_with('-') => {
                return Some(self.nested(|walk| walk.run(arguments, input, context)));
            }
            _ => {}
        }
        let effect: fn(&mut Self, &str, &[String], Context) -> String = match program {
            "cd" | "pushd" | "popd" => |walk, program, words, _| walk.change_folder(program, words),
            "source" | "." => |walk, _, words, context| walk.source(words, context),
            "printf" if first == "-v" => Self::remember,
            "set" | "shift" | "trap" | "break" | "continue" | "return" | "unset" | "read"
            | "mapfile" | "readarray" | "getopts" | "let" => Self::remember,
            _ => return None,
        };
        self.invocation(argv, input, context);
        Some(effect(self, program, arguments, context))
    }

    fn remember(&mut self, program: &str, arguments: &[String], _: Context) -> String {
        match (program, arguments) {
            ("set" | "trap", []) => return UNSEEN.to_owned(),
            ("set", _) => {
                if let Some(rest) = self.set_options(arguments) {
                    self.scope.set("@", rest);
                }
            }
            ("shift", _) => self.scope.forget("@"),
            ("trap", [line, _, ..]) if !line.starts_with('-') => self.traps.push(line.clone()),
            ("trap", _) => {}
            ("break" | "continue" | "return", _) => self.jumps += 1,
            _ => {
                let words = arguments.iter().take(if program == "printf" { 2 } else { usize::MAX });
                for name in
                    words.flat_map(|it| it.split(|c| !is_in_name(c))).filter(|it| is_name(it))
                {
                    self.scope.forget(name);
                }
            }
        }
        String::new()
    }

    /// Takes the flags of `set` or of a new shell, and gives the arguments after them, if any.
    pub(super) fn set_options<'w>(&mut self, words: &'w [String]) -> Option<&'w [String]> {
        let mut words = words.iter();
        loop {
            let rest = words.as_slice();
            let word = words.next()?;
            let is_on = word.starts_with('-');
            if word == "--" {
                return Some(words.as_slice());
            } else if !word.starts_with(['-', '+']) {
                return Some(rest);
            } else if word.starts_with("--") {
                continue;
            }
            let name = word.contains('o').then(|| words.next()).flatten().map(String::as_str);
            if word.contains('e') || name == Some("errexit") {
                self.scope.errexit = is_on;
            }
            if name == Some("pipefail") {
                self.scope.pipefail = is_on;
            }
        }
    }

    fn source(&mut self, arguments: &[String], context: Context) -> String {
        let Some(word) = arguments.first() else { return String::new() };
        self.read(word);
        self.effects.unread |= !is_sure(word) || word == "/dev/stdin";
        match self.script_text(word).cloned() {
            Some(text) => self.line(&text, context),
            None => UNSEEN.to_owned(),
        }
    }

    pub(super) fn change_folder(&mut self, program: &str, arguments: &[String]) -> String {
        let (options, _) = Options::leading(arguments, "");
        let from = self.scope.cwd.clone();
        let folders = Rc::make_mut(&mut self.scope.folders);
        let target = match (program, &options.operands[..]) {
            ("cd", []) => self.value("HOME"),
            ("cd", ["-"]) => self.value("OLDPWD"),
            ("cd", [word]) => Some((*word).to_owned()),
            ("pushd", [word]) if !arguments[0].starts_with(['+', '-']) => {
                folders.push(from.clone());
                folders.drain(..folders.len().saturating_sub(MAX_NESTING));
                Some((*word).to_owned())
            }
            ("popd", _) if arguments.is_empty() => folders.pop().map(|it| it.to_string()),
            _ => {
                folders.clear();
                None
            }
        };
        let target = target.unwrap_or_else(|| self.unknowns.stand_in("$OLDPWD"));
        self.scope.cwd = self.folder(&target);
        self.scope.set("OLDPWD", &[from.to_string()]);
        if program == "cd" && arguments != ["-"] { String::new() } else { UNSEEN.to_owned() }
    }
}
