//! Redirections and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Expansion, Parser, Part, Redirect, Target, Word};

/// Each before those that it starts with.
const OPERATORS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

pub(super) struct Heredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    /// Skips blanks, and takes a redirection if one follows.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        self.skip_blanks();
        let start = self.rest;
        // In `echo 1735000000000>file` the number is too large for a descriptor, and so is a word.
        let number = self.take_while(|c| c.is_ascii_digit());
        let descriptor = number.parse::<i32>().ok().map(i32::unsigned_abs);
        let operator = OPERATORS.into_iter().find(|operator| self.rest.starts_with(operator));
        let Some(operator) = operator.filter(|operator| {
            !self.at_process()
                && (number.is_empty() || descriptor.is_some() && !operator.starts_with('&'))
        }) else {
            self.rest = start;
            return false;
        };
        self.eat(operator);
        let word = self.expect_word();
        let target = match operator {
            "<<<" => Target::HereString(word),
            "<<" | "<<-" => self.heredoc(&word, operator == "<<-"),
            "<&" | ">&" => Target::Duplicate(word),
            "<" => Target::Read(word),
            ">>" | "&>>" | "<>" => Target::Append(word),
            _ => Target::Write(word),
        };
        let descriptor = descriptor.unwrap_or(u32::from(!operator.starts_with('<')));
        redirects.push(Redirect { descriptor, target });
        true
    }

    fn heredoc(&mut self, delimiter: &Word, strips_tabs: bool) -> Target {
        let text = Rc::new(OnceCell::new());
        self.heredocs.push(Heredoc {
            delimiter: delimiter.text(),
            expands: !delimiter.0.iter().any(|part| matches!(part, Part::Quoted(_))),
            strips_tabs,
            text: Rc::clone(&text),
        });
        Target::Heredoc(text)
    }

    pub(super) fn heredoc_texts(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.heredoc_lines(&heredoc);
            heredoc.text.get_or_init(|| match heredoc.expands {
                true => self.expanding(&text),
                false => Word(vec![Part::Quoted(text)]),
            });
        }
    }

    fn heredoc_lines(&mut self, heredoc: &Heredoc) -> String {
        let (mut text, mut is_continued) = (String::new(), false);
        while !self.rest.is_empty() {
            if heredoc.strips_tabs && !is_continued {
                self.take_while(|c| c == '\t');
            }
            if let Some(after) =
                self.rest.strip_prefix(&heredoc.delimiter).filter(|_| !is_continued)
            {
                let closes = self.in_substitution && after.trim_start_matches(' ').starts_with(')');
                if closes || after.is_empty() || after.starts_with('\n') {
                    self.rest = after.strip_prefix('\n').unwrap_or(after);
                    break;
                }
            }
            let line = self.take_while(|c| c != '\n');
            self.eat("\n");
            let backslashes = line.bytes().rev().take_while(|byte| *byte == b'\\').count();
            is_continued = heredoc.expands && backslashes % 2 == 1;
            text.extend([line, "\n"]);
        }
        text
    }

    /// A fault in the text spoils only this heredoc, not the commands after it.
    fn expanding(&self, text: &str) -> Word {
        let (mut parser, mut word) = (Parser::new(text, self.depth + 1), Word::default());
        parser.quoted_text(&mut word, None);
        if parser.failed { Word::expansion(text, Expansion::Unreadable) } else { word }
    }
}
