//! Turns words into what the program gets, and follows the commands that they substitute.

use super::super::is_glob;
use super::super::syntax::{Expansion, List, Part, Word, is_in_name, is_name};
use super::super::unknown::is_sure;
use super::braces::{self, Piece};
use super::{Context, Output, Walk};

/// The arguments made so far, and the one being made.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    open: Option<String>,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn close(&mut self) {
        self.done.extend(self.open.take());
    }

    fn push_split(&mut self, text: &str) {
        for (at, piece) in text.split([' ', '\t', '\n']).enumerate() {
            if at > 0 {
                self.close();
            }
            if !piece.is_empty() {
                self.push(piece);
            }
        }
    }
}

impl Walk<'_> {
    pub(super) fn fields(&mut self, words: &[Word], context: Context) -> Vec<String> {
        let (mut fields, context) = (Fields::default(), context.aside());
        for word in words {
            if !braces::are_in(word) {
                self.parts(&word.0.iter().collect::<Vec<_>>(), Some(&mut fields), context);
            } else if let Some(choices) = self.spend(0).then(|| braces::expand(word)).flatten() {
                choices.iter().for_each(|choice| self.choice(choice, &mut fields, context));
            } else {
                let text = self.text(word, context);
                fields.done.push(self.unknowns.stand_in(&text));
            }
        }
        fields.done
    }

    fn choice(&mut self, pieces: &[Piece], fields: &mut Fields, context: Context) {
        let runs = || pieces.chunk_by(|a, b| matches!((a, b), (Piece::Bare(_), Piece::Bare(_))));
        let bare = |piece: &Piece| if let Piece::Bare(c) = piece { Some(*c) } else { None };
        let texts: Vec<_> =
            runs().map(|run| Part::Bare(run.iter().filter_map(bare).collect())).collect();
        let parts = runs().zip(&texts).map(|(run, text)| match run[0] {
            Piece::Whole(part) => part,
            Piece::Bare(_) => text,
        });
        self.parts(&parts.collect::<Vec<_>>(), Some(fields), context);
    }

    /// The word as one text, as in an assignment or a heredoc.
    pub(super) fn text(&mut self, word: &Word, context: Context) -> String {
        self.parts(&word.0.iter().collect::<Vec<_>>(), None, context)
    }

    /// Adds a word to `fields`, or without them returns it unsplit.
    fn parts(&mut self, parts: &[&Part], fields: Option<&mut Fields>, context: Context) -> String {
        let (splits, mut unsplit) = (fields.is_some(), Fields::default());
        let fields = fields.unwrap_or(&mut unsplit);
        for (at, part) in parts.iter().enumerate() {
            self.spend(part.text().len());
            let (written, splits, kind) = match part {
                Part::Bare(text) if at == 0 && text.contains('~') => {
                    fields.push(&self.with_home(text, parts.len() == 1));
                    continue;
                }
                Part::Bare(text) | Part::Quoted(text) => {
                    fields.push(text);
                    continue;
                }
                Part::Expansion { written, quoted, kind } => (written, splits && !quoted, kind),
            };
            let items = self.expansion(kind, context).filter(|items| {
                let splits_otherwise = splits && self.scope.variable("IFS").is_some();
                !splits_otherwise && items.iter().all(|it| self.spend(self.unknowns.length(it)))
            });
            let items = items.unwrap_or_else(|| vec![self.unknowns.stand_in(written)]);
            for (at, item) in items.iter().enumerate() {
                if at > 0 {
                    fields.close();
                }
                if splits { fields.push_split(item) } else { fields.push(item) }
            }
        }
        fields.close();
        unsplit.done.join(" ")
    }

    /// Expands a `~` at the start of the word, or of the value in `name=value`.
    fn with_home(&mut self, text: &str, is_whole_word: bool) -> String {
        let name = text.split_once('=').map(|(name, _)| name).filter(|name| is_name(name));
        let (before, value) = text.split_at(name.map_or(0, |name| name.len() + 1));
        let (first, rest) = value.split_at(value.find('/').unwrap_or(value.len()));
        if !first.starts_with('~') || rest.is_empty() && !is_whole_word {
            return text.to_owned();
        }
        let home = self.value("HOME").filter(|home| first == "~" && self.spend(home.len()));
        [before, &home.unwrap_or_else(|| self.unknowns.stand_in(first)), rest].concat()
    }

    /// None if only the shell can tell.
    fn expansion(&mut self, kind: &Expansion, context: Context) -> Option<Vec<String>> {
        match kind {
            Expansion::Variable(name) if self.fuel > 0 => return Some(vec![self.value(name)?]),
            Expansion::Items(name) if self.fuel > 0 => {
                return Some(self.scope.variable(name)?.items.as_ref()?.to_vec());
            }
            Expansion::Variable(_) | Expansion::Items(_) => {}
            Expansion::Modified(name, modifier, operand) => {
                return Some(vec![self.modified(name, modifier, operand, context)?]);
            }
            Expansion::Command(list) => {
                let printed = self.substitute(list, context);
                return is_sure(&printed).then(|| vec![printed.trim_end_matches('\n').to_owned()]);
            }
            Expansion::Process(list) => drop(self.substitute(list, context.aside())),
            Expansion::Array(words) => drop(self.fields(words, context)),
            Expansion::Opaque(inside) => {
                self.text(inside, context.aside());
                for part in inside.0.iter().filter(|part| matches!(part, Part::Bare(_))) {
                    let names = part.text().split(|c| !is_in_name(c)).filter(|it| is_name(it));
                    names.for_each(|name| self.scope.forget(name));
                }
            }
            Expansion::Unreadable => self.effects.unread = true,
        }
        None
    }

    fn substitute(&mut self, list: &List, context: Context) -> String {
        let context = Context { output: Output::Redirected, ..context };
        self.subshell(context, |walk, context| {
            walk.scope.errexit = false;
            walk.nested(|walk| walk.list(list, context))
        })
    }

    fn modified(
        &mut self,
        name: &str,
        modifier: &str,
        operand: &Word,
        context: Context,
    ) -> Option<String> {
        let value = (self.fuel > 0).then(|| self.value(name)).flatten();
        let value = value.filter(|value| self.spend(value.len()) && !value.is_empty());
        if value.is_some() && modifier.ends_with(['-', '=', '?']) {
            return value;
        }
        let pattern = self.nested(|walk| walk.text(operand, context.aside()));
        if modifier.ends_with('=') {
            self.scope.forget(name);
        }
        let value = value.filter(|value| is_sure(value) && !is_glob(value) && is_sure(&pattern))?;
        trimmed(&value, modifier, &pattern).map(str::to_owned)
    }
}

/// `${value%pattern}` and its kin, for plain text with at most a star at its open end.
fn trimmed<'a>(value: &'a str, modifier: &str, pattern: &str) -> Option<&'a str> {
    let starred = match modifier {
        "#" | "##" => pattern.strip_prefix('*'),
        "%" | "%%" => pattern.strip_suffix('*'),
        _ => return None,
    };
    let plain = Some(starred.unwrap_or(pattern)).filter(|plain| !is_glob(plain))?;
    let kept = match (modifier, starred) {
        ("#" | "##", None) => value.strip_prefix(plain),
        (_, None) => value.strip_suffix(plain),
        ("#", _) => value.split_once(plain).map(|(_, after)| after),
        ("##", _) => value.rsplit_once(plain).map(|(_, after)| after),
        ("%", _) => value.rsplit_once(plain).map(|(before, _)| before),
        _ => value.split_once(plain).map(|(before, _)| before),
    };
    Some(kept.unwrap_or(value))
}
