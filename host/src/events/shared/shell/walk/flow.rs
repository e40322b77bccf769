//! Lists, pipelines, branches, loops and functions. Every branch is followed, as any may run.

use super::super::is_among;
use super::super::syntax::{Chain, Command, Form, List, Pipeline, Word};
use super::super::unknown::{UNSEEN, is_sure};
use super::{Context, Output, Walk, status};

impl Walk<'_> {
    pub(super) fn list(&mut self, list: &[Chain], context: Context) -> String {
        let mut printed = String::new();
        for (at, chain) in list.iter().enumerate() {
            let shows_status = match &list[at + 1..] {
                [] => context.shows_status,
                following => context.shows_exit && status::hands_status_on(following),
            };
            printed += &if chain.in_background {
                self.subshell(context.hidden(), |walk, context| walk.chain(chain, context));
                UNSEEN.to_owned()
            } else {
                self.chain(chain, Context { shows_status, ..context })
            };
        }
        printed
    }

    /// Commands are taken to succeed, but a test may go either way.
    fn chain(&mut self, chain: &Chain, context: Context) -> String {
        let (mut printed, mut skipped_from) = (String::new(), Vec::new());
        let (mut cwd_on_failure, mut rescue) = (None, 0);
        for (at, pipeline) in chain.pipelines.iter().enumerate() {
            let is_last = at + 1 == chain.pipelines.len();
            while rescue <= at || chain.pipelines.get(rescue).is_some_and(|it| !it.on_failure) {
                rescue += 1;
            }
            let is_tested = context.is_tested || !is_last || pipeline.negated;
            let ends_shell = self.scope.errexit && !is_tested;
            let shows_status = !pipeline.negated
                && match chain.pipelines.get(rescue) {
                    Some(rescue) => context.shows_exit && status::exits_in_failure(rescue),
                    None => context.shows_status || ends_shell && context.shows_exit,
                };
            let context = Context { shows_status, is_tested, ..context };

            if pipeline.on_failure {
                let on_success = self.scope.clone();
                skipped_from.drain(..).for_each(|scope| self.merge(&scope));
                // In `cd x || mkdir x`, the `cd` did not happen.
                self.scope.cwd = cwd_on_failure.take().unwrap_or(self.scope.cwd.clone());
                let before = self.scope.cwd.clone();
                if !self.pipeline(pipeline, context).is_empty() {
                    printed += UNSEEN;
                }
                if status::exits_in_failure(pipeline) {
                    self.scope = on_success;
                    continue;
                } else if self.scope.cwd == before && is_last {
                    self.scope.cwd = on_success.cwd.clone();
                }
                self.merge(&on_success);
                continue;
            }
            let is_simple = matches!(pipeline.commands[0].form, Form::Simple(_));
            cwd_on_failure = is_simple.then(|| self.scope.cwd.clone());
            printed += &self.pipeline(pipeline, context);
            if !is_last && test_words(pipeline).is_some() {
                skipped_from.push(self.scope.clone());
            }
        }
        skipped_from.iter().for_each(|scope| self.merge(scope));
        printed
    }

    fn pipeline(&mut self, pipeline: &Pipeline, context: Context) -> String {
        if let [command] = &pipeline.commands[..] {
            return self.command(command, None, context);
        }
        let feeding = Context {
            output: Output::Piped,
            shows_status: context.shows_status && self.scope.pipefail,
            ..context
        };
        let mut passed = None;
        for (at, command) in pipeline.commands.iter().enumerate() {
            let context = if at + 1 == pipeline.commands.len() { context } else { feeding };
            let input = passed.take();
            passed = Some(self.subshell(context, |walk, it| walk.command(command, input, it)));
        }
        passed.unwrap_or_default()
    }

    fn command(&mut self, command: &Command, input: Option<String>, context: Context) -> String {
        self.spend(0);
        self.nested(|walk| {
            if let Form::Simple(words) = &command.form {
                return walk.simple(words, &command.redirects, input, context);
            }
            walk.redirected(&command.redirects, input, context, |walk, _, context| {
                walk.compound(&command.form, context)
            })
        })
    }

    fn compound(&mut self, form: &Form, context: Context) -> String {
        match form {
            Form::Unreadable | Form::Simple(_) => return self.unread(),
            Form::Group(list) => return self.list(list, context),
            Form::Subshell(list) => return self.subshell(context, |walk, it| walk.list(list, it)),
            Form::For(name, words, body) => return self.for_loop(name, words, body, context),
            Form::Function(name, body) => {
                self.effects.unread |= !self.scope.define(name, body);
                return String::new();
            }
            Form::Test(words) => drop(self.fields(words, context)),
            Form::If(branches, otherwise) => {
                let branches = branches.iter().map(|(condition, body)| (&condition[..], &body[..]));
                self.one_of(branches.chain([(&[][..], &otherwise[..])]), context);
            }
            Form::Case(words, bodies) => {
                self.fields(words, context);
                let bodies = bodies.iter().map(Vec::as_slice).chain([&[][..]]);
                self.one_of(bodies.map(|body| (&[][..], body)), context);
            }
            Form::While(condition, body) => {
                self.list(condition, context.condition());
                self.perhaps(body, context.hidden());
            }
        }
        UNSEEN.to_owned()
    }

    fn one_of<'t>(
        &mut self,
        branches: impl Iterator<Item = (&'t [Chain], &'t [Chain])>,
        context: Context,
    ) {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            let untested = self.scope.cwd.clone();
            self.list(condition, context.condition());
            let mut otherwise = self.scope.clone();
            // In `if cd x; then …; else …`, the `else` runs where the `cd` did not happen.
            otherwise.cwd = untested;
            self.list(body, context);
            ends.push(std::mem::replace(&mut self.scope, otherwise));
        }
        self.scope = ends.pop().unwrap_or_default();
        ends.iter().for_each(|end| self.merge(end));
    }

    /// A body that runs any number of times.
    fn perhaps(&mut self, body: &List, context: Context) {
        let before = self.scope.clone();
        self.list(body, context);
        self.merge(&before);
    }

    fn for_loop(&mut self, name: &str, words: &[Word], body: &List, context: Context) -> String {
        let values = self.fields(words, context);
        let (before, jumps) = (self.scope.clone(), self.jumps);
        let (mut printed, picks) = (String::new(), picks_among_values(body));
        for (at, value) in values.iter().enumerate() {
            if picks || !is_sure(value) || !self.spend(0) {
                self.scope.forget(name);
                self.perhaps(body, context.hidden());
                return UNSEEN.to_owned();
            }
            self.scope.set(name, std::slice::from_ref(value));
            let is_many = super::super::is_glob(value);
            let is_last = at + 1 == values.len() && !is_many;
            printed += &self.list(body, if is_last { context } else { context.hidden() });
            if is_many || self.jumps != jumps {
                self.merge(&before);
                printed += UNSEEN;
            }
        }
        printed
    }

    pub(super) fn call(
        &mut self,
        body: &Command,
        arguments: &[String],
        context: Context,
    ) -> String {
        if !self.spend(0) {
            return self.unread();
        }
        let (before, jumps) = (self.scope.clone(), self.jumps);
        let outer = std::mem::replace(&mut self.locals, vec!["@".to_owned()]);
        self.scope.set("@", arguments);
        let mut printed = self.command(body, None, context);
        for name in std::mem::replace(&mut self.locals, outer) {
            self.scope.restore(&name, &before);
        }
        if self.jumps != jumps {
            self.merge(&before);
            printed += UNSEEN;
        }
        printed
    }
}

