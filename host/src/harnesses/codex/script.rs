//! Finds the `tools.NAME(…)` calls in a script's JavaScript, without running it.
//!
//! An argument is known where it is made of literals, constants, and the variable of a loop over a constant list.

mod tokens;

use std::collections::HashMap;

use serde_json::{Map, Value};

use self::tokens::Token::{self, Mark, Text, Word};
use crate::harnesses::transcript::MAX_OPEN_CALLS;
use crate::limits::MB;

const MAX_DEPTH: usize = 32;
/// Bounds the steps taken and the bytes copied for one script, which could double a text on each line.
const FUEL: usize = 16 * MB;

/// Each call's tool, with its first argument where that is known, in the order of the text.
pub fn calls_in(code: &str) -> Vec<(&str, Option<Value>)> {
    let tokens = tokens::of(code);
    let mut reader = Reader { rest: &[], names: HashMap::new(), depth: 0, fuel: FUEL };
    let mut calls = Vec::new();
    // The latest list and where it ends; the latest loop's variable and its list.
    let mut list: Option<(usize, Value)> = None;
    let mut latest_loop: Option<(&[Token], Value)> = None;
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Word("const"), Word(name), Mark('='), rest @ ..] => {
                match reader.whole(rest) {
                    Some(value) => reader.names.insert(*name, value),
                    None => reader.names.remove(name),
                };
            }
            [Word("for"), Mark('('), Word("const" | "let"), rest @ ..] => {
                let of = rest.iter().take(MAX_DEPTH).position(|token| *token == Word("of"));
                latest_loop = of.and_then(|of| Some((rest, reader.whole(&rest[of + 1..])?)));
            }
            [Mark('.'), Word("map" | "forEach"), Mark('('), rest @ ..] => {
                let start = rest.iter().take_while(|it| matches!(it, Word("async") | Mark('(')));
                let items = list.take_if(|(end, _)| *end == at).map(|(_, items)| items);
                latest_loop = items.map(|items| (&rest[start.count()..], items));
            }
            [Word("tools"), Mark('.'), Word(name), Mark('('), rest @ ..] => {
                let mut arguments: Vec<Option<Value>> =
                    match (rest, reader.whole(rest), &latest_loop) {
                        ([Mark(')'), ..], ..) => vec![Some(Map::new().into())],
                        (_, None, Some((pattern, Value::Array(items)))) => {
                            let items = items.iter().take(MAX_OPEN_CALLS);
                            items.map(|item| reader.with(pattern, item, rest)).collect()
                        }
                        (_, argument, _) => vec![argument],
                    };
                arguments.dedup_by(|a, b| a.is_none() && b.is_none());
                calls.extend(arguments.into_iter().map(|argument| (*name, argument)));
            }
            rest @ [Word(_) | Mark('['), ..] if list.as_ref().is_none_or(|(end, _)| *end <= at) => {
                reader.rest = rest;
                let items = reader.primary().filter(Value::is_array);
                list = items.map(|items| (tokens.len() - reader.rest.len(), items));
            }
            _ => {}
        }
    }
    calls
}

struct Reader<'t, 'a> {
    rest: &'t [Token<'a>],
    names: HashMap<&'a str, Value>,
    depth: usize,
    fuel: usize,
}

fn size(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| key.len() + size(value)).sum()
            }
            _ => 0,
        }
}

fn nests_within(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|it| nests_within(it, depth - 1)),
        Value::Object(fields) => depth > 0 && fields.values().all(|it| nests_within(it, depth - 1)),
        _ => true,
    }
}

