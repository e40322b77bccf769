//! Parses bash, in one pass and without backtracking.
//!
//! Where `$(…)` ends can only be told by parsing the commands in it, heredocs and all. A parser that
//! counts brackets instead takes the rest of a commit message for commands.

mod commands;
mod redirects;
mod tree;
mod words;

pub use tree::*;

/// Bounds the recursion, of the parser and of whatever follows its tree.
pub const MAX_NESTING: usize = 64;

pub struct Parsed {
    /// After a syntax error, the commands that were complete before it.
    pub list: List,
    pub is_whole: bool,
}

pub fn parse(text: &str, depth: usize) -> Parsed {
    let mut parser = Parser::new(text, depth);
    let list = parser.list();
    Parsed { list, is_whole: !parser.failed && parser.rest.is_empty() }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    failed: bool,
    in_substitution: bool,
    /// Those whose text starts after the next newline.
    heredocs: Vec<redirects::Heredoc>,
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str, depth: usize) -> Self {
        Self { rest, depth, failed: false, in_substitution: false, heredocs: Vec::new() }
    }

    /// Gives up the rest of the text, which ends every loop above.
    fn fail(&mut self) {
        (self.failed, self.rest) = (true, "");
    }

    fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_NESTING {
            self.fail();
            return T::default();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.peek().map_or(0, char::len_utf8))
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    /// What was taken since `rest` was `start`.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) {
        if !self.eat(text) {
            self.fail();
        }
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) {
        if !self.eat_keyword(keyword) {
            self.fail();
        }
    }

    /// Also a comment.
    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.eat("#") {
            self.take_while(|c| c != '\n');
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.heredoc_texts();
            self.skip_blanks();
        }
    }
}