/// The words of a command that only asks a question.
fn test_words(pipeline: &Pipeline) -> Option<&[Word]> {
    match &pipeline.commands.last()?.form {
        Form::Test(words) => Some(words),
        Form::Simple(words) => {
            let asks = is_among(&words.first()?.text(), "[ test grep rg cmp false which command");
            (asks || pipeline.negated).then(|| &words[1..])
        }
        _ => None,
    }
}

/// Whether a loop's body may pass over some values, for another reason than that a file is missing.
fn picks_among_values(body: &[Chain]) -> bool {
    let asks_for_file = |pipeline: &Pipeline| {
        let words = test_words(pipeline).unwrap_or_default();
        (2..=3).contains(&words.len()) && is_among(&words[0].text(), "-e -f -d -r")
    };
    let picks = |form: &Form| match form {
        Form::Case(..) => true,
        Form::Group(list) | Form::Subshell(list) | Form::For(_, _, list) | Form::While(_, list) => {
            picks_among_values(list)
        }
        Form::If(branches, otherwise) => {
            !otherwise.is_empty()
                || branches.iter().any(|(condition, body)| {
                    !condition.iter().flat_map(|chain| &chain.pipelines).all(asks_for_file)
                        || picks_among_values(body)
                })
        }
        _ => false,
    };
    body.iter().any(|chain| {
        let mut conditions = chain.pipelines.iter().rev().skip(1);
        conditions.any(|it| test_words(it).is_some() && !asks_for_file(it))
            || chain.pipelines.iter().flat_map(|it| &it.commands).any(|it| picks(&it.form))
    })
}
