//! Lists, pipelines and commands.

use std::rc::Rc;

use super::{Chain, Command, Expansion, Form, List, Parser, Pipeline, Word};

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    /// Stops before whatever closes it.
    pub(super) fn list(&mut self) -> List {
        let mut list = List::new();
        loop {
            self.skip_lines();
            if self.at_list_end() {
                return list;
            }
            let pipelines = self.chain();
            let in_background = self.eat("&");
            list.push(Chain { pipelines, in_background });
            if !(in_background || self.at_list_end() || self.eat(";") || self.peek() == Some('\n'))
            {
                self.fail();
            }
        }
    }

    fn at_list_end(&self) -> bool {
        self.rest.is_empty()
            || [")", ";;", ";&"].iter().any(|end| self.rest.starts_with(end))
            || CLOSERS.iter().any(|closer| self.at_keyword(closer))
    }

    fn list_until(&mut self, closer: &str) -> List {
        let list = self.list();
        self.expect_keyword(closer);
        list
    }

    fn chain(&mut self) -> Vec<Pipeline> {
        let mut pipelines = vec![self.pipeline()];
        loop {
            let on_failure = self.eat("||");
            if !on_failure && !self.eat("&&") {
                return pipelines;
            }
            self.skip_lines();
            pipelines.push(Pipeline { on_failure, ..self.pipeline() });
        }
    }

    fn pipeline(&mut self) -> Pipeline {
        let mut pipeline = Pipeline::default();
        loop {
            let start = self.rest;
            if self.eat_keyword("!") {
                pipeline.negated ^= true;
            } else if !self.eat_keyword("time") {
                break;
            } else if !self.eat_keyword("-p") && self.peek() == Some('-') {
                // Only the program of that name has other flags.
                self.rest = start;
                break;
            }
        }
        loop {
            pipeline.commands.push(self.nested(Self::command));
            if self.rest.starts_with("||") || !(self.eat("|&") || self.eat("|")) {
                return pipeline;
            }
            self.skip_lines();
        }
    }

    fn command(&mut self) -> Command {
        self.skip_blanks();
        let Some(form) = self.compound() else { return self.simple() };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects) {}
        Command { form, redirects }
    }

    fn simple(&mut self) -> Command {
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        loop {
            if !self.redirect(&mut redirects) {
                let Some(word) = self.word() else { break };
                words.push(word);
            }
        }
        match &words[..] {
            [name] if self.peek() == Some('(') => return self.function(name).into(),
            [] if redirects.is_empty() => self.fail(),
            _ if self.peek() == Some('(') => self.fail(),
            _ => {}
        }
        if self.failed {
            Command::default()
        } else {
            Command { form: Form::Simple(words), redirects }
        }
    }

    fn compound(&mut self) -> Option<Form> {
        Some(if let Some(sum) = self.arithmetic_command() {
            sum
        } else if self.eat("(") {
            let list = self.list();
            self.expect(")");
            Form::Subshell(list)
        } else if self.eat_keyword("{") {
            Form::Group(self.list_until("}"))
        } else if self.eat_keyword("[[") {
            self.test()
        } else if self.eat_keyword("if") {
            self.branches()
        } else if self.eat_keyword("case") {
            self.case()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Form::While(self.list(), self.loop_body())
        } else if self.eat_keyword("for") {
            self.for_loop()
        } else if self.eat_keyword("function") {
            let name = self.expect_word();
            self.function(&name)
        } else {
            return None;
        })
    }

    fn arithmetic_command(&mut self) -> Option<Form> {
        let start = self.rest;
        let inside = self.arithmetic()?;
        Some(Form::Test(vec![Word::expansion(self.since(start), Expansion::Opaque(inside))]))
    }

    fn function(&mut self, name: &Word) -> Form {
        self.skip_blanks();
        if self.eat("(") {
            self.skip_blanks();
            self.expect(")");
        }
        self.skip_lines();
        Form::Function(name.text(), Rc::new(self.nested(Self::command)))
    }

    fn test(&mut self) -> Form {
        let mut words = Vec::new();
        while !self.failed {
            self.take_while(|c| " \t\n()|&<>;".contains(c));
            match self.word() {
                Some(word) if word.text() == "]]" => break,
                Some(word) => words.push(word),
                None => self.fail(),
            }
        }
        self.skip_blanks();
        Form::Test(words)
    }

    fn branches(&mut self) -> Form {
        let mut branches = vec![(self.list_until("then"), self.list())];
        while self.eat_keyword("elif") {
            branches.push((self.list_until("then"), self.list()));
        }
        let otherwise = if self.eat_keyword("else") { self.list() } else { List::new() };
        self.expect_keyword("fi");
        Form::If(branches, otherwise)
    }

    fn case(&mut self) -> Form {
        let (mut words, mut bodies) = (vec![self.expect_word()], Vec::new());
        self.skip_lines();
        self.expect_keyword("in");
        self.skip_lines();
        while !self.failed && !self.eat_keyword("esac") {
            self.eat("(");
            loop {
                words.push(self.expect_word());
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")");
            bodies.push(self.list());
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
            self.skip_lines();
        }
        Form::Case(words, bodies)
    }

    fn for_loop(&mut self) -> Form {
        self.skip_blanks();
        if let Some(sum) = self.arithmetic_command() {
            let pipeline = Pipeline { commands: vec![sum.into()], ..Pipeline::default() };
            let condition = Chain { pipelines: vec![pipeline], in_background: false };
            return Form::While(vec![condition], self.loop_body());
        }
        let name = self.expect_word().text();
        self.skip_lines();
        let mut values = Vec::new();
        if self.eat_keyword("in") {
            self.skip_blanks();
            while let Some(value) = self.word() {
                values.push(value);
                self.skip_blanks();
            }
        } else {
            values.push(Word::expansion("$@", Expansion::Items("@".to_owned())));
        }
        Form::For(name, values, self.loop_body())
    }

    fn loop_body(&mut self) -> List {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do");
        self.list_until("done")
    }
}

impl From<Form> for Command {
    fn from(form: Form) -> Self {
        Self { form, redirects: Vec::new() }
    }
}
