//! Simple commands, down through their wrappers to the program that does the work.

use std::path::Path;

use super::super::syntax::{Redirect, Word};
use super::super::unknown::{UNSEEN, is_sure};
use super::super::wrappers::{self, Launch, Script, Source};
use super::super::{Dialect, is_among, powershell, program_name, programs};
use super::status::Weight;
use super::{Context, Walk, builtins, printing};
use crate::events::patch;
use crate::events::path::{self, Base};

impl Walk<'_> {
    pub(super) fn simple(
        &mut self,
        words: &[Word],
        redirects: &[Redirect],
        input: Option<String>,
        context: Context,
    ) -> String {
        let leading = words.iter().take_while(|word| word.assigned().is_some()).count();
        let (assignments, words) = words.split_at(leading);
        let argv = match words.first().map(Word::text) {
            Some(first) if is_among(&first, builtins::DECLARERS) => self.declare(words, context),
            _ => self.fields(words, context),
        };
        self.redirected(redirects, input, context, |walk, input, context| {
            let Some((program, arguments)) = argv.split_first() else {
                // `out=$(make)` has the status of `make`.
                let context = Context { weight: context.weight.min(Weight::Chore), ..context };
                for (at, word) in assignments.iter().enumerate() {
                    walk.assign(word, if at + 1 == leading { context } else { context.hidden() });
                }
                return String::new();
            };
            let (before, mut names) = (walk.scope.clone(), Vec::new());
            for word in assignments {
                let (name, _) = walk.assign(word, context.aside());
                walk.scope.change(name, |variable| variable.exported = true);
                names.push(name);
            }
            let printed = match walk.scope.function(program) {
                Some(body) => walk.call(&body, arguments, context),
                None => walk.run(&argv, input.as_deref(), context),
            };
            names.iter().for_each(|name| walk.scope.restore(name, &before));
            printed
        })
    }

    pub(super) fn run(&mut self, argv: &[String], input: Option<&str>, context: Context) -> String {
        let Some((program, arguments)) = argv.split_first() else { return String::new() };
        if context.dialect == Dialect::PowerShell
            && let Some(printed) = self.cmdlet(argv, input, context)
        {
            return printed;
        }
        if let Some(printed) = self.builtin(argv, input, context) {
            return printed;
        }
        if let Some(launch) = wrappers::launch(argv, input, &self.known.wrappers) {
            if launch.is_listed {
                self.invocation(argv, input, context);
            }
            return self.launch(launch, input, context);
        }
        let script = wrappers::script(argv).or_else(|| self.own_script(argv));
        if let Some(printed) = script.and_then(|it| self.script(it, argv, input, context)) {
            return printed;
        }
        let (program, cwd) = (program_name(program), self.scope.cwd.clone());
        let arguments = match program {
            "git" => {
                let (folders, rest) = programs::git::split(arguments);
                folders.iter().for_each(|folder| self.scope.cwd = self.folder(folder));
                rest
            }
            _ => arguments,
        };
        self.invocation(argv, input, context);
        let printed = self.program(program, arguments, input, context);
        self.scope.cwd = cwd;
        printed
    }

    fn program(
        &mut self,
        program: &str,
        arguments: &[String],
        input: Option<&str>,
        context: Context,
    ) -> String {
        self.files(programs::files(program, arguments, input));
        let cwd = self.scope.cwd.clone();
        match program {
            "find" => {
                for launch in programs::find::launches(arguments) {
                    self.launch(launch, None, context.aside());
                }
            }
            "apply_patch" | "applypatch" => {
                let mut texts = input.into_iter().chain(arguments.iter().map(String::as_str));
                match texts.find(|text| patch::is_patch(text)).filter(|_| is_sure(&cwd)) {
                    Some(text) => {
                        let base = Base { cwd: Path::new(&*cwd), home: Path::new(&self.home) };
                        patch::read(&self.unknowns.as_written(text), base, self.effects);
                    }
                    None => self.effects.unread = true,
                }
            }
            "git" if arguments == ["rev-parse", "--show-toplevel"] && is_sure(&cwd) => {
                if let Some(root) = (self.known.git_root)(Path::new(&*cwd)) {
                    return path::text(&root) + "\n";
                }
            }
            _ => {}
        }
        let printed = printing::printed(program, arguments, input, &cwd);
        printed.filter(|text| self.spend(text.len())).unwrap_or_else(|| UNSEEN.to_owned())
    }

    fn launch(&mut self, launch: Launch, input: Option<&str>, context: Context) -> String {
        if !self.spend(launch.argv.iter().map(|word| word.len() + super::OVERHEAD).sum()) {
            return self.unread();
        }
        let input = input.filter(|_| launch.placeholder.is_none());
        let mut argv = launch.argv;
        if let Some(placeholder) = launch.placeholder.filter(|text| !text.is_empty()) {
            let unknown = self.unknowns.stand_in(&placeholder);
            argv.iter_mut().for_each(|word| *word = word.replace(&placeholder, &unknown));
        }
        self.subshell(Context { dialect: Dialect::Bash, ..context }, |walk, context| {
            launch.env.iter().for_each(|(name, value)| walk.scope.export(name, value));
            launch.unset.iter().for_each(|name| walk.scope.change(name, |it| *it = <_>::default()));
            if let Some(folder) = &launch.folder {
                walk.scope.cwd = walk.folder(folder);
            }
            walk.nested(|walk| walk.run(&argv, input, context))
        })
    }

    /// A shell script that the line wrote, and now runs by its path.
    fn own_script<'w>(&self, argv: &'w [String]) -> Option<Script<'w>> {
        let text = self.script_text(&argv[0]).filter(|_| argv[0].contains('/'))?;
        let first_line = text.lines().next()?.strip_prefix("#!")?;
        first_line.split(' ').any(super::super::is_shell).then(|| Script::file(argv))
    }

    pub(super) fn script_text(&self, word: &str) -> Option<&String> {
        self.scripts.get(&self.file(word)?).filter(|_| self.fuel > 0)
    }

    /// None if the line does not hold the script's text.
    fn script(
        &mut self,
        script: Script,
        argv: &[String],
        input: Option<&str>,
        context: Context,
    ) -> Option<String> {
        let text = match &script.source {
            Source::Line(line) => line.clone(),
            Source::Input => input?.to_owned(),
            Source::File(word) => self.script_text(word)?.clone(),
        };
        self.effects.unread |= !is_sure(&text);
        if text.contains(UNSEEN) {
            return None;
        } else if matches!(script.source, Source::File(_)) {
            self.invocation(argv, input, context);
        }
        let context = Context { dialect: script.dialect, is_tested: false, ..context };
        Some(self.subshell(context, |walk, context| {
            walk.scope = walk.scope.child();
            walk.set_options(script.options);
            let (name, arguments) = script.arguments.split_at(script.arguments.len().min(1));
            walk.scope.set("0", name);
            walk.scope.set("@", arguments);
            walk.line(&text, context)
        }))
    }

    fn cmdlet(&mut self, argv: &[String], input: Option<&str>, context: Context) -> Option<String> {
        let cmdlet = powershell::cmdlet(argv, input)?;
        self.invocation(argv, input, context);
        self.files(cmdlet.files);
        if let Some(argv) = cmdlet.movement {
            self.change_folder(&argv[0], &argv[1..]);
        }
        Some(cmdlet.printed)
    }
}
