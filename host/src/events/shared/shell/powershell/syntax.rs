//! Turns PowerShell into the tree that bash gives. Blocks and expressions are left unread.

use super::super::is_among;
use super::super::syntax::{
    Chain, Command, Expansion, Form, Parsed, Part, Pipeline, Redirect, Target, Word, is_in_name,
};
use super::super::unknown::UNSEEN;

const KEYWORDS: &str = "if elseif else foreach for while do until switch try catch finally function \
    filter param trap class enum using begin process end throw return";
const MOVES: [&str; 5] = ["cd ", "-location", "chdir ", "pushd ", "popd"];

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser { rest: text, failed: false };
    let mut list = Vec::new();
    loop {
        while parser.skip_blanks().eat(";") || parser.eat("\n") {}
        if parser.rest.is_empty() {
            return Parsed { list, is_whole: !parser.failed };
        }
        let mut pipelines = vec![parser.pipeline(false)];
        while let Some(operator) = ["&&", "||"].into_iter().find(|operator| parser.eat(operator)) {
            pipelines.push(parser.pipeline(operator == "||"));
        }
        list.push(Chain { pipelines, in_background: parser.eat("&") });
    }
}

struct Parser<'a> {
    rest: &'a str,
    failed: bool,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take_char(&mut self) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.chars().next().map_or(0, char::len_utf8));
        self.rest = rest;
        taken
    }

    fn take_through(&mut self, closer: &str) -> &'a str {
        let split = self.rest.split_once(closer);
        self.failed |= split.is_none();
        let (taken, rest) = split.unwrap_or_default();
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) -> &mut Self {
        loop {
            if self.eat("<#") {
                self.take_through("#>");
            } else if self.eat("#") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n');
            } else if !(self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("`\n")) {
                return self;
            }
        }
    }

    fn pipeline(&mut self, on_failure: bool) -> Pipeline {
        let mut commands = vec![self.command()];
        while !self.rest.starts_with("||") && self.eat("|") {
            commands.push(self.command());
        }
        Pipeline { on_failure, negated: false, commands }
    }

    fn command(&mut self) -> Command {
        while self.skip_blanks().eat("\n") {}
        let start = self.rest;
        let is_called = self.eat("&");
        let (mut words, mut redirects) = (Vec::new(), Vec::new());
        while !self.skip_blanks().rest.is_empty() && !self.rest.starts_with([';', '\n', '|', '&']) {
            if !self.redirect(&mut redirects) {
                words.push(self.word());
            }
        }
        let first = words.first().and_then(|word| word.0.first());
        let is_command = match first {
            Some(Part::Bare(name)) => !is_among(&name.to_lowercase(), KEYWORDS),
            Some(Part::Quoted(_)) if !is_called && words.len() == 1 => {
                words.insert(0, Word(vec![Part::Bare("Write-Output".to_owned())]));
                true
            }
            first => is_called && first.is_some(),
        };
        if is_command && !self.failed {
            return Command { form: Form::Simple(words), redirects };
        }
        let skipped = start[..start.len() - self.rest.len()].to_lowercase();
        if MOVES.iter().any(|name| skipped.contains(name)) {
            let lost = Word::expansion("$PWD", Expansion::Unreadable);
            return Form::Simple(vec![Word(vec![Part::Bare("cd".to_owned())]), lost]).into();
        }
        Command::default()
    }

    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        let after =
            self.rest.strip_prefix(['*', '1', '2', '3', '4', '5', '6']).unwrap_or(self.rest);
        let Some(after) = after.strip_prefix('>') else { return false };
        let descriptor = if self.rest.starts_with(['>', '*', '1']) { 1 } else { 2 };
        self.rest = after;
        if self.eat("&") {
            self.take_char();
            return true;
        }
        let target = if self.eat(">") { Target::Append } else { Target::Write };
        let mut word = self.skip_blanks().word();
        if word.text().eq_ignore_ascii_case("$null") {
            word = Word(vec![Part::Quoted("/dev/null".to_owned())]);
        }
        for part in &mut word.0 {
            if let Part::Bare(text) | Part::Quoted(text) = part {
                *text = super::path(text);
            }
        }
        redirects.push(Redirect { descriptor, target: target(word) });
        true
    }

    fn word(&mut self) -> Word {
        let mut word = Word::default();
        while self.rest.starts_with(|c| !" \t\r\n;|&".contains(c)) {
            if self.eat("@'\n") {
                word.push_text(self.take_through("\n'@"), true);
            } else if self.eat("@\"\n") {
                let mut inner = Parser { rest: self.take_through("\n\"@"), failed: false };
                inner.expanding(&mut word, None);
            } else if self.eat("'") {
                word.push_text(self.take_through("'"), true);
                if self.rest.starts_with('\'') {
                    word.push_text("'", true);
                }
            } else if self.eat("\"") {
                self.expanding(&mut word, Some("\""));
            } else if self.eat("`") {
                word.push_text(self.take_char(), true);
            } else if self.eat(",") {
                word.push_text(",", false);
                self.skip_blanks();
            } else if word.0.is_empty() && self.eat("~\\") {
                word.push_text("~/", false);
            } else if self.rest.starts_with(['(', '{', '@'])
                && !self.rest[1..].starts_with(is_in_name)
                || self.rest.starts_with(['(', '{'])
            {
                self.group(&mut word);
            } else if !self.variable(&mut word) {
                // Bash would take `name=value` for an assignment.
                let text = self.take_char();
                word.push_text(text, text == "=");
            }
        }
        word
    }

    fn expanding(&mut self, word: &mut Word, closer: Option<&str>) {
        word.push_text("", true);
        while !self.rest.is_empty() {
            if closer.is_some() && self.eat("\"\"") {
                word.push_text("\"", true);
            } else if closer.is_some_and(|closer| self.eat(closer)) {
                return;
            } else if self.eat("`") {
                let text = match self.take_char() {
                    "n" => "\n",
                    "r" => "\r",
                    "t" => "\t",
                    other => other,
                };
                word.push_text(text, true);
            } else if !self.variable(word) {
                word.push_text(self.take_char(), true);
            }
        }
        self.failed |= closer.is_some();
    }

    fn variable(&mut self, word: &mut Word) -> bool {
        let Some(after) = self.rest.strip_prefix('$') else { return false };
        if after.starts_with(['(', '{']) {
            self.group(word);
            return true;
        }
        let length = after.find(|c| !is_in_name(c) && c != ':').unwrap_or(after.len());
        let (written, rest) = self.rest.split_at(length + 1);
        self.rest = rest;
        let name = match written.to_uppercase().as_str() {
            "$HOME" | "$ENV:USERPROFILE" => "HOME".to_owned(),
            "$PWD" => "PWD".to_owned(),
            upper if upper.starts_with("$ENV:") => written[5..].to_owned(),
            _ => UNSEEN.to_owned(),
        };
        word.push_expansion(written, true, Expansion::Variable(name));
        true
    }

    /// Passes over brackets and all that is in them.
    fn group(&mut self, word: &mut Word) {
        let (start, mut depth) = (self.rest, 0);
        let _ = self.eat("$") || self.eat("@");
        loop {
            if self.eat("@'\n") {
                self.take_through("\n'@");
            } else if self.eat("@\"\n") {
                self.take_through("\n\"@");
            }
            match self.take_char() {
                "(" | "{" => depth += 1,
                ")" | "}" => depth -= 1,
                "`" => drop(self.take_char()),
                "'" => drop(self.take_through("'")),
                "\"" => while self.take_through("\"").ends_with('`') {},
                " " | "\n" if depth > 0 => drop(self.skip_blanks()),
                "" => (self.failed, depth) = (true, 0),
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
        word.push_expansion(&start[..start.len() - self.rest.len()], true, Expansion::Unreadable);
    }
}
