//! Words, with their quotes and expansions.

use std::mem::{replace, take};

use super::super::escapes;
use super::{Expansion, List, Parser, Part, Word, ends_word, is_in_name, parse};

/// Each before those that it starts with.
const MODIFIERS: [&str; 10] = [":-", ":=", ":?", "-", "=", "?", "##", "#", "%%", "%"];
const SPECIAL_VARIABLES: &str = "@*#?-$!";
/// How far to look for the `))` that tells arithmetic from two subshells.
const MAX_ARITHMETIC: usize = 4096;

impl Parser<'_> {
    pub(super) fn expect_word(&mut self) -> Word {
        self.skip_blanks();
        self.word().unwrap_or_else(|| {
            self.fail();
            Word::default()
        })
    }

    pub(super) fn word(&mut self) -> Option<Word> {
        let mut word = Word::default();
        while let Some(next) = self.peek() {
            let start = self.rest;
            if self.at_process() {
                self.take(2);
                let list = self.nested(Self::substitution);
                word.push_expansion(self.since(start), true, Expansion::Process(list));
            } else if next == '(' && opens_array(&word) {
                let items = self.nested(Self::array);
                word.push_expansion(self.since(start), true, Expansion::Array(items));
            } else if next == '(' && opens_pattern(&word) {
                self.eat("(");
                let inside = self.nested(Self::bracketed);
                word.push_expansion(self.since(start), true, Expansion::Opaque(inside));
            } else if ends_word(next) {
                break;
            } else {
                self.piece(&mut word);
            }
        }
        (!word.0.is_empty()).then_some(word)
    }

    pub(super) fn at_process(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    /// One character, quotation or expansion, outside quotes.
    fn piece(&mut self, word: &mut Word) {
        if self.eat("\\\n") {
        } else if self.eat("\\") {
            word.push_text(self.take_char(), true);
        } else if self.eat("'") {
            word.push_text(self.take_while(|c| c != '\''), true);
            self.expect("'");
        } else if self.eat("$'") {
            word.push_text(&escapes::decode(self.escaped_until('\'')), true);
        } else if self.eat("\"") || self.eat("$\"") {
            if self.peek() == Some('"') {
                word.push_text("", true);
            }
            self.quoted_text(word, Some('"'));
            self.expect("\"");
        } else if !self.expansion(word, false) {
            word.push_text(self.take_char(), false);
        }
    }

    /// The inside of double quotes, or without a closer a heredoc's text.
    pub(super) fn quoted_text(&mut self, word: &mut Word, closer: Option<char>) {
        let is_special = |c| matches!(c, '$' | '`' | '\\') || Some(c) == closer;
        while self.peek().is_some_and(|next| Some(next) != closer) {
            if self.eat("\\\n") {
            } else if self.eat("\\") {
                let escapes = self.peek().is_some_and(is_special);
                word.push_text(if escapes { self.take_char() } else { "\\" }, true);
            } else if !self.expansion(word, true) {
                word.push_text(self.take_char(), true);
                word.push_text(self.take_while(|c| !is_special(c)), true);
            }
        }
    }

    fn expansion(&mut self, word: &mut Word, quoted: bool) -> bool {
        let start = self.rest;
        let kind = if self.eat("`") {
            self.nested(|parser| parser.backquoted(quoted))
        } else if self.eat("${") {
            self.nested(Self::braced)
        } else if !self.eat("$") {
            return false;
        } else if let Some(inside) = self.arithmetic() {
            Expansion::Opaque(inside)
        } else if self.eat("(") {
            Expansion::Command(self.nested(Self::substitution))
        } else {
            match self.peek() {
                Some(c) if c.is_ascii_digit() || SPECIAL_VARIABLES.contains(c) => {
                    variable(self.take_char())
                }
                Some(c) if is_in_name(c) => variable(self.take_while(is_in_name)),
                _ => {
                    self.rest = start;
                    return false;
                }
            }
        };
        word.push_expansion(self.since(start), quoted, kind);
        true
    }

    fn substitution(&mut self) -> List {
        let (waiting, outer) = (take(&mut self.heredocs), replace(&mut self.in_substitution, true));
        let list = self.list();
        self.expect(")");
        let unfinished = replace(&mut self.heredocs, waiting);
        self.heredocs.extend(unfinished);
        self.in_substitution = outer;
        list
    }

    fn backquoted(&mut self, quoted: bool) -> Expansion {
        let (mut line, mut chars) = (String::new(), self.escaped_until('`').chars().peekable());
        while let Some(c) = chars.next() {
            let escaped =
                |next: &char| c == '\\' && ("$`\\".contains(*next) || quoted && *next == '"');
            line.push(chars.next_if(escaped).unwrap_or(c));
        }
        let parsed = parse(&line, self.depth);
        if parsed.is_whole { Expansion::Command(parsed.list) } else { Expansion::Unreadable }
    }

    fn escaped_until(&mut self, closer: char) -> &str {
        let start = self.rest;
        while self.peek().is_some_and(|next| next != closer) {
            self.eat("\\");
            self.take_char();
        }
        let text = self.since(start);
        self.expect(closer.encode_utf8(&mut [0; 4]));
        text
    }

    fn braced(&mut self) -> Expansion {
        let name = if self.eat("@") { "@" } else { self.take_while(is_in_name) };
        if self.eat("}") {
            return variable(name);
        } else if self.eat("[@]}") {
            return Expansion::Items(name.to_owned());
        }
        let modifier = MODIFIERS.into_iter().find(|modifier| self.eat(modifier));
        let mut operand = Word::default();
        while self.peek().is_some_and(|next| next != '}') {
            self.piece(&mut operand);
        }
        self.expect("}");
        Expansion::Modified(name.to_owned(), modifier.unwrap_or_default(), operand)
    }

    /// The inside of `((…))`, unless the brackets open two subshells.
    pub(super) fn arithmetic(&mut self) -> Option<Word> {
        let inside = self.rest.strip_prefix("((")?;
        let mut depth = 1;
        let end = inside.bytes().take(MAX_ARITHMETIC).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        })?;
        inside[end..].starts_with("))").then(|| {
            self.rest = inside;
            let word = self.nested(Self::bracketed);
            self.expect(")");
            word
        })
    }

    /// All up to the bracket that closes the one just taken.
    fn bracketed(&mut self) -> Word {
        let (mut word, mut depth) = (Word::default(), 1);
        while let Some(next) = self.peek() {
            depth += i32::from(next == '(') - i32::from(next == ')');
            if depth == 0 {
                self.take_char();
                return word;
            }
            self.piece(&mut word);
        }
        self.fail();
        word
    }

    fn array(&mut self) -> Vec<Word> {
        let mut items = Vec::new();
        self.eat("(");
        self.skip_lines();
        while !self.failed && !self.eat(")") {
            items.push(self.expect_word());
            self.skip_lines();
        }
        items
    }
}

fn variable(name: &str) -> Expansion {
    if name == "@" {
        Expansion::Items(name.to_owned())
    } else {
        Expansion::Variable(name.to_owned())
    }
}

fn opens_array(word: &Word) -> bool {
    matches!(&word.0[..], [Part::Bare(text)] if text.ends_with('=')) && word.assigned().is_some()
}

/// As in `!(*.txt)`.
fn opens_pattern(word: &Word) -> bool {
    matches!(word.0.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']))
}
