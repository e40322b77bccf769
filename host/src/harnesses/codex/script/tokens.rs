//! Splits JavaScript into words, texts and marks. A template reads as the sum of its parts.

use std::str::Chars;

use self::Token::{Mark, Text, Word};

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Text(String),
    Mark(char),
}

fn is_of_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

pub fn of(code: &str) -> Vec<Token<'_>> {
    let (mut rest, mut tokens) = (code.chars(), Vec::new());
    // For each open brace: where it is a template's `${`, whether that template is raw.
    let mut braces: Vec<Option<bool>> = Vec::new();
    loop {
        let from = rest.as_str();
        let Some(first) = rest.next() else { return tokens };
        let past = |end: &str| from[2..].split_once(end).map_or("", |(_, after)| after).chars();
        let mut template = None;
        match first {
            '/' if from.starts_with("//") => rest = past("\n"),
            '/' if from.starts_with("/*") => rest = past("*/"),
            // Where no value comes before it, a slash begins a regular expression.
            '/' if matches!(tokens.last(), Some(Mark(mark)) if !")]".contains(*mark)) => {
                text(&mut rest, '/', true);
                tokens.push(Mark('/'));
            }
            '"' | '\'' => tokens.push(Text(text(&mut rest, first, false).0)),
            '`' => {
                let is_raw = tokens.ends_with(&[Word("String"), Mark('.'), Word("raw")]);
                tokens.truncate(tokens.len() - if is_raw { 3 } else { 0 });
                template = Some(is_raw);
            }
            '{' => {
                braces.push(None);
                tokens.push(Mark('{'));
            }
            '}' => match braces.pop().flatten() {
                Some(is_raw) => {
                    tokens.extend([Mark(')'), Mark('+')]);
                    template = Some(is_raw);
                }
                None => tokens.push(Mark('}')),
            },
            _ if is_of_word(first) => {
                let (word, after) =
                    from.split_at(from.find(|it| !is_of_word(it)).unwrap_or(from.len()));
                tokens.push(Word(word));
                rest = after.chars();
            }
            _ if first.is_whitespace() => {}
            mark => tokens.push(Mark(mark)),
        }
        if let Some(is_raw) = template {
            let (part, goes_on) = text(&mut rest, '`', is_raw);
            tokens.push(Text(part));
            if goes_on {
                braces.push(Some(is_raw));
                tokens.extend([Mark('+'), Mark('(')]);
            }
        }
    }
}

/// Reads up to the closing quote, and says whether a template's `${` came first.
fn text(rest: &mut Chars, quote: char, is_raw: bool) -> (String, bool) {
    let mut text = String::new();
    while let Some(letter) = rest.next() {
        match letter {
            '\\' if is_raw => text.extend([letter].into_iter().chain(rest.next())),
            '\\' => text.extend(escaped(rest)),
            '$' if quote == '`' && rest.as_str().starts_with('{') => {
                rest.next();
                return (text, true);
            }
            _ if letter == quote || (letter == '\n' && quote != '`') => break,
            _ => text.push(letter),
        }
    }
    (text, false)
}

fn escaped(rest: &mut Chars) -> Option<char> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
    let code = match rest.next()? {
        'n' => return Some('\n'),
        't' => return Some('\t'),
        'r' => return Some('\r'),
        '\n' => return None,
        'x' => hex(&rest.take(2).collect::<String>()),
        'u' if rest.as_str().starts_with('{') => {
            hex(&rest.skip(1).take_while(|digit| *digit != '}').collect::<String>())
        }
        'u' => match hex(&rest.take(4).collect::<String>()) {
            Some(high @ 0xd800..0xdc00) if rest.as_str().starts_with("\\u") => {
                let low = hex(&rest.skip(2).take(4).collect::<String>());
                low.map(|low| 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff))
            }
            code => code,
        },
        letter => return Some(letter),
    };
    Some(code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER))
}