impl<'t, 'a> Reader<'t, 'a> {
    /// The value of the expression at the start of `tokens`, unless more goes on from it.
    fn whole(&mut self, tokens: &'t [Token<'a>]) -> Option<Value> {
        self.rest = tokens;
        let value = self.sum()?;
        matches!(self.rest, [] | [Mark(';' | ',' | ')' | '}') | Word(_), ..]).then_some(value)
    }

    /// As `whole`, with a loop's variable, or those that it is taken apart into, set to `item`.
    fn with(
        &mut self,
        pattern: &[Token<'a>],
        item: &Value,
        tokens: &'t [Token<'a>],
    ) -> Option<Value> {
        self.fuel = self.fuel.checked_sub(size(item))?;
        let parts = pattern.iter().skip(1).take_while(|it| matches!(it, Word(_) | Mark(',')));
        let parts = parts.filter_map(|it| if let Word(name) = it { Some(*name) } else { None });
        let bound: Vec<(&str, &Value)> = match pattern.first()? {
            Word(name) => vec![(*name, item)],
            Mark('[') => parts.zip(item.as_array()?).collect(),
            Mark('{') => parts.filter_map(|name| Some((name, item.get(name)?))).collect(),
            _ => return None,
        };
        self.names.extend(bound.iter().map(|(name, value)| (*name, (*value).clone())));
        let value = self.whole(tokens);
        for (name, _) in bound {
            self.names.remove(name);
        }
        value
    }

    fn next(&mut self) -> Option<&'t Token<'a>> {
        self.fuel = self.fuel.checked_sub(1)?;
        self.rest.split_off_first()
    }

    fn skips(&mut self, mark: char) -> bool {
        self.rest.first() == Some(&Mark(mark)) && self.next().is_some()
    }

    fn named(&mut self, name: &str) -> Option<Value> {
        let value = self.names.get(name).filter(|value| nests_within(value, MAX_DEPTH))?;
        let left = std::mem::take(&mut self.fuel).checked_sub(size(value))?;
        self.fuel = left;
        Some(value.clone())
    }

    fn sum(&mut self) -> Option<Value> {
        let mut sum = self.member()?;
        while self.skips('+') {
            let Value::String(text) = &mut sum else { return None };
            match self.member()? {
                Value::String(more) => *text += &more,
                Value::Number(more) => *text += &more.to_string(),
                _ => return None,
            }
        }
        Some(sum)
    }

    fn member(&mut self) -> Option<Value> {
        let mut value = self.primary()?;
        loop {
            (value, self.rest) = match self.rest {
                [Mark('.'), Word("join"), Mark('('), Text(between), Mark(')'), rest @ ..] => {
                    let parts: Option<Vec<_>> =
                        value.as_array()?.iter().map(Value::as_str).collect();
                    let parts = parts?;
                    self.fuel = self.fuel.checked_sub(parts.len() * between.len())?;
                    (parts.join(between.as_str()).into(), rest)
                }
                [Mark('.'), Word(key), rest @ ..] => (value.get_mut(*key)?.take(), rest),
                _ => return Some(value),
            };
        }
    }

    fn primary(&mut self) -> Option<Value> {
        match self.next()? {
            Text(text) => {
                self.fuel = self.fuel.checked_sub(text.len())?;
                Some(text.as_str().into())
            }
            Word(word @ ("true" | "false" | "null")) => word.parse().ok(),
            Word(word) if word.starts_with(|first: char| first.is_ascii_digit()) => {
                word.replace('_', "").parse().ok()
            }
            Word(name) => self.named(name),
            Mark(opening) if self.depth < MAX_DEPTH => {
                self.depth += 1;
                let value = self.enclosed(*opening);
                self.depth -= 1;
                value
            }
            Mark(_) => None,
        }
    }

    fn enclosed(&mut self, opening: char) -> Option<Value> {
        match opening {
            '(' => self.sum().filter(|_| self.skips(')')),
            '[' => self.separated(']', Self::sum).map(Value::Array),
            '{' => self.separated('}', Self::field).map(Value::from_iter),
            _ => None,
        }
    }

    fn separated<T>(&mut self, closing: char, read: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.skips(closing) {
            items.push(read(self)?);
            if !self.skips(',') {
                return self.skips(closing).then_some(items);
            }
        }
        Some(items)
    }

    fn field(&mut self) -> Option<(String, Value)> {
        let key = match self.next()? {
            Word(key) => *key,
            Text(key) => key.as_str(),
            Mark(_) => return None,
        };
        Some((key.to_owned(), if self.skips(':') { self.sum()? } else { self.named(key)? }))
    }
}

#[cfg(test)]
mod tests;
